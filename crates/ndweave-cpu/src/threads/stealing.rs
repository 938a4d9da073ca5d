//! The rayon pool that faer splits one large factorisation over.
//!
//! A caller that is itself on a rayon thread runs other jobs while it waits, so this is never
//! entered under a lock.

use std::sync::{Arc, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::pool::process;

/// The pool, and the thread count and process that it was started for.
type Started = (Arc<ThreadPool>, (usize, u32));

static POOL: Mutex<Option<Started>> = Mutex::new(None);

/// Calls `job` with the number of rayon threads that it may use. With 1 it must not call rayon.
pub(crate) fn with_rayon<T: Send>(job: impl FnOnce(usize) -> T + Send) -> T {
    match pool() {
        Some(pool) => pool.install(|| job(pool.current_num_threads())),
        None => job(1),
    }
}

fn pool() -> Option<Arc<ThreadPool>> {
    // Never wait: after a `fork`, whoever holds the lock may be gone.
    let (mut slot, wanted) = (POOL.try_lock().ok()?, (super::count(), process()));
    if let Some((pool, (_, process))) = slot.take_if(|(_, started_for)| *started_for != wanted)
        && process != wanted.1
    {
        // Stopping its threads would take locks that they may have held at the `fork`.
        std::mem::forget(pool);
    }
    if slot.is_none() {
        let builder = ThreadPoolBuilder::new().thread_name(|seat| format!("ndweave-faer-{seat}"));
        *slot = Some((Arc::new(builder.num_threads(wanted.0).build().ok()?), wanted));
    }
    slot.as_ref().map(|(pool, _)| Arc::clone(pool))
}
