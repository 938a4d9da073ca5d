//! Products that are summed in `f32`, from factors that may be held in fewer bytes.
//!
//! A narrow factor takes the same way as an `F32` copy of it would, and so gives the same bits, unless it has gaps. With few rows it is
//! converted in registers, and otherwise a piece of a block at a time.

use ndweave_core::{DType, Layout};

use super::product::{Batch, Block, Product};
use super::weights::{Weights, room_for};
use super::{Matrix, Whole, blocks, few_rows, one_row, tiled};
use crate::memory::{Buffer, OutOfMemory};

/// A batch of matrices in `F32`, `F16`, `BF16` or `I8`.
#[derive(Clone, Copy)]
pub struct Factor<'a> {
    /// Its elements.
    pub elements: (&'a Buffer, &'a Layout),
    /// The `F32`s that narrow elements are multiplied by, in their shape. Of the last two strides, one is 0 and the
    /// other is 0 or 1.
    pub scales: Option<(&'a Buffer, &'a Layout)>,
}

impl<'a> Factor<'a> {
    pub(super) fn plain(elements: (&'a Buffer, &'a Layout)) -> Factor<'a> {
        Factor { elements, scales: None }
    }

    fn dtype(&self) -> DType {
        self.elements.0.dtype()
    }

    /// The order that a copy would have.
    fn by_columns(&self) -> bool {
        let Layout { shape, strides, .. } = self.elements.1;
        let (&[.., rows, columns], &[.., down, across]) = (&shape[..], &strides[..]) else {
            panic!("matmul takes matrices")
        };
        columns == 1 || rows > 1 && down != 0 && down.abs() < across.abs()
    }

    /// Panics unless the scales are as this type says.
    fn check(&self) {
        if let Some((buffer, layout)) = self.scales {
            buffer.check(DType::F32, layout);
            assert!(self.dtype() != DType::F32 && layout.shape == self.elements.1.shape);
            assert!(matches!(layout.strides[..], [.., 0, 0 | 1] | [.., 1, 0]));
        }
    }

    fn matrix(&self, number: usize) -> Weights {
        let (dtype, buffer) = (self.dtype(), self.elements.0);
        let Matrix { shape, strides, .. } = Batch::of(self.elements).matrix::<u8>(number);
        let start = Batch::of(self.elements).start_of(number) * dtype.itemsize() as isize;
        let ptr = buffer.as_ptr().cast_mut().wrapping_offset(start);
        let elements =
            Matrix { ptr, shape, strides: strides.map(|step| step * dtype.itemsize() as isize) };
        let scales =
            self.scales.map_or(Weights::UNSCALED, |scales| Batch::of(scales).matrix(number));
        Weights { dtype, elements, scales, by_columns: self.by_columns() }
    }
}

/// Whether a product of two `F32` factors comes here, as narrow ones must.
pub(super) fn takes(whole: Whole) -> bool {
    !blocks::is_one(whole.sides) && whole.sides[1] > blocks::SHALLOW
        || weights_of(whole.sides).is_some()
}

/// Which factor is large, if the other has few enough rows or columns for [`few_rows`]. A tall, shallow product is
/// left to go in bands, which a group can share.
fn weights_of([m, k, n]: [usize; 3]) -> Option<usize> {
    /// Fewer weights stay in the L1 or the L2 cache, and don't repay the set-up. `thin` is nearly as good for one row.
    const LEAST: usize = 1 << 16;
    let suits = |rows: usize, columns: usize| {
        rows <= few_rows::MOST_ROWS
            && columns.min(k) >= few_rows::LEAST_COLUMNS
            && k * columns >= if rows == 1 { 4 * LEAST } else { LEAST }
    };
    if suits(m, n) { Some(1) } else { (suits(n, m) && k > blocks::SHALLOW).then_some(0) }
}

