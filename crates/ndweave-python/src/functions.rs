//! Calls that go straight to `ndweave`, without the GIL.

use ndweave::DType::F64;
use ndweave::signal::Window::*;
use ndweave::signal::{Conv, Pool};
use ndweave::{self as nd, Complex, NdArray, fft, learn, linalg, runtime, signal};
use pyo3::prelude::*;

use crate::argument::*;
use crate::array::Array;
use crate::cell::Glance;
use crate::device::Device;
use crate::dtype::Dtype;
use crate::error::check_room;
use crate::operand::Operand;

/// Declares each function, and `add_to`, which puts them in the module.
macro_rules! functions {
    ($($(#[$meta:meta])* $name:ident($($argument:ident: $Type:ty),*) -> $Result:ty = $body:expr;)*) => {
        mod declared {
            use super::*;
            $(
                #[pyfunction]
                $(#[$meta])*
                pub fn $name(py: Python<'_>, $($argument: $Type),*) -> PyResult<<$Result as Output>::Python> {
                    $crate::gil::released(py, move || -> nd::Result<$Result> { $body }).map(Output::wrap)
                }
            )*
        }

        pub fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!(declared::$name, module)?)?;)*
            Ok(())
        }
    };
}

pub(crate) use functions;

pub type Many = Vec<NdArray>;

/// The arrays that are to be joined, from any iterable. PyO3's `Vec` aborts if it has no room.
pub struct Parts(pub Vec<Values>);

impl<'py> FromPyObject<'_, 'py> for Parts {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Parts> {
        let mut parts = Vec::new();
        for item in object.try_iter()? {
            let part = item?.extract()?;
            if parts.len() == parts.capacity() {
                check_room(object.py(), 0, size_of_val(&parts[..]))?;
            }
            parts.push(part);
        }
        Ok(Parts(parts))
    }
}

