//! candle's side of each row, on its own CPU kernels: MKL and Accelerate are system libraries.

use candle_core::{DType, Device, Tensor, WithDType};
use candle_nn::ops::{layer_norm, softmax_last_dim};

use crate::{
    Result, Row,
    array_file::{ArrayFile, Scalar, read_all},
    count, elements,
    job::{Job, Results},
};

pub const ABOUT: &str = "candle=0.11.1";

pub fn load(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    Some(match row.kernel {
        "axpby" => job(files, |[x, y, c]| ((x * 2.5)? + (y * 1.5)?)? - c),
        // This is the approximation by `tanh`.
        "gelu" => job(files, |[x]| x.gelu()),
        "adagrad" => job(files, |[w, g, h]| {
            let h = (h + g.sqr()?)?;
            // `affine` damps the scale and divides it by the rate in one pass.
            let w = (w - (g / h.sqrt()?.affine(1.0 / 0.01, 1e-8 / 0.01)?)?)?;
            Ok([h, w])
        }),
        "softmax" => job(files, |[x]| softmax_last_dim(x)),
        "layer-norm" => job(files, |[x, gain, bias]| layer_norm(x, gain, bias, 1e-5)),
        "stencil" => job(files, |[u]| {
            let (m, n) = u.dims2()?;
            let at = |i, j| u.narrow(0, i, m - 2)?.narrow(1, j, n - 2);
            (((at(0, 1)? + at(2, 1)?)? + at(1, 0)?)? + at(1, 2)?)? - (at(1, 1)? * 4.0)?
        }),
        "distances" => job(files, |[a, b]| a.unsqueeze(1)?.broadcast_sub(b)?.sqr()?.sum(2)),
        "standardize" => job(files, |[x]| {
            let centred = centre(x)?;
            centred.broadcast_div(&centred.sqr()?.mean(0)?.sqrt()?)
        }),
        "add" => job(files, |[a, b]| a + b),
        "exp" => job(files, |[x]| x.exp()),
        "normal" => normal(row.size),
        "sum" => job(files, |[x]| x.sum_all()),
        "sum-axis0" => job(files, |[a]| a.sum(0)),
        "sum-axis1" => job(files, |[a]| a.sum(1)),
        // Its own `var` takes these steps, but divides by n - 1.
        "var-axis0" => job(files, |[a]| centre(a)?.sqr()?.mean(0)),
        "argmax-axis1" => job(files, |[a]| a.argmax(1)),
        "transpose" => job(files, |[a]| a.t()?.contiguous()),
        "add-transpose" => job(files, |[a]| a + a.t()?),
        "take" => job(files, |[a, rows]| a.index_select(rows, 0)),
        "sort" => job(files, |[x]| Ok(x.sort_last_dim(true)?.0)),
        "argsort" => job(files, |[x]| x.arg_sort_last_dim(true)),
        "matmul" | "batched-matmul" => job(files, |[a, b]| a.matmul(b)),
        "convolve" => job(files, |[a, k]| {
            let image = |x: &Tensor| x.unsqueeze(0)?.unsqueeze(0);
            same_conv2d(&image(a)?, &image(&k.flip(&[0, 1])?)?)?.reshape(a.shape())
        }),
        "conv2d" => job(files, |[x, w]| same_conv2d(x, w)),
        // It has no `filter`, `solve`, `eigh`, `svd` or `fft`. Its `cumsum` multiplies by an n x n
        // triangular matrix, which for 16M elements would take a petabyte.
        _ => return crate::candle_training::load(row, files),
    })
}

fn normal(size: &str) -> Result<Box<dyn Job>> {
    let count = count(size)?;
    job(&[], move |[]| Tensor::randn(0f32, 1f32, count, &Device::Cpu))
}

fn centre(x: &Tensor) -> candle_core::Result<Tensor> {
    x.broadcast_sub(&x.mean(0)?)
}

/// Pads the images so that they keep their size.
fn same_conv2d(x: &Tensor, w: &Tensor) -> candle_core::Result<Tensor> {
    x.conv2d(w, w.dim(2)? / 2, 1, 1, 1)
}

fn job<R: Results, const N: usize>(
    files: &[ArrayFile],
    kernel: impl Fn(&[Tensor; N]) -> candle_core::Result<R> + 'static,
) -> Result<Box<dyn Job>> {
    let inputs = read_all(files, read)?;
    Ok(Box::new(move || Ok(kernel(&inputs)?)))
}

pub fn read(file: &ArrayFile) -> Result<Tensor> {
    match &*file.dtype {
        f64::NAME => read_as::<f64>(file),
        i64::NAME => read_as::<i64>(file),
        _ => read_as::<f32>(file),
    }
}

fn read_as<T: Scalar + WithDType>(file: &ArrayFile) -> Result<Tensor> {
    Ok(Tensor::from_vec(elements::<T>(file)?, &file.shape[..], &Device::Cpu)?)
}

impl Results for Tensor {
    fn save(&self, path: String) -> Result<Vec<ArrayFile>> {
        let (shape, flat) = (self.dims(), self.flatten_all()?);
        Ok(vec![match self.dtype() {
            DType::F32 => ArrayFile::write(path, shape, &flat.to_vec1::<f32>()?)?,
            DType::F64 => ArrayFile::write(path, shape, &flat.to_vec1::<f64>()?)?,
            _ => ArrayFile::write(path, shape, &flat.to_dtype(DType::I64)?.to_vec1::<i64>()?)?,
        }])
    }
}
