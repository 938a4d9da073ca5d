//! The array type: making, reading, slicing and writing.

mod broadcast;
mod create;
mod elements;
mod iter;
mod literal;
mod map;
mod numbered;
mod operand;
mod ranges;
mod read;
mod rearrange;
mod slice;
mod slice_mut;
mod strided;
pub(crate) mod trace;
mod write;

use std::mem::ManuallyDrop;
use std::sync::Arc;

use ndweave_core::{DType, Layout};
use ndweave_engine::{Header, Primitive, Value, call, eval_all};

use self::trace::{Trace, has_trace};
use crate::error::{Result, check_room, failure, named};
use crate::vocabulary::{Context, Integer, Order, Shape, resolve_axis};

pub(crate) use create::filled;
pub use create::{Spec, empty, full, ones, scalar, zeros};
pub use elements::{Elements, ElementsMut};
pub use iter::Slices;
pub use literal::from_nested;
pub(crate) use numbered::numbered_iterator;
pub(crate) use operand::{Arg, OwnedArg};
pub use operand::{Element, Operand};
pub use ranges::{arange, eye, linspace};
pub use read::RawParts;
pub use slice_mut::{SliceMut, Target};
pub(crate) use write::check_assignable;

/// A dense array, whose dtype, rank and context are known at run time.
///
/// # It is a value
///
/// `clone`, slices and reshapes share memory and take constant time, yet no write is ever visible
/// through another array. To change part of an array, borrow that part with
/// [`row_mut`](NdArray::row_mut) or [`slice_mut`](NdArray::slice_mut), or use [`set`](NdArray::set):
///
/// ```
/// let mut a = ndweave::array![[1, 2], [3, 4]];
/// let mut row = a.row(0)?;
/// row += 10; // changes `row` alone
/// a.row_mut(1)?.set(.., 0)?;
/// assert_eq!(row, ndweave::array![11, 12]);
/// assert_eq!(a, ndweave::array![[1, 2], [0, 0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
///
/// # Operators
///
/// Arithmetic and bitwise operators take any [`Operand`] on the right. A number on the left must be
/// an `f64`, an `i64`, a `Complex<f64>` or a `bool`: for an `f32`, write `&a * rate`, or
/// `f64::from(rate) - &a`, which keeps an `F32` array `F32`. There is no `[]`, `<` or `>`: use
/// [`get`](NdArray::get), [`slice`](NdArray::slice), [`less`](NdArray::less) and
/// [`greater`](NdArray::greater).
///
/// # Work is deferred, and checks are not
///
/// Element-wise operations run when their values are needed, all in one pass. So do many large
/// reductions, products, gathers and joins. A wrong shape, axis, index or dtype is reported by the call
/// that has it. Only running out of memory, or a GPU's fault, can come later, from whatever reads the
/// values. Operators panic where their `try_` twins return an error.
#[derive(Clone)]
#[must_use]
#[doc(alias("INDArray", "NDArray", "Tensor"))]
pub struct NdArray {
    pub(crate) value: Value,
    /// How it depends on what is being differentiated, if it does.
    trace: Option<Arc<Trace>>,
}

