//! Pooling: one value for each window of an image.
//!
//! A box's maximum or sum is that of its columns' maxima or sums, so each axis is pooled by itself.
//! Padding is never made: a window that hangs over an end just takes fewer entries.

use std::ops::Range;

use ndweave_core::Reduction;
use ndweave_core::dtype::{real, working};
use ndweave_core::kernel::Slide;
use smallvec::SmallVec;

use super::options::{axis_name, per_axis, positive};
use super::winners::greatest_of_windows;
use crate::array::{NdArray, empty, zeros};
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Axes, Shape, keep};

/// Up to this length a window is folded slice by slice, which is quicker than a short reduction.
const MAX_SLICES: usize = 16;
/// Two axes are fused only while that reads so few slices. At 3×3, storing the first axis's result
/// is 1.5 to 2 times as quick.
const MAX_FUSED_SLICES: usize = 4;

/// Windows over the last axes, by default two, each of which gives its maximum, sum or mean.
///
/// The window, the stride and the padding are each one number, or one for each axis. Along each
/// axis there are `(len + 2 * padding - window) / stride + 1` windows, and other axes stay.
///
/// ```
/// use ndweave::{array, signal::Pool};
///
/// let image = array![[1, 2, 5, 0], [3, 4, -7, 2]];
/// assert_eq!(Pool::new([2, 2]).max(&image)?, array![[4, 5]]);
/// assert_eq!(Pool::new([2, 2]).stride(1).sum(&image)?, array![[10, 4, 0]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Pool {
    window: Shape,
    stride: Shape,
    padding: Shape,
    keep_partial: bool,
    axes: usize,
}

