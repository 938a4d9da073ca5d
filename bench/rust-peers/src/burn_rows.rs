//! Burn's side of each row, on Flex. Of its other CPU back ends, NdArray is deprecated in favour of
//! Flex, and the rest need LLVM or LibTorch.
//!
//! Its operations take their operands by value. A clone shares the elements, and a temporary's
//! memory is reused.

use burn::{
    linalg::svd,
    signal::cfft,
    tensor::{
        Bool, DType, Device, Distribution, Element, Int, Tensor, TensorData,
        activation::softmax,
        module::{conv2d, layer_norm},
        ops::ConvOptions,
    },
};

use crate::{
    Result, Row,
    array_file::{ArrayFile, Scalar, read_all},
    count, elements,
    job::{Job, Results},
};

pub const ABOUT: &str = "burn=0.22.1";

type Vector = Tensor<1>;
type Matrix = Tensor<2>;

/// The limit on QR sweeps for each singular value, which is far more than they take.
const SVD_SWEEPS: usize = 30;

pub fn load(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    Some(match row.kernel {
        "axpby" => job(files, |[x, y, c]: [Vector; 3]| x * 2.5 + y * 1.5 - c),
        // This is faster than its `gelu_approximate`, which is not fused either.
        "gelu" => job(files, |[x]: [Vector; 1]| {
            let inner = (x.clone() * 0.044715 * x.clone() * x.clone() + x.clone()) * 0.797_884_6;
            (inner.tanh() + 1.0) * x * 0.5
        }),
        "adagrad" => job(files, |[w, g, h]: [Vector; 3]| {
            let h = g.clone() * g.clone() + h;
            let w = w - g / (h.clone().sqrt() + 1e-8) * 0.01;
            [h, w]
        }),
        "softmax" => job(files, |[x]: [Matrix; 1]| softmax(x, 1)),
        "layer-norm" => normalize_layer(files),
        "stencil" => job(files, |[u]: [Matrix; 1]| {
            let [m, n] = u.dims().map(|length| length - 2);
            let at = |i: usize, j: usize| u.clone().slice([i..i + m, j..j + n]);
            at(0, 1) + at(2, 1) + at(1, 0) + at(1, 2) - at(1, 1) * 4.0
        }),
        "distances" => job(files, |[a, b]: [Matrix; 2]| {
            (a.unsqueeze_dim::<3>(1) - b.unsqueeze()).square().sum_dim(2).squeeze_dim::<2>(2)
        }),
        // This is faster than its `batch_norm_train`.
        "standardize" => job(files, |[x]: [Matrix; 1]| {
            let centred = x.clone() - x.mean_dim(0);
            let deviation = centred.clone().square().mean_dim(0).sqrt();
            centred / deviation
        }),
        "add" => job(files, |[a, b]: [Vector; 2]| a + b),
        "exp" => job(files, |[x]: [Vector; 1]| x.exp()),
        "cumsum" => job(files, |[x]: [Vector; 1]| x.cumsum(0)),
        "normal" => normal(row.size),
        "sum" => job(files, |[x]: [Vector; 1]| x.sum().into_scalar::<f32>()),
        "sum-axis0" => job(files, |[a]: [Matrix; 1]| a.sum_dim(0).squeeze_dim::<1>(0)),
        "sum-axis1" => job(files, |[a]: [Matrix; 1]| a.sum_dim(1).squeeze_dim::<1>(1)),
        "var-axis0" => job(files, |[a]: [Matrix; 1]| a.var_bias(0).squeeze_dim::<1>(0)),
        "argmax-axis1" => job(files, |[a]: [Matrix; 1]| a.argmax(1).squeeze_dim::<1>(1)),
        // The transpose is a view, which `into_data` copies once, in row-major order.
        "transpose" => job(files, |[a]: [Matrix; 1]| a.t().into_data()),
        "add-transpose" => job(files, |[a]: [Matrix; 1]| a.clone() + a.t()),
        "take" => take(files),
        "filter" => filter(files),
        "sort" => job(files, |[x]: [Vector; 1]| x.sort(0)),
        "argsort" => job(files, |[x]: [Vector; 1]| x.argsort(0)),
        "matmul" => job(files, |[a, b]: [Matrix; 2]| a.matmul(b)),
        "batched-matmul" => job(files, |[a, b]: [Tensor<3>; 2]| a.matmul(b)),
        "svd" => job(files, |[a]: [Matrix; 1]| {
            let (u, s, vh) = svd::<2, 1>(a, SVD_SWEEPS);
            [u.into_data(), s.into_data(), vh.into_data()]
        }),
        "fft" => fft(&files[0]),
        "convolve" => job(files, |[a, k]: [Matrix; 2]| {
            let shape = a.dims();
            same_conv2d(a.unsqueeze(), k.flip([0, 1]).unsqueeze()).reshape(shape)
        }),
        "conv2d" => job(files, |[x, w]: [Tensor<4>; 2]| same_conv2d(x, w)),
        // It has no `solve` and no `eigh`.
        _ => return crate::burn_training::load(row, files),
    })
}

