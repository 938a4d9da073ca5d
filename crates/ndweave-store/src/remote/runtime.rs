//! The threads that drive the clients' sockets.

use std::{io, panic, thread};

use tokio::runtime::{Builder, Handle, Runtime};

use super::PerProcess;

/// Enough to hash and encrypt the parts that are in flight.
const MAX_THREADS: usize = 4;

fn runtime() -> io::Result<&'static Runtime> {
    static RUNTIME: PerProcess<Runtime> = PerProcess::new();
    RUNTIME.get_or_make(|| {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(threads).thread_name("ndweave-store").enable_all().build()
    })
}

/// Runs `future` to its end, whether or not the caller is inside a runtime of its own.
pub(crate) fn block_on<T: Send>(
    future: impl Future<Output = io::Result<T>> + Send,
) -> io::Result<T> {
    let run = || runtime()?.block_on(future);
    if Handle::try_current().is_err() {
        return run();
    }
    // Tokio panics if a thread of one runtime blocks on another.
    thread::scope(|scope| {
        let outsider = thread::Builder::new().spawn_scoped(scope, run)?;
        outsider.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