impl Pool {
    /// Whole windows of this size, side by side, with no padding.
    ///
    /// ```
    /// use ndweave::{array, signal::Pool};
    ///
    /// assert_eq!(Pool::new([1, 2]).sum(array![[1, 2, 3, 4, 5]])?, array![[3, 7]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn new(window: impl Into<Shape>) -> Pool {
        let window = window.into();
        Pool { stride: window.clone(), window, padding: 0.into(), keep_partial: false, axes: 2 }
    }

    /// Sets how many of the last axes are pooled: 1, 2 or 3.
    ///
    /// ```
    /// use ndweave::{array, signal::Pool};
    ///
    /// assert_eq!(Pool::new(2).spatial_axes(1).max(array![1, 4, 3, 2])?, array![4, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("max_pool1d", "max_pool3d"))]
    pub fn spatial_axes(self, axes: usize) -> Pool {
        Pool { axes, ..self }
    }

    /// Sets how far one window starts after another.
    ///
    /// ```
    /// use ndweave::{array, signal::Pool};
    ///
    /// assert_eq!(Pool::new([1, 2]).stride(1).sum(array![[1, 2, 3]])?, array![[3, 5]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn stride(self, stride: impl Into<Shape>) -> Pool {
        Pool { stride: stride.into(), ..self }
    }

    /// Lets windows hang this far over both ends of each axis, at most half their length.
    ///
    /// Padding holds nothing: it is never the maximum, and a mean doesn't count it.
    ///
    /// ```
    /// use ndweave::{array, signal::Pool};
    ///
    /// assert_eq!(Pool::new([1, 2]).padding([0, 1]).max(array![[-1, -2, -3]])?, array![[-1, -2]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn padding(self, padding: impl Into<Shape>) -> Pool {
        Pool { padding: padding.into(), ..self }
    }

    /// Sets whether to add a last, partial window where the whole ones stop short of an axis's end.
    /// It is added only if it holds something.
    ///
    /// ```
    /// use ndweave::{array, signal::Pool};
    ///
    /// let pool = Pool::new([1, 2]).keep_partial(true);
    /// assert_eq!(pool.mean(array![[1, 2, 3, 4, 5]])?, array![[1.5, 3.5, 5.0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("ceil_mode", "ignoreBorder"))]
    pub fn keep_partial(self, keep_partial: bool) -> Pool {
        Pool { keep_partial, ..self }
    }

    /// The greatest value of each window, or NaN if it holds one.
    ///
    /// # Errors
    ///
    /// Fails if there are too few axes, if a window or a stride is 0, if the padding is over half a window, or
    /// if a pooled axis is empty or has no room for a window.
    ///
    /// ```
    /// use ndweave::{array, signal::Pool};
    ///
    /// assert_eq!(Pool::new(2).max(array![[-1, -2], [-3, -4]])?, array![[-1]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("maxPool", "max_pool2d"))]
    pub fn max(&self, images: impl AsRef<NdArray>) -> Result<NdArray> {
        named("Pool::max", || self.apply(images.as_ref(), Reduction::Max))
    }

    /// The sum of each window, in the dtype of [`NdArray::sum`]. Half floats are summed in `f32`.
    ///
    /// # Errors
    ///
    /// As for [`max`](Pool::max).
    ///
    /// ```
    /// use ndweave::{array, signal::Pool};
    ///
    /// assert_eq!(Pool::new(2).sum(array![[200u8, 200], [200, 1]])?, array![[601]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "sumPooling")]
    pub fn sum(&self, images: impl AsRef<NdArray>) -> Result<NdArray> {
        named("Pool::sum", || self.apply(images.as_ref(), Reduction::Sum))
    }

    /// The mean of what each window holds, in the dtype of [`NdArray::mean`].
    ///
    /// This is PyTorch's `avg_pool2d` with `count_include_pad=False`. To count padding as zeros,
    /// divide [`sum`](Pool::sum) by the window's size.
    ///
    /// # Errors
    ///
    /// As for [`max`](Pool::max).
    ///
    /// ```
    /// use ndweave::{array, signal::Pool};
    ///
    /// assert_eq!(Pool::new(2).mean(array![[1, 2], [3, 4]])?, array![[2.5]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("avgPooling", "avg_pool2d"))]
    pub fn mean(&self, images: impl AsRef<NdArray>) -> Result<NdArray> {
        named("Pool::mean", || self.apply(images.as_ref(), Reduction::Mean))
    }

    fn apply(&self, images: &NdArray, reduction: Reduction) -> Result<NdArray> {
        let (shape, count) = (images.shape(), self.axes);
        ensure!(
            (1..=3).contains(&count),
            Value,
            "there can be 1, 2 or 3 spatial axes, not {count}"
        );
        ensure!(shape.rank() >= count, Shape, "shape {shape} needs at least {count} axes");
        let axes: SmallVec<[_; 3]> =
            (0..count).map(|which| self.windows(shape, which)).collect::<Result<_>>()?;
        if reduction == Reduction::Max && images.is_traced() && images.size() > 0 {
            let (slides, taps): (Vec<_>, Vec<_>) = axes.iter().map(Windows::slide).unzip();
            return greatest_of_windows(images, &slides, &taps);
        }
        pool(images, &axes, reduction)
    }

    /// The windows along the pooled axis with this number.
    fn windows(&self, shape: &Shape, which: usize) -> Result<Windows> {
        let len = positive("window", &self.window, self.axes)?[which];
        let stride = positive("stride", &self.stride, self.axes)?[which];
        let padding = per_axis("padding", &self.padding, self.axes)?[which];
        ensure!(
            padding <= len / 2,
            Value,
            "a padding of {padding} is more than half a window of {len}"
        );
        let (axis, name) = (shape.rank() - self.axes + which, axis_name(which, self.axes));
        let entries = shape[axis];
        ensure!(entries > 0, Shape, "shape {shape} has no {name} to pool");

        let room = entries.checked_sub(len - 2 * padding);
        ensure!(
            room.is_some() || self.keep_partial,
            Shape,
            "a window of {len} {name} doesn't fit shape {shape} with a padding of {padding}"
        );
        let room = room.unwrap_or(0);
        let count = match self.keep_partial {
            true => (room.div_ceil(stride) + 1).min((entries + padding).div_ceil(stride)),
            false => room / stride + 1,
        };
        Ok(Windows { axis, entries, count, len, stride, padding })
    }
}

/// The windows along one axis, each of which holds something.
pub(super) struct Windows {
    axis: usize,
    /// The length of the axis.
    entries: usize,
    count: usize,
    len: usize,
    stride: usize,
    padding: usize,
}

impl Windows {
    /// The whole blocks of `len` entries, if any, along `axis` of `shape`.
    pub fn blocks(shape: &Shape, axis: usize, len: usize) -> Windows {
        let entries = shape[axis];
        Windows { axis, entries, count: entries / len, len, stride: len, padding: 0 }
    }

    /// How they move, and their length, but for what only ever holds padding.
    fn slide(&self) -> (Slide, usize) {
        let idle = self.padding.saturating_sub((self.count - 1) * self.stride);
        let slide = Slide {
            outputs: self.count,
            stride: self.stride,
            dilation: 1,
            padding: self.padding - idle,
        };
        (slide, (self.len - idle).min(slide.padding + self.entries))
    }

    /// The entries that window `number` holds.
    fn held(&self, number: usize) -> Range<usize> {
        let start = number * self.stride;
        let end = start.saturating_add(self.len - self.padding);
        start.saturating_sub(self.padding)..end.min(self.entries)
    }

