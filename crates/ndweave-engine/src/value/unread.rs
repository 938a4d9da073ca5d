//! Telling the user about a view that was written to and then dropped unread.
//!
//! In NumPy and ND4J such a write changes the array that the view came from. Here it is lost, so it is
//! almost surely a mistake. The compiler cannot refuse it: `&mut` of a temporary is as good as any other.

use std::io::Write;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

static IS_ALLOWED: AtomicBool = AtomicBool::new(false);

/// Turns the warning off for the whole process, for a language whose views do write through.
pub fn allow_unread_writes() {
    IS_ALLOWED.store(true, Relaxed);
}

/// Whether a node is a view, and where it was written to.
#[derive(Default)]
pub(crate) struct Watch {
    is_view: bool,
    written_at: Option<&'static Location<'static>>,
    is_read: AtomicBool,
}

impl Watch {
    #[inline]
    pub fn of_view() -> Watch {
        Watch { is_view: true, written_at: None, is_read: AtomicBool::new(false) }
    }

    /// The watch for a view that has just been written to by the call at `caller`.
    pub fn written(caller: &'static Location<'static>) -> Watch {
        Watch { is_view: false, written_at: Some(caller), is_read: AtomicBool::new(false) }
    }

    /// Whether it was a view, and has been written to.
    #[inline]
    pub fn is_written(&self) -> bool {
        self.written_at.is_some()
    }

    /// Whether it is a view that has not been written to.
    #[inline]
    pub fn is_view(&self) -> bool {
        self.is_view && !IS_ALLOWED.load(Relaxed)
    }

    /// Where it was written to, unless it has been read since.
    #[inline]
    pub fn unread(&self) -> Option<&'static Location<'static>> {
        self.written_at.filter(|_| !self.is_read.load(Relaxed))
    }

    #[inline]
    pub fn note_read(&self) {
        if self.written_at.is_some() {
            self.is_read.store(true, Relaxed);
        }
    }
}

impl Drop for Watch {
    #[inline]
    fn drop(&mut self) {
        if let Some(caller) = self.unread() {
            warn(caller);
        }
    }
}

/// Speaks once for each line.
#[cold]
fn warn(caller: &'static Location<'static>) {
    static WARNED: Mutex<Vec<&Location<'_>>> = Mutex::new(Vec::new());

    let mut warned = WARNED.lock().unwrap_or_else(PoisonError::into_inner);
    if !std::thread::panicking() && !warned.contains(&caller) {
        warned.push(caller);
        let _ = writeln!(
            std::io::stderr(),
            "ndweave: warning: the write at {caller} went to a slice that was then dropped unread, so \
             it changed nothing. A slice is a value. To change the array that it came from, use \
             `row_mut`, `column_mut` or `slice_mut`, as in `a.row_mut(0)?.set(0, 9)?`."
        );
    }
}
