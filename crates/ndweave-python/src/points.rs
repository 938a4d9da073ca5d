//! Lists of indices, and how those into a view become those into its base.

use ndweave::__private::Layout;
use ndweave::{Context, DType, NdArray, Result, Shape};

use crate::window::phantom;

/// A view of up to so many elements is copied about as soon as indices into its base are worked out.
/// For two points, the ways broke even at 14,000 elements of a column and at 100,000 adjacent ones.
const QUICK_TO_COPY: usize = 1 << 15;
/// Reaching an element by its indices takes about as long as copying so many, measured in 10⁷.
const COST_OF_A_POINT: usize = 8;
/// A long mask is judged by one element in so many. It is a prime, which few patterns repeat with.
const SAMPLE_STEP: usize = 61;

/// Whether `count` of a view's `size` elements are better reached one by one than in a copy of the view.
pub fn are_few(count: usize, size: usize) -> bool {
    size > QUICK_TO_COPY && count < size / COST_OF_A_POINT
}

/// Whether `mask`, of the leading axes of a view of `size` elements, seems to choose [few](are_few).
///
/// Counting all of it would take longer than finding the few. If a sample makes them seem many, they are
/// still a fixed share of the view.
pub fn chooses_few(mask: &NdArray, size: usize) -> Result<bool> {
    if !are_few(0, size) || mask.size() == 0 {
        return Ok(false);
    }
    let step = if mask.size() > QUICK_TO_COPY { SAMPLE_STEP } else { 1 };
    let sample = mask.ravel().as_strided(mask.size() / step, [step], 0)?;
    let count = sample.count_nonzero(..)?.item::<i64>()? as usize;
    Ok(are_few(count * (size / sample.size()), size))
}

/// Lists of indices that broadcast together, for consecutive axes from `axis` on.
pub struct Points {
    pub lists: Vec<NdArray>,
    pub axis: usize,
}

impl Points {
    /// Where a mask of the leading axes is true.
    pub fn of_mask(mask: &NdArray) -> Result<Points> {
        Ok(Points { lists: mask.nonzero()?, axis: 0 })
    }

    /// The length of the longest list. There are at least as many points.
    pub fn longest(&self) -> usize {
        self.lists.iter().map(NdArray::size).max().unwrap_or(0)
    }

    /// The shape of what they choose from an array of `shape`. Fails unless they are valid for that.
    pub fn chosen_shape(&self, shape: &[usize], context: Context) -> Result<Shape> {
        let (before, rest) = shape.split_at(self.axis);
        let (listed, after) = rest.split_at(self.lists.len());
        let points = phantom(listed, context)?.take_points(&self.lists, 0)?;
        Ok(Shape::from(before).concat(points.shape()).concat(after))
    }

    /// Lists for the leading axes of `base`. They choose what these points do from the view with this
    /// `layout`, which has the [`chosen`](Points::chosen_shape) shape.
    pub fn in_base(&self, layout: &Layout, chosen: &Shape, base: &NdArray) -> Result<Vec<NdArray>> {
        let (mut shape, context) = (&base.shape()[..], base.context());
        if chosen.contains(&0) {
            return Ok(vec![ndweave::zeros(chosen, (DType::I64, context))?; shape.len()]);
        }
        // Rows that are chosen whole need no indices, and are then copied as runs.
        let (mut layout, mut chosen) = (layout.clone(), &chosen[..]);
        while layout.shape.len() > self.axis + self.lists.len()
            && let [outer @ .., len] = shape
            && !outer.is_empty()
            && let Some(rows) = whole_rows(&layout, *len)
        {
            (layout, shape, chosen) = (rows, outer, &chosen[..chosen.len() - 1]);
        }
        let own = self.for_every_axis(&layout.shape, chosen.len(), context)?;
        let along_each = (0..shape.len()).map(|axis| index_along(axis, shape).compose(&layout));
        let mut lists = match along_each.collect::<Option<Vec<_>>>() {
            Some(layouts) => layouts
                .iter()
                .map(|along| positions(along, &own, context))
                .collect::<Result<_>>()?,
            // The view merges axes of the base, so only division can tell them apart.
            None => unravel(positions(&layout, &own, context)?, shape)?,
        };
        // No list has an axis along which the view only repeats an element.
        if let Some(first) = lists.first_mut() {
            first.eval()?;
            *first = first.broadcast_to(chosen)?;
        }
        Ok(lists)
    }

    /// The indices along each axis of `shape`, listed or not. They broadcast to the chosen shape,
    /// which has this `rank`.
    fn for_every_axis(
        &self,
        shape: &[usize],
        rank: usize,
        context: Context,
    ) -> Result<Vec<NdArray>> {
        let end = self.axis + self.lists.len();
        let along = |(axis, &len): (usize, &usize)| {
            let all = || ndweave::arange(0, len, 1, (DType::I64, context));
            let (indices, axes_after) = if axis < self.axis {
                (all()?, rank - axis - 1)
            } else if axis < end {
                (from_start(&self.lists[axis - self.axis], len)?, shape.len() - end)
            } else {
                (all()?, shape.len() - axis - 1)
            };
            indices.reshape(indices.shape().concat(vec![1; axes_after]))
        };
        shape.iter().enumerate().map(along).collect()
    }
}

/// `layout` without its last axis and counted in rows of `len` elements, if that axis is one whole row.
fn whole_rows(layout: &Layout, len: usize) -> Option<Layout> {
    let in_rows = |count: isize| (count % len as isize == 0).then(|| count / len as isize);
    let (&step, strides) = layout.strides.split_last()?;
    if layout.shape.last() != Some(&len) || step != 1 {
        return None;
    }
    let mut rows = Layout { offset: in_rows(layout.offset as isize)? as usize, ..layout.origin() };
    for (&count, &stride) in layout.shape.iter().zip(strides) {
        rows.push(count, in_rows(stride)?);
    }
    Some(rows)
}

/// The layout that puts each element of an array of `shape` at its index along `axis`.
fn index_along(axis: usize, shape: &[usize]) -> Layout {
    let mut layout = Layout::row_major(&[]);
    shape.iter().enumerate().for_each(|(k, &len)| layout.push(len, isize::from(k == axis)));
    layout
}

/// Where `layout` puts the elements that have these `indices` along each of its axes.
fn positions(layout: &Layout, indices: &[NdArray], context: Context) -> Result<NdArray> {
    let first = context.scope(|| ndweave::scalar(layout.offset as i64));
    let mut moves = indices.iter().zip(&layout.strides).filter(|&(_, &stride)| stride != 0);
    moves.try_fold(first, |sum, (list, &stride)| sum.try_add(list.try_mul(stride)?))
}

/// Valid `indices` of an axis of `len`, with the negative ones counted from its start.
pub fn from_start(indices: &NdArray, len: usize) -> Result<NdArray> {
    let indices = indices.cast(DType::I64);
    ndweave::select(indices.less(0)?, indices.try_add(len)?, &indices)
}

/// The indices along each axis of the elements at these row-major `positions` of `shape`.
pub fn unravel(mut positions: NdArray, shape: &[usize]) -> Result<Vec<NdArray>> {
    let mut lists = Vec::new();
    for &len in shape.iter().skip(1).rev() {
        let outer = positions.floor_divide(len)?;
        outer.eval()?;
        lists.push(positions.try_sub(outer.try_mul(len)?)?);
        positions = outer;
    }
    lists.push(positions);
    lists.reverse();
    Ok(lists)
}
