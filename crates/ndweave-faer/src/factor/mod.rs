//! Factorisations of one matrix, in memory that the caller provides.
//!
//! `lu`, `qr`, `schur`, `triangular` and `tridiagonal` take the place of faer's drivers, and each says
//! why.

mod arena;
mod balance;
mod eig;
mod hermitian;
mod lu;
mod probe;
mod qr;
mod scale;
mod schur;
mod svd;
mod task;
mod triangular;
mod tridiagonal;

use bytemuck::{Pod, cast_slice_mut};
use faer::traits::ComplexField;
use faer::{MatMut, MatRef, Par, c64};

use self::arena::Arena;
pub use self::task::{Entry, Failure, Part, Routine, Task, Vectors};

/// The order from which divide and conquer beats QR iteration. At 128, faer's default, `eigh` and
/// `svd` of order 128 measured 40% slower.
const SMALLEST_TO_DIVIDE: usize = 32;

/// `f32`, `f64` and the complex form of `f64`.
pub trait Factor: Sized {
    /// The bytes of workspace that [`run`](Factor::run) needs.
    fn workspace(task: Task, threads: usize) -> usize;

    /// Runs `task` on a row-major matrix and row-major right-hand sides, on `threads` of the
    /// current rayon pool. The results are column-major, as [`Task::results`] describes them.
    ///
    /// [`Routine::Eig`], which is the slowest to compile, needs double precision.
    fn run(
        task: Task,
        inputs: [&[Self]; 2],
        results: [&mut [u8]; 3],
        workspace: &mut [u8],
        threads: usize,
    ) -> Result<(), Failure>;
}

/// What the routines ask of an element type.
trait Field: ComplexField<Real: Pod + Into<f64>> + Pod {
    /// Every power of two up to this one is a normal number, and so is its reciprocal.
    const MAX_EXPONENT: i32 = if size_of::<Self::Real>() == 4 { 126 } else { 1022 };
    /// Epsilon is a half to this power.
    const DIGITS: i32 = if size_of::<Self::Real>() == 4 { 23 } else { 52 };
}

macro_rules! fields {
    ($($T:ty, $eig:expr;)*) => {$(
        impl Field for $T {}

        impl Factor for $T {
            fn workspace(task: Task, threads: usize) -> usize {
                workspace::<Self>(task, par(threads))
            }

            fn run(
                task: Task,
                inputs: [&[Self]; 2],
                results: [&mut [u8]; 3],
                workspace: &mut [u8],
                threads: usize,
            ) -> Result<(), Failure> {
                run(task, inputs, results, Arena::new(workspace), par(threads), $eig)
            }
        }
    )*};
}

fields! {
    f32, None;
    f64, Some(|a, values, vectors, arena, par| eig::eig(a, values, vectors, arena, par, eig::real));
    c64, Some(|a, values, vectors, arena, par| eig::eig(a, values, vectors, arena, par, eig::complex));
}

fn par(threads: usize) -> Par {
    if threads == 1 { Par::Seq } else { Par::rayon(threads) }
}

fn workspace<T: Field>(task: Task, par: Par) -> usize {
    let [m, n] = task.shape;
    let needs = match task.routine {
        Routine::Lu | Routine::Det | Routine::Solve(_) => lu::needs::<T>(m, n),
        Routine::Cholesky => hermitian::cholesky_needs::<T>(n, par),
        Routine::Qr(q) => qr::needs::<T>(m, n, q),
        Routine::Svd(vectors) => svd::needs::<T>(m.max(n), m.min(n), vectors, par),
        Routine::Eigh(vectors) => hermitian::eigh_needs::<T>(n, vectors, par),
        Routine::Eig(vectors) => eig::needs::<T>(n, vectors, par),
    };
    needs.unaligned_bytes_required()
}

type Eig<T> = fn(MatRef<'_, T>, &mut [c64], MatMut<'_, c64>, Arena<'_>, Par) -> Result<(), Failure>;

fn run<T: Field>(
    task: Task,
    [a, b]: [&[T]; 2],
    [first, second, third]: [&mut [u8]; 3],
    arena: Arena<'_>,
    par: Par,
    eig: Option<Eig<T>>,
) -> Result<(), Failure> {
    fn matrix<T: Pod>(bytes: &mut [u8], [rows, columns]: [usize; 2]) -> MatMut<'_, T> {
        MatMut::from_column_major_slice_mut(cast_slice_mut(bytes), rows, columns)
    }

    let ([m, n], shapes) = (task.shape, task.results().map(|(_, shape)| shape));
    let a = MatRef::from_row_major_slice(a, m, n);
    match task.routine {
        Routine::Lu => lu::lu(a, matrix(first, shapes[0]), cast_slice_mut(second), arena, par),
        Routine::Det => lu::det(a, arena, par).map(|det| {
            cast_slice_mut(first)[0] = det.value();
            cast_slice_mut(second)[0] = det.sign();
            cast_slice_mut(third)[0] = det.log_abs();
        }),
        Routine::Solve(part) => {
            let b = MatRef::from_row_major_slice(b, m, task.sides);
            lu::solve(a, part, b, matrix(first, shapes[0]).transpose_mut(), arena, par)
        }
        Routine::Cholesky => hermitian::cholesky(a, matrix(first, shapes[0]), arena, par),
        Routine::Qr(_) => {
            qr::qr(a, matrix(first, shapes[0]), matrix(second, shapes[1]), arena, par)
        }
        Routine::Svd(_) => {
            let bases = [matrix(second, shapes[1]), matrix(third, shapes[2])];
            svd::svd(a, cast_slice_mut(first), bases, arena, par)
        }
        Routine::Eigh(_) => {
            hermitian::eigh(a, cast_slice_mut(first), matrix(second, shapes[1]), arena, par)
        }
        Routine::Eig(_) => {
            let eig = eig.expect("general eigenvalues are found in double precision");
            eig(a, cast_slice_mut(first), matrix(second, shapes[1]), arena, par)
        }
    }
}

/// Compiles `body`, and all that is inlined into it, for the CPU's widest vectors.
///
/// `body` must consume something that it captures. Any other closure is called through a shim
/// that is not inlined, and so gets the baseline instruction set.
#[inline(always)]
fn vectorized<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// A basis to fill, unless none is wanted.
fn wanted<T>(basis: MatMut<'_, T>) -> Option<MatMut<'_, T>> {
    (basis.ncols() > 0).then_some(basis)
}

fn set_identity<T: Field>(mut matrix: MatMut<'_, T>) {
    matrix.fill(T::zero_impl());
    matrix.diagonal_mut().fill(T::one_impl());
}