/// Runs `product` on two factors whose elements were checked against their buffers.
pub(super) fn run(
    whole: Whole,
    product: &Product<'_, f32>,
    factors: [Factor<'_>; 2],
) -> Result<(), OutOfMemory> {
    factors.iter().for_each(Factor::check);
    let is_readable =
        |factor: &Factor<'_>| factor.dtype() != DType::F32 || factor.matrix(0).is_gapless();
    match weights_of(whole.sides).filter(|&k| is_readable(&factors[k])) {
        Some(k) => by_few_rows(whole, product, factors, k == 0),
        None => by_pieces(whole, product, factors),
    }
}

/// The parts of `factors` that give the terms of `block` from `first` on.
fn parts(
    factors: &[Factor<'_>; 2],
    block: &Block<f32>,
    first: usize,
    depth: usize,
) -> [Weights; 2] {
    let ([i, p, j], [m, n]) = (block.start, block.out.shape);
    let [a, b] = factors.each_ref().map(|factor| factor.matrix(block.matrix));
    [a.part([i, p + first], [m, depth]), b.part([p + first, j], [depth, n])]
}

/// If it `is_flipped`, the weights are on the left, and the transpose is computed.
fn by_few_rows(
    whole: Whole,
    product: &Product<'_, f32>,
    factors: [Factor<'_>; 2],
    is_flipped: bool,
) -> Result<(), OutOfMemory> {
    let flip = |[m, k, n]: [usize; 3]| if is_flipped { [n, k, m] } else { [m, k, n] };
    let weights = if is_flipped { factors[0].matrix(0).t() } else { factors[1].matrix(0) };
    // Weights with gaps are copied, in small blocks.
    let tasks = if weights.is_gapless() {
        product.threads().div_ceil(product.matrices)
    } else {
        usize::MAX
    };
    let (is_one_row, by_columns) =
        (flip(whole.sides)[0] == 1 && weights.is_gapless(), weights.by_columns);
    let shape = match is_one_row {
        true => flip(product.block(
            whole,
            [!by_columns && is_flipped, !by_columns && !is_flipped],
            false,
        )),
        false => blocks::for_few_rows(flip(product.sides), by_columns, tasks),
    };
    let copy = if weights.is_gapless() { 0 } else { room_for(weights.dtype, [shape[1], shape[2]]) };
    let tables =
        if is_one_row { shape[1] + shape[2] } else { few_rows::scratch_len(shape, by_columns) };
    let kernel = if is_one_row { one_row::multiply_add } else { few_rows::multiply_add };

    product.run(flip(shape), tables + copy, &|block, scratch| {
        let ([a, b], (scratch, copy)) =
            (parts(&factors, block, 0, block.depth), scratch.split_at_mut(tables));
        let (out, x, weights) =
            if is_flipped { (block.out.t(), b.t(), a.t()) } else { (block.out, a, b) };
        // SAFETY: the block lies within layouts that were checked, and has an `out` of its own. Gapless rows are
        // never cut too short.
        unsafe {
            let weights = if weights.is_gapless() { weights } else { weights.widened(copy) };
            kernel(out, [block.alpha, block.beta], [&x, &weights], scratch)
        }
    })
}

fn by_pieces(
    whole: Whole,
    product: &Product<'_, f32>,
    factors: [Factor<'_>; 2],
) -> Result<(), OutOfMemory> {
    let (tiled, [a, b]) =
        (tiled::kernel::<f32>(whole.sides), factors.map(|factor| factor.matrix(0)));
    let is_gapless = |x: Weights| x.dtype != DType::F32 || x.is_gapless();
    let gapless = [a.by_columns && is_gapless(a), !b.by_columns && is_gapless(b)];
    let shape @ [m, _, n] = product.block(whole, gapless, tiled.is_some());
    let depth = blocks::piece(shape);
    let packed = tiled.map_or(0, |_| tiled::scratch_len::<f32>(shape));
    let rooms = [room_for(a.dtype, [m, depth]), room_for(b.dtype, [depth, n])];

    product.run(shape, packed + rooms[0] + rooms[1], &|block, scratch| {
        let (scratch, copies) = scratch.split_at_mut(packed);
        let (for_a, for_b) = copies.split_at_mut(rooms[0]);
        for first in (0..block.depth).step_by(depth) {
            let [a, b] = parts(&factors, block, first, depth.min(block.depth - first));
            let beta = if first == 0 { block.beta } else { 1.0 };
            // SAFETY: the block lies within layouts that were checked, and has an `out` of its own.
            // `tiled::kernel` chose its kernel for this CPU.
            unsafe {
                let (a, b) = (a.widened(for_a).floats(), b.widened(for_b).floats());
                match tiled {
                    Some(tiled) => tiled(block.out, block.alpha, a, b, beta, scratch),
                    None => (product.kernel)(block.out, block.alpha, a, b, beta),
                }
            }
        }
    })
}
