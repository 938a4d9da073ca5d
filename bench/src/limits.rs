//! What the machine can do at best, from bare loops that owe nothing to ndweave but their memory.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use fearless_simd::{Level, dispatch, prelude::*};
use ndweave::{self as nd, DType::U64, runtime};

use crate::Result;

const TURN: Duration = Duration::from_millis(10);
/// The words that are moved at a time, shared among the streams that are read.
const BLOCK: usize = 64;

/// The seconds per call, when each thread calls a job of its own over and over.
fn time(jobs: Vec<impl FnMut() + Send>) -> f64 {
    let start = Barrier::new(jobs.len());
    let pace = |mut job: Box<dyn FnMut() + Send + '_>| {
        job();
        start.wait();
        let (clock, mut calls) = (Instant::now(), 0);
        while clock.elapsed() < TURN {
            job();
            calls += 1;
        }
        f64::from(calls) / clock.elapsed().as_secs_f64()
    };
    let threads = jobs.len() as f64;
    std::thread::scope(|scope| {
        let running: Vec<_> =
            jobs.into_iter().map(|job| scope.spawn(|| pace(Box::new(job)))).collect();
        threads / running.into_iter().filter_map(|thread| thread.join().ok()).sum::<f64>()
    })
}

/// The least seconds in which all threads can read so many bytes and write so many others.
pub fn stream(read: usize, written: usize) -> Result<f64> {
    let threads = runtime::num_threads();
    let share = |bytes: usize| bytes.div_ceil(8 * threads).max(1).next_multiple_of(BLOCK);
    let (mut source, mut target) =
        (nd::ones(share(read) * threads, U64)?, nd::ones(share(written) * threads, U64)?);
    let (source, target) = (source.as_mut_slice::<u64>()?, target.as_mut_slice::<u64>()?);
    let mut best = f64::INFINITY;
    for (streams, around_cache) in [(1, false), (4, false), (1, true), (4, true)].repeat(4) {
        let parts = source.chunks(share(read)).zip(target.chunks_mut(share(written)));
        let jobs = parts.map(|(source, target)| {
            move || dispatch!(Level::new(), _ => pass(black_box(source), target, streams, around_cache))
        });
        best = best.min(time(jobs.collect()));
    }
    Ok(best)
}

/// Reads `source` as some `streams`, and keeps pace with that in writing `target`.
#[inline(always)]
fn pass(source: &[u64], target: &mut [u64], streams: usize, around_cache: bool) {
    let (source, target) = (source.as_chunks::<16>().0, target.as_chunks_mut::<16>().0);
    let (steps, mut sum, mut credit) = (source.len() / streams, [0; 16], 0);
    let (lines, mut targets) = (target.len(), target.iter_mut());
    for step in 0..steps {
        for stream in 0..streams {
            sum.iter_mut().zip(source[stream * steps + step]).for_each(|(sum, word)| *sum ^= word);
        }
        credit += lines;
        while credit >= steps
            && let Some(line) = targets.next()
        {
            credit -= steps;
            store(line, sum, around_cache);
        }
    }
    black_box(sum);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence()
    };
}

#[inline(always)]
fn store(to: &mut [u64; 16], words: [u64; 16], around_cache: bool) {
    #[cfg(target_arch = "x86_64")]
    if around_cache && to.as_ptr().addr().is_multiple_of(16) {
        use std::arch::x86_64::{__m128i, _mm_stream_si128};
        for (k, pair) in bytemuck::cast::<_, [__m128i; 8]>(words).into_iter().enumerate() {
            // SAFETY: this is an aligned part of `to`, and `pass` ends with a fence.
            unsafe { _mm_stream_si128(to.as_mut_ptr().cast::<__m128i>().add(k), pair) };
        }
        return;
    }
    let _ = around_cache;
    *to = words;
}

/// The most `f32` operations that all threads can do in a second, counting a multiply-add as two.
pub fn flops() -> f64 {
    /// Enough independent sums to hide their latency, and few enough for the registers.
    const SUMS: usize = 12;
    const STEPS: usize = 1 << 14;

    #[inline(always)]
    fn run<S: Simd>(simd: S) -> usize {
        let mut sums = [S::f32s::splat(simd, 0.0); SUMS];
        sums.iter_mut().for_each(|sum| *sum += black_box(1.0));
        let half = S::f32s::splat(simd, black_box(0.5));
        for _ in 0..STEPS {
            for sum in &mut sums {
                *sum = sum.mul_add(half, half);
            }
        }
        black_box(sums.iter().fold(half, |total, &sum| total + sum));
        2 * STEPS * SUMS * S::f32s::LEN
    }

    let (job, threads) = (|| dispatch!(Level::new(), simd => run(simd)), runtime::num_threads());
    let seconds = (0..5).map(|_| time(vec![|| _ = job(); threads])).fold(f64::INFINITY, f64::min);
    (job() * threads) as f64 / seconds
}
