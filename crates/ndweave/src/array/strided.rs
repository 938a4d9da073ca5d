//! Regions given by strides: windows, and whatever the user spells out.

use ndweave_core::{Dims, Layout, View, ViewAxis};

use super::write::assignable;
use super::{NdArray, Operand, Spec};
use crate::error::{Result, ensure, named};
use crate::graph::{Arg, Node};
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
        let mut view = View::identity(self.shape());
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
            view.axes[axis] = ViewAxis::along(axis, (whole - len) / step + 1, step as isize);
            view.axes.push(ViewAxis::along(axis, len, 1));
        }
        Shape(view.shape()).checked()?;
        Ok(self.view(view))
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
            if let Some(view) = along_axes(&region, self.shape()) {
                return Ok(self.view(view));
            }
            let stored = self.row_major()?;
            Ok(NdArray(Node::sharing(stored.with_layout(within(&stored.layout, &region)))))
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
    pub fn set_strided<I: Integer>(
        &mut self,
        shape: impl Into<Shape>,
        strides: impl AsRef<[I]>,
        offset: usize,
        values: impl Operand,
    ) -> Result<()> {
        named("set_strided", || {
            let mut region = self.strided_region(shape.into(), &widen(strides.as_ref()), offset)?;
            if let Some(view) = along_axes(&region, self.shape()).filter(|_| !region.may_overlap())
            {
                return self.set_region(&view, values);
            }
            let lasting = drop_repeats(&mut region, values.arg(), Spec::from(&*self))?;
            drop(values);
            self.write_region(&region.shape[..].into(), lasting, true, &|layout| {
                within(layout, &region)
            })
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
fn drop_repeats(region: &mut Layout, values: Arg<'_>, spec: Spec) -> Result<NdArray> {
    let rank = region.shape.len();
    let mut values = assignable(values, &region.shape[..].into(), spec)?.with_rank(rank);
    for axis in (0..rank).filter(|&axis| region.strides[axis] == 0) {
        let own = values.ndim() - rank + axis;
        if region.shape[axis] > 1 {
            (region.shape[axis], values) = (1, values.range(own, values.shape()[own] - 1, 1));
        }
    }
    Ok(values)
}

/// `region` of an array of `shape` as a view, if each of its axes moves along one of the array's.
/// Such a region can be had however the array is stored, and while it is pending.
fn along_axes(region: &Layout, shape: &Shape) -> Option<View> {
    if region.size() == 0 {
        let axes = region.shape.iter().map(|&len| ViewAxis::repeat(len)).collect();
        return Some(View { axes, ..View::identity(shape) });
    }
    let units = Layout::row_major(shape).strides;
    let origin: Dims =
        (units.iter().zip(shape)).map(|(&unit, len)| region.offset / unit as usize % len).collect();
    let (mut low, mut high) = (origin.clone(), origin.clone());
    let along = |(&len, &stride): (&usize, &isize)| {
        if stride == 0 {
            return Some(ViewAxis::repeat(len));
        }
        let axis = (0..shape.rank()).find(|&k| shape[k] > 1 && stride % units[k] == 0)?;
        let step = stride / units[axis];
        let end = if step < 0 { &mut low[axis] } else { &mut high[axis] };
        *end =
            end.checked_add_signed(step * (len as isize - 1)).filter(|&end| end < shape[axis])?;
        Some(ViewAxis::along(axis, len, step))
    };
    let axes = region.shape.iter().zip(&region.strides).map(along).collect::<Option<_>>()?;
    Some(View { origin, axes })
}

fn widen(strides: &[impl Integer]) -> Vec<i128> {
    strides.iter().map(|stride| stride.widen()).collect()
}

/// Moves `region` to where the elements of a row-major array start.
fn within(array: &Layout, region: &Layout) -> Layout {
    Layout { offset: array.offset + region.offset, ..region.clone() }
}
