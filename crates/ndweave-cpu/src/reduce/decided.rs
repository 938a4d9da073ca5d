//! Whether any or all of a program's values are true, which one value can decide.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::nest::LoopNest;
use crate::simd::vectorize;
use crate::tile::{Machine, Plan, TILE, Walks};
use crate::{threads, tuning};

/// The values that are looked at between two looks at whether another thread has found one.
const STRETCH: usize = 16 * TILE;

/// Whether any of the values is `wanted`.
pub(super) fn contains(nest: &LoopNest<'_>, wanted: bool) -> bool {
    let size = nest.program.size();
    let (plan, is_found) =
        (Plan::new(nest.program, Walks::Borrowed(&nest.walks), size), AtomicBool::new(false));
    let search = |machine: &mut Machine<'_>, start: usize, end: usize| {
        let tile = if machine.reads_in_place() { STRETCH } else { TILE };
        for start in (start..end).step_by(tile).take_while(|_| !is_found.load(Relaxed)) {
            let stop = end.min(start + tile);
            let values = machine.values::<bool>(start..stop, stop);
            if vectorize!(
                nest.level,
                values.iter().fold(0, |any, &x| any | u8::from(x == wanted)) != 0
            ) {
                is_found.store(true, Relaxed);
            }
        }
    };
    // An early answer wakes no thread.
    let first = size.min(STRETCH);
    search(&mut Machine::new(&plan), 0, first);
    if first < size && !is_found.load(Relaxed) {
        let work = tuning::shareable(plan.work());
        let task = threads::task_size(size - first, work, STRETCH);
        threads::share((size - first).div_ceil(task), work, &|tasks| {
            let mut machine = Machine::new(&plan);
            for start in tasks.map(|number| first + number * task) {
                search(&mut machine, start, size.min(start + task));
            }
        });
    }
    is_found.into_inner()
}
