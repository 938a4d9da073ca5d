//! Convolution and correlation in any number of dimensions.

mod direct;
mod problem;
#[cfg(feature = "fft")]
mod spectral;

use std::ops::Range;

use self::problem::Problem;
#[cfg(feature = "fft")]
use self::spectral::Spectral;
use crate::array::{NdArray, zeros};
use crate::error::{Result, named};
use crate::vocabulary::Axes;

/// Kernels of up to this many taps keep the accuracy of direct sums, which the FFT seldom beats by much.
const ALWAYS_DIRECT: usize = 32;

/// How much of a convolution to give, along an axis where the array has `n` entries and the kernel `k`.
///
/// ```
/// use ndweave::array;
/// use ndweave::signal::{Mode, convolve};
///
/// let (a, kernel) = (array![1, 2, 3], array![1, 1]);
/// assert_eq!(convolve(&a, &kernel, Mode::Full)?, array![1, 3, 5, 3]);
/// assert_eq!(convolve(&a, &kernel, Mode::Same)?, array![1, 3, 5]);
/// assert_eq!(convolve(&a, &kernel, Mode::Valid)?, array![3, 5]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// All `n + k - 1` positions at which the two overlap.
    Full,
    /// The `n` in the middle, from position `(k - 1) / 2` of the full result on.
    Same,
    /// The `|n - k| + 1` at which one lies wholly within the other.
    Valid,
}

impl Mode {
    /// The positions in the full result. Neither length is 0.
    fn range(self, n: usize, k: usize) -> Range<usize> {
        match self {
            Mode::Full => 0..n + k - 1,
            Mode::Same => (k - 1) / 2..(k - 1) / 2 + n,
            Mode::Valid => n.min(k) - 1..n.max(k),
        }
    }
}

/// The convolution `y[i] = Σ a[i - j] kernel[j]` over all axes, as SciPy's `signal.convolve`.
///
/// The operand of lower rank gains leading axes of length 1. The result has the dtype of
/// `a * kernel`: integers are exact, and wrap, and `Bool` tells whether any product is true. A NaN or
/// an infinity reaches only the sums that it is a term of.
///
/// A kernel of more than 32 taps goes through the FFT if that is quicker, and the `fft` feature is on.
/// A float's rounding error is then relative to the operands' largest values, rather than to the sum's own terms.
///
/// # Errors
///
/// Fails if either is empty, or for [`Mode::Valid`] if each is the longer along some axis.
///
/// ```
/// use ndweave::array;
/// use ndweave::signal::{Mode, convolve};
///
/// let image = array![[1, 2, 3], [4, 5, 6]];
/// assert_eq!(convolve(&image, array![[1, 0], [0, 10]], Mode::Valid)?, array![[15, 26]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("convn", "fftconvolve", "oaconvolve"))]
pub fn convolve(
    a: impl AsRef<NdArray>,
    kernel: impl AsRef<NdArray>,
    mode: Mode,
) -> Result<NdArray> {
    named("convolve", || convolve_axes(a, kernel, mode, ..))
}

/// As [`convolve`], over `axes` alone. The two broadcast along the others, so a batch can share a
/// kernel or have one for each entry.
///
/// # Errors
///
/// Fails if an axis is out of range, repeated or empty, if the other axes don't broadcast, or for
/// [`Mode::Valid`] if each is the longer along one of `axes`.
///
/// ```
/// use ndweave::array;
/// use ndweave::signal::{Mode, convolve_axes};
///
/// let filters = array![[1, 1], [1, -1]];
/// let both = convolve_axes(array![1, 4, 9], &filters, Mode::Valid, -1)?;
/// assert_eq!(both, array![[5, 13], [3, 5]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("conv2d", "convolve2d"))]
pub fn convolve_axes(
    a: impl AsRef<NdArray>,
    kernel: impl AsRef<NdArray>,
    mode: Mode,
    axes: impl Into<Axes>,
) -> Result<NdArray> {
    named("convolve_axes", || {
        solve(Problem::new(a.as_ref(), kernel.as_ref(), false, mode, &axes.into())?, ALWAYS_DIRECT)
    })
}

/// The cross-correlation over all axes, as SciPy's `signal.correlate`: the [`convolve`] of `a` with
/// `kernel` reversed and conjugated.
///
/// # Errors
///
/// As for [`convolve`].
///
/// ```
/// use ndweave::array;
/// use ndweave::signal::{Mode, correlate};
///
/// assert_eq!(correlate(array![1, 2, 3], array![10, 1], Mode::Valid)?, array![12, 23]);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn correlate(
    a: impl AsRef<NdArray>,
    kernel: impl AsRef<NdArray>,
    mode: Mode,
) -> Result<NdArray> {
    named("correlate", || correlate_axes(a, kernel, mode, ..))
}

/// As [`correlate`], over `axes` alone. The two broadcast along the others.
///
/// # Errors
///
/// As for [`convolve_axes`].
///
/// ```
/// use ndweave::array;
/// use ndweave::signal::{Mode, correlate_axes};
///
/// let rows = array![[1, 2, 3], [4, 5, 6]];
/// assert_eq!(correlate_axes(&rows, array![10, 1], Mode::Valid, 1)?, array![[12, 23], [45, 56]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "correlate2d")]
pub fn correlate_axes(
    a: impl AsRef<NdArray>,
    kernel: impl AsRef<NdArray>,
    mode: Mode,
    axes: impl Into<Axes>,
) -> Result<NdArray> {
    named("correlate_axes", || {
        solve(Problem::new(a.as_ref(), kernel.as_ref(), true, mode, &axes.into())?, ALWAYS_DIRECT)
    })
}

/// As [`convolve`], but never through the FFT, as NumPy's. Each sum then keeps its digits, however small it
/// is beside the others, as in the tails of a probability distribution.
///
/// # Errors
///
/// As for `convolve`.
///
/// ```
/// use ndweave::signal::{Mode, convolve_directly};
///
/// let halvings = ndweave::geomspace(1.0, 0.5f64.powi(499), 500, ndweave::DType::F64)?;
/// let last: f64 = convolve_directly(&halvings, &halvings, Mode::Full)?.get(-1)?;
/// assert_eq!(last, 0.5f64.powi(998));
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn convolve_directly(
    a: impl AsRef<NdArray>,
    kernel: impl AsRef<NdArray>,
    mode: Mode,
) -> Result<NdArray> {
    named("convolve_directly", || {
        solve(Problem::new(a.as_ref(), kernel.as_ref(), false, mode, &(..).into())?, usize::MAX)
    })
}

/// Takes the quickest way. The choice depends on no setting, so neither do the result's bits.
/// A kernel of up to `always_direct` taps doesn't go through the FFT.
#[cfg_attr(not(feature = "fft"), expect(unused_variables))]
fn solve(problem: Problem, always_direct: usize) -> Result<NdArray> {
    if problem.shape.contains(&0) {
        return zeros(
            &problem.shape,
            (problem.dtype, problem.signal.context_with(&problem.kernel)?),
        );
    }
    if problem.axes().next().is_none() {
        return problem.signal.try_mul(&problem.kernel);
    }
    if direct::is_a_few_dot_products(&problem) {
        return direct::dot_products(&problem);
    }
    #[cfg(feature = "fft")]
    if problem.volume(problem.kernel.shape()) > always_direct {
        let spectral = Spectral::new(&problem);
        if spectral.nanoseconds() < direct::nanoseconds(&problem)
            && let Some(result) = spectral.convolve()?
        {
            return Ok(result);
        }
    }
    direct::convolve(&problem)
}
