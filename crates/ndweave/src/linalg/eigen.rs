//! Eigenvalues and eigenvectors.

use ndweave_core::Layout;
use ndweave_core::dtype::{real, working};
use ndweave_cpu::EighError;

use crate::DType;
use crate::array::{NdArray, arange, zeros};
use crate::error::{Result, ensure, failure, named};
use crate::graph::{Stored, Tally, out_of_memory};
use crate::math::{fractional, select};

/// What [`eigh`] finds.
///
/// ```
/// assert_eq!(ndweave::linalg::eigh(ndweave::array![[2, 0], [0, 1]])?.values, ndweave::array![1, 2]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eigh {
    /// The eigenvalues, which are real, in ascending order.
    pub values: NdArray,
    /// The unit eigenvectors, as columns in the same order.
    pub vectors: NdArray,
}

/// The eigenvalues and eigenvectors of a symmetric or Hermitian matrix, from its lower triangle.
///
/// Integers give `F64`, and half floats `F32`.
///
/// # Errors
///
/// Fails unless the last two axes are square, or if the lower triangle is not finite.
///
/// ```
/// let a = ndweave::array![[2.0, 1.0], [1.0, 2.0]];
/// let eigen = ndweave::linalg::eigh(&a)?;
/// assert!(eigen.values.allclose(ndweave::array![1.0, 3.0], 1e-12, 0.0)?);
/// assert!(a.matmul(&eigen.vectors)?.allclose(&eigen.vectors * &eigen.values, 1e-12, 0.0)?);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("syevr", "syevx"))]
pub fn eigh(a: impl AsRef<NdArray>) -> Result<Eigh> {
    named("eigh", || decompose(a.as_ref()))
}

fn decompose(a: &NdArray) -> Result<Eigh> {
    let (shape, dtype) = (a.shape(), working(fractional(a.dtype())));
    ensure!(
        matches!(shape[..], [.., rows, columns] if rows == columns),
        Shape,
        "shape {shape} is not that of square matrices"
    );
    let (n, values_shape) = (a.dim(-1)?, shape.slice(0, -1));
    if a.size() == 0 {
        return Ok(Eigh {
            values: zeros(values_shape, real(dtype))?,
            vectors: zeros(shape, dtype)?,
        });
    }

    let index = arange(0, n, 1, DType::I32)?;
    let lower = select(index.expand_dims(1)?.greater_equal(&index)?, a.cast(dtype), 0)?.copy();
    // The iteration squares its entries, so bring them near 1. A power of two changes no digit.
    let largest = lower.abs().max(crate::keep([-2, -1]))?;
    ensure!(
        largest.isfinite().all(..)?.item()?,
        LinAlg,
        "the matrix of shape {shape} holds NaN or infinity"
    );
    let power = |x: &f64| if *x > 0.0 { x.log2().floor().min(1023.0).exp2() } else { 1.0 };
    let scale = NdArray::from_vec(largest.to_vec()?.iter().map(power).collect(), largest.shape())?
        .cast(real(dtype));
    let scaled = lower.try_div(&scale)?;
    drop(lower);

    let [values, vectors] =
        ndweave_cpu::eigh(scaled.row_major()?.buffer(), n).map_err(|error| match error {
            EighError::OutOfMemory(refused) => out_of_memory(shape, dtype)(refused),
            EighError::NoConvergence => {
                failure!(LinAlg, "the iteration did not converge for shape {shape}")
            }
        })?;
    Tally::KERNEL.count();
    let wrap = |buffer, shape: &[usize]| {
        NdArray::from_stored(Stored::new(buffer, Layout::row_major(shape)))
    };
    Ok(Eigh {
        values: wrap(values, &values_shape).real().try_mul(scale.squeeze(-1)?)?,
        vectors: wrap(vectors, shape).matrix_transpose()?,
    })
}