functions! {
    arange(start: Operand, stop: Operand, step: Operand, dtype: Dtype, device: Device) -> NdArray =
        range([start, stop, step], (dtype.0, device.0).into());
    full(shape: Lengths, value: Values, device: Device) -> Array =
        nd::full(shape.0, value.0.to(device.0)?, (value.0.dtype(), device.0)).map(Array::from);
    linspace(start: Operand, stop: Operand, count: Count, dtype: Dtype, device: Device) -> NdArray =
        spaced([start, stop], count.0, (dtype.0, device.0).into());
    meshgrid(vectors: Vec<Values>, xy: bool) -> Many =
        nd::meshgrid(vectors, if xy { nd::Indexing::Xy } else { nd::Indexing::Ij });
    logspace(start: f64, stop: f64, count: Count, base: f64) -> NdArray = nd::logspace(start, stop, count.0, base, F64);
    geomspace(start: f64, stop: f64, count: Count) -> NdArray = nd::geomspace(start, stop, count.0, F64);
    diag(x: Values, k: Diagonal) -> NdArray = nd::diag(x, k.0);
    tril(x: Values, k: Diagonal) -> NdArray = x.0.tril(k.0);
    triu(x: Values, k: Diagonal) -> NdArray = x.0.triu(k.0);

    repeat(x: Values, counts: Values, axis: Axis) -> NdArray = x.0.repeat(counts.0.to(x.0.context())?, axis.0);
    roll(x: Values, shift: i64, axis: Axis) -> NdArray = x.0.roll(shift, axis.0);
    pad(x: Values, widths: Vec<(usize, usize)>, value: Operand) -> Array = x.0.pad(widths, value.get()).map(Array::from);
    extend(x: Values, widths: Vec<(usize, usize)>, border: Border) -> Array = x.0.extend(widths, border.0).map(Array::from);
    insert(x: Values, indices: Values, values: Values, axis: Axis) -> NdArray = x.0.insert(indices.0, values.0, axis.0);
    delete(x: Values, indices: Values, axis: Axis) -> NdArray = x.0.delete(indices.0, axis.0);
    tile(x: Values, copies: Lengths) -> Array = x.0.tile(copies.0).map(Array::from);

    clip(x: Values, low: Option<Operand>, high: Option<Operand>) -> NdArray = match (low, high) {
        (Some(low), Some(high)) => x.0.clip(low.get(), high.get()),
        // At a bound that is a number, `clip` has no gradient where `maximum` has half.
        (Some(low), None) if x.0.is_traced() => x.0.clip(low.get(), f64::INFINITY),
        (None, Some(high)) if x.0.is_traced() => x.0.clip(f64::NEG_INFINITY, high.get()),
        (Some(low), None) => x.0.maximum(low.get()),
        (None, Some(high)) => x.0.minimum(high.get()),
        (None, None) => Ok(x.0),
    };
    isclose(a: Values, b: Operand, rtol: f64, atol: f64) -> NdArray = a.0.isclose(b.get(), rtol, atol);
    frexp(x: Values) -> Many = x.0.frexp().map(Vec::from);
    modf(x: Values) -> Many = x.0.modf().map(Vec::from);
    sinc(x: Values) -> NdArray = Ok(x.0.sinc());
    nan_to_num(x: Values, nan: f64, positive: f64, negative: f64) -> NdArray = Ok(x.0.nan_to_num(nan, positive, negative));

    einsum(subscripts: String, arrays: Vec<Values>) -> NdArray = nd::einsum(&subscripts, arrays);
    matmul(a: Glance, b: Glance) -> NdArray = a.read(|a| b.read(|b| a.matmul(b)));
    kron(a: Values, b: Values) -> NdArray = linalg::kron(a, b);
    vander(x: Values, columns: Count) -> NdArray = linalg::vander(x, columns.0);
    polyval(coefficients: Values, x: Values) -> NdArray = linalg::polyval(coefficients, x);
    polyfit(x: Values, y: Values, degree: Count) -> NdArray = linalg::polyfit(x, y, degree.0);
    lstsq(a: Values, b: Values, rtol: Option<f64>) -> Many = linalg::lstsq(a, b, rtol).map(|fit| vec![fit.x, fit.residuals, fit.rank, fit.s]);
    tensordot(a: Values, b: Values, a_axes: Axes, b_axes: Axes) -> Array =
        linalg::tensordot(a, b, (a_axes.0, b_axes.0)).map(Array::from);
    vecdot(a: Values, b: Values, axis: Axis) -> NdArray = linalg::vecdot(a, b, axis.0);
    cross(a: Values, b: Values, axis: Axis) -> NdArray = linalg::cross(a, b, axis.0);
    outer(a: Values, b: Values) -> NdArray = linalg::outer(a, b);
    cholesky(a: Values) -> NdArray = linalg::cholesky(a);
    det(a: Values) -> NdArray = linalg::det(a);
    slogdet(a: Values) -> Many = linalg::slogdet(a).map(|found| vec![found.sign, found.logabsdet]);
    eig(a: Values) -> Many = linalg::eig(a).map(|found| vec![found.values, found.vectors]);
    eigh(a: Values) -> Many = linalg::eigh(a).map(|found| vec![found.values, found.vectors]);
    eigvals(a: Values) -> NdArray = linalg::eigvals(a);
    eigvalsh(a: Values) -> NdArray = linalg::eigvalsh(a);
    inv(a: Values) -> NdArray = linalg::inv(a);
    pinv(a: Values, rtol: Option<f64>) -> NdArray = linalg::pinv(a, rtol);
    matrix_rank(a: Values, rtol: Option<f64>) -> NdArray = linalg::matrix_rank(a, rtol);
    matrix_norm(a: Values, norm: MatrixNorm) -> NdArray = linalg::matrix_norm(a, norm.0);
    matrix_power(a: Values, n: i64) -> NdArray = linalg::matrix_power(a, n);
    qr(a: Values, full: bool) -> Many =
        if full { linalg::qr_full(a) } else { linalg::qr(a) }.map(|found| vec![found.q, found.r]);
    solve(a: Values, b: Values) -> NdArray = linalg::solve(a, b);
    svd(a: Values, full: bool) -> Many =
        if full { linalg::svd_full(a) } else { linalg::svd(a) }.map(|found| vec![found.u, found.s, found.vh]);
    svdvals(a: Values) -> NdArray = linalg::svdvals(a);
    vector_norm(a: Values, p: f64, axes: Axes, keepdims: bool) -> NdArray =
        linalg::vector_norm(a, p, axes.kept(keepdims));

    fftn(x: Values, axes: Axes, lengths: Option<Lengths>, norm: Norm) -> NdArray = fft::fft(x, transform(axes, lengths, norm));
    ifftn(x: Values, axes: Axes, lengths: Option<Lengths>, norm: Norm) -> NdArray = fft::ifft(x, transform(axes, lengths, norm));
    rfftn(x: Values, axes: Axes, lengths: Option<Lengths>, norm: Norm) -> NdArray = fft::rfft(x, transform(axes, lengths, norm));
    irfftn(x: Values, axes: Axes, lengths: Option<Lengths>, norm: Norm) -> NdArray = fft::irfft(x, transform(axes, lengths, norm));
    hfft(x: Values, axes: Axes, lengths: Option<Lengths>, norm: Norm) -> NdArray = fft::hfft(x, transform(axes, lengths, norm));
    ihfft(x: Values, axes: Axes, lengths: Option<Lengths>, norm: Norm) -> NdArray = fft::ihfft(x, transform(axes, lengths, norm));
    fftfreq(len: Count, spacing: f64, dtype: Dtype, device: Device) -> NdArray =
        fft::fftfreq(len.0, spacing, (dtype.0, device.0));
    rfftfreq(len: Count, spacing: f64, dtype: Dtype, device: Device) -> NdArray =
        fft::rfftfreq(len.0, spacing, (dtype.0, device.0));
    fftshift(x: Values, axes: Axes) -> NdArray = fft::fftshift(x, axes.0);
    ifftshift(x: Values, axes: Axes) -> NdArray = fft::ifftshift(x, axes.0);

    convolve(x: Values, kernel: Values, mode: Mode, axes: Axes) -> NdArray = signal::convolve_axes(x, kernel, mode.0, axes.0);
    convolve_directly(x: Values, kernel: Values, mode: Mode) -> NdArray = signal::convolve_directly(x, kernel, mode.0);
    correlate(x: Values, kernel: Values, mode: Mode, axes: Axes) -> NdArray = signal::correlate_axes(x, kernel, mode.0, axes.0);
    window(kind: String, len: Count, beta: f64) -> NdArray = {
        let kinds = [("bartlett", Bartlett), ("blackman", Blackman), ("hamming", Hamming), ("hanning", Hann)];
        signal::window(kinds.iter().find(|row| row.0 == kind).map_or(Kaiser(beta), |row| row.1), len.0, F64)
    };
    interp(x: Values, knots: Values, values: Values) -> NdArray = signal::interp(x, knots, values);
    gradient(y: Values, spacing: Operand, axis: Axis, edge_order: Count) -> NdArray = signal::gradient(y, spacing.get(), axis.0, edge_order.0);
    trapezoid(y: Values, spacing: Operand, axis: Axis) -> NdArray = signal::trapezoid(y, spacing.get(), axis.0);
    unwrap(phases: Values, period: f64, axis: Axis) -> NdArray = signal::unwrap(phases, period, axis.0);
    conv(axes: Count, x: Values, weights: Values, layer: Layer, output_padding: Option<Lengths>) -> NdArray =
        match axes.0 {
            1 => convolved::<1>(x, weights, layer, output_padding),
            2 => convolved::<2>(x, weights, layer, output_padding),
            _ => convolved::<3>(x, weights, layer, output_padding),
        };
    max_pool(x: Values, axes: Count, window: Lengths, stride: Lengths, padding: Lengths) -> NdArray =
        Pool::new(window.0).spatial_axes(axes.0).stride(stride.0).padding(padding.0).max(x);
    mean_pool(x: Values, axes: Count, window: Lengths, stride: Lengths, padding: Lengths) -> NdArray =
        Pool::new(window.0).spatial_axes(axes.0).stride(stride.0).padding(padding.0).mean(x);
    resize(x: Values, shape: Lengths, method: Interpolation) -> NdArray = signal::resize(x, shape.0, method.0);
    upsample(x: Values, factors: Lengths) -> NdArray = signal::upsample(x, factors.0);
    downsample(x: Values, factors: Lengths) -> NdArray = signal::downsample(x, factors.0);

    stop_gradient(x: Values) -> Array = Ok(x.0.stop_gradient().into());
    gelu(x: Values) -> NdArray = Ok(x.0.gelu());
    relu(x: Values) -> NdArray = Ok(x.0.relu());
    silu(x: Values) -> NdArray = Ok(x.0.silu());
    softplus(x: Values) -> NdArray = Ok(x.0.softplus());
    sigmoid_cross_entropy(logits: Values, targets: Values) -> NdArray = learn::sigmoid_cross_entropy(logits, targets);
    softmax_cross_entropy(logits: Values, labels: Values) -> NdArray = learn::softmax_cross_entropy(logits, labels);

    explain(x: Glance) -> String = Ok(x.values.explain());
    device(device: Device) -> Device = Ok(device);
    num_threads() -> usize = Ok(runtime::num_threads());
    set_num_threads(count: Count) -> () = runtime::set_num_threads(count.0);
    memory_limit() -> usize = Ok(runtime::memory_limit());
    set_memory_limit(bytes: Count) -> () = {
        runtime::set_memory_limit(bytes.0);
        Ok(())
    };
}

