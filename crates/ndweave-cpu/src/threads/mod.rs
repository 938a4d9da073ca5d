//! Sharing a kernel's tasks among threads.

mod pool;
mod start;
#[cfg(feature = "faer")]
mod stealing;

use std::cell::Cell;
use std::marker::PhantomData;
use std::num::NonZero;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::LocalKey;

use smallvec::SmallVec;

pub use self::pool::process;
pub(crate) use self::pool::wait_until;
#[cfg(feature = "faer")]
pub(crate) use self::stealing::with_rayon;
use crate::memory::SharedPtr;
pub use crate::tuning::LEAST_PLANNED;
use crate::tuning::{TASKS_PER_THREAD, WORK_PER_THREAD, WORK_TO_WAKE};

/// More threads than this are taken for a mistake.
pub const MAX_THREADS: usize = 1024;

static COUNT: LazyLock<AtomicUsize> = LazyLock::new(|| {
    let asked = std::env::var("NDWEAVE_NUM_THREADS").ok().and_then(|text| text.trim().parse().ok());
    AtomicUsize::new(asked.map_or(cores(), NonZero::get).min(MAX_THREADS))
});

/// The cores that the process had when it first asked.
fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

/// The most threads that one kernel uses, the caller included.
pub fn count() -> usize {
    COUNT.load(Relaxed)
}

/// Sets [`count`], which must be in `1..=MAX_THREADS`.
pub fn set_count(count: usize) {
    assert!((1..=MAX_THREADS).contains(&count));
    COUNT.store(count, Relaxed);
}

/// Ends the idle threads, which frees their workspaces. They start again when there is work.
pub fn stop() {
    pool::stop();
    #[cfg(feature = "faer")]
    stealing::stop();
}

thread_local! {
    static IS_ALONE: Cell<bool> = const { Cell::new(false) };
}

/// Runs `task`, which is one thread's share of some work, and so shares none of its own.
pub(crate) fn alone<T>(task: impl FnOnce() -> T) -> T {
    scoped(&IS_ALONE, true, task)
}

/// Gives a thread-local `variable` this `value` until `task` returns or panics.
pub fn scoped<V: Copy, T>(
    variable: &'static LocalKey<Cell<V>>,
    value: V,
    task: impl FnOnce() -> T,
) -> T {
    struct Restore<V: Copy + 'static>(&'static LocalKey<Cell<V>>, V);

    impl<V: Copy> Drop for Restore<V> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }

    let _restore = Restore(variable, variable.replace(value));
    task()
}

/// How many threads `work` additions can keep busy.
#[inline]
pub(crate) fn useful(work: usize) -> usize {
    if work < 2 * WORK_PER_THREAD || IS_ALONE.get() {
        1
    } else {
        (work / WORK_PER_THREAD).min(count())
    }
}

/// How many of `size` elements make a task, in whole grains, when all of them take `work`.
pub(crate) fn task_size(size: usize, work: usize, grain: usize) -> usize {
    let threads = useful(work);
    size.div_ceil(if threads == 1 { 1 } else { threads * TASKS_PER_THREAD }).next_multiple_of(grain)
}

/// One thread's share of the task numbers, on a cache line of its own.
#[repr(align(128))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

/// The task numbers that one thread gets: its own share, then whatever others haven't reached.
///
/// A thread's own share is the same from one kernel to the next, so its data stays in its cache.
pub(crate) struct Tasks<'a> {
    /// All the tasks, if there is no other thread and so no shares.
    alone: Range<usize>,
    shares: &'a [Share],
    home: usize,
    emptied: usize,
}

impl Iterator for Tasks<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        while self.emptied < self.shares.len() {
            let share = &self.shares[(self.home + self.emptied) % self.shares.len()];
            let task = share.next.fetch_add(1, Relaxed);
            if task < share.end {
                return Some(task);
            }
            self.emptied += 1;
        }
        self.alone.next()
    }
}

/// Calls `worker` once on each of some threads, and between them hands out each of `0..tasks`
/// exactly once. `work` is the total, in additions.
pub(crate) fn share(tasks: usize, work: usize, worker: &(dyn Fn(Tasks<'_>) + Sync)) {
    let threads = useful(work).min(tasks);
    if threads <= 1 {
        return worker(Tasks { alone: 0..tasks, shares: &[], home: 0, emptied: 0 });
    }
    let bound = |thread: usize| tasks / threads * thread + thread.min(tasks % threads);
    let shares: SmallVec<[Share; 2]> = (0..threads)
        .map(|t| Share { next: AtomicUsize::new(bound(t)), end: bound(t + 1) })
        .collect();
    let job = |home| worker(Tasks { alone: 0..0, shares: &shares, home, emptied: 0 });
    pool::run(threads, work >= WORK_TO_WAKE, &job)
}

/// As [`share`], for tasks so small that they are best handed out in runs.
pub(crate) fn share_runs(
    count: usize,
    work: usize,
    worker: &(dyn Fn(&mut dyn Iterator<Item = usize>) + Sync),
) {
    let run = task_size(count, work, 1);
    share(count.div_ceil(run), work, &|runs| {
        worker(&mut runs.flat_map(|number| number * run..count.min((number + 1) * run)))
    });
}

/// The parts of a slice that one thread gets, each with the position of its first element.
pub(crate) struct Parts<'a, T> {
    tasks: Tasks<'a>,
    start: SharedPtr,
    len: usize,
    part: usize,
    slice: PhantomData<&'a mut [T]>,
}

impl<'a, T> Iterator for Parts<'a, T> {
    type Item = (usize, &'a mut [T]);

    fn next(&mut self) -> Option<Self::Item> {
        let first = self.tasks.next()? * self.part;
        let len = self.part.min(self.len - first);
        // SAFETY: each task is handed out once, and its part of the borrowed slice is no other's.
        Some((first, unsafe {
            std::slice::from_raw_parts_mut(self.start.get::<T>().add(first), len)
        }))
    }
}

/// As [`share`], handing out `slice`, which is not empty, in multiples of `grain` elements.
pub(crate) fn share_parts<T: Send>(
    slice: &mut [T],
    grain: usize,
    work: usize,
    worker: &(dyn Fn(Parts<'_, T>) + Sync),
) {
    let (start, len) = (SharedPtr::new(slice.as_mut_ptr()), slice.len());
    let part = task_size(len, work, grain);
    share(len.div_ceil(part), work, &|tasks| {
        worker(Parts { tasks, start, len, part, slice: PhantomData })
    });
}
