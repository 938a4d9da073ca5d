//! Thread counts and instruction sets.

use ndweave::DType::{F32, F64};
use ndweave::runtime::{self, SimdLevel};
use ndweave::{self as nd, ErrorKind, NdArray, Result};
use ndweave_tests::turn::turn;

#[test]
fn large_results_have_the_same_bits_on_any_number_of_threads() -> Result<()> {
    let _turn = turn();
    let mut rng = fastrand::Rng::with_seed(1);
    // Large enough for streaming stores, with rows that start at every alignment.
    let a = NdArray::from_fn([2101, 2051], |_| rng.f32() - 0.5)?;
    let square = a.slice(nd::s![..2051])?;
    let results = |threads| -> Result<_> {
        runtime::set_num_threads(threads)?;
        let product = a.slice(..300)?.matmul(a.slice(-500..)?.t())?;
        let sums = [a.sum(..)?, a.sum(0)?, a.var(0, 0)?, a.var(.., 0)?, a.cast(F64).mean(1)?];
        Ok(([(&a * 2.0).exp().copy(), (&square + square.t()).copy(), a.softmax(1)?, product], sums))
    };
    let alone = results(1)?;
    assert!([2, 3, 16].into_iter().all(|threads| results(threads).unwrap() == alone));

    let (values, symmetric) = (a.elements::<f32, 2>()?, alone.0[1].elements::<f32, 2>()?);
    assert!(
        (0..2051).all(|i| (0..2051).all(|j| symmetric[[i, j]] == values[[i, j]] + values[[j, i]]))
    );
    Ok(())
}

#[test]
fn settings_refuse_what_cannot_be() {
    let _turn = turn();
    for count in [0, usize::MAX] {
        assert_eq!(runtime::set_num_threads(count).unwrap_err().kind(), ErrorKind::Value);
    }
    for level in [SimdLevel::Portable, SimdLevel::Neon, SimdLevel::Avx2, SimdLevel::Avx512] {
        let available = runtime::simd_levels().contains(&level);
        assert_eq!(runtime::set_simd_level(level).is_ok(), available);
        assert_eq!(runtime::simd_level() == level, available);
    }
}

#[test]
fn the_environment_sets_the_thread_count() -> Result<()> {
    if let Ok(expected) = std::env::var("EXPECTED_THREADS") {
        assert_eq!(runtime::num_threads().to_string(), expected);
        assert_eq!(nd::ones(1 << 20, F32)?.sum(..)?.item::<usize>()?, 1 << 20);
        return Ok(());
    }
    // The variable is read once, so each case needs a process of its own.
    let cores = std::thread::available_parallelism()?.to_string();
    for (value, expected) in [("7", "7"), ("0", &cores), ("many", &cores)] {
        let mut child = std::process::Command::new(std::env::current_exe()?);
        child
            .arg("the_environment_sets")
            .env("NDWEAVE_NUM_THREADS", value)
            .env("EXPECTED_THREADS", expected);
        let report = String::from_utf8_lossy(&child.output()?.stdout).into_owned();
        assert!(report.contains("ok. 1 passed"), "{report}");
    }
    Ok(())
}
