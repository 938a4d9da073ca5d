//! Solving a sparse system by factorising its matrix.

use ndweave_core::DType::{C128, F64};
use ndweave_core::Kind;
use ndweave_engine::cpu::{memory, require_workspace};
use ndweave_faer_sparse::{Failure, Solve, System};

use super::system::{check_fits, checked, differentiable};
use crate::Complex;
use crate::array::{Element, NdArray};
use crate::compressed::Matrix;
use crate::error::{Result, check_room, failure, named, no_room};
use crate::vocabulary::{Context, Order, keep};

/// Solves `a x = b`, where `b` is a vector or has a right-hand side in each column. It needs the feature
/// `sparse-solve`.
///
/// A Hermitian positive definite matrix is factorised by Cholesky's method, and any other by LU with pivoting. That is
/// done in double precision on one thread of the CPU. Integers give `F64`, and half floats `F32`.
///
/// # Errors
///
/// Fails unless the matrix is square, the shapes and devices match, and every number is finite, or if there is no room
/// for the factors. A singular matrix is an error, unless rounding lets it find one of many solutions.
///
/// ```
/// use ndweave::{array, sparse};
///
/// let a = sparse::Matrix::from_dense(array![[0.0, 2.0], [4.0, 0.0]])?;
/// assert_eq!(sparse::solve(&a, array![2.0, 8.0])?, array![2.0, 1.0]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias = "spsolve")]
pub fn solve(a: &Matrix, b: impl AsRef<NdArray>) -> Result<NdArray> {
    named("solve", || solve_any(a, b.as_ref()))
}

fn solve_any(a: &Matrix, b: &NdArray) -> Result<NdArray> {
    let (matrix, sides) = checked(a, b)?;
    let is_complex = Kind::of(sides.dtype()) == Kind::Complex;
    let (wide, cpu) = (if is_complex { C128 } else { F64 }, Context::cpu());
    let (matrix, widened) =
        (matrix.holding(matrix.values().cast(wide)).to(cpu)?, sides.cast(wide).to(cpu)?);
    let x = match is_complex {
        _ if sides.size() == 0 => widened,
        true => cpu.scope(|| factorised::<Complex<f64>>(&matrix, &widened))?,
        false => cpu.scope(|| factorised::<f64>(&matrix, &widened))?,
    };
    let x = x.cast(sides.dtype()).to(sides.context())?;
    check_fits(&x).and_then(|()| differentiable(a, b, x, solve_any))
}

fn factorised<T: Element + Solve>(a: &Matrix, b: &NdArray) -> Result<NdArray> {
    /// About what the symbolic steps allocate for each entry and each row, in ways that cannot fail.
    const SYMBOLIC_BYTES: usize = 64;
    /// Rounding leaves far less of `b` than this, unless the matrix is singular to working precision.
    const MOST_RESIDUAL: f64 = 1e-3;

    let (by_columns, adjoint) = (a.to_order(Order::F)?, a.adjoint().to_order(Order::F)?);
    let parts = |a: &Matrix| [a.values().clone(), a.indices().clone(), a.pointers().clone()];
    let (indices, pointers) = (by_columns.indices().to_vec()?, by_columns.pointers().to_vec()?);
    let (values, mut sides) = (by_columns.values().to_vec::<T>()?, b.t().to_vec::<T>()?);
    let is_hermitian = parts(&by_columns) == parts(&adjoint);
    drop((by_columns, adjoint));

    require_workspace().map_err(no_room)?;
    check_room(SYMBOLIC_BYTES * (indices.len() + pointers.len()))?;
    let system = System {
        values: &values,
        indices: &indices,
        pointers: &pointers,
        is_hermitian,
        room: memory::room(),
    };
    let singular = || failure!(LinAlg, "the matrix of shape {:?} is singular", a.shape());
    T::solve(&system, &mut sides).map_err(|failure| match failure {
        Failure::Singular => singular(),
        Failure::OutOfMemory => {
            failure!(OutOfMemory, "out of memory: there is no room for the factors")
        }
    })?;
    let x = NdArray::from_vec(sides, b.t().shape())?.t();
    // Each equation counts as if its coefficients came to 1, so that the rounding of a large one hides no other.
    let sizes = a.holding(a.values().abs()).sum(keep(1))?;
    let greatest = |sides: &NdArray| (sides.t().abs() / sizes.t()).max(-1);
    let is_solved = greatest(&(a.times_dense(&x)? - b))?
        .less_equal(greatest(b)? * MOST_RESIDUAL)?
        .all(..)?
        .item()?;
    if is_solved && x.is_all_finite()? { Ok(x) } else { Err(singular()) }
}
