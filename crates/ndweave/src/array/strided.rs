//! Regions given by strides: windows, and whatever the user spells out.

use ndweave_core::Layout;
use ndweave_engine::Primitive;

use super::write::assignable;
use super::{NdArray, Operand, Spec};
use crate::error::{Result, ensure, named};
use crate::vocabulary::{Axes, Integer, Shape};

impl NdArray {
    /// Windows of `len` entries, one every `step`, along each of `axes`. They take no memory.
    ///
    /// Each of `axes` then counts windows, and a new axis at the end runs within them. `len` and
    /// `step` are one number for all the axes, or one for each.
    ///
    /// # Errors
    ///
    /// Fails if an axis is out of range or repeated, if a window is longer than its axis, or if a
    /// step is 0.
    ///
    /// ```
    /// let a = ndweave::array![1, 2, 3, 4, 5];
    /// assert_eq!(a.windows(3, 2, 0)?, ndweave::array![[1, 2, 3], [3, 4, 5]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("sliding_window_view", "unfold"))]
    pub fn windows(
        &self,
        len: impl Into<Shape>,
        step: impl Into<Shape>,
        axes: impl Into<Axes>,
    ) -> Result<NdArray> {
        named("windows", || {
            self.slide(&len.into(), &step.into(), &axes.into().resolve(self.ndim())?)
        })
    }

    fn slide(&self, lens: &Shape, steps: &Shape, axes: &[usize]) -> Result<NdArray> {
        ensure!(
            [lens, steps].iter().all(|list| list.rank() == 1 || list.rank() == axes.len()),
            Shape,
            "the lengths {lens} and the steps {steps} must each be 1 or {} numbers",
            axes.len()
        );
        let mut window = self.window();
        for ((&axis, &len), &step) in axes.iter().zip(lens.iter().cycle()).zip(steps.iter().cycle())
        {
            let whole = self.shape()[axis];
            ensure!(step > 0, Value, "a step cannot be 0");
            ensure!(
                len <= whole,
                Shape,
                "a window of {len} is longer than axis {axis} of shape {}",
                self.shape()
            );
            let stride = window.strides[axis];
            window.shape[axis] = (whole - len) / step + 1;
            window.strides[axis] = stride.wrapping_mul(step as isize);
            window.push(len, stride);
        }
        Shape(window.shape.clone()).checked()?;
        Ok(self.view(&window))
    }

    /// The array whose element `index` is this one's element `offset + Σ index[k] * strides[k]`,
    /// counted in row-major order. It shares the memory of a row-major array.
    ///
    /// # Errors
    ///
    /// Fails unless there is a stride for each axis, and every element is within the array.
    ///
    /// ```
    /// let a = ndweave::array![0, 1, 2, 3, 4];
    /// assert_eq!(a.as_strided([2, 2], [-1, 3], 1)?, ndweave::array![[1, 4], [0, 3]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "subArray")]
    pub fn as_strided<I: Integer>(
        &self,
        shape: impl Into<Shape>,
        strides: impl AsRef<[I]>,
        offset: usize,
    ) -> Result<NdArray> {
        named("as_strided", || {
            let region = self.strided_region(shape.into(), &widen(strides.as_ref()), offset)?;
            self.apply(Primitive::View(&region))
        })
    }

    /// Overwrites the elements that [`as_strided`](NdArray::as_strided) would read, as
    /// [`set`](NdArray::set) does a region. Where indices share an element, the last one wins.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, as either of those does.
    ///
    /// ```
    /// let mut a = ndweave::array![[0, 0], [0, 0]];
    /// a.set_strided(2, [1], 1, ndweave::array![5, 6])?;
    /// assert_eq!(a, ndweave::array![[0, 5], [6, 0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[track_caller]
    pub fn set_strided<I: Integer>(
        &mut self,
        shape: impl Into<Shape>,
        strides: impl AsRef<[I]>,
        offset: usize,
        values: impl Operand,
    ) -> Result<()> {
        let mut all = self.whole_mut();
        named("set_strided", || {
            let mut region =
                all.as_ref().strided_region(shape.into(), &widen(strides.as_ref()), offset)?;
            if !region.may_overlap() {
                return all.part(region).assign(values);
            }
            let lasting = drop_repeats(&mut region, values, all.spec())?;
            all.part(region).assign(lasting)
        })
    }

    /// Checks a layout over the array's row-major order.
    fn strided_region(&self, shape: Shape, strides: &[i128], offset: usize) -> Result<Layout> {
        let shape = shape.checked()?;
        ensure!(
            strides.len() == shape.rank(),
            Shape,
            "shape {shape} needs {} strides, not {strides:?}",
            shape.rank()
        );
        if shape.contains(&0) {
            return Ok(Layout::row_major(&shape));
        }
        let reaches = shape.iter().zip(strides).map(|(&len, stride)| (len as i128 - 1) * stride);
        let (low, high) = reaches.fold((offset as i128, offset as i128), |(low, high), reach| {
            (low + reach.min(0), high + reach.max(0))
        });
        ensure!(
            low >= 0 && high < self.size() as i128,
            Index,
            "shape {shape} with strides {strides:?} from {offset} reaches elements {low} to {high}, but there are {}",
            self.size()
        );
        let taken = |(&len, &stride): (&usize, &i128)| if len > 1 { stride as isize } else { 0 };
        Ok(Layout {
            strides: shape.iter().zip(strides).map(taken).collect(),
            shape: shape.0,
            offset,
        })
    }
}

/// Cuts each axis of stride 0 to its last entry, which alone would be left, however long the axis.
/// Gives the values for what remains of `region`.
fn drop_repeats(region: &mut Layout, values: impl Operand, spec: Spec) -> Result<NdArray> {
    let rank = region.shape.len();
    let mut values = assignable(values.arg(), &region.shape[..].into(), spec)?.with_rank(rank);
    for axis in (0..rank).filter(|&axis| region.strides[axis] == 0) {
        let own = values.ndim() - rank + axis;
        if region.shape[axis] > 1 {
            (region.shape[axis], values) = (1, values.range(own, values.shape()[own] - 1, 1));
        }
    }
    Ok(values)
}

fn widen(strides: &[impl Integer]) -> smallvec::SmallVec<[i128; 4]> {
    strides.iter().map(|stride| stride.widen()).collect()
}
