//! Formulas of many operations, written out as a user would.

use ndweave::{self as nd, NdArray, keep, s};

use crate::ndweave_rows::one;
use crate::{Result, Row, array_file::ArrayFile, job::Job};

pub fn load(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    Some(match row.kernel {
        "piecewise" => one(files, |[x, y]| {
            let gap = x - y;
            Ok(nd::select(gap.abs().less(1.0)?, 0.5 * &gap * &gap, gap.abs() - 0.5)? * x + 2.0 * y)
        }),
        "stencil-3d" => one(files, |[u]| stencil(u)),
        "grey" => one(files, |[image, weights]| (image * weights).sum(-1)),
        "n-body" => one(files, |[places]| {
            let gaps = places.expand_dims(0)? - places.expand_dims(1)?;
            let squares = (&gaps * &gaps).sum(keep(-1))? + 0.01;
            (gaps / (&squares * squares.sqrt())).sum(1)
        }),
        "rms-norm" => {
            one(files, |[x, gain]| Ok(x / ((x * x).mean(keep(-1))? + 1e-5).sqrt() * gain))
        }
        "dense-gelu" => one(files, |[x, weights, bias]| {
            let z = &(x.matmul(weights)? + bias);
            Ok(0.5 * z * (1.0 + (0.7978845608028654 * (z + 0.044715 * z * z * z)).tanh()))
        }),
        _ => return crate::sparse::load(row, files),
    })
}

fn stencil(u: &NdArray) -> nd::Result<NdArray> {
    let around = u.slice(s![..-2, 1..-1, 1..-1])?
        + u.slice(s![2.., 1..-1, 1..-1])?
        + u.slice(s![1..-1, ..-2, 1..-1])?
        + u.slice(s![1..-1, 2.., 1..-1])?
        + u.slice(s![1..-1, 1..-1, ..-2])?
        + u.slice(s![1..-1, 1..-1, 2..])?;
    Ok(around - 6.0 * u.slice(s![1..-1, 1..-1, 1..-1])?)
}
