//! ndweave's side of each row, as a user would write it. It runs in the current context.

use ndweave::random::Rng;
use ndweave::signal::{self, Conv2d, Mode};
use ndweave::{self as nd, Complex, Context, DType, NdArray, fft, linalg, runtime, s};

use crate::{
    Result, Row,
    array_file::{ArrayFile, Scalar, read_all},
    job::{Job, Results},
};

pub fn about() -> String {
    let (simd, threads) = (runtime::simd_level(), runtime::num_threads());
    format!("ndweave={}\tsimd={simd}\tthreads={threads}", env!("CARGO_PKG_VERSION"))
}

pub fn load(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    Some(match row.kernel {
        "axpby" => one(files, |[x, y, c]| Ok(2.5 * x + 1.5 * y - c)),
        "gelu" => one(files, |[x]| {
            Ok(0.5 * x * (1.0 + (0.7978845608028654 * (x + 0.044715 * x * x * x)).tanh()))
        }),
        "adagrad" => many(files, |[w, g, h]| {
            let h = h + g * g;
            let w = w - 0.01 * g / (h.sqrt() + 1e-8);
            Ok([h, w])
        }),
        "softmax" => one(files, |[x]| x.softmax(-1)),
        "layer-norm" => one(files, |[x, gain, bias]| Ok(x.standardize(-1, 1e-5)? * gain + bias)),
        "stencil" => one(files, |[u]| {
            let (north, south) = (u.slice(s![..-2, 1..-1])?, u.slice(s![2.., 1..-1])?);
            let (west, east) = (u.slice(s![1..-1, ..-2])?, u.slice(s![1..-1, 2..])?);
            Ok(north + south + west + east - 4.0 * u.slice(s![1..-1, 1..-1])?)
        }),
        "distances" => one(files, |[a, b]| (a.expand_dims(1)? - b).square().sum(-1)),
        "standardize" => one(files, |[x]| x.standardize(0, 0.0)),
        "copy" => one(files, |[x]| Ok(x.copy())),
        "add" => one(files, |[a, b]| Ok(a + b)),
        "exp" => one(files, |[x]| Ok(x.exp())),
        "cumsum" => one(files, |[x]| x.cumsum(0)),
        "normal" => normal(row.size, files),
        "sum" => one(files, |[x]| x.sum(..)),
        "sum-axis0" => one(files, |[a]| a.sum(0)),
        "sum-axis1" => one(files, |[a]| a.sum(1)),
        "var-axis0" => one(files, |[a]| a.var(0, 0)),
        "argmax-axis1" => one(files, |[a]| a.argmax(1)),
        "transpose" => one(files, |[a]| Ok(a.t().copy())),
        "add-transpose" => one(files, |[a]| Ok(a + a.t())),
        "take" => one(files, |[a, rows]| a.take(rows, 0)),
        "filter" => one(files, |[x, mask]| x.filter(mask)),
        "sort" => one(files, |[x]| x.sort(0)),
        "argsort" => one(files, |[x]| x.argsort(0)),
        "matmul" | "batched-matmul" => one(files, |[a, b]| a.matmul(b)),
        "solve" => one(files, |[a, b]| linalg::solve(a, b)),
        "eigh" => many(files, |[a]| linalg::eigh(a).map(|eigen| [eigen.values, eigen.vectors])),
        "svd" => many(files, |[a]| linalg::svd(a).map(|svd| [svd.u, svd.s, svd.vh])),
        "fft" => one(files, |[a]| fft::fft(a, -1)),
        "convolve" => one(files, |[a, k]| signal::convolve(a, k, Mode::Same)),
        "conv2d" => one(files, |[x, w]| Conv2d::new().padding(1).apply(x, w)),
        "load" => {
            let path = row.size.to_owned();
            one(files, move |[]| nd::io::load(&path))
        }
        _ => return crate::programs::load(row, files),
    })
}

/// Draws `size` numbers, such as `4096` or `16M`.
fn normal(size: &str, files: &[ArrayFile]) -> Result<Box<dyn Job>> {
    let count: usize = match size.strip_suffix('M') {
        Some(millions) => millions.parse::<usize>()? << 20,
        None => size.parse()?,
    };
    // Read once, since a read waits for the device.
    let [seed] = read_all(files, read)?;
    let seed = seed.item()?;
    one(&[], move |[]| Rng::new(seed).normal(0.0, 1.0, count, DType::F32))
}

/// A job that evaluates the one result of `kernel`.
pub fn one<const N: usize>(
    files: &[ArrayFile],
    kernel: impl Fn(&[NdArray; N]) -> nd::Result<NdArray> + 'static,
) -> Result<Box<dyn Job>> {
    let inputs = read_all(files, read)?;
    Ok(Box::new(move || {
        let result = kernel(&inputs)?;
        result.eval()?;
        Ok(result)
    }))
}

/// A job that evaluates all the results of `kernel`.
pub fn many<const N: usize, const RESULTS: usize>(
    files: &[ArrayFile],
    kernel: impl Fn(&[NdArray; N]) -> nd::Result<[NdArray; RESULTS]> + 'static,
) -> Result<Box<dyn Job>> {
    let inputs = read_all(files, read)?;
    Ok(Box::new(move || {
        let results = kernel(&inputs)?;
        nd::eval(&results)?;
        Ok(results)
    }))
}

pub fn read(file: &ArrayFile) -> Result<NdArray> {
    let array = Context::cpu().scope(|| read_on_cpu(file))?;
    Ok(array.to(Context::current())?)
}

fn read_on_cpu(file: &ArrayFile) -> Result<NdArray> {
    fn read_as<T: Scalar + nd::Element>(file: &ArrayFile) -> Result<NdArray> {
        let mut array = nd::empty(&file.shape[..], T::DTYPE)?;
        file.read_into(array.as_mut_slice::<T>()?)?;
        Ok(array)
    }
    match file.dtype.as_str() {
        f64::NAME => read_as::<f64>(file),
        Complex::<f32>::NAME => read_as::<Complex<f32>>(file),
        u8::NAME => Ok(read_as::<u8>(file)?.cast(DType::Bool).copy()),
        i64::NAME => read_as::<i64>(file),
        _ => read_as::<f32>(file),
    }
}

impl Results for NdArray {
    fn save(&self, path: String) -> Result<Vec<ArrayFile>> {
        let array = self.to(Context::cpu())?;
        Ok(vec![match array.dtype() {
            DType::F32 => ArrayFile::write(path, array.shape(), array.as_slice::<f32>()?)?,
            DType::F64 => ArrayFile::write(path, array.shape(), array.as_slice::<f64>()?)?,
            DType::C64 => ArrayFile::write(path, array.shape(), array.as_slice::<Complex<f32>>()?)?,
            DType::I64 => ArrayFile::write(path, array.shape(), array.as_slice::<i64>()?)?,
            other => return Err(format!("cannot save a result of dtype {other}").into()),
        }])
    }
}
