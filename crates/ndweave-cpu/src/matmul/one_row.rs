//! One row times a large matrix of weights, which are converted in registers.

use fearless_simd::prelude::*;

use super::Matrix;
use super::matvec::{Line, along_rows, blend, down_columns};
use super::weights::{Weight, Weights, with_weight};
use crate::simd::{Level, vectorize};

/// `out ← alpha x weights + beta out`, where `out` is not read if `beta` is 0. `scratch` has room for `x` and `out`.
///
/// # Safety
///
/// As for [`Multiply::multiply_add`](super::Multiply::multiply_add), and the weights
/// [are gapless](Weights::is_gapless).
pub(super) unsafe fn multiply_add(
    out: Matrix<f32>,
    [alpha, beta]: [f32; 2],
    [x, weights]: [&Weights; 2],
    scratch: &mut [f32],
) {
    let (row, sums) = scratch.split_at_mut(weights.elements.shape[0]);
    let lines = if weights.by_columns { weights.t() } else { *weights };
    // SAFETY: passed on to the caller.
    unsafe {
        x.copy_to(row, 0);
        let kernel = with_weight!(lines.dtype, W => match lines.scales.strides[1] {
            1 if const { size_of::<W>() < size_of::<f32>() } => of_lines::<W, true>,
            _ => of_lines::<W, false>,
        });
        kernel(out, [alpha, beta], row, &lines, weights.by_columns, &mut sums[..out.shape[1]])
    }
}

/// As [`multiply_add`]. The rows of `lines` are the gapless rows of the weights, or if they go `by_columns` those.
unsafe fn of_lines<W: Weight, const EACH: bool>(
    out: Matrix<f32>,
    [alpha, beta]: [f32; 2],
    x: &[f32],
    lines: &Weights,
    by_columns: bool,
    sums: &mut [f32],
) {
    let Weights { elements, scales, .. } = *lines;
    let len = if by_columns { x.len() } else { sums.len() };
    // SAFETY: passed on to the caller. The kernels ask only for the lines that there are.
    unsafe {
        let line = |i: usize| Scaled::<W, EACH> {
            elements: std::slice::from_raw_parts(elements.at(i, 0).cast(), len),
            scales: std::slice::from_raw_parts(scales.at(i, 0), if EACH { len } else { 1 }),
        };
        if by_columns {
            return vectorize!(Level::current(), simd => along_rows(simd, out.t(), alpha, line, x, beta));
        }
        sums.fill(0.0);
        vectorize!(Level::current(), simd => down_columns(simd, sums, x.len(), |p| (x[p], line(p))));
        sums.iter().enumerate().for_each(|(j, sum)| blend(out.at(0, j), alpha * sum, beta));
    }
}

/// Weights with a scale for `EACH`, or one for all.
#[derive(Clone, Copy)]
struct Scaled<'a, W, const EACH: bool> {
    elements: &'a [W],
    scales: &'a [f32],
}

impl<W: Weight, const EACH: bool> Line<f32> for Scaled<'_, W, EACH> {
    #[inline(always)]
    fn at(self, index: usize) -> f32 {
        self.elements[index].widen() * self.scales[if EACH { index } else { 0 }]
    }

    #[inline(always)]
    fn load<S: Simd>(self, simd: S, start: usize) -> S::f32s {
        // SAFETY: the slice has just a vector's worth.
        let weights = unsafe { W::load(simd, self.elements[start..start + S::f32s::LEN].as_ptr()) };
        match EACH {
            _ if size_of::<W>() == size_of::<f32>() => weights,
            true => weights * self.scales.load(simd, start),
            false => weights * self.scales[0],
        }
    }
}
