//! A part of an array that writes go through.

use std::fmt;
use std::panic::Location;
use std::sync::OnceLock;

use ndweave_core::{DType, Layout};
use ndweave_engine::{Update, Write, update};

use super::{Arg, NdArray, Spec};
use crate::error::{Result, named};
use crate::vocabulary::{AxisIndex, Context, Index, Integer, Shape};

/// A borrowed part of an array. Each write to it changes that array at once, and costs only the part.
///
/// It is made by [`slice_mut`](NdArray::slice_mut), [`row_mut`](NdArray::row_mut) and their kin. It
/// cannot change its shape or dtype. [`value`](SliceMut::value) reads it, and a reference to it is an
/// [`Operand`](crate::Operand).
///
/// ```
/// let mut a = ndweave::array![[1.0, 2.0], [3.0, 4.0]];
/// let pivot = a.row(0)?;
/// let mut row = a.row_mut(1)?;
/// row -= &pivot * 3.0;
/// assert_eq!(row.value().square().sum(..)?.item::<f64>()?, 4.0);
/// assert_eq!(a, ndweave::array![[1, 2], [0, -2]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[must_use]
#[doc(alias("ArrayViewMut", "view_mut"))]
pub struct SliceMut<'a> {
    array: &'a mut NdArray,
    /// Its window on the array, or `None` for all.
    region: Option<Layout>,
    /// The region as an array, from when it is borrowed as one until the next write.
    value: OnceLock<NdArray>,
    /// The user's call, for the warning about a write that is lost.
    caller: &'static Location<'static>,
}

/// What a function can write to: an [`NdArray`], a [`SliceMut`], or a smart pointer to either.
///
/// ```
/// use ndweave::{array, linalg::blas};
///
/// let mut a = array![[1, 2], [3, 4]];
/// blas::scal(10, &mut a)?;
/// blas::axpy(1, array![5, 6], &mut a.row_mut(0)?)?;
/// assert_eq!(a, array![[15, 26], [30, 40]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub trait Target: sealed::Sealed {}

mod sealed {
    use std::ops::DerefMut;

    use super::{NdArray, SliceMut, Target};
    use crate::error::Result;

