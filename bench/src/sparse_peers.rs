//! The sides of `sprs` and faer in the rows of `programs/sparse.py` that multiply by a vector.

use faer::sparse::linalg::matmul::sparse_dense_matmul;
use faer::sparse::{SparseColMat, Triplet};
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::Array1;
use sprs::{CsMatI, TriMatI};

use crate::array_file::{ArrayFile, Scalar};
use crate::sparse::CG_STEPS;
use crate::{Result, Row, job::Job};

pub const SPRS: &str = "sprs=0.11.6";
pub const FAER: &str = "faer=0.24";

/// The order of a matrix, and the row, column and value of each entry.
type Entries = (usize, Vec<(u32, u32, f64)>);

pub fn with_sprs(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    load(row, files, |(order, entries)| {
        let mut triplets = TriMatI::<f64, u32>::new((order, order));
        entries
            .into_iter()
            .for_each(|(i, j, value)| triplets.add_triplet(i as usize, j as usize, value));
        let a: CsMatI<f64, u32> = triplets.to_csr();
        Ok(move |x: &[f64], out: &mut [f64]| {
            out.fill(0.0);
            sprs::prod::mul_acc_mat_vec_csr(a.view(), x, out)
        })
    })
}

pub fn with_faer(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    load(row, files, |(order, entries)| {
        let triplets =
            Vec::from_iter(entries.into_iter().map(|(i, j, value)| Triplet::new(i, j, value)));
        let a = SparseColMat::<u32, f64>::try_new_from_triplets(order, order, &triplets)?;
        Ok(move |x: &[f64], out: &mut [f64]| {
            let (x, out) = (
                MatRef::from_column_major_slice(x, order, 1),
                MatMut::from_column_major_slice_mut(out, order, 1),
            );
            sparse_dense_matmul(out, Accum::Replace, a.as_ref(), x, 1.0, Par::rayon(0))
        })
    })
}

/// `build` gives a function that overwrites its second vector with the product of the matrix and its first.
fn load<F: Fn(&[f64], &mut [f64]) + 'static>(
    row: Row<'_>,
    files: &[ArrayFile],
    build: impl FnOnce(Entries) -> Result<F>,
) -> Option<Result<Box<dyn Job>>> {
    let work: fn(&F, &[f64]) -> Vec<f64> = match row.kernel {
        "spmv" => |multiply, x| {
            let mut product = vec![0.0; x.len()];
            multiply(x, &mut product);
            product
        },
        "cg" => some_cg_steps,
        _ => return None,
    };
    let job = || -> Result<Box<dyn Job>> {
        let (values, rows, columns, x) =
            (read(&files[0])?, read::<i64>(&files[1])?, read::<i64>(&files[2])?, read(&files[3])?);
        let entries = (0..values.len()).map(|k| (rows[k] as u32, columns[k] as u32, values[k]));
        let multiply = build((x.len(), entries.collect()))?;
        Ok(Box::new(move || Ok(Array1::from(work(&multiply, &x)))))
    };
    Some(job())
}

fn read<T: Scalar>(file: &ArrayFile) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); file.shape.iter().product()];
    file.read_into(&mut values).map(|()| values)
}

fn some_cg_steps(multiply: &impl Fn(&[f64], &mut [f64]), b: &[f64]) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| ndarray::aview1(a).dot(&ndarray::aview1(b));
    let (mut x, mut q, mut r, mut p) =
        (vec![0.0; b.len()], vec![0.0; b.len()], b.to_vec(), b.to_vec());
    let mut square = dot(&r, &r);
    for _ in 0..CG_STEPS {
        multiply(&p, &mut q);
        let alpha = square / dot(&p, &q);
        x.iter_mut().zip(&p).for_each(|(x, p)| *x += alpha * p);
        r.iter_mut().zip(&q).for_each(|(r, q)| *r -= alpha * q);
        let last = std::mem::replace(&mut square, dot(&r, &r));
        p.iter_mut().zip(&r).for_each(|(p, r)| *p = r + square / last * *p);
    }
    x
}
