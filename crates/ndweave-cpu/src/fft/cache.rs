//! The plans used last, since making one takes longer than running it.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::Transform;
use crate::memory;

const MAX_PLANS: usize = 64;
const MAX_BYTES: usize = 1 << 30;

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

/// The plan of type `P` for `transform`, if it is still here.
pub(super) fn find<P: Any + Send + Sync>(transform: Transform) -> Option<Arc<P>> {
    let mut plans = PLANS.try_lock().ok()?;
    let wanted = |entry: &Entry| entry.transform == transform && entry.plan.is::<P>();
    let entry = plans.iter().rposition(wanted).and_then(|position| plans.remove(position))?;
    let plan = Arc::clone(&entry.plan);
    plans.push_back(entry);
    plan.downcast().ok()
}

/// Keeps a plan of about `bytes`, if need be in place of the oldest.
pub(super) fn keep(transform: Transform, plan: Shared, bytes: usize) {
    let room = MAX_BYTES.min(memory::limit() / 16);
    if bytes <= room
        && let Ok(mut plans) = PLANS.try_lock()
    {
        plans.push_back(Entry { transform, plan, bytes });
        while plans.len() > MAX_PLANS || plans.iter().map(|kept| kept.bytes).sum::<usize>() > room {
            plans.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fft::Direction;

    #[test]
    fn the_plans_used_longest_ago_make_room() {
        let of = |len| Transform { direction: Direction::Forward, len };
        for len in 0..=MAX_PLANS {
            keep(of(len), Arc::new(len), 1);
            assert_eq!(find::<usize>(of(0)).as_deref(), Some(&0));
        }
        assert!(find::<usize>(of(1)).is_none() && find::<usize>(of(2)).is_some());
        assert!(find::<u8>(of(2)).is_none());

        keep(of(100), Arc::new(()), MAX_BYTES + 1);
        assert!(find::<()>(of(100)).is_none() && find::<usize>(of(2)).is_some());
        keep(of(100), Arc::new(()), MAX_BYTES.min(memory::limit() / 16));
        assert!(find::<()>(of(100)).is_some() && find::<usize>(of(2)).is_none());
    }
}
