//! Sparse matrices.

use ndweave::DType::{C64, F32, F64, I32};
use ndweave::autodiff::grad;
use ndweave::sparse::{self, Matrix};
use ndweave::{Context, NdArray, Result, array, runtime};

use crate::both::with_gpu;

#[test]
fn products_with_dense_operands_are_native() {
    with_gpu(|gpu| {
        let rng = &mut fastrand::Rng::with_seed(0);
        // Small whole numbers have exact sums in any order. The rows have from one entry to over a warp of them.
        for (dtype, density, width) in
            [(F32, 0.01, 1), (F32, 0.6, 1), (F64, 0.1, 3), (C64, 0.3, 40), (I32, 0.2, 1)]
        {
            let dense =
                NdArray::from_fn(
                    [37, 90],
                    |_| if rng.f64() < density { rng.i8(-3..4) } else { 0 },
                )?
                .cast(dtype);
            let (a, x) = (
                Matrix::from_dense(&dense)?.to(gpu)?,
                NdArray::from_fn([90, width], |_| rng.i8(-3..4))?.cast(dtype),
            );
            let there = x.to(gpu)?;
            let both_ways = || a.t().matmul(a.matmul(&there)?);
            assert_eq!(
                both_ways()?.to(Context::cpu())?,
                dense.t().matmul(dense.matmul(&x)?)?,
                "{dtype}"
            );
            let (outcome, profile) = runtime::profile(|| a.matmul(&there)?.eval());
            assert_eq!(outcome.map(|()| profile.transfers())?, 0);
        }
        Ok(())
    });
}

#[test]
fn a_program_gives_what_it_gives_on_the_cpu() {
    fn program() -> Result<NdArray> {
        let a = Matrix::from_coo(array![1.0, 2.0, 0.5, 3.0], [1, 0, 1, 1], [0, 0, 0, 1], [2, 2])?;
        let gradient = grad(&a, |a| sparse::cg(&(a + a.t()), array![1.0, 2.0])?.sum(..))?;
        gradient.matmul(&a)?.take_rows([1, 0])?.to_dense()
    }
    with_gpu(|gpu| {
        assert!(gpu.scope(program)?.to(Context::cpu())?.allclose(program()?, 1e-10, 0.0)?);
        Ok(())
    });
}
