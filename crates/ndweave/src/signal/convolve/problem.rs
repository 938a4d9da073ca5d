//! A convolution's arguments, checked and brought to one form.

use std::ops::Range;

use ndweave_core::DType;
use ndweave_core::dtype::promote;
use smallvec::{SmallVec, smallvec};

use super::Mode;
use crate::array::NdArray;
use crate::error::{Result, ensure};
use crate::math::Block;
use crate::vocabulary::{Axes, Shape};

/// Two arrays of one rank. Convolution commutes, so the kernel is whichever has fewer taps.
pub(super) struct Problem {
    pub signal: NdArray,
    pub kernel: NdArray,
    /// For each axis, the part of the full convolution that is wanted, or `None` if they broadcast.
    pub wanted: SmallVec<[Option<Range<usize>>; 4]>,
    /// Of the result.
    pub shape: Shape,
    pub dtype: DType,
}

impl Problem {
    /// The convolution of `a` with `b`, or to `correlate` them with `b` reversed and conjugated.
    pub fn new(
        a: &NdArray,
        b: &NdArray,
        correlate: bool,
        mode: Mode,
        axes: &Axes,
    ) -> Result<Problem> {
        let (left, right) = (a.shape(), b.shape());
        let (a, mut b) = (a.with_rank(b.ndim()), b.with_rank(a.ndim()));
        let axes = axes.resolve(a.ndim())?;
        if correlate {
            b = b.flip(&axes[..])?.conj();
        }
        let holds = |a: &NdArray, b: &NdArray| axes.iter().all(|&k| a.shape()[k] >= b.shape()[k]);
        ensure!(
            mode != Mode::Valid || holds(&a, &b) || holds(&b, &a),
            Shape,
            "neither of {left} and {right} fits within the other, as `Mode::Valid` requires"
        );

        let (mut wanted, mut shape): (SmallVec<_>, _) =
            (smallvec![None; a.ndim()], Shape::default());
        for axis in 0..a.ndim() {
            let (n, k) = (a.shape()[axis], b.shape()[axis]);
            if !axes.contains(&axis) {
                ensure!(
                    n == k || n == 1 || k == 1,
                    Shape,
                    "cannot broadcast {left} with {right} along axis {axis}: lengths must be equal or 1"
                );
                shape.0.push(if n == 1 { k } else { n });
                continue;
            }
            ensure!(n > 0 && k > 0, Shape, "axis {axis} of {left} and {right} cannot be empty");
            let range = mode.range(n, k);
            shape.0.push(range.len());
            // To convolve with one entry is to broadcast it.
            match (n, k) {
                (_, 1) => {}
                (1, _) => b = b.range(axis, range.start, range.len()),
                _ => wanted[axis] = Some(range),
            }
        }
        let dtype = promote(a.dtype(), b.dtype());
        let mut problem = Problem { signal: a, kernel: b, wanted, shape: shape.checked()?, dtype };
        if problem.volume(problem.kernel.shape()) > problem.volume(problem.signal.shape()) {
            std::mem::swap(&mut problem.signal, &mut problem.kernel);
        }
        Ok(problem)
    }

    /// The problem whose result is a `block` of this one's.
    pub fn part(&self, block: &Block) -> Problem {
        let is_convolved = |axis: usize| self.wanted[axis].is_some();
        let [mut signal, kernel] = [&self.signal, &self.kernel].map(|x| block.of(x, is_convolved));
        let (mut wanted, mut shape) = (self.wanted.clone(), self.shape.clone());
        for axis in 0..shape.rank() {
            let Some(range) = block.range(axis) else { continue };
            shape.0[axis] = range.len();
            if let Some(wanted) = &mut wanted[axis] {
                let (start, end) = (wanted.start + range.start, wanted.start + range.end);
                let first = start.saturating_sub(kernel.shape()[axis] - 1);
                signal = signal.range(axis, first, end.min(signal.shape()[axis]) - first);
                *wanted = start - first..end - first;
            }
        }
        Problem { signal, kernel, wanted, shape, dtype: self.dtype }
    }

    /// The convolved axes, each with the part that is wanted.
    pub fn axes(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.wanted.iter().enumerate().filter_map(|(axis, range)| Some((axis, range.clone()?)))
    }

    /// The entries of the batch that an array of `shape` has.
    #[cfg(feature = "fft")]
    pub fn batch(&self, shape: &[usize]) -> usize {
        shape.iter().product::<usize>() / self.volume(shape)
    }

    /// The elements of an array of `shape` that belong to one convolution of the batch.
    pub fn volume(&self, shape: &[usize]) -> usize {
        self.axes().map(|(axis, _)| shape[axis]).product()
    }
}
