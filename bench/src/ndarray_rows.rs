//! The `ndarray` crate's side of each row, with operators. Temporaries are passed by value, so
//! that it reuses their memory.

use ndarray::{Dimension, linalg::general_mat_mul, prelude::*};

use crate::{
    Result, Row,
    array_file::{ArrayFile, Scalar, read_all},
    job::{Job, Results},
};

pub const ABOUT: &str = "ndarray=0.17.2";

type Vector = Array1<f32>;
type Matrix = Array2<f32>;

pub fn load(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    let is_f64 = files.iter().any(|file| file.dtype == f64::NAME);
    Some(match row.kernel {
        "axpby" => job(files, |[x, y, c]: &[Vector; 3]| 2.5 * x + 1.5 * y - c),
        "gelu" => job(files, |[x]: &[Vector; 1]| {
            ((0.797_884_6 * (0.044715 * x * x * x + x)).mapv_into(f32::tanh) + 1.0) * x * 0.5
        }),
        "adagrad" => job(files, |[w, g, h]: &[Vector; 3]| {
            let h = g * g + h;
            let w = w - 0.01 * g / (h.sqrt() + 1e-8);
            [h, w]
        }),
        "softmax" => job(files, |[x]: &[Matrix; 1]| {
            let max = x.map_axis(Axis(1), |row| row.fold(f32::NEG_INFINITY, |a, &b| a.max(b)));
            let exp = (x - max.insert_axis(Axis(1))).mapv_into(f32::exp);
            let sum = exp.sum_axis(Axis(1)).insert_axis(Axis(1));
            exp / sum
        }),
        "layer-norm" => {
            job(files, |[x, gain, bias]: &[Matrix; 3]| standardize(x, Axis(1), 1e-5) * gain + bias)
        }
        "stencil" => job(files, |[u]: &[Matrix; 1]| {
            let (m, n) = (u.nrows() - 2, u.ncols() - 2);
            let at = |i, j| u.slice(s![i..i + m, j..j + n]);
            &at(0, 1) + &at(2, 1) + at(1, 0) + at(1, 2) - 4.0 * &at(1, 1)
        }),
        "distances" => job(files, |[a, b]: &[Matrix; 2]| {
            (&a.view().insert_axis(Axis(1)) - b).mapv_into(|d| d * d).sum_axis(Axis(2))
        }),
        "standardize" => job(files, |[x]: &[Matrix; 1]| standardize(x, Axis(0), 0.0)),
        "add" => job(files, |[a, b]: &[Vector; 2]| a + b),
        "exp" => job(files, |[x]: &[Vector; 1]| x.exp()),
        "cumsum" => job(files, |[x]: &[Vector; 1]| {
            let mut sums = x.clone();
            sums.accumulate_axis_inplace(Axis(0), |before, sum| *sum += before);
            sums
        }),
        "sum" => job(files, |[x]: &[Vector; 1]| arr0(x.sum())),
        "sum-axis0" => job(files, |[a]: &[Matrix; 1]| a.sum_axis(Axis(0))),
        "sum-axis1" => job(files, |[a]: &[Matrix; 1]| a.sum_axis(Axis(1))),
        "var-axis0" => job(files, |[a]: &[Matrix; 1]| a.var_axis(Axis(0), 0.0)),
        "argmax-axis1" => job(files, |[a]: &[Matrix; 1]| a.map_axis(Axis(1), argmax)),
        "transpose" => job(files, |[a]: &[Matrix; 1]| a.t().as_standard_layout().into_owned()),
        "add-transpose" => job(files, |[a]: &[Matrix; 1]| a + &a.t()),
        "take" => take(files),
        "matmul" if is_f64 => job(files, |[a, b]: &[Array2<f64>; 2]| a.dot(b)),
        "matmul" => job(files, |[a, b]: &[Matrix; 2]| a.dot(b)),
        "batched-matmul" => job(files, |[a, b]: &[Array3<f32>; 2]| {
            let mut c = Array3::zeros((a.dim().0, a.dim().1, b.dim().2));
            for ((a, b), mut c) in a.outer_iter().zip(b.outer_iter()).zip(c.outer_iter_mut()) {
                general_mat_mul(1.0, &a, &b, 0.0, &mut c);
            }
            c
        }),
        _ => return None,
    })
}

fn take(files: &[ArrayFile]) -> Result<Box<dyn Job>> {
    let (a, rows): (Matrix, Array1<i64>) = (read(&files[0])?, read(&files[1])?);
    let rows: Vec<usize> = rows.iter().map(|&row| row as usize).collect();
    Ok(Box::new(move || Ok(a.select(Axis(0), &rows))))
}

fn standardize(x: &Matrix, axis: Axis, eps: f32) -> Matrix {
    let mean = |a: &Matrix| a.sum_axis(axis).insert_axis(axis) / a.len_of(axis) as f32;
    let centred = x - &mean(x);
    let deviation = (mean(&centred.pow2()) + eps).sqrt();
    centred / deviation
}

fn argmax(lane: ArrayView1<f32>) -> i64 {
    let keep_larger = |best: (i64, f32), (i, &x)| if x > best.1 { (i, x) } else { best };
    (0..).zip(lane).fold((0, f32::NEG_INFINITY), keep_larger).0
}

fn job<T: Scalar, D: Dimension + 'static, R: Results, const N: usize>(
    files: &[ArrayFile],
    kernel: impl Fn(&[Array<T, D>; N]) -> R + 'static,
) -> Result<Box<dyn Job>> {
    let inputs = read_all(files, read)?;
    Ok(Box::new(move || Ok(kernel(&inputs))))
}

/// Adds leading axes as broadcasting would, so that all of a kernel's inputs have one type.
fn read<T: Scalar, D: Dimension>(file: &ArrayFile) -> Result<Array<T, D>> {
    let mut data = vec![T::zeroed(); file.shape.iter().product()];
    file.read_into(&mut data)?;
    let mut array = ArrayD::from_shape_vec(&file.shape[..], data)?;
    while Some(array.ndim()) < D::NDIM {
        array.insert_axis_inplace(Axis(0));
    }
    Ok(array.into_dimensionality()?)
}

impl<T: Scalar, D: Dimension> Results for Array<T, D> {
    fn save(&self, path: String) -> Result<Vec<ArrayFile>> {
        let data: Vec<T> = self.iter().copied().collect();
        Ok(vec![ArrayFile::write(path, self.shape(), &data)?])
    }
}
