//! Random programs on eight threads, while allocations and I/O fail: no value is wrong, nothing
//! panics or hangs, and memory doesn't grow.
//!
//! The run is a series of rounds. In each, every thread takes some steps and then drops its arrays,
//! so that memory is measured at rest. `NDWEAVE_SOAK_SECONDS` sets how long rounds keep starting, and
//! `NDWEAVE_SOAK_SEED` seeds them. A seed fixes the random numbers but not the threads' timing, so a
//! failure may take several runs to come back.
//!
//! ```sh
//! NDWEAVE_SOAK_SECONDS=600 cargo test --test soak -- --nocapture
//! ```

mod compute;
mod counts;
mod crew;
mod derivatives;
mod files;
mod memory;
mod pair;
mod program;
mod stream;
mod write;

use std::sync::Arc;
use std::time::{Duration, Instant};

use counts::Counts;
use crew::Crew;
use fastrand::Rng;
use memory::{Heap, Usage};
use ndweave::{Result, runtime};
use program::Table;

const THREADS: usize = 8;
const STEPS_PER_ROUND: usize = 250;
const LEAST_ROUNDS: usize = 16;
/// The rounds in which pools start and threads get their scratch space.
const WARM_UP_ROUNDS: usize = 3;
/// What the heap may gain after those, however long the run: a few blocks for each thread that
/// meets some kernel late.
const MARGIN: Heap = Heap { blocks: 64, bytes: 64 << 10 };

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} is {text:?}, not a whole number")))
}

#[test]
fn random_programs_survive_failures() -> Result<()> {
    let seed = setting("NDWEAVE_SOAK_SEED").unwrap_or(1);
    let duration = Duration::from_secs(setting("NDWEAVE_SOAK_SECONDS").unwrap_or(0));
    runtime::set_num_threads(THREADS)?;

    // After a failure, threads may still be using it.
    let folder = tempfile::Builder::new().disable_cleanup(true).tempdir()?;
    let mut rng = Rng::with_seed(seed);
    let (start, before) = (Instant::now(), Usage::at_rest());
    let table = Arc::new(Table::new(&mut rng)?);
    let crew = Crew::start(seed, &table, folder.path())?;
    let baseline = Usage::at_rest();

    let (mut counts, mut rounds) = (Counts::default(), 0);
    let (mut warm, mut growth) = (baseline.heap, Heap::default());
    while rounds < LEAST_ROUNDS || start.elapsed() < duration {
        counts.merge(memory::squeezed(rng.fork(), || crew.run_round(&mut rng)));
        table.clear();
        rounds += 1;

        let (now, when) = (Usage::at_rest(), format!("seed {seed}, round {rounds}"));
        assert_eq!(now.arrays, baseline.arrays, "{when}: arrays' memory was not given back");
        if rounds <= WARM_UP_ROUNDS {
            warm = now.heap;
        }
        growth = now.heap.gain_since(warm);
        assert!(growth.is_within(MARGIN), "{when}: the heap has grown by {growth}");
    }
    crew.finish();
    folder.close()?;
    drop(table);
    assert_eq!(Usage::at_rest().arrays, before.arrays, "seed {seed}: an array outlived the run");

    println!(
        "seed {seed}, {:.0?}, {} steps: {counts}; the heap grew by {growth}",
        start.elapsed(),
        rounds * THREADS * STEPS_PER_ROUND,
    );
    assert_eq!(counts.missing(), [""; 0], "seed {seed}: these never happened");
    Ok(())
}
