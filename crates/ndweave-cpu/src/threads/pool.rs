//! A fork-join pool that runs one job at a time.
//!
//! A waiting caller never picks up another job, so kernels may run under locks. It also never
//! waits for a worker that hasn't started: such a worker finds the gate shut, and the caller has
//! done its share.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{mem, thread};

use super::start::{Threads, start};
use crate::memory;

/// How long an idle worker spins before it parks.
const SPIN: Duration = Duration::from_micros(100);
/// How long after the system has refused a worker it is asked again.
const RETRY: Duration = Duration::from_secs(1);

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// The state of the gate, in one word: the job's number, the count of threads that may enter
/// (zero when shut), and the count of workers inside.
#[derive(Clone, Copy)]
struct Gate(u64);

impl Gate {
    const SEATS: u64 = 0xffff << 16;

    fn open(job: u32, seats: usize) -> Gate {
        Gate(u64::from(job) << 32 | (seats as u64) << 16)
    }

    fn job(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn seats(self) -> usize {
        ((self.0 & Gate::SEATS) >> 16) as usize
    }

    fn inside(self) -> u16 {
        self.0 as u16
    }
}

#[derive(Default)]
struct Shared {
    gate: AtomicU64,
    /// Points to a `Job` while the gate is open or anyone is inside.
    job: AtomicPtr<()>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    retired: AtomicBool,
}

struct Pool {
    shared: Arc<Shared>,
    workers: Threads,
    /// When a worker last failed to start, if some are missing.
    refused: Option<Instant>,
    /// The thread count and process that the workers were started for.
    started_for: (usize, u32),
    jobs: u32,
    last_job: Option<Instant>,
}

static POOL: Mutex<Option<Pool>> = Mutex::new(None);

/// Calls `job(0)` here, and offers `job(1)` to `job(threads - 1)` to workers, who may not come.
/// Unless `wake` is set, parked workers are left alone until jobs come in quick succession.
pub(super) fn run(threads: usize, wake: bool, job: Job<'_>) {
    // Busy, perhaps with the job that called us: work alone.
    let Ok(mut slot) = POOL.try_lock() else { return job(0) };
    // Threads don't survive `fork`.
    let wanted = (super::count(), process());
    slot.take_if(|pool| pool.started_for != wanted);
    let outcome = slot.get_or_insert_with(|| Pool::start(wanted)).run(threads, wake, job);
    drop(slot);
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
}

/// Ends the workers, unless they have a job.
pub(super) fn stop() {
    if let Ok(mut slot) = POOL.try_lock() {
        *slot = None;
    }
}

/// A number that changes in the child of a `fork`. Asking for the process id is a system call.
pub fn process() -> u32 {
    static FORKS: AtomicU32 = AtomicU32::new(0);
    #[cfg(unix)]
    {
        extern "C" fn count_fork() {
            FORKS.fetch_add(1, SeqCst);
        }
        static COUNTING: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
            // SAFETY: the handler only changes an atomic, which is allowed after a `fork`.
            unsafe { libc::pthread_atfork(None, None, Some(count_fork)) == 0 }
        });
        if !*COUNTING {
            return std::process::id();
        }
    }
    FORKS.load(SeqCst)
}

impl Pool {
    fn start(started_for: (usize, u32)) -> Pool {
        let (shared, workers) = Default::default();
        let mut pool =
            Pool { shared, workers, refused: None, started_for, jobs: 0, last_job: None };
        pool.add_workers();
        pool
    }

    /// Starts as many of the missing workers as the system allows.
    fn add_workers(&mut self) {
        let (workers, wanted) = (&mut self.workers.0, self.started_for.0 - 1);
        workers.extend((workers.len() + 1..=wanted).map_while(|seat| {
            let shared = Arc::clone(&self.shared);
            // A thread's first allocation reserves its heap.
            start("ndweave", seat, || memory::check_room(1), move || shared.serve(seat))
        }));
        self.refused = (workers.len() < wanted).then(Instant::now);
    }

    fn wake(&self, workers: usize) {
        // This makes a system call only for a worker that is parked.
        self.workers.0.iter().take(workers).for_each(|worker| worker.thread().unpark());
    }

