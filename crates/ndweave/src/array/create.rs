//! Making arrays from data, or from one value.

use ndweave_core::{DType, Layout, Number};
use ndweave_engine::host::{self, Elements};
use ndweave_engine::{Header, Primitive, Value};

use super::{Arg, Element, NdArray, Operand, check_assignable};
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Context, Shape};

/// The dtype and context of a new array: a [`DType`] (on the current context), a
/// `(DType, Context)`, or an array to take both from.
///
/// ```
/// let a = ndweave::ones(2, (ndweave::DType::U8, ndweave::Context::cpu()))?;
/// assert_eq!(ndweave::zeros(5, &a)?.dtype(), a.dtype());
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec {
    pub(crate) dtype: DType,
    pub(crate) context: Context,
}

impl Spec {
    /// An array of this kind and `shape`.
    #[inline]
    pub(crate) fn header(self, shape: Shape) -> Header {
        Header { shape, dtype: self.dtype, context: self.context }
    }
}

impl From<DType> for Spec {
    fn from(dtype: DType) -> Spec {
        (dtype, Context::current()).into()
    }
}

impl From<(DType, Context)> for Spec {
    #[inline]
    fn from((dtype, context): (DType, Context)) -> Spec {
        Spec { dtype, context }
    }
}

impl From<&NdArray> for Spec {
    #[inline]
    fn from(array: &NdArray) -> Spec {
        (array.dtype(), array.context()).into()
    }
}

/// Passes if `len` values fill `shape`.
fn layout_for(len: usize, shape: Shape) -> Result<Layout> {
    let shape = shape.checked()?;
    ensure!(
        len == shape.product(),
        Shape,
        "shape {shape} needs {} values, not {len}",
        shape.product()
    );
    Ok(Layout::row_major(&shape))
}

impl NdArray {
    /// Takes `values`, in row-major order. They are copied only if the current context is a GPU.
    ///
    /// # Errors
    ///
    /// Fails unless they fill `shape` exactly.
    ///
    /// ```
    /// let a = ndweave::NdArray::from_vec(vec![1, 2, 3, 4], [2, 2])?;
    /// assert_eq!(a, ndweave::array![[1, 2], [3, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "create")]
    pub fn from_vec<T: Element>(values: Vec<T>, shape: impl Into<Shape>) -> Result<NdArray> {
        named("from_vec", || NdArray::adopt(Elements::from_vec(values), shape.into()))
    }

    /// Copies `values`, in row-major order.
    ///
    /// # Errors
    ///
    /// Fails unless they fill `shape` exactly, or if there is no room.
    ///
    /// ```
    /// assert_eq!(ndweave::NdArray::from_slice(&[1, 2], [2, 1])?, ndweave::array![[1], [2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn from_slice<T: Element>(values: &[T], shape: impl Into<Shape>) -> Result<NdArray> {
        named("from_slice", || {
            let layout = layout_for(values.len(), shape.into())?;
            NdArray::placed(host::from_slice(values, &layout.shape)?, Context::current())
        })
    }

    /// Reads the row-major values that `owner` holds, such as a mapped file, where they are.
    ///
    /// The first write copies them, and so does this call if the current context is a GPU.
    /// `owner` is dropped when no array needs it any more, which may be in any call that lets go of one.
    ///
    /// # Errors
    ///
    /// Fails unless the values fill `shape` exactly.
    ///
    /// ```
    /// let shared: std::sync::Arc<[f32]> = [1.0, 2.0].into();
    /// let a = ndweave::NdArray::from_owner(shared.clone(), 2)?;
    /// assert_eq!(a.as_slice::<f32>()?.as_ptr(), shared.as_ptr());
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn from_owner<T: Element>(
        owner: impl AsRef<[T]> + Send + Sync + 'static,
        shape: impl Into<Shape>,
    ) -> Result<NdArray> {
        named("from_owner", || NdArray::adopt(Elements::from_owner(owner), shape.into()))
    }

    /// As `from_owner`, but a write may use `owner`'s memory. It may also move the array to a copy,
    /// which the Python package, whose exports this serves, looks for.
    #[doc(hidden)]
    pub fn from_owner_mut<T: Element>(
        owner: impl AsMut<[T]> + Send + Sync + 'static,
        shape: impl Into<Shape>,
    ) -> Result<NdArray> {
        named("from_owner_mut", || NdArray::adopt(Elements::from_owner_mut(owner), shape.into()))
    }

    /// Calls `value` with each index, in row-major order.
    ///
    /// # Errors
    ///
    /// Fails if `shape` is too large.
    ///
    /// ```
    /// let a = ndweave::NdArray::from_fn([2, 2], |ix| 10 * ix[0] + ix[1])?;
    /// assert_eq!(a, ndweave::array![[0, 1], [10, 11]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn from_fn<T: Element>(
        shape: impl Into<Shape>,
        mut value: impl FnMut(&[usize]) -> T,
    ) -> Result<NdArray> {
        named("from_fn", || {
            let shape = shape.into().checked()?;
            let mut index = vec![0; shape.rank()];
            NdArray::generate(&shape, Context::current(), || {
                let element = value(&index);
                for (i, &len) in index.iter_mut().zip(&shape).rev() {
                    *i = if *i + 1 < len { *i + 1 } else { 0 };
                    if *i > 0 {
                        break;
                    }
                }
                element
            })
        })
    }

    /// Zeros of this array's shape, dtype and context.
    ///
    /// ```
    /// assert_eq!(ndweave::array![3, 4].zeros_like(), ndweave::array![0, 0]);
    /// ```
    #[doc(alias = "zerosLike")]
    pub fn zeros_like(&self) -> NdArray {
        NdArray::or_failed(self.shape(), self, named("zeros_like", || zeros(self.shape(), self)))
    }

    /// Ones of this array's shape, dtype and context.
    ///
    /// ```
    /// assert_eq!(ndweave::array![3, 4].ones_like(), ndweave::array![1, 1]);
    /// ```
    #[doc(alias = "onesLike")]
    pub fn ones_like(&self) -> NdArray {
        NdArray::or_failed(self.shape(), self, named("ones_like", || ones(self.shape(), self)))
    }

    fn adopt(elements: Elements, shape: Shape) -> Result<NdArray> {
        let layout = layout_for(elements.size(), shape)?;
        NdArray::placed(elements.into_value(layout), Context::current())
    }

    /// The array of elements that were just made in main memory, on `context`.
    #[inline]
    pub(crate) fn placed(value: Value, context: Context) -> Result<NdArray> {
        if value.context == context {
            Ok(NdArray::plain(value))
        } else {
            NdArray::plain(value).apply(Primitive::Transfer(context))
        }
    }

    /// Fills a checked `shape` from `next`, in row-major order.
    pub(crate) fn generate<T: Element>(
        shape: &Shape,
        context: Context,
        next: impl FnMut() -> T,
    ) -> Result<NdArray> {
        NdArray::placed(host::from_fn(shape, next)?, context)
    }
}

