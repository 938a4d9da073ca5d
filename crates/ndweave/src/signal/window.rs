//! The windows that taper a stretch of signal.

use std::f64::consts::PI;

use crate::array::{NdArray, Spec};
use crate::error::{Result, named};
use crate::vocabulary::Shape;

/// The shape of a [`window`].
///
/// ```
/// use ndweave::signal::{Window, window};
///
/// assert_eq!(window(Window::Bartlett, 3, ndweave::DType::F32)?, ndweave::array![0, 1, 0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Window {
    /// A triangle.
    Bartlett,
    /// Three cosines, which leak little.
    Blackman,
    /// A raised cosine whose ends are 0.08.
    Hamming,
    /// A raised cosine whose ends are 0.
    #[doc(alias = "hanning")]
    Hann,
    /// A Bessel function. The greater this β is, the narrower the window.
    Kaiser(f64),
}

/// A symmetric window of `len` points. For a periodic one, take one point more and drop the last.
///
/// # Errors
///
/// Fails if there is no room for it.
///
/// ```
/// use ndweave::signal::{Window, window};
///
/// assert!(window(Window::Hann, 5, ndweave::DType::F64)?.allclose(ndweave::array![0.0, 0.5, 1.0, 0.5, 0.0], 0.0, 1e-15)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
pub fn window(kind: Window, len: usize, spec: impl Into<Spec>) -> Result<NdArray> {
    let Spec { dtype, context } = spec.into();
    let peak = if let Window::Kaiser(beta) = kind { bessel_i0(beta) } else { 1.0 };
    let at = |x: f64| match kind {
        _ if len == 1 => 1.0,
        Window::Bartlett => 1.0 - x.abs(),
        Window::Blackman => 0.42 + 0.5 * (PI * x).cos() + 0.08 * (2.0 * PI * x).cos(),
        Window::Hamming => 0.54 + 0.46 * (PI * x).cos(),
        Window::Hann => 0.5 + 0.5 * (PI * x).cos(),
        Window::Kaiser(beta) => bessel_i0(beta * (1.0 - x * x).sqrt()) / peak,
    };
    let (span, mut index) = (len as f64 - 1.0, -1.0);
    let next = || {
        index += 1.0;
        at((2.0 * index - span) / span)
    };
    named("window", || {
        Ok(NdArray::generate(&Shape::from(len).checked()?, context, next)?.cast(dtype))
    })
}

/// The modified Bessel function of order 0, by its series, whose terms are all positive.
fn bessel_i0(x: f64) -> f64 {
    let (mut sum, mut term, mut k) = (1.0, x * x / 4.0, 1.0);
    while term > sum * f64::EPSILON / 4.0 {
        k += 1.0;
        (sum, term) = (sum + term, term * (x * x / (4.0 * k * k)));
    }
    sum + term
}
