//! Adding up the cotangents that reach one array.
//!
//! That of a slice is kept as a *part*: a window, and values for it. Parts pass through views unchanged but for
//! their windows, and are added in place, so they cost their region and not the array.

use ndweave_core::{DType, Dims, Layout, Op, same};
use ndweave_engine::{Header, Write};

use crate::array::{NdArray, OwnedArg, arange, zeros};
use crate::error::Result;
use crate::vocabulary::{Context, keep};

/// Parts are added once they have this many times the array's elements between them.
const MOST_HELD: usize = 8;

/// Holding a part takes about as much memory as so many elements.
const PART_OVERHEAD: usize = 32;

/// So many whole terms may fuse. More come from a loop, and are added in place as they come.
const FUSED_TERMS: usize = 8;

/// The cotangent of one array, so far.
pub(crate) struct Sum {
    like: Header,
    whole: Option<NdArray>,
    terms: usize,
    parts: Vec<(Layout, NdArray)>,
    held: usize,
}

impl Sum {
    /// Zero, for an array `like` this.
    pub fn new(like: &Header) -> Box<Sum> {
        Box::new(Sum { like: like.clone(), whole: None, terms: 0, parts: Vec::new(), held: 0 })
    }

    /// Adds the cotangent of the array, or of what it was broadcast and converted to.
    pub fn add(&mut self, cotangent: NdArray) -> Result<()> {
        let term = self.fitted(cotangent)?;
        self.terms += 1;
        match &mut self.whole {
            Some(whole) if self.terms > FUSED_TERMS => {
                whole.eval()?;
                whole.write(None, Write::Apply(Op::Add, OwnedArg::Array(term)), &[], None)?
            }
            Some(whole) => *whole = whole.try_add(term)?,
            none => *none = Some(term),
        }
        Ok(())
    }

    fn fitted(&self, mut cotangent: NdArray) -> Result<NdArray> {
        let Header { shape, dtype, .. } = &self.like;
        if !same(cotangent.shape(), shape) {
            let rank = cotangent.ndim();
            let own = |axis: usize| shape.iter().nth_back(rank - 1 - axis).map_or(1, |&len| len);
            let axes: Dims =
                (0..rank).filter(|&axis| cotangent.shape()[axis] != own(axis)).collect();
            cotangent = match &axes[..] {
                [] => cotangent,
                axes if rank == shape.rank() => cotangent.sum(keep(axes))?,
                axes => cotangent.sum(axes)?,
            };
            if !same(cotangent.shape(), shape) {
                cotangent = cotangent.reshape_to(shape)?;
            }
        }
        Ok(if cotangent.dtype() == *dtype { cotangent } else { cotangent.cast(*dtype) })
    }

    /// Adds the `terms` of the cotangent of what `window` shows.
    pub fn add_through(&mut self, window: &Layout, terms: Sum) -> Result<()> {
        let composed = || terms.parts.iter().map(|(part, _)| window.compose(part)).collect();
        let windows: Option<Vec<Layout>> = terms.whole.is_none().then(composed).flatten();
        let Some(windows) = windows else { return self.add_part(window.clone(), terms.total()?) };
        windows
            .into_iter()
            .zip(terms.parts)
            .try_for_each(|(at, (_, values))| self.add_part(at, values))
    }

    fn add_part(&mut self, mut window: Layout, mut values: NdArray) -> Result<()> {
        if window.size() == 0 {
            return Ok(());
        }
        let repeats = |&axis: &usize| window.strides[axis] == 0 && window.shape[axis] > 1;
        let repeated: Dims = (0..window.shape.len()).filter(repeats).collect();
        if !repeated.is_empty() {
            (window, values) = (window.without_repeats(), values.sum(keep(&repeated[..]))?);
        }
        if window.size() == self.like.size() && !window.may_overlap() {
            return self.add(unpermuted(&window, &values).reshape_to(&self.like.shape)?);
        }
        if let Some((_, sum)) = self.parts.last_mut().filter(|(last, _)| *last == window) {
            return sum.try_add(values).map(|total| *sum = total);
        }
        self.held += window.size() + PART_OVERHEAD;
        self.parts.push((window, values));
        if self.held / MOST_HELD > self.like.size() + PART_OVERHEAD {
            self.in_place()?;
        }
        Ok(())
    }

    /// The sum so far, to be added to in place.
    pub fn in_place(&mut self) -> Result<&mut NdArray> {
        let Header { shape, dtype, context } = &self.like;
        let whole = match &mut self.whole {
            Some(whole) => whole,
            none => none.insert(zeros(shape, (*dtype, *context))?),
        };
        self.held = 0;
        // A stencil gives several parts the same values. Stored, they no longer read the array that is written.
        for pair in
            self.parts.windows(2).filter(|pair| pair[0].1.value.shares_a_node(&pair[1].1.value))
        {
            pair[0].1.eval()?;
        }
        for (window, values) in self.parts.drain(..) {
            if window.may_overlap() {
                *whole = whole.ravel();
                whole.put_add(positions(&window, *context)?, values, 0)?;
                *whole = whole.reshape_to(shape)?;
            } else {
                whole.write(
                    Some(&window),
                    Write::Apply(Op::Add, OwnedArg::Array(values)),
                    &[],
                    None,
                )?;
            }
        }
        Ok(whole)
    }

    pub fn total(mut self) -> Result<NdArray> {
        self.in_place()?;
        Ok(self.whole.expect("it was just made"))
    }
}

/// `values`, with its axes turned and ordered as `window` places them. That shows every element once.
fn unpermuted(window: &Layout, values: &NdArray) -> NdArray {
    if window.is_row_major() {
        return values.clone();
    }
    let mut order: Dims = (0..window.shape.len()).collect();
    order.sort_by_key(|&axis| std::cmp::Reverse(window.strides[axis].abs()));
    let reversed = order.iter().copied().filter(|&axis| window.strides[axis] < 0);
    values.view(
        &reversed.fold(values.window(), Layout::flipped).arranged(order.iter().copied().map(Some)),
    )
}

/// The position of each element that `window` shows, as `I64`.
pub(crate) fn positions(window: &Layout, context: Context) -> Result<NdArray> {
    let (rank, spec) = (window.shape.len(), (DType::I64, context));
    (0..rank).try_fold(crate::array::full([], window.offset, spec)?, |sum, axis| {
        let steps = arange(0, window.shape[axis], 1, spec)?.try_mul(window.strides[axis])?;
        sum.try_add(steps.arrange((axis..rank).map(|k| (k == axis).then_some(0))))
    })
}
