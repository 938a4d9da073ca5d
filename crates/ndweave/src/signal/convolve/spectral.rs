//! Convolution as a product of spectra.

use std::ops::Range;

use ndweave_core::dtype::{real, working};
use ndweave_core::{DType, Dims, Kind, MAX_RANK};

use super::problem::Problem;
use crate::array::NdArray;
use crate::error::Result;
use crate::fft::{Fft, fft, ifft, irfft, rfft};
use crate::math::fractional;

/// The transforms that would solve a problem.
pub(super) struct Spectral<'a> {
    problem: &'a Problem,
    /// What the operands are transformed in.
    dtype: DType,
    /// The convolved axes, and the length of the transform along each.
    axes: Dims,
    lengths: Dims,
    blocks: Option<Blocks>,
}

/// The overlapping blocks that a long axis is cut into, so that its transforms stay in cache and
/// threads can share them. This is the overlap-save method.
#[derive(Clone, Copy)]
struct Blocks {
    /// Among the convolved axes.
    place: usize,
    count: usize,
    /// The results that each gives.
    step: usize,
}

impl<'a> Spectral<'a> {
    pub fn new(problem: &'a Problem) -> Spectral<'a> {
        /// A block is this many kernels long, so that little of it is overlap.
        const KERNELS_PER_BLOCK: usize = 6;
        const MIN_BLOCK: usize = 1024;

        let (mut axes, mut lengths, mut blocks) = (Dims::new(), Dims::new(), None);
        for (place, (axis, wanted)) in problem.axes().enumerate() {
            let (n, k) = (problem.signal.shape()[axis], problem.kernel.shape()[axis]);
            let block = quick_length((KERNELS_PER_BLOCK * k).max(MIN_BLOCK));
            axes.push(axis);
            if wanted.len() / 4 >= block && blocks.is_none() && problem.shape.rank() < MAX_RANK {
                let step = block - k + 1;
                blocks = Some(Blocks { place, count: wanted.len().div_ceil(step), step });
                lengths.push(block);
            } else {
                // What wraps around must miss the part that is wanted.
                lengths.push(quick_length(wanted.end.max(n + k - 1 - wanted.start)));
            }
        }
        Spectral { problem, dtype: working(fractional(problem.dtype)), axes, lengths, blocks }
    }

    /// The points in one transform.
    fn points(&self) -> f64 {
        self.lengths.iter().map(|&len| len as f64).product()
    }

    /// About how long [`Spectral::convolve`] takes. The constants were measured on two AVX2 cores.
    pub fn nanoseconds(&self) -> f64 {
        const SETTING_UP: f64 = 15_000.0;

        let Problem { signal, kernel, shape, .. } = self.problem;
        let batch = |shape: &[usize]| self.problem.batch(shape) as f64;
        let blocks = self.blocks.map_or(1, |blocks| blocks.count) as f64;
        let transforms = batch(kernel.shape()) + blocks * (batch(signal.shape()) + batch(shape));
        // Each axis is a pass over memory, and a slower one unless it is the last.
        let passes = self.axes.iter().map(|axis| if axis + 1 == shape.rank() { 0.2 } else { 0.3 });
        let per_byte = 0.01 * self.points().log2() + passes.sum::<f64>();
        SETTING_UP + transforms * self.points() * self.dtype.itemsize() as f64 * per_byte
    }

    /// The convolution, unless the values are such that it could differ from the sums of products by
    /// more than a float's rounding.
    pub fn convolve(&self) -> Result<Option<NdArray>> {
        let Problem { signal, kernel, dtype, .. } = self.problem;
        let (signal, kernel) =
            (signal.row_major()?.cast(self.dtype), kernel.row_major()?.cast(self.dtype));
        if !self.is_sound(peak(&signal)?, peak(&kernel)?) {
            return Ok(None);
        }
        let sums = match self.blocks {
            None => self.crop(self.circular(&signal, &kernel, &self.axes)?, None),
            Some(blocks) => self.in_blocks(&signal, &kernel, blocks)?,
        };
        let sums = if self.is_exact() { sums.round().cast(DType::I64) } else { sums };
        // A copy lets go of the padding.
        Ok(Some(sums.cast(*dtype).copied()?))
    }

    fn is_exact(&self) -> bool {
        Kind::of(self.problem.dtype) < Kind::Float
    }

    /// Whether operands of these greatest magnitudes can be transformed.
    fn is_sound(&self, signal: f64, kernel: f64) -> bool {
        let (points, taps) =
            (self.points(), self.problem.volume(self.problem.kernel.shape()) as f64);
        // A bound on the product of the operands' Euclidean norms within one transform.
        let norms = signal * kernel * (points * taps).sqrt();
        if self.is_exact() {
            // Each level of each of the three transforms adds a few epsilons of that to the error,
            // which rounding mends while it is below a half.
            return norms * 16.0 * points.log2() * f64::EPSILON < 0.5;
        }
        let (least, most) = match real(self.dtype) {
            DType::F32 => (f64::from(f32::MIN_POSITIVE / f32::EPSILON), f64::from(f32::MAX)),
            _ => (f64::MIN_POSITIVE / f64::EPSILON, f64::MAX),
        };
        // No partial sum of a transform overflows, and no digits are lost to underflow. NaN fails.
        [signal, kernel, norms].iter().all(|size| size * points < most / 16.0)
            && (signal == 0.0 || kernel == 0.0 || signal.min(kernel).min(signal * kernel) > least)
    }

    /// The convolution that wraps around at the transforms' lengths.
    fn circular(&self, signal: &NdArray, kernel: &NdArray, axes: &[usize]) -> Result<NdArray> {
        let options = &Fft::axes(axes).len(&self.lengths[..]);
        if Kind::of(self.dtype) == Kind::Complex {
            ifft(fft(signal, options)?.try_mul(fft(kernel, options)?)?, options)
        } else {
            irfft(rfft(signal, options)?.try_mul(rfft(kernel, options)?)?, options)
        }
    }

    fn in_blocks(&self, signal: &NdArray, kernel: &NdArray, blocks: Blocks) -> Result<NdArray> {
        let Blocks { place, count, step } = blocks;
        let (axis, len, rank) = (self.axes[place], self.lengths[place], signal.ndim());
        let (overlap, wanted) = (len - step, self.wanted(axis));
        let mut widths = vec![(0, 0); rank];
        widths[axis] = (overlap - wanted.start, wanted.start + count * step - signal.shape()[axis]);

        // `axis` counts the blocks, and a new one after it runs within them.
        let windows = signal.pad(widths, 0)?.windows(len, step, axis)?.moveaxis(rank, axis + 1)?;
        let axes: Dims = self.axes.iter().map(|&k| k + usize::from(k >= axis)).collect();
        let sums = self.circular(&windows, &kernel.expand_dims(axis)?, &axes)?;
        let sums = sums.range(axis + 1, overlap, step);
        let mut joined = sums.shape().clone();
        joined.0.remove(axis);
        joined.0[axis] = count * step;
        Ok(self.crop(sums.reshape_to(&joined)?.range(axis, 0, wanted.len()), Some(axis)))
    }

    fn wanted(&self, axis: usize) -> Range<usize> {
        self.problem.wanted[axis].clone().expect("a convolved axis")
    }

    /// The wanted part of each convolved axis, but for one that is `done`.
    fn crop(&self, sums: NdArray, done: Option<usize>) -> NdArray {
        let axes = self.problem.axes().filter(|&(axis, _)| Some(axis) != done);
        axes.fold(sums, |sums, (axis, wanted)| sums.range(axis, wanted.start, wanted.len()))
    }
}

/// The greatest magnitude of a real or imaginary part, or NaN if there is one.
fn peak(x: &NdArray) -> Result<f64> {
    let mut magnitudes = x.real().abs();
    if Kind::of(x.dtype()) == Kind::Complex {
        magnitudes = magnitudes.maximum(x.imag().abs())?;
    }
    magnitudes.max(..)?.item()
}

/// The least length from `len` on that is even and has only the factors that transform quickest.
fn quick_length(len: usize) -> usize {
    let with_factor = |odd: usize| odd.saturating_mul(len.div_ceil(odd).next_power_of_two().max(2));
    [1, 3, 5, 9, 27].map(with_factor).into_iter().fold(usize::MAX, usize::min)
}
