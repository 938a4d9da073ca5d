//! The FFT plans used last, since making one takes longer than running it.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ndweave_core::fft::Transform;

use super::{budget, pool};

const MAX_PLANS: usize = 64;

type Shared = Arc<dyn Any + Send + Sync>;

struct Entry {
    transform: Transform,
    /// Its type tells the precision.
    plan: Shared,
    bytes: usize,
}

/// Oldest first. Only ever `try_lock`ed: a child of `fork` may inherit it locked, and planning
/// again is always correct.
static PLANS: Mutex<VecDeque<Entry>> = Mutex::new(VecDeque::new());
static BYTES: AtomicUsize = AtomicUsize::new(0);

/// The bytes that the plans hold.
pub(super) fn bytes() -> usize {
    BYTES.load(Relaxed)
}

/// Plans get half of what may be kept, so that they cannot crowd out the freed blocks.
fn room() -> usize {
    budget::cache_limit() / 2
}

/// The plan of type `P` for `transform`, if it is still here.
pub(crate) fn find<P: Any + Send + Sync>(transform: Transform) -> Option<Arc<P>> {
    let mut plans = PLANS.try_lock().ok()?;
    let wanted = |entry: &Entry| entry.transform == transform && entry.plan.is::<P>();
    let entry = plans.iter().rposition(wanted).and_then(|position| plans.remove(position))?;
    let plan = Arc::clone(&entry.plan);
    plans.push_back(entry);
    plan.downcast().ok()
}

/// Keeps a plan of about `bytes`, if need be in place of the oldest.
pub(crate) fn keep(transform: Transform, plan: Shared, bytes: usize) {
    if bytes <= room()
        && let Ok(mut plans) = PLANS.try_lock()
    {
        BYTES.fetch_add(bytes, Relaxed);
        plans.push_back(Entry { transform, plan, bytes });
        evict(&mut plans, room());
    }
    pool::trim(budget::shared_cache_limit().saturating_sub(self::bytes()));
}

/// Forgets the oldest plans until they hold at most `bytes`.
pub(super) fn trim(bytes: usize) {
    if let Ok(mut plans) = PLANS.try_lock() {
        evict(&mut plans, bytes);
    }
}

fn evict(plans: &mut VecDeque<Entry>, most: usize) {
    while (plans.len() > MAX_PLANS || bytes() > most)
        && let Some(oldest) = plans.pop_front()
    {
        BYTES.fetch_sub(oldest.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use ndweave_core::fft::Direction;

    use super::*;

    #[test]
    fn the_plans_used_longest_ago_make_room() {
        let of = |len| Transform { direction: Direction::Forward, len };
        for len in 0..=MAX_PLANS {
            keep(of(len), Arc::new(len), 1);
            assert_eq!(find::<usize>(of(0)).as_deref(), Some(&0));
        }
        assert!(find::<usize>(of(1)).is_none() && find::<usize>(of(2)).is_some());
        assert!(find::<u8>(of(2)).is_none());

        keep(of(100), Arc::new(()), room() + 1);
        assert!(find::<()>(of(100)).is_none() && find::<usize>(of(2)).is_some());
        keep(of(100), Arc::new(()), room());
        assert!(find::<()>(of(100)).is_some() && find::<usize>(of(2)).is_none());
    }
}
