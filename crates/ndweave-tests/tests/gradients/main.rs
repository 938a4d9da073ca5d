//! Gradients of whole programs, and training. The oracle has those of single calls.
//!
//! Some tests measure or limit the whole process's memory, so each one takes a turn.

mod costs;
mod errors;
mod nesting;
mod programs;
mod sparse;
mod training;

use ndweave::NdArray;

/// Passes if the arrays have one shape, and differ by at most `tolerance` times the greatest value, or 1.
#[track_caller]
fn assert_close(found: &NdArray, wanted: &NdArray, tolerance: f64) {
    let scale = wanted.abs().to_vec::<f64>().unwrap().into_iter().fold(1.0, f64::max);
    assert_eq!(found.shape(), wanted.shape());
    assert!(found.allclose(wanted, 0.0, tolerance * scale).unwrap(), "{found}\nis not\n{wanted}");
}