    pub trait Sealed {
        #[doc(hidden)]
        #[track_caller]
        fn write_with(&mut self, write: impl FnOnce(&mut SliceMut<'_>) -> Result<()>)
        -> Result<()>;
    }

    impl Target for NdArray {}

    impl Sealed for NdArray {
        #[inline]
        fn write_with(
            &mut self,
            write: impl FnOnce(&mut SliceMut<'_>) -> Result<()>,
        ) -> Result<()> {
            write(&mut self.whole_mut())
        }
    }

    impl Target for SliceMut<'_> {}

    impl Sealed for SliceMut<'_> {
        #[inline]
        fn write_with(
            &mut self,
            write: impl FnOnce(&mut SliceMut<'_>) -> Result<()>,
        ) -> Result<()> {
            write(self)
        }
    }

    impl<P: DerefMut<Target: Target>> Target for P {}

    impl<P: DerefMut<Target: Target>> Sealed for P {
        #[inline]
        fn write_with(
            &mut self,
            write: impl FnOnce(&mut SliceMut<'_>) -> Result<()>,
        ) -> Result<()> {
            (**self).write_with(write)
        }
    }
}

/// Defines the ways to borrow a part, alike for an array and for a part of one.
macro_rules! parts {
    ($Self:ty, $this:literal) => {
        impl $Self {
            /// Borrows the region that `index` selects, to write to it.
            ///
            /// # Errors
            ///
            /// As for [`NdArray::slice`].
            ///
            /// ```
            /// let mut a = ndweave::array![[1, 2], [3, 4]];
            #[doc = concat!($this, ".slice_mut(ndweave::s![.., 1..])?.try_mul_assign(10)?;")]
            /// assert_eq!(a, ndweave::array![[1, 20], [3, 40]]);
            /// # Ok::<(), ndweave::Error>(())
            /// ```
            #[inline]
            #[track_caller]
            pub fn slice_mut(&mut self, index: impl Into<Index>) -> Result<SliceMut<'_>> {
                let window = named("slice_mut", #[inline(always)] || index.into().resolve(&self.window()))?;
                Ok(self.part(window))
            }

            /// Borrows what [`NdArray::slice_axis`] would give, to write to it.
            ///
            /// # Errors
            ///
            /// As for that.
            ///
            /// ```
            /// let mut a = ndweave::array![[1, 2], [3, 4]];
            #[doc = concat!($this, ".slice_axis_mut(-1, ..1)?.set(.., 0)?;")]
            /// assert_eq!(a, ndweave::array![[0, 2], [0, 4]]);
            /// # Ok::<(), ndweave::Error>(())
            /// ```
            #[track_caller]
            pub fn slice_axis_mut(&mut self, axis: impl Integer, index: impl AxisIndex) -> Result<SliceMut<'_>> {
                let window = named("slice_axis_mut", || index.into().resolve_on(axis.widen(), &self.window()))?;
                Ok(self.part(window))
            }

            /// Borrows the slice at `index` on axis 0, to write to it.
            ///
            /// # Errors
            ///
            /// Fails if there is no such row.
            ///
            /// ```
            /// let mut a = ndweave::array![[1, 2], [3, 4]];
            #[doc = concat!($this, ".row_mut(0)?.set(0, 9)?;")]
            /// assert_eq!(a, ndweave::array![[9, 2], [3, 4]]);
            /// # Ok::<(), ndweave::Error>(())
            /// ```
            #[inline(always)]
            #[track_caller]
            pub fn row_mut(&mut self, index: impl Integer) -> Result<SliceMut<'_>> {
                let window = named("row_mut", #[inline(always)] || Index::row(index.widen(), &self.window()))?;
                Ok(self.part(window))
            }

            /// Borrows the slice at `index` on axis 1, to write to it.
            ///
            /// # Errors
            ///
            /// Fails if there is no such column.
            ///
            /// ```
            /// let mut a = ndweave::array![[1, 2], [3, 4]];
            #[doc = concat!($this, ".column_mut(0)?.try_add_assign(10)?;")]
            /// assert_eq!(a, ndweave::array![[11, 2], [13, 4]]);
            /// # Ok::<(), ndweave::Error>(())
            /// ```
            #[track_caller]
            pub fn column_mut(&mut self, index: impl Integer) -> Result<SliceMut<'_>> {
                let window = named("column_mut", || Index::from(index).resolve_on(1, &self.window()))?;
                Ok(self.part(window))
            }

            /// Calls `change` on the slice at each index of `axis`, in order.
            ///
            /// # Errors
            ///
            /// Fails if there is no such axis. It stops at the first error of `change`, whose earlier
            /// writes stay.
            ///
            /// ```
            /// let mut a = ndweave::array![[1.0, 3.0], [2.0, 6.0]];
            #[doc = concat!($this, ".for_each_mut(0, |mut row| row.try_div_assign(row.value().sum(..)?))?;")]
            /// assert_eq!(a, ndweave::array![[0.25, 0.75], [0.25, 0.75]]);
            /// # Ok::<(), ndweave::Error>(())
            /// ```
            #[track_caller]
            #[doc(alias = "axis_iter_mut")]
            pub fn for_each_mut(
                &mut self,
                axis: impl Integer,
                mut change: impl FnMut(SliceMut<'_>) -> Result<()>,
            ) -> Result<()> {
                let all = self.window();
                let rank = all.shape.len();
                let axis = named("for_each_mut", || crate::vocabulary::resolve_axis(axis.widen(), rank))?;
                let mut window = all.arranged((0..rank).filter(|&k| k != axis).map(Some));
                for _ in 0..all.shape[axis] {
                    change(self.part(window.clone()))?;
                    window.advance(1, all.strides[axis]);
                }
                Ok(())
            }
        }
    };
}

parts!(NdArray, "a");
parts!(SliceMut<'_>, "a.slice_mut(..)?");

impl NdArray {
    /// All of the array. Every write is made through a `SliceMut`.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn whole_mut(&mut self) -> SliceMut<'_> {
        SliceMut { array: self, region: None, value: OnceLock::new(), caller: Location::caller() }
    }

    /// The elements that `window` shows.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn part(&mut self, window: Layout) -> SliceMut<'_> {
        SliceMut {
            array: self,
            region: Some(window),
            value: OnceLock::new(),
            caller: Location::caller(),
        }
    }
}

impl SliceMut<'_> {
    /// The length of each axis.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1, 2, 3]].row_mut(0)?.shape(), [3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[inline]
    pub fn shape(&self) -> Shape {
        self.dims().into()
    }

