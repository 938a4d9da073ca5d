//! Products, convolutions and random draws.

use std::ops::Range;

use ndweave_core::dtype::working;
use ndweave_core::kernel::{Distribution, Slide};
use ndweave_core::{DType, Layout, Scalar};
use ndweave_cpu::random::{self, Stream};

use super::{Buffer, Fault, Values};
use crate::vocabulary::Context;

/// Stored elements.
pub(crate) type Array<'a> = (&'a Buffer, &'a Layout);

fn host((buffer, layout): Array<'_>) -> (&ndweave_cpu::Buffer, &Layout) {
    (buffer.host(), layout)
}

#[cfg(feature = "cuda")]
fn held((buffer, layout): Array<'_>) -> (&ndweave_cuda::Buffer, &Layout) {
    (buffer.card(), layout)
}

/// The dtype that [`matmul`] and [`gemm`] take matrices of a float or complex `dtype` in.
pub(crate) fn multiplies_in(context: Context, dtype: DType) -> DType {
    on!(context, working(dtype), |_| dtype)
}

/// Multiplies `[batch.., m, k]` by `[batch.., k, n]`, where `k` is not zero. The result is row-major.
pub(crate) fn matmul(a: Array<'_>, b: Array<'_>) -> Result<Buffer, Fault> {
    Ok(on!(
        a.0.context().shared_with(b.0.context())?,
        ndweave_cpu::matmul::matmul(host(a), host(b))?.into(),
        |card| card.matmul(held(a), held(b))?.into(),
    ))
}

/// Overwrites `out` with `alpha` times the product, plus `beta` times `out` unless `beta` is zero.
pub(crate) fn gemm(
    alpha: Scalar,
    [a, b]: [Array<'_>; 2],
    beta: Scalar,
    (out, layout): (&mut Buffer, &Layout),
) -> Result<(), Fault> {
    on!(
        out.context().shared_with(a.0.context())?.shared_with(b.0.context())?,
        ndweave_cpu::matmul::gemm(alpha, host(a), host(b), beta, (out.host_mut(), layout))?,
        |card| card.gemm(alpha, held(a), held(b), beta, (out.card_mut(), layout))?,
    );
    Ok(())
}

/// The `wanted` range of the full convolution on each axis that has one. The result is row-major.
pub(crate) fn convolve(
    signal: Array<'_>,
    kernel: Array<'_>,
    wanted: &[Option<Range<usize>>],
) -> Result<Buffer, Fault> {
    Ok(on!(
        signal.0.context().shared_with(kernel.0.context())?,
        ndweave_cpu::convolve::convolve(host(signal), host(kernel), wanted)?.into(),
        |card| card.convolve(held(signal), held(kernel), wanted)?.into(),
    ))
}

/// Correlates images with row-major filters. The result is row-major.
pub(crate) fn conv2d(
    images: Array<'_>,
    weights: Array<'_>,
    slides: [Slide; 2],
) -> Result<Buffer, Fault> {
    Ok(on!(
        images.0.context().shared_with(weights.0.context())?,
        ndweave_cpu::conv2d::conv2d(host(images), host(weights), slides)?.into(),
        |card| card.conv2d(held(images), held(weights), slides)?.into(),
    ))
}

/// A parameter of a distribution.
pub(crate) enum Parameter<'a> {
    /// One value for all elements.
    Same(Scalar),
    /// A value for each.
    Each(Values<'a>),
}

/// Overwrites `out`, which is not empty, with a draw of `shape`. The parameters are on its context.
#[cfg_attr(not(feature = "cuda"), expect(unused_variables, reason = "the CPU needs no shape"))]
pub(crate) fn draw(
    (out, shape): (&mut Buffer, &[usize]),
    stream: Stream,
    distribution: Distribution,
    parameters: [Parameter<'_>; 2],
) -> Result<(), Fault> {
    on!(
        out.context(),
        {
            let parameters = parameters.map(|parameter| match parameter {
                Parameter::Same(scalar) => random::Parameter::Same(scalar),
                Parameter::Each(values) => random::Parameter::Each(values.host()),
            });
            random::fill(out.host_mut(), stream, distribution, parameters);
        },
        |card| {
            let parameters = parameters.map(|parameter| match parameter {
                Parameter::Same(scalar) => ndweave_cuda::Values::constant(shape, scalar),
                Parameter::Each(values) => values.card(),
            });
            card.draw(out.card_mut(), stream.words(), distribution, &parameters)?;
        },
    );
    Ok(())
}
