//! Getting values out.

use ndweave_core::Number;
use ndweave_engine::host;

use super::{Element, NdArray};
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Context, Index};

/// An array's elements as they lie in memory: element `index` is
/// `values[offset + Σ index[k] * strides[k]]`. Made by [`NdArray::as_raw_parts`].
///
/// ```
/// let a = ndweave::array![1, 2, 3].flip(0)?;
/// let borrowed = a.as_raw_parts::<i32>()?;
/// assert_eq!(borrowed.values[borrowed.offset], 3);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RawParts<'a, T> {
    /// The memory from the lowest element to the highest.
    pub values: &'a [T],
    /// Where the first element is.
    pub offset: usize,
    /// How many elements each axis moves by, which may be 0 or negative.
    pub strides: &'a [isize],
}

impl NdArray {
    /// The only element, converted as [`cast`](NdArray::cast) does.
    ///
    /// # Errors
    ///
    /// Fails unless there is exactly one.
    ///
    /// ```
    /// assert_eq!(ndweave::array![1, 2].sum(..)?.item::<f64>()?, 3.0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn item<T: Element>(&self) -> Result<T> {
        named("item", || self.only_number().map(T::from_number))
    }

    /// The one element, unrounded.
    #[inline]
    pub(crate) fn only_number(&self) -> Result<Number> {
        let size = self.size();
        ensure!(size == 1, Shape, "shape {} has {size} elements, not 1", self.shape());
        host::number_at(&self.value, 0)
    }

    /// One element, converted as [`cast`](NdArray::cast) does. For loops, see
    /// [`elements`](NdArray::elements).
    ///
    /// # Errors
    ///
    /// Fails unless `index` has one position, in range, for each axis.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2], [3, 4]].get::<i32>([-1, 0])?, 3);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "getScalar")]
    pub fn get<T: Element>(&self, index: impl Into<Index>) -> Result<T> {
        named("get", || {
            let index = index.into();
            let position = index.element(self.shape()).map_or_else(|| self.position(&index), Ok)?;
            host::number_at(&self.value, position).map(T::from_number)
        })
    }

    fn position(&self, index: &Index) -> Result<usize> {
        let window = index.resolve(&self.window())?;
        ensure!(
            window.shape.is_empty(),
            Index,
            "shape {} needs {} integer indices",
            self.shape(),
            self.ndim()
        );
        Ok(window.offset)
    }

    /// The elements in row-major order, converted as [`cast`](NdArray::cast) does.
    ///
    /// # Errors
    ///
    /// Fails if there is no room for them.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2], [3, 4]].t().to_vec::<f32>()?, [1.0, 3.0, 2.0, 4.0]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        named("to_vec", || host::to_vec(&self.value))
    }

    /// As [`to_vec`](NdArray::to_vec), but gives back the allocation that
    /// [`from_vec`](NdArray::from_vec) took if nothing else uses it.
    ///
    /// # Errors
    ///
    /// Fails if a copy is needed and there is no room for it.
    ///
    /// ```
    /// let values = vec![1, 2, 3];
    /// let address = values.as_ptr();
    /// let mut a = ndweave::NdArray::from(values);
    /// a.set(0, 9)?;
    /// let values = a.into_vec::<i32>()?;
    /// assert_eq!((values.as_ptr(), &values[..]), (address, &[9, 2, 3][..]));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn into_vec<T: Element>(self) -> Result<Vec<T>> {
        named("into_vec", || host::into_vec(self.into_value()))
    }

    /// Borrows the elements in row-major order. A strided array is compacted, once.
    ///
    /// # Errors
    ///
    /// Fails unless the array is on the CPU and `T` is exactly its dtype, or if there is no room to
    /// compact it.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1u8], [2]].as_slice::<u8>()?, [1, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        named("as_slice", || {
            self.check_holds::<T>()?;
            host::as_slice(&self.value)
        })
    }

    /// Borrows the elements in whatever layout they have, to hand them to another library.
    ///
    /// The strides and the offset are those of the memory. [`as_strided`](NdArray::as_strided) counts
    /// in row-major order instead, so they are not arguments for it.
    ///
    /// # Errors
    ///
    /// As for [`as_slice`](NdArray::as_slice).
    ///
    /// ```
    /// let a = ndweave::array![[1, 2, 3], [4, 5, 6]].t();
    /// assert_eq!(a.as_raw_parts::<i32>()?.strides, [1, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn as_raw_parts<T: Element>(&self) -> Result<RawParts<'_, T>> {
        named("as_raw_parts", || {
            self.check_holds::<T>()?;
            let (all, layout) = host::as_raw_parts(&self.value)?;
            let extent = layout.extent();
            let (start, end) = (extent.start as usize, extent.end as usize);
            let values = &all[start..end];
            let offset = if values.is_empty() { 0 } else { layout.offset - start };
            Ok(RawParts { values, offset, strides: &layout.strides })
        })
    }

    /// Borrows the elements in row-major order, to change them. Shared memory is copied first.
    ///
    /// # Errors
    ///
    /// As for [`as_slice`](NdArray::as_slice).
    ///
    /// ```
    /// let mut a = ndweave::array![3, 1, 2];
    /// a.as_mut_slice::<i32>()?.sort();
    /// assert_eq!(a, ndweave::array![1, 2, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T]> {
        named("as_mut_slice", || {
            self.check_holds::<T>()?;
            self.check_untraced("lending its memory to be written")?;
            host::as_mut_slice(&mut self.value)
        })
    }

    /// Passes if the elements can be borrowed as `T`s.
    pub(crate) fn check_holds<T: Element>(&self) -> Result<()> {
        ensure!(
            self.context() == Context::cpu(),
            Context,
            "the array is on {}, whose memory cannot be borrowed: use `to_vec`, or `to(Context::cpu())`",
            self.context()
        );
        ensure!(
            T::DTYPE == self.dtype(),
            DType,
            "the array holds {}, not {}: cast it first",
            self.dtype(),
            T::DTYPE
        );
        Ok(())
    }
}