fn normalize_layer(files: &[ArrayFile]) -> Result<Box<dyn Job>> {
    let x: Matrix = read(&files[0])?;
    job(&files[1..], move |[gain, bias]| layer_norm(x.clone(), gain, Some(bias), 1e-5))
}

fn normal(size: &str) -> Result<Box<dyn Job>> {
    let (count, device) = (count(size)?, Device::flex());
    Ok(Box::new(move || Ok(Vector::random([count], Distribution::Normal(0.0, 1.0), &device))))
}

fn take(files: &[ArrayFile]) -> Result<Box<dyn Job>> {
    let rows = Tensor::<1, Int>::from_data(data::<i64>(&files[1])?, &Device::flex());
    job(&files[..1], move |[a]: [Matrix; 1]| a.select(0, rows.clone()))
}

fn filter(files: &[ArrayFile]) -> Result<Box<dyn Job>> {
    let mask = Tensor::<1, Bool>::from_data(data::<u8>(&files[1])?, &Device::flex());
    job(&files[..1], move |[x]: [Vector; 1]| x.mask_select(mask.clone()))
}

/// Burn keeps real and imaginary parts in separate tensors. Splitting and joining are not timed.
fn fft(file: &ArrayFile) -> Result<Box<dyn Job>> {
    let numbers = elements::<[f32; 2]>(file)?;
    let [re, im] = [0, 1].map(|part| {
        let values = numbers.iter().map(|number| number[part]).collect();
        Matrix::from_data(TensorData::new::<f32, _>(values, file.shape.clone()), &Device::flex())
    });
    Ok(Box::new(move || Ok(cfft(re.clone(), im.clone(), 1, None))))
}

/// Pads the images so that they keep their size.
fn same_conv2d(x: Tensor<4>, w: Tensor<4>) -> Tensor<4> {
    let [.., height, width] = w.dims();
    conv2d(x, w, None, ConvOptions::new([1, 1], [height / 2, width / 2], [1, 1], 1))
}

fn job<const D: usize, R: Results, const N: usize>(
    files: &[ArrayFile],
    kernel: impl Fn([Tensor<D>; N]) -> R + 'static,
) -> Result<Box<dyn Job>> {
    let inputs = read_all(files, read)?;
    Ok(Box::new(move || Ok(kernel(inputs.clone()))))
}

fn read<const D: usize>(file: &ArrayFile) -> Result<Tensor<D>> {
    let data = if file.dtype == f64::NAME { data::<f64>(file)? } else { data::<f32>(file)? };
    let dtype = data.dtype();
    Ok(Tensor::from_data(data, (&Device::flex(), dtype)))
}

fn data<T: Scalar + Element>(file: &ArrayFile) -> Result<TensorData> {
    Ok(TensorData::new(elements::<T>(file)?, file.shape.clone()))
}

impl Scalar for [f32; 2] {
    const NAME: &str = "complex64";
}

impl Results for TensorData {
    fn save(&self, path: String) -> Result<Vec<ArrayFile>> {
        let shape = self.shape().as_slice();
        Ok(vec![match self.dtype() {
            DType::F32 => ArrayFile::write(path, shape, self.as_slice::<f32>()?)?,
            DType::F64 => ArrayFile::write(path, shape, self.as_slice::<f64>()?)?,
            _ => ArrayFile::write(path, shape, &self.try_to_vec_as::<i64>()?)?,
        }])
    }
}

impl<const D: usize> Results for Tensor<D> {
    fn save(&self, path: String) -> Result<Vec<ArrayFile>> {
        self.to_data().save(path)
    }
}

impl Results for Tensor<1, Int> {
    fn save(&self, path: String) -> Result<Vec<ArrayFile>> {
        self.to_data().save(path)
    }
}

/// Burn has no tensor without axes.
impl Results for f32 {
    fn save(&self, path: String) -> Result<Vec<ArrayFile>> {
        Ok(vec![ArrayFile::write(path, &[], &[*self])?])
    }
}

/// The real and imaginary parts of one result.
impl Results for (Matrix, Matrix) {
    fn save(&self, path: String) -> Result<Vec<ArrayFile>> {
        let (re, im) = (self.0.to_data(), self.1.to_data());
        let numbers: Vec<[f32; 2]> = re.iter().zip(im.iter()).map(|(re, im)| [re, im]).collect();
        Ok(vec![ArrayFile::write(path, &self.0.dims(), &numbers)?])
    }
}