    #[inline(always)]
    pub(crate) fn dims(&self) -> &[usize] {
        self.region.as_ref().map_or(self.array.shape(), |region| &region.shape)
    }

    /// The type of the elements.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1u8]].row_mut(0)?.dtype(), ndweave::DType::U8);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[inline]
    pub fn dtype(&self) -> DType {
        self.array.dtype()
    }

    /// The device that holds the array.
    ///
    /// ```
    /// assert_eq!(ndweave::array![[1]].row_mut(0)?.context(), ndweave::Context::cpu());
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[inline]
    pub fn context(&self) -> Context {
        self.array.context()
    }

    /// The elements as they are now, which later writes leave alone.
    ///
    /// ```
    /// let mut a = ndweave::array![[1, 2]];
    /// let mut row = a.row_mut(0)?;
    /// let before = row.value();
    /// row += 1;
    /// assert_eq!([before, row.value()], [ndweave::array![1, 2], ndweave::array![2, 3]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn value(&self) -> NdArray {
        self.region.as_ref().map_or_else(|| self.array.clone(), |region| self.array.view(region))
    }

    /// As [`value`](SliceMut::value), for a write that depends on it. A pending array is stored first,
    /// as the write would have to compute it again.
    pub(crate) fn stored_value(&self) -> Result<NdArray> {
        self.array.eval().map(|()| self.value())
    }

    #[inline]
    pub(crate) fn spec(&self) -> Spec {
        Spec::from(&*self.array)
    }

    /// An operand of its dtype, for the rules of promotion.
    #[inline]
    pub(crate) fn like(&self) -> Arg<'_> {
        self.array.arg()
    }

    /// Its window on the array.
    #[inline(always)]
    pub(crate) fn window(&self) -> Layout {
        match &self.region {
            Some(region) => region.clone(),
            None => self.array.window(),
        }
    }

    /// The elements that a `window` on the array shows.
    #[inline(always)]
    pub(crate) fn part(&mut self, window: Layout) -> SliceMut<'_> {
        self.value.take();
        SliceMut {
            array: self.array,
            region: Some(window),
            value: OnceLock::new(),
            caller: self.caller,
        }
    }

    /// Makes a `write` that has been checked.
    #[inline(always)]
    pub(crate) fn write(&mut self, write: Write<'_, NdArray>, inputs: &[Arg<'_>]) -> Result<()> {
        self.value.take();
        self.array.write(self.region.as_ref(), write, inputs, Some(self.caller))
    }
}

impl NdArray {
    /// Makes a `write` that has been checked to `region`, or to all. `caller` is the user's, if the array is.
    #[inline(always)]
    pub(crate) fn write(
        &mut self,
        region: Option<&Layout>,
        write: Write<'_, NdArray>,
        inputs: &[Arg<'_>],
        caller: Option<&'static Location<'static>>,
    ) -> Result<()> {
        if self.has_trace()
            || write.array().is_some_and(NdArray::has_trace)
            || inputs.iter().any(super::trace::has_trace)
        {
            return self.write_traced(region, write, inputs, caller);
        }
        let write = write.map(NdArray::into_value);
        update(Update { target: &mut self.value, region, write, caller }, inputs)
    }
}

impl AsRef<NdArray> for SliceMut<'_> {
    fn as_ref(&self) -> &NdArray {
        if self.region.is_none() { self.array } else { self.value.get_or_init(|| self.value()) }
    }
}

/// Prints its [`value`](SliceMut::value).
impl fmt::Display for SliceMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.value(), f)
    }
}

impl fmt::Debug for SliceMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.value(), f)
    }
}
