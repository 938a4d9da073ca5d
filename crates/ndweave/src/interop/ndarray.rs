//! To and from the `ndarray` crate.

use ::ndarray::{
    Array, ArrayD, ArrayView, ArrayViewD, ArrayViewMutD, Dimension, IxDyn, ShapeBuilder,
};
use ndweave_core::Layout;
use ndweave_engine::host::Elements;

use crate::array::RawParts;
use crate::array::{Element, NdArray};
use crate::error::{Error, Result, named};
use crate::vocabulary::{Context, Shape};

/// Takes the allocation, whatever its strides. It fails only for a shape that is too large.
///
/// ```
/// let a = ndweave::NdArray::try_from(ndarray::array![[1, 2], [3, 4]].reversed_axes())?;
/// assert_eq!(a, ndweave::array![[1, 3], [2, 4]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
impl<T: Element, D: Dimension> TryFrom<Array<T, D>> for NdArray {
    type Error = Error;

    fn try_from(array: Array<T, D>) -> Result<NdArray> {
        let shape = named("try_from", || Shape::from(array.shape()).checked())?;
        // The stride of an axis that is never stepped along may be anything.
        let taken = |(&len, &stride): (&usize, &isize)| if len > 1 { stride } else { 0 };
        let strides = shape.iter().zip(array.strides()).map(taken).collect();
        let (values, offset) = array.into_raw_vec_and_offset();
        let layout = match offset {
            Some(offset) => Layout { shape: shape.0, strides, offset },
            None => Layout::row_major(&shape),
        };
        NdArray::placed(Elements::from_vec(values).into_value(layout), Context::current())
    }
}

/// Copies the elements. It fails for a shape that is too large, for memory or at all.
///
/// ```
/// let a = ndweave::NdArray::try_from(ndarray::array![[1, 2], [3, 4]].column(1))?;
/// assert_eq!(a, ndweave::array![2, 4]);
/// # Ok::<(), ndweave::Error>(())
/// ```
impl<T: Element, D: Dimension> TryFrom<ArrayView<'_, T, D>> for NdArray {
    type Error = Error;

    fn try_from(view: ArrayView<'_, T, D>) -> Result<NdArray> {
        named("try_from", || {
            let (shape, mut values) = (Shape::from(view.shape()).checked()?, view.iter());
            match view.as_slice() {
                Some(values) => NdArray::from_slice(values, shape),
                None => NdArray::generate(&shape, Context::current(), || {
                    values.next().copied().unwrap_or_default()
                }),
            }
        })
    }
}

/// Converts as [`NdArray::into_vec`] does, so an allocation that came from a `Vec` or from `ndarray`
/// goes back without a copy, in row-major or column-major order.
///
/// ```
/// let a = ndarray::ArrayD::<f64>::try_from(ndweave::array![[1, 2]])?;
/// assert_eq!(a, ndarray::array![[1.0, 2.0]].into_dyn());
/// # Ok::<(), ndweave::Error>(())
/// ```
impl<T: Element> TryFrom<NdArray> for ArrayD<T> {
    type Error = Error;

    fn try_from(mut array: NdArray) -> Result<ArrayD<T>> {
        named("try_from", || {
            let shape = IxDyn(array.shape());
            array.eval()?;
            let by_columns =
                array.t().value.layout()?.is_row_major() && !array.value.layout()?.is_row_major();
            if by_columns {
                array = array.t();
            }
            ArrayD::from_shape_vec(shape.set_f(by_columns), array.into_vec()?).map_err(Error::other)
        })
    }
}

impl NdArray {
    /// Borrows the elements as an `ndarray` view, whatever their strides. Needs the `ndarray` feature.
    ///
    /// # Errors
    ///
    /// Fails unless `T` is exactly the array's dtype, or if there is no room to compute it.
    ///
    /// ```
    /// let a = ndweave::array![[1, 2], [3, 4]].flip(0)?;
    /// assert_eq!(a.as_ndarray::<i32>()?.strides(), [-2, 1]);
    /// assert_eq!(a.as_ndarray::<i32>()?[[0, 1]], 4);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn as_ndarray<T: Element>(&self) -> Result<ArrayViewD<'_, T>> {
        named("as_ndarray", || {
            let RawParts { values, strides, .. } = self.as_raw_parts()?;
            // `ndarray` keeps signed strides in unsigned words, and wants none for an empty array.
            let stride = |&stride: &isize| if values.is_empty() { 0 } else { stride as usize };
            let strides: Vec<usize> = strides.iter().map(stride).collect();
            ArrayView::from_shape(IxDyn(self.shape()).strides(IxDyn(&strides)), values)
                .map_err(Error::other)
        })
    }

    /// [`as_mut_slice`](NdArray::as_mut_slice) as an `ndarray` view. Needs the `ndarray` feature.
    ///
    /// # Errors
    ///
    /// As for `as_mut_slice`.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2], [3, 4]];
    /// a.as_ndarray_mut::<i32>()?.diag_mut().fill(0);
    /// assert_eq!(a, ndweave::array![[0, 2], [3, 0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn as_ndarray_mut<T: Element>(&mut self) -> Result<ArrayViewMutD<'_, T>> {
        let shape = IxDyn(self.shape());
        named("as_ndarray_mut", || {
            ArrayViewMutD::from_shape(shape, self.as_mut_slice()?).map_err(Error::other)
        })
    }
}
