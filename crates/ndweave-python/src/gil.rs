//! Running kernels without the GIL, and keeping `fork` away from them.
//!
//! A kernel holds the locks of the arrays that it computes, and a child that was forked meanwhile would
//! wait for those for ever. So Python's `fork` waits for the kernels. It is called with the GIL, without
//! which no other can start. Any other `fork` only starts a program, and must not wait: CUDA's driver may
//! do one from within a kernel.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ndweave::__private::deferred_kernels;
use ndweave::{Context, NdArray};
use pyo3::prelude::*;

use crate::error::to_python;

/// Work on so many elements takes less time than getting the GIL back may.
pub const SMALL: usize = 1024;

static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Runs `kernel` while other Python threads run. It must not wait for one of them, but by [`attached`].
pub fn released<T: Send>(
    py: Python<'_>,
    kernel: impl FnOnce() -> ndweave::Result<T> + Send,
) -> PyResult<T> {
    struct Running;

    impl Drop for Running {
        fn drop(&mut self) {
            RUNNING.fetch_sub(1, Release);
        }
    }

    RUNNING.fetch_add(1, Relaxed);
    let result = py.detach(|| {
        let _running = Running;
        kernel()
    });
    result.map_err(|error| to_python(py, &error))
}

/// Calls back into Python from within [`released`], where no lock is held. An exception passes through.
pub fn attached<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> ndweave::Result<T> {
    struct Paused;

    impl Drop for Paused {
        fn drop(&mut self) {
            RUNNING.fetch_add(1, Relaxed);
        }
    }

    RUNNING.fetch_sub(1, Release);
    Python::attach(|py| {
        let _paused = Paused;
        // An error's text needs the GIL.
        call(py).map_err(ndweave::Error::other)
    })
}

/// As [`released`], unless the work `is_quick`.
#[inline]
pub fn released_unless<T: Send>(
    py: Python<'_>,
    is_quick: bool,
    kernel: impl FnOnce() -> ndweave::Result<T> + Send,
) -> PyResult<T> {
    if is_quick { kernel().map_err(|error| to_python(py, &error)) } else { released(py, kernel) }
}

/// Whether element-wise work on `array` is quick. On a GPU it may have to be compiled.
#[inline]
pub fn is_small(array: &NdArray) -> bool {
    array.size() <= SMALL && array.context() == Context::cpu() && !may_run_kernels(array)
}

/// Whether reading even a little of `array` may run a large reduction or product.
#[inline]
pub fn may_run_kernels(array: &NdArray) -> bool {
    deferred_kernels() > 0 && array.is_pending()
}

/// Runs what may wait for a pipe or a server. It takes no array's lock, so `fork` need not wait for it.
pub fn waiting<T: Send>(
    py: Python<'_>,
    transfer: impl FnOnce() -> ndweave::Result<T> + Send,
) -> PyResult<T> {
    py.detach(transfer).map_err(|error| to_python(py, &error))
}

#[cfg(unix)]
pub fn guard_forks(py: Python<'_>) -> PyResult<()> {
    use std::cell::Cell;

    use pyo3::types::IntoPyDict;

    thread_local! {
        static IS_FORKING: Cell<bool> = const { Cell::new(false) };
    }

    /// It cannot do the waiting itself, as hooks that run after it may let go of the GIL.
    #[pyfunction]
    fn before_fork() {
        IS_FORKING.set(true);
    }

    /// A fork can fail before its handlers run.
    #[pyfunction]
    fn after_fork() {
        IS_FORKING.set(false);
    }

    extern "C" fn wait_for_kernels() {
        if IS_FORKING.replace(false) {
            while RUNNING.load(Acquire) > 0 {
                std::thread::sleep(std::time::Duration::from_micros(100));
            }
        }
    }

    // SAFETY: Python never unloads an extension, so the handler stays valid.
    unsafe { libc::pthread_atfork(Some(wait_for_kernels), None, None) };
    let hooks = [
        ("before", wrap_pyfunction!(before_fork, py)?),
        ("after_in_parent", wrap_pyfunction!(after_fork, py)?),
    ]
    .into_py_dict(py)?;
    py.import("os")?.call_method("register_at_fork", (), Some(&hooks)).map(drop)
}
