//! Building blocks for learning: optimisers, losses, and ways to prepare tables whose rows are examples.
//!
//! All are composed from array operations, so they fuse with what comes before and after.

mod adagrad;
mod adam;
#[cfg(feature = "io")]
mod checkpoint;
mod clip;
mod dataset;
mod dropout;
mod logits;
mod loss;
mod optimiser;
mod params;
#[cfg(feature = "linalg")]
mod pca;
mod scaler;
mod sgd;

pub use adagrad::AdaGrad;
pub use adam::Adam;
pub use clip::clip_norm;
pub use dataset::{Batches, DataSet};
pub use dropout::dropout;
pub use logits::{sigmoid_cross_entropy, softmax_cross_entropy};
pub use loss::Loss;
pub use params::{append_bias, flatten_params, set_params};
#[cfg(feature = "linalg")]
pub use pca::Pca;
pub use scaler::{Scaler, scale_by_max};
pub use sgd::Sgd;

use crate::array::NdArray;
use crate::error::{Result, ensure};
use crate::math::fractional;
use ndweave_core::dtype::working;
use ndweave_core::{DType, Kind};

/// The numbers of rows and columns of a real table with at least one row.
fn table_dims(x: &NdArray) -> Result<[usize; 2]> {
    ensure!(
        matches!(x.shape()[..], [rows, _] if rows > 0),
        Shape,
        "expected a matrix with at least one row, not shape {}",
        x.shape()
    );
    ensure!(Kind::of(x.dtype()) != Kind::Complex, DType, "not defined for {}", x.dtype());
    x.dims()
}

/// Passes if the last axis of `x` has as many `columns` as the table that was fitted.
fn check_columns(x: &NdArray, columns: usize) -> Result<()> {
    ensure!(
        x.shape().last() == Some(&columns),
        Shape,
        "expected {columns} columns, but the shape is {}",
        x.shape()
    );
    Ok(())
}

/// The greatest number that arithmetic on a real array of `dtype` can take as an option.
fn greatest(dtype: DType) -> f64 {
    if working(fractional(dtype)) == DType::F32 { f32::MAX.into() } else { f64::MAX }
}

/// A real array as floats of at least 32 bits, which sums and squares need.
fn widened(x: &NdArray) -> Result<NdArray> {
    ensure!(Kind::of(x.dtype()) != Kind::Complex, DType, "not defined for {}", x.dtype());
    Ok(x.cast(working(fractional(x.dtype()))))
}