impl NdArray {
    /// The length of each axis.
    ///
    /// ```
    /// let a = ndweave::array![[1u8, 2, 3], [4, 5, 6]];
    /// assert_eq!(a.shape(), [2, 3]);
    /// ```
    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.value.shape
    }

    /// The number of axes.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2, 3]].ndim(), 2);
    /// ```
    #[inline]
    pub fn ndim(&self) -> usize {
        self.shape().rank()
    }

    /// The number of elements.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2, 3]].size(), 3);
    /// ```
    #[inline]
    pub fn size(&self) -> usize {
        self.value.size()
    }

    /// The type of the elements.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1u8].dtype(), ndweave::DType::U8);
    /// ```
    #[inline]
    pub fn dtype(&self) -> DType {
        self.value.dtype
    }

    /// The device that holds the array.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1].context(), ndweave::Context::cpu());
    /// ```
    #[inline]
    pub fn context(&self) -> Context {
        self.value.context
    }

    /// The shape, for destructuring.
    ///
    /// # Errors
    ///
    /// Fails unless the array has `N` axes.
    ///
    /// ```
    /// let [rows, columns] = ndweave::array![[1, 2, 3]].dims()?;
    /// assert_eq!((rows, columns), (1, 3));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn dims<const N: usize>(&self) -> Result<[usize; N]> {
        let wrong = |_| failure!(Shape, "expected rank {N}, but the shape is {}", self.shape());
        named("dims", || self.shape()[..].try_into().map_err(wrong))
    }

    /// The length of one axis.
    ///
    /// # Errors
    ///
    /// Fails if there is no such axis.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2, 3]].dim(-1)?, 3);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn dim(&self, axis: impl Integer) -> Result<usize> {
        named("dim", || Ok(self.shape()[self.axis(axis)?]))
    }

    /// Computes and stores the values now, so that later uses, by clones too, only read them.
    ///
    /// # Errors
    ///
    /// Fails if there is no room for them.
    ///
    /// ```
    /// let a = ndweave::ones(10_000, ndweave::DType::F32)?.exp();
    /// a.eval()?;
    /// assert!(a.explain().contains("stored"));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[inline]
    pub fn eval(&self) -> Result<()> {
        named("eval", || self.value.eval())
    }

    /// Whether the values are still to be computed. That affects only speed and memory.
    ///
    /// ```
    /// let a = ndweave::ones(10_000, ndweave::DType::F32)?.exp();
    /// assert!(a.is_pending());
    /// a.eval()?;
    /// assert!(!a.is_pending());
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[inline]
    pub fn is_pending(&self) -> bool {
        self.value.is_pending()
    }

    /// Describes how the array is stored, or the fused program that would compute it.
    ///
    /// The text is for people, and may change.
    ///
    /// ```
    /// let a = ndweave::ones(10_000, ndweave::DType::F32)?;
    /// assert!((&a * 2.0).exp().explain().contains("exp %2"));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn explain(&self) -> String {
        self.value.explain()
    }

    /// Converts each element. Integers wrap, and floats round to nearest. A float saturates an
    /// integer dtype, NaN becomes 0 there, and a complex number loses its imaginary part.
    ///
    /// ```
    /// let a = ndweave::array![-1.5, 300.0, f64::NAN].cast(ndweave::DType::I8);
    /// assert_eq!(a, ndweave::array![-1, 127, 0]);
    /// ```
    #[doc(alias("astype", "castTo"))]
    pub fn cast(&self, dtype: DType) -> NdArray {
        NdArray::or_failed(self.shape(), self.spec(dtype), self.apply(Primitive::Cast(dtype)))
    }

    /// The same values in new row-major memory, which keeps no larger parent alive.
    ///
    /// ```
    /// let a = ndweave::array![[1, 2], [3, 4]].t().copy();
    /// assert_eq!(a.as_slice::<i32>()?, [1, 3, 2, 4]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "dup")]
    pub fn copy(&self) -> NdArray {
        let copy = named("copy", || self.copied());
        NdArray::or_failed(self.shape(), self, copy)
    }

    /// The same values, gapless in memory in this order. The order affects only speed, and the
    /// rounding of matrix products.
    ///
    /// # Errors
    ///
    /// Fails if a copy is needed and there is no room for it.
    ///
    /// ```
    /// let a = ndweave::array![[1, 2], [3, 4]].to_order(ndweave::Order::F)?;
    /// assert!(a.explain().ends_with("strides [1, 2]"));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn to_order(&self, order: Order) -> Result<NdArray> {
        named("to_order", || match order {
            Order::C => self.row_major(),
            Order::F => Ok(self.t().to_order(Order::C)?.t()),
        })
    }

    /// The same values on `context`: a clone if they are there already, and otherwise a copy.
    ///
    /// # Errors
    ///
    /// Fails if the device has no room for them, or if a GPU has faulted.
    ///
    /// ```
    /// let a = ndweave::array![1, 2];
    /// assert_eq!(a.to(ndweave::Context::cpu())?, a);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("asInContext", "copyTo", "to_device"))]
    pub fn to(&self, context: Context) -> Result<NdArray> {
        if context == self.context() {
            return Ok(self.clone());
        }
        named("to", || self.apply(Primitive::Transfer(context)))
    }

    /// The array of `value`, which depends on nothing.
    #[inline(always)]
    pub(crate) fn plain(value: Value) -> NdArray {
        NdArray { value, trace: None }
    }

    /// The one result of `primitive`.
    #[inline(always)]
    pub(crate) fn call(primitive: Primitive<'_>, inputs: &[Arg<'_>]) -> Result<NdArray> {
        if inputs.iter().any(has_trace) {
            return NdArray::call_traced(primitive, inputs);
        }
        call(primitive, inputs).map(|[value]| NdArray::plain(value))
    }

    /// The one result of `primitive` on this array alone.
    #[inline(always)]
    pub(crate) fn apply(&self, primitive: Primitive<'_>) -> Result<NdArray> {
        NdArray::call(primitive, &[self.arg()])
    }

    /// For calls that cannot return an error: an array that gives it to whoever reads the values.
    #[inline]
    pub(crate) fn or_failed(
        shape: &Shape,
        spec: impl Into<Spec>,
        result: Result<NdArray>,
    ) -> NdArray {
        result.unwrap_or_else(|error| {
            NdArray::plain(Value::failed(spec.into().header(shape.clone()), error))
        })
    }

    /// The value, which is handed on and so not let go of.
    #[inline(always)]
    pub(crate) fn into_value(mut self) -> Value {
        self.trace = None;
        ManuallyDrop::new(self).value.take()
    }

    /// `dtype` on this array's context.
    pub(crate) fn spec(&self, dtype: DType) -> Spec {
        (dtype, self.context()).into()
    }

    /// The context of this array, which must be that of `other` too.
    pub(crate) fn context_with(&self, other: &NdArray) -> Result<Context> {
        self.context().shared_with(other.context())
    }

    pub(crate) fn axis(&self, axis: impl Integer) -> Result<usize> {
        resolve_axis(axis.widen(), self.ndim())
    }

    /// The window that shows every element where it is. Every view starts from this.
    #[inline(always)]
    pub(crate) fn window(&self) -> Layout {
        self.value.whole()
    }

    /// The elements that `window` shows. It follows the array's axes, so that nothing is copied.
    #[inline]
    pub(crate) fn view(&self, window: &Layout) -> NdArray {
        self.apply(Primitive::View(window))
            .unwrap_or_else(|error| NdArray::or_failed(&window.shape[..].into(), self, Err(error)))
    }

    /// The elements in row-major order: the array's own, or else a copy.
    pub(crate) fn row_major(&self) -> Result<NdArray> {
        self.apply(Primitive::Compact)
    }

    /// The elements in new row-major memory.
    pub(crate) fn copied(&self) -> Result<NdArray> {
        self.apply(Primitive::Fill(Header::clone(&self.value)))
    }
}