/// A vector that takes the allocation, if the current context is the CPU.
impl<T: Element> From<Vec<T>> for NdArray {
    fn from(values: Vec<T>) -> NdArray {
        let shape = Shape::from(values.len());
        NdArray::or_failed(&shape, T::DTYPE, NdArray::from_vec(values, &shape))
    }
}

/// A vector of these values, as from a `Vec`.
impl<T: Element> From<&[T]> for NdArray {
    fn from(values: &[T]) -> NdArray {
        values.to_vec().into()
    }
}

impl<T: Element> From<&Vec<T>> for NdArray {
    fn from(values: &Vec<T>) -> NdArray {
        values[..].into()
    }
}

impl<T: Element, const N: usize> From<[T; N]> for NdArray {
    fn from(values: [T; N]) -> NdArray {
        values[..].into()
    }
}

impl From<&NdArray> for NdArray {
    fn from(array: &NdArray) -> NdArray {
        array.clone()
    }
}

/// A vector.
impl<T: Element> FromIterator<T> for NdArray {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> NdArray {
        Vec::from_iter(values).into()
    }
}

/// An array of rank 0. Unlike a bare number, it brings its dtype to an operation.
///
/// ```
/// let a = ndweave::array![1.0f32] * ndweave::scalar(2.0f64);
/// assert_eq!(a.dtype(), ndweave::DType::F64);
/// ```
pub fn scalar<T: Element>(value: T) -> NdArray {
    NdArray::or_failed(&Shape::default(), T::DTYPE, NdArray::from_slice(&[value], []))
}

/// An array of zeros.
///
/// # Errors
///
/// Fails if `shape` is too large, for memory or at all.
///
/// ```
/// assert_eq!(ndweave::zeros([1, 2], ndweave::DType::F32)?, ndweave::array![[0, 0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn zeros(shape: impl Into<Shape>, spec: impl Into<Spec>) -> Result<NdArray> {
    named("zeros", || filled(shape.into(), Arg::Number(Number::Int(0), DType::I64), spec.into()))
}

/// An array of ones.
///
/// # Errors
///
/// Fails if `shape` is too large, for memory or at all.
///
/// ```
/// assert_eq!(ndweave::ones(2, ndweave::DType::Bool)?, ndweave::array![true, true]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn ones(shape: impl Into<Shape>, spec: impl Into<Spec>) -> Result<NdArray> {
    named("ones", || filled(shape.into(), Arg::Number(Number::Int(1), DType::I64), spec.into()))
}

/// An array with unspecified, but valid, contents.
///
/// # Errors
///
/// Fails if `shape` is too large, for memory or at all.
///
/// ```
/// assert_eq!(ndweave::empty([2, 3], ndweave::DType::F32)?.shape(), [2, 3]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn empty(shape: impl Into<Shape>, spec: impl Into<Spec>) -> Result<NdArray> {
    named("empty", || {
        NdArray::call(Primitive::Empty(spec.into().header(shape.into().checked()?)), &[])
    })
}

/// An array filled with `value`, which broadcasts and converts as in [`NdArray::set`].
///
/// # Errors
///
/// Fails if `shape` is too large, or if `value` doesn't fit the shape or the dtype.
///
/// ```
/// assert_eq!(ndweave::full(2, 7, ndweave::DType::F32)?, ndweave::array![7.0, 7.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "valueArrayOf")]
pub fn full(
    shape: impl Into<Shape>,
    value: impl Operand,
    spec: impl Into<Spec>,
) -> Result<NdArray> {
    named("full", || filled(shape.into(), value.arg(), spec.into()))
}

pub(crate) fn filled(shape: Shape, value: Arg<'_>, spec: Spec) -> Result<NdArray> {
    let shape = shape.checked()?;
    check_assignable(value, &shape, spec)?;
    NdArray::call(Primitive::Fill(spec.header(shape)), &[value])
}