/// The stride, the padding, the dilation and the number of groups.
type Layer = (Lengths, Lengths, Lengths, Count);

/// With an `output_padding` it is the transposed convolution.
fn convolved<const N: usize>(
    x: Values,
    weights: Values,
    (stride, padding, dilation, groups): Layer,
    output_padding: Option<Lengths>,
) -> nd::Result<NdArray> {
    let layer =
        Conv::<N>::new().stride(stride.0).padding(padding.0).dilation(dilation.0).groups(groups.0);
    match output_padding {
        Some(extra) => layer.output_padding(extra.0).transposed(x, weights),
        None => layer.apply(x, weights),
    }
}

fn transform(axes: Axes, lengths: Option<Lengths>, norm: Norm) -> fft::Fft {
    let options = fft::Fft::axes(axes.0).norm(norm.0);
    if let Some(lengths) = lengths { options.len(lengths.0) } else { options }
}

/// Evaluates `$body` with `$number` as an integer if it is one, so that it is not rounded, and
/// otherwise as a `$Float`.
macro_rules! exactly {
    ($number:ident: $Float:ty, $body:expr) => {
        match $number {
            Operand::Int($number) => $body,
            Operand::Large($number) => $body,
            ref other => {
                let dtype = <$Float as nd::Element>::DTYPE;
                let $number = nd::full([], other.get(), dtype)?.item::<$Float>()?;
                $body
            }
        }
    };
}

fn range([start, stop, step]: [Operand; 3], spec: nd::Spec) -> nd::Result<NdArray> {
    exactly!(start: f64, exactly!(stop: f64, exactly!(step: f64, nd::arange(start, stop, step, spec))))
}

fn spaced([start, stop]: [Operand; 2], count: usize, spec: nd::Spec) -> nd::Result<NdArray> {
    exactly!(start: Complex<f64>, exactly!(stop: Complex<f64>, nd::linspace(start, stop, count, spec)))
}