    fn run(&mut self, threads: usize, wake: bool, job: Job<'_>) -> thread::Result<()> {
        if self.refused.is_some_and(|then| then.elapsed() > RETRY) {
            self.add_workers();
        }
        let shared = &*self.shared;
        self.jobs = self.jobs.wrapping_add(1);
        shared.job.store((&raw const job).cast_mut().cast(), SeqCst);
        shared.gate.store(Gate::open(self.jobs, threads).0, SeqCst);
        if wake || self.last_job.is_some_and(|ended| ended.elapsed() < SPIN) {
            self.wake(threads - 1);
        }
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| job(0)));

        shared.gate.fetch_and(!Gate::SEATS, SeqCst);
        wait_until(|| Gate(shared.gate.load(SeqCst)).inside() == 0);
        self.last_job = Some(Instant::now());
        shared.panic.lock().ok().and_then(|mut panic| panic.take()).map_or(outcome, Err)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.retired.store(true, SeqCst);
        if self.started_for.1 == process() {
            self.wake(usize::MAX);
        } else {
            // They are the parent's, and will never end here.
            mem::forget(mem::take(&mut self.workers));
        }
    }
}

impl Shared {
    fn serve(&self, seat: usize) {
        let mut done = 0;
        while !self.retired.load(SeqCst) {
            if spin_until(|| self.enter(seat, &mut done)) {
                // SAFETY: we are inside the gate, and `Pool::run` keeps its job alive until the
                // gate is shut and empty.
                let job = unsafe { *self.job.load(SeqCst).cast::<Job<'_>>() };
                if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| job(seat)))
                    && let Ok(mut panic) = self.panic.lock()
                {
                    *panic = Some(payload);
                }
                self.gate.fetch_sub(1, SeqCst);
            } else {
                thread::park();
            }
        }
    }

    /// Passes the gate if it is open to `seat` for a job other than `done`.
    fn enter(&self, seat: usize, done: &mut u32) -> bool {
        let admit =
            |gate| (seat < Gate(gate).seats() && Gate(gate).job() != *done).then_some(gate + 1);
        self.gate.fetch_update(SeqCst, SeqCst, admit).map(|gate| *done = Gate(gate).job()).is_ok()
    }
}

/// Waits for something that another running thread is about to do.
pub(crate) fn wait_until(ready: impl Fn() -> bool) {
    if !spin_until(&ready) {
        while !ready() {
            thread::yield_now();
        }
    }
}

/// Polls `ready` for up to [`SPIN`], and says whether it came true.
fn spin_until(mut ready: impl FnMut() -> bool) -> bool {
    // With more threads than cores, one that spins keeps another from its work.
    let (mut start, is_crowded) = (None, super::count() > super::cores());
    loop {
        for _ in 0..if is_crowded { 1 } else { 64 } {
            if ready() {
                return true;
            }
            if is_crowded { thread::yield_now() } else { std::hint::spin_loop() }
        }
        if start.get_or_insert_with(Instant::now).elapsed() > SPIN {
            return false;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::super::share;
    use super::*;

    #[test]
    fn every_task_runs_once_even_in_nested_and_concurrent_jobs() {
        let count_tasks = |tasks: usize| {
            let runs: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
            share(tasks, usize::MAX, &|mine| {
                for task in mine {
                    share(2, usize::MAX, &|inner| _ = runs[task].fetch_add(inner.count(), SeqCst));
                }
            });
            assert!(runs.iter().all(|count| count.load(SeqCst) == 2));
        };
        thread::scope(|scope| {
            (0..3).for_each(|_| _ = scope.spawn(|| (0..300).for_each(count_tasks)))
        });
    }

    #[test]
    fn a_workers_panic_reaches_the_caller_and_the_pool_lives_on() {
        let mut pool = Pool::start((2, process()));
        let both = std::sync::Barrier::new(2);
        for fails in [true, false] {
            let outcome = pool.run(2, true, &|seat| {
                both.wait();
                assert!(seat == 0 || !fails);
            });
            assert_eq!(outcome.is_err(), fails);
        }
    }
}
