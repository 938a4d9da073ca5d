//! Calls that go straight to `ndweave`, without the GIL.

use ndweave::signal::{Conv, Pool};
use ndweave::{self as nd, Complex, NdArray, fft, learn, linalg, runtime, signal};
use pyo3::prelude::*;

use crate::argument::*;
use crate::array::Array;
use crate::cell::Glance;
use crate::device::Device;
use crate::dtype::Dtype;
use crate::error::check_room;
use crate::gil::released;
use crate::operand::Operand;

/// Declares each function, and `add_to`, which puts them in the module.
macro_rules! functions {
    ($($name:ident($($argument:ident: $Type:ty),*) -> $Result:ty = $body:expr;)*) => {
        mod declared {
            use super::*;
            $(
                #[pyfunction]
                #[pyo3(signature = ($($argument),*))]
                pub fn $name(py: Python<'_>, $($argument: $Type),*) -> PyResult<<$Result as Output>::Python> {
                    released(py, move || -> nd::Result<$Result> { $body }).map(Output::wrap)
                }
            )*
        }

        pub fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!(declared::$name, module)?)?;)*
            Ok(())
        }
    };
}

type Many = Vec<NdArray>;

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
    empty(shape: Lengths, dtype: Dtype, device: Device) -> Array =
        nd::empty(shape.0, (dtype.0, device.0)).map(Array::from);
    full(shape: Lengths, value: Values, device: Device) -> Array =
        nd::full(shape.0, value.0.to(device.0)?, (value.0.dtype(), device.0)).map(Array::from);
    zeros(shape: Lengths, dtype: Dtype, device: Device) -> Array =
        nd::zeros(shape.0, (dtype.0, device.0)).map(Array::from);
    linspace(start: Operand, stop: Operand, count: Count, dtype: Dtype, device: Device) -> NdArray =
        spaced([start, stop], count.0, (dtype.0, device.0).into());
    meshgrid(vectors: Vec<Values>, xy: bool) -> Many =
        nd::meshgrid(vectors, if xy { nd::Indexing::Xy } else { nd::Indexing::Ij });
    tril(x: Values, k: Diagonal) -> NdArray = x.0.tril(k.0);
    triu(x: Values, k: Diagonal) -> NdArray = x.0.triu(k.0);
    copy(x: Glance) -> Array = {
        let copy = x.values.copy();
        copy.eval().map(|()| copy.into())
    };

    concat(arrays: Parts, axis: Axis) -> NdArray = nd::concat(arrays.0, axis.0);
    stack(arrays: Parts, axis: Axis) -> NdArray = nd::stack(arrays.0, axis.0);
    repeat(x: Values, counts: Values, axis: Axis) -> NdArray = x.0.repeat(counts.0.to(x.0.context())?, axis.0);
    roll(x: Values, shift: i64, axis: Axis) -> NdArray = x.0.roll(shift, axis.0);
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
    sum(x: Glance, axes: Axes, keepdims: bool) -> NdArray = x.read(|x| x.sum(axes.kept(keepdims)));
    prod(x: Glance, axes: Axes, keepdims: bool) -> NdArray = x.read(|x| x.prod(axes.kept(keepdims)));
    sum_as(x: Glance, axes: Axes, keepdims: bool, dtype: Dtype) -> NdArray =
        x.read(|x| x.sum_as(axes.kept(keepdims), dtype.0));
    prod_as(x: Glance, axes: Axes, keepdims: bool, dtype: Dtype) -> NdArray =
        x.read(|x| x.prod_as(axes.kept(keepdims), dtype.0));
    mean(x: Glance, axes: Axes, keepdims: bool) -> NdArray = x.read(|x| x.mean(axes.kept(keepdims)));
    max(x: Glance, axes: Axes, keepdims: bool) -> NdArray = x.read(|x| x.max(axes.kept(keepdims)));
    min(x: Glance, axes: Axes, keepdims: bool) -> NdArray = x.read(|x| x.min(axes.kept(keepdims)));
    argmax(x: Glance, axes: Axes, keepdims: bool) -> NdArray = x.read(|x| x.argmax(axes.kept(keepdims)));
    argmin(x: Glance, axes: Axes, keepdims: bool) -> NdArray = x.read(|x| x.argmin(axes.kept(keepdims)));
    all(x: Glance, axes: Axes, keepdims: bool) -> NdArray = x.read(|x| x.all(axes.kept(keepdims)));
    any(x: Glance, axes: Axes, keepdims: bool) -> NdArray = x.read(|x| x.any(axes.kept(keepdims)));
    count_nonzero(x: Glance, axes: Axes, keepdims: bool) -> NdArray = x.read(|x| x.count_nonzero(axes.kept(keepdims)));
    var(x: Glance, axes: Axes, keepdims: bool, ddof: Count) -> NdArray = x.read(|x| x.var(axes.kept(keepdims), ddof.0));
    deviation(x: Glance, axes: Axes, keepdims: bool, ddof: Count) -> NdArray = x.read(|x| x.std(axes.kept(keepdims), ddof.0));
    nanmax(x: Values, axes: Axes, keepdims: bool) -> NdArray = x.0.nanmax(axes.kept(keepdims));
    nanmean(x: Values, axes: Axes, keepdims: bool) -> NdArray = x.0.nanmean(axes.kept(keepdims));
    nanmin(x: Values, axes: Axes, keepdims: bool) -> NdArray = x.0.nanmin(axes.kept(keepdims));
    isclose(a: Values, b: Operand, rtol: f64, atol: f64) -> NdArray = a.0.isclose(b.get(), rtol, atol);
    cumsum(x: Values, axis: Axis) -> NdArray = x.0.cumsum(axis.0);
    cumprod(x: Values, axis: Axis) -> NdArray = x.0.cumprod(axis.0);
    cumsum_as(x: Values, axis: Axis, dtype: Dtype) -> NdArray = x.0.cumsum_as(axis.0, dtype.0);
    cumprod_as(x: Values, axis: Axis, dtype: Dtype) -> NdArray = x.0.cumprod_as(axis.0, dtype.0);
    diff(x: Values, order: Count, axis: Axis) -> NdArray = x.0.diff(order.0, axis.0);
    softmax(x: Values, axes: Axes) -> NdArray = x.0.softmax(axes.0);
    log_softmax(x: Values, axes: Axes) -> NdArray = x.0.log_softmax(axes.0);
    standardize(x: Values, axes: Axes, eps: f64) -> NdArray = x.0.standardize(axes.0, eps);

    sort(x: Values, axis: Axis, descending: bool) -> NdArray =
        if descending { x.0.sort_descending(axis.0) } else { x.0.sort(axis.0) };
    argsort(x: Values, axis: Axis, descending: bool) -> NdArray =
        if descending { x.0.argsort_descending(axis.0) } else { x.0.argsort(axis.0) };
    top_k(x: Values, k: Count, axis: Axis) -> Many =
        x.0.top_k(k.0, axis.0).map(|top| vec![top.values, top.indices]);
    nonzero(x: Values) -> Many = x.0.nonzero();
    searchsorted(x: Glance, values: Operand, side: Side) -> NdArray =
        x.read(|x| x.searchsorted(values.get(), side.0));
    isin(x: Values, other: Operand) -> NdArray = x.0.isin(other.get());
    unique_values(x: Values) -> NdArray = x.0.unique_values();
    unique_all(x: Values) -> Many =
        x.0.unique_all().map(|all| vec![all.values, all.indices, all.inverse_indices, all.counts]);

    einsum(subscripts: String, arrays: Vec<Values>) -> NdArray = nd::einsum(&subscripts, arrays);
    matmul(a: Glance, b: Glance) -> NdArray = a.read(|a| b.read(|b| a.matmul(b)));
    dot(a: Glance, b: Glance) -> NdArray = a.read(|a| b.read(|b| a.dot(b)));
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
    correlate(x: Values, kernel: Values, mode: Mode, axes: Axes) -> NdArray = signal::correlate_axes(x, kernel, mode.0, axes.0);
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
    debug(x: Glance) -> String = Ok(format!("{:?}", x.values));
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