/// An empty `F32` vector.
impl Default for NdArray {
    fn default() -> NdArray {
        Vec::<f32>::new().into()
    }
}

impl Drop for NdArray {
    #[inline]
    fn drop(&mut self) {
        self.value.let_go();
    }
}

impl AsRef<NdArray> for NdArray {
    fn as_ref(&self) -> &NdArray {
        self
    }
}

/// Evaluates each array, as [`NdArray::eval`] does. Neighbours in the list that read the same large
/// arrays may share one pass.
///
/// # Errors
///
/// Fails if there is no room for one.
///
/// ```
/// let a = ndweave::ones(10_000, ndweave::DType::F32)?;
/// let (sum, product) = (&a + &a, &a * &a);
/// ndweave::eval([&sum, &product])?;
/// assert!(product.explain().contains("stored"));
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn eval(arrays: impl IntoIterator<Item: AsRef<NdArray>>) -> Result<()> {
    let values = arrays.into_iter().map(|array| array.as_ref().value.clone());
    named("eval", || {
        // The list's capacity is rounded up to a power of two.
        check_room(values.size_hint().0.saturating_mul(2 * size_of::<NdArray>()))?;
        eval_all(&values.collect::<smallvec::SmallVec<[_; 4]>>())
    })
}

/// Waits until every device has finished the kernels that it was given, and runs the reductions,
/// products, joins and gathers that this thread has left pending. It starts no other pending work.
///
/// # Errors
///
/// Fails if a device has faulted. CPU kernels end before their call returns, and never do.
///
/// ```
/// assert!(ndweave::wait_all().is_ok());
/// ```
#[doc(alias = "waitall")]
pub fn wait_all() -> Result<()> {
    ndweave_engine::run_outstanding();
    named("wait_all", ndweave_engine::wait_all)
}