    /// The windows that hang over neither end.
    fn whole(&self) -> Range<usize> {
        let room = (self.entries + self.padding).checked_sub(self.len);
        let end = room.map_or(0, |room| room / self.stride + 1);
        self.padding.div_ceil(self.stride).min(end)..end
    }

    /// How many entries each window holds, in a shape that broadcasts to `array`.
    fn sizes(&self, array: &NdArray) -> Result<NdArray> {
        let count = if self.whole().len() == self.count { 1 } else { self.count };
        let shape: Shape =
            (self.axis..array.ndim()).map(|k| if k == self.axis { count } else { 1 }).collect();
        array.context().scope(|| NdArray::from_fn(shape, |index| self.held(index[0]).len()))
    }

    fn fold(&self, array: &NdArray, fold: Fold) -> Result<NdArray> {
        let whole = self.whole();
        if whole.len() == self.count {
            return self.fold_alike(array, whole, fold);
        }
        let mut shape = array.shape().clone();
        shape.0[self.axis] = self.count;
        let mut result = empty(shape, array)?;
        let partial =
            (0..whole.start).chain(whole.end..self.count).map(|number| number..number + 1);
        for numbers in [whole].into_iter().chain(partial).filter(|numbers| !numbers.is_empty()) {
            let mut region = result.slice_axis_mut(self.axis, numbers.clone())?;
            region.assign(self.fold_alike(array, numbers, fold)?)?;
        }
        Ok(result)
    }

    /// Folds some windows that all hold as many entries.
    fn fold_alike(&self, array: &NdArray, numbers: Range<usize>, fold: Fold) -> Result<NdArray> {
        let (first, last) = (self.held(numbers.start), self.held(numbers.end - 1));
        let span = array.range(self.axis, first.start, last.end - first.start);
        let windows = span.windows(first.len(), self.stride, self.axis)?;
        if first.len() > MAX_SLICES {
            return fold.along(&windows, (-1).into());
        }
        let slice = |entry| windows.slice_axis(-1, entry);
        (1..first.len()).try_fold(slice(0)?, |folded, entry| fold.pair(&folded, &slice(entry)?))
    }
}

/// What can be done to a window in parts.
#[derive(Clone, Copy)]
enum Fold {
    Max,
    Sum,
}

impl Fold {
    fn pair(self, a: &NdArray, b: &NdArray) -> Result<NdArray> {
        match self {
            Fold::Max => a.maximum(b),
            Fold::Sum => a.try_add(b),
        }
    }

    fn along(self, array: &NdArray, axes: Axes) -> Result<NdArray> {
        match self {
            Fold::Max => array.max(axes),
            Fold::Sum => array.sum(axes),
        }
    }
}

/// The maximum, sum or mean of each box that the windows along `axes` make.
pub(super) fn pool(array: &NdArray, axes: &[Windows], reduction: Reduction) -> Result<NdArray> {
    match reduction {
        Reduction::Max => fold_boxes(array, axes, reduction),
        _ => array.without_overflow(&|x| fold_boxes(x, axes, reduction), &NdArray::clone),
    }
}

fn fold_boxes(array: &NdArray, axes: &[Windows], reduction: Reduction) -> Result<NdArray> {
    let wide = reduction.operand(array.dtype());
    let dtype = if wide == working(array.dtype()) { array.dtype() } else { wide };
    let mut shape = array.shape().clone();
    axes.iter().for_each(|windows| shape.0[windows.axis] = windows.count);
    if shape.contains(&0) {
        return zeros(shape.checked()?, (dtype, array.context()));
    }

    let fold = if reduction == Reduction::Max { Fold::Max } else { Fold::Sum };
    let mut pooled = array.cast(wide);
    if axes.iter().all(|windows| windows.count == 1) {
        // Global pooling is a plain reduction, whose lanes are longer than one axis's.
        for windows in axes {
            pooled = pooled.range(windows.axis, 0, windows.held(0).end);
        }
        pooled = fold.along(&pooled, keep(axes.iter().map(|w| w.axis).collect::<Vec<_>>()))?;
    } else {
        // Outer axes go first: they read whole rows, and leave less to be read at a stride.
        let mut slices = 1usize;
        for windows in axes {
            if slices > 1 && slices.saturating_mul(windows.len) > MAX_FUSED_SLICES {
                pooled.eval()?;
                slices = 1;
            }
            pooled = windows.fold(&pooled, fold)?;
            slices = slices.saturating_mul(windows.len);
        }
    }

    if reduction == Reduction::Mean {
        let sizes = axes.iter().map(|windows| windows.sizes(array));
        if let Some(sizes) = sizes.reduce(|a, b| a?.try_mul(b?)) {
            pooled = pooled.try_div(sizes?.cast(real(wide)))?;
        }
    }
    Ok(pooled.cast(dtype))
}
