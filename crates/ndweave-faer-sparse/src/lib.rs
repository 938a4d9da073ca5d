//! Direct solutions of sparse systems, by faer's Cholesky and LU factorisations.
//!
//! They take long to compile, so they have a crate of their own, which only the feature `sparse-solve` builds.
//! This crate is internal and has no stable interface.

#![forbid(unsafe_code)]

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::sparse::linalg::lu::{NumericLu, factorize_symbolic_lu};
use faer::sparse::linalg::{LuError, cholesky::factorize_symbolic_cholesky};
use faer::sparse::{FaerError, SparseColMatRef, SymbolicSparseColMatRef};
use faer::traits::ComplexField;
use faer::{Conj, MatMut, Par, Side, c64};

/// On one thread, so that the result doesn't depend on how many there are.
const PAR: Par = Par::Seq;

/// A square matrix, compressed by columns. The rows of each column ascend.
pub struct System<'a, T> {
    /// The stored entries.
    pub values: &'a [T],
    /// The row of each.
    pub indices: &'a [usize],
    /// Where each column starts among them, and where the last ends.
    pub pointers: &'a [usize],
    /// Whether it equals its conjugate transpose.
    pub is_hermitian: bool,
    /// The most bytes that Cholesky's factor, or any working memory, may take.
    pub room: usize,
}

/// Why a system was not solved.
#[derive(Clone, Copy, Debug)]
pub enum Failure {
    /// The matrix is singular, whatever the values of its entries.
    Singular,
    /// There is no room for its factors.
    OutOfMemory,
}

impl From<FaerError> for Failure {
    fn from(_: FaerError) -> Failure {
        Failure::OutOfMemory
    }
}

/// `f64` and its complex form.
pub trait Solve: Sized {
    /// Overwrites column-major right-hand `sides` with the solutions. The matrix is not empty. If it is singular
    /// in its values alone, they are not finite, or are far from solving it.
    fn solve(system: &System<'_, Self>, sides: &mut [Self]) -> Result<(), Failure>;
}

impl Solve for f64 {
    fn solve(system: &System<'_, f64>, sides: &mut [f64]) -> Result<(), Failure> {
        system.solve(sides)
    }
}

impl Solve for c64 {
    fn solve(system: &System<'_, c64>, sides: &mut [c64]) -> Result<(), Failure> {
        system.solve(sides)
    }
}

impl<T: ComplexField + Default> System<'_, T> {
    fn solve(&self, sides: &mut [T]) -> Result<(), Failure> {
        let (n, len) = (self.pointers.len() - 1, sides.len());
        let pattern = SymbolicSparseColMatRef::new_checked(n, n, self.pointers, None, self.indices);
        let a = SparseColMatRef::new(pattern, self.values);
        let mut sides = MatMut::from_column_major_slice_mut(sides, n, len / n);
        if self.is_hermitian && self.by_cholesky(a, sides.as_mut())? {
            return Ok(());
        }
        self.by_lu(a, sides)
    }

    /// Gives false, and leaves `sides` as they were, unless `a` is positive definite.
    fn by_cholesky(
        &self,
        a: SparseColMatRef<'_, usize, T>,
        sides: MatMut<'_, T>,
    ) -> Result<bool, Failure> {
        let (ordering, options) = Default::default();
        let symbolic = factorize_symbolic_cholesky(a.symbolic(), Side::Lower, ordering, options)?;
        let (len, mut factor) = (symbolic.len_val(), Vec::new());
        if len > self.room / size_of::<T>() || factor.try_reserve_exact(len).is_err() {
            return Err(Failure::OutOfMemory);
        }
        factor.resize(len, T::default());
        let mut memory = self.working_memory([
            symbolic.factorize_numeric_llt_scratch::<T>(PAR, Default::default()),
            symbolic.solve_in_place_scratch::<T>(sides.ncols(), PAR),
        ])?;
        let (stack, (shift, options)) = (MemStack::new(&mut memory), Default::default());
        let llt =
            symbolic.factorize_numeric_llt(&mut factor, a, Side::Lower, shift, PAR, stack, options);
        Ok(llt.map(|llt| llt.solve_in_place_with_conj(Conj::No, sides, PAR, stack)).is_ok())
    }

    fn by_lu(&self, a: SparseColMatRef<'_, usize, T>, sides: MatMut<'_, T>) -> Result<(), Failure> {
        let symbolic = factorize_symbolic_lu(a.symbolic(), Default::default())?;
        let mut memory = self.working_memory([
            symbolic.factorize_numeric_lu_scratch::<T>(PAR, Default::default()),
            symbolic.solve_in_place_scratch::<T>(sides.ncols(), PAR),
        ])?;
        let (stack, mut factors) = (MemStack::new(&mut memory), NumericLu::new());
        match symbolic.factorize_numeric_lu(&mut factors, a, PAR, stack, Default::default()) {
            Ok(lu) => lu.solve_in_place_with_conj(Conj::No, sides, PAR, stack),
            Err(LuError::SymbolicSingular { .. }) => return Err(Failure::Singular),
            Err(LuError::Generic(error)) => return Err(error.into()),
        }
        Ok(())
    }

    /// Enough for each of `needs` in turn.
    fn working_memory(&self, needs: [StackReq; 2]) -> Result<MemBuffer, Failure> {
        let need = Some(StackReq::any_of(&needs)).filter(|need| need.size_bytes() <= self.room);
        need.and_then(|need| MemBuffer::try_new(need).ok()).ok_or(Failure::OutOfMemory)
    }
}
