//! No shape, axis, index, count or step makes a call panic, abort or hang.
//!
//! This is a binary of its own because it lowers the memory limit, so that enormous results are
//! refused rather than computed. `NDWEAVE_TEST_SEEDS` sets how many times each call is tried.

mod fuzzer;
mod others;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use fuzzer::Fuzzer;
use ndweave::{Element, ErrorKind, Integer, runtime};
use ndweave_tests::calls::{self, Call};

/// These may read every element for a small result, so an enormous array would take them for ever.
const READ_EVERYTHING: &str = "sum prod mean max min argmax argmin any all var std count_nonzero \
    nansum nanmean nanmax nanmin logsumexp softmax log_softmax softmax_derivative standardize \
    maxout bincount histogram allclose array_equal matmul vector_norm normalize manhattan \
    euclidean squared_euclidean cosine_similarity by_name einsum tensordot trace gemm gemv \
    convolve convolve_directly correlate convolve_axes correlate_axes Conv2d::apply Pool::max Pool::sum \
    Pool::mean downsample matrix_norm Pca::fit Pca::fit_uncentered vecdot Loss::score \
    Loss::score_l2 Scaler::standard Scaler::min_max scale_by_max AdaGrad::step_at Conv1d::apply \
    Conv3d::apply Conv1d::transposed Conv2d::transposed Conv3d::transposed \
    softmax_cross_entropy sigmoid_cross_entropy clip_norm nanprod nanargmax nanargmin nanvar nanstd ptp \
    nanmedian nanquantile average cov corrcoef bincount_weighted histogram_weighted histogram2d digitize trapezoid \
    polyval";

#[test]
fn no_arguments_panic_or_hang() {
    runtime::set_memory_limit(4 << 20);
    let (progress, started) = mpsc::channel();
    let worker = std::thread::spawn(move || {
        [try_all::<i64>(&progress), try_all::<usize>(&progress)].concat()
    });
    let mut last = None;
    loop {
        match started.recv_timeout(Duration::from_secs(20)) {
            Ok(call) => last = Some(call),
            Err(RecvTimeoutError::Timeout) => panic!("this call and seed hang: {last:?}"),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    let failures = worker.join().unwrap();
    assert!(failures.is_empty(), "{} calls fail:\n{}", failures.len(), failures.join("\n"));
}

/// The first failure of each call, with axes and indices of type `I`.
fn try_all<I: Integer + Element + TryFrom<i128>>(
    progress: &Sender<(&'static str, u64)>,
) -> Vec<String> {
    let seeds = std::env::var("NDWEAVE_TEST_SEEDS").map_or(150, |count| count.parse().unwrap());
    let calls = (0u64..).zip(calls::table::<I>().into_iter().chain(others::table()));
    let first_failure = |(number, (name, call)): (u64, (&'static str, Call<I>))| {
        let enormous = !READ_EVERYTHING.split(' ').any(|slow| slow == name);
        let mut ever_succeeded = false;
        for seed in (0..seeds).map(|k| number << 32 | k) {
            progress.send((name, seed)).unwrap();
            let mut fuzzer = Fuzzer::new(seed, enormous);
            match catch_unwind(AssertUnwindSafe(|| succeeds(name, call, &mut fuzzer))) {
                Ok(success) => ever_succeeded |= success,
                Err(_) => return Some(format!("{name}{} (seed {seed})", fuzzer.log)),
            }
        }
        (!ever_succeeded).then(|| format!("{name} never got past its checks"))
    };
    calls.filter_map(first_failure).collect()
}

/// An error must name its operation, and a result must compute and print unless memory runs out.
fn succeeds<I>(name: &str, call: Call<I>, fuzzer: &mut Fuzzer) -> bool
where
    I: Integer + Element + TryFrom<i128>,
{
    let outcome = call(fuzzer).inspect_err(|error| {
        let start = format!("{}: ", name.trim_end_matches("_assign"));
        assert!(name == "by_name" || error.to_string().starts_with(&start), "{error}");
    });
    for result in outcome.iter().flatten() {
        assert!(!result.explain().is_empty());
        if let Err(error) = result.reshape(result.shape()) {
            assert_eq!(
                error.kind(),
                ErrorKind::OutOfMemory,
                "{} is no array's: {error}",
                result.shape()
            );
        }
        match result.copy().eval() {
            Ok(()) => assert!(result.size() > 64 || !result.to_string().is_empty()),
            Err(error) => assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}"),
        }
    }
    outcome.is_ok()
}
