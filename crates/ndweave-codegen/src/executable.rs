//! Machine code in memory that may be run, and so is no longer writable.

use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memmap2::{Mmap, MmapMut};

use crate::nest::Code;

/// Whether the system has said that this process may not make memory executable.
static IS_REFUSED: AtomicBool = AtomicBool::new(false);

/// Whether the system may yet grant executable memory. Others than these three are not asked, since some
/// end a process for trying.
pub fn is_allowed() -> bool {
    cfg!(any(target_os = "linux", target_os = "macos", windows))
        && !IS_REFUSED.load(Relaxed)
        && !is_hardened()
}

/// Under macOS's hardened runtime, a process is killed for running its own code rather than refused.
#[cfg(target_os = "macos")]
fn is_hardened() -> bool {
    const CS_OPS_STATUS: u32 = 0;
    const CS_RUNTIME: u32 = 0x10000;
    unsafe extern "C" {
        fn csops(pid: libc::pid_t, operation: u32, out: *mut u32, size: usize) -> libc::c_int;
    }
    static IS_HARDENED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        let mut flags = 0;
        // SAFETY: this operation writes one `u32`.
        let status = unsafe { csops(libc::getpid(), CS_OPS_STATUS, &mut flags, 4) };
        status != 0 || flags & CS_RUNTIME != 0
    });
    *IS_HARDENED
}

#[cfg(not(target_os = "macos"))]
fn is_hardened() -> bool {
    false
}

/// Windows would have the callee save vector registers, so every system uses the same convention.
#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(*const *mut u8, usize, usize, *mut u8) -> usize;
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(*const *mut u8, usize, usize, *mut u8) -> usize;

/// A compiled loop, in pages of its own.
pub struct Kernel {
    code: Mmap,
    entry: usize,
    spill_bytes: usize,
}

impl Kernel {
    pub(crate) fn new(Code { bytes, entry, spill_bytes }: &Code) -> Option<Kernel> {
        let mut pages = MmapMut::map_anon(bytes.len()).ok()?;
        pages.copy_from_slice(bytes);
        let code = pages.make_exec().inspect_err(|error| {
            IS_REFUSED.fetch_or(error.kind() != ErrorKind::OutOfMemory, Relaxed);
        });
        let code = code.ok()?;
        #[cfg(all(
            target_arch = "aarch64",
            any(target_os = "linux", target_os = "macos", windows)
        ))]
        // SAFETY: the range is mapped.
        unsafe { clear_cache::clear_cache(code.as_ptr_range().start, code.as_ptr_range().end) }
            .then_some(())?;
        Some(Kernel { code, entry: *entry, spill_bytes: *spill_bytes })
    }

    /// The size of the memory that it spills to.
    pub fn spill_bytes(&self) -> usize {
        self.spill_bytes
    }

    /// Runs the body on the elements from `start` up to `end`, and returns where it stopped. That is `end`
    /// unless a guard failed, there or among the next 64. Unless the body overwrites a stream, it may go
    /// back before `start`, to fill its last vector.
    ///
    /// # Safety
    ///
    /// The CPU has the kernel's target. `streams` has an address for each stream's number, with at least
    /// `end` elements there, or one for a parameter. A stream that is stored to overlaps no other, except
    /// that the only one may be exactly a stream that is loaded, if the body says that it overwrites. `spill` has room for
    /// [`spill_bytes`](Kernel::spill_bytes), which nothing else uses meanwhile.
    #[inline]
    pub unsafe fn run(
        &self,
        streams: &[*mut u8],
        start: usize,
        end: usize,
        spill: *mut u8,
    ) -> usize {
        // SAFETY: `entry` is where `generate` put a function of this type, and the caller vouches for
        // its arguments.
        unsafe {
            // This core may have fetched other code from these addresses, before another wrote them.
            #[cfg(target_arch = "aarch64")]
            std::arch::asm!("isb", options(nostack, preserves_flags));
            let entry = std::mem::transmute::<*const u8, Entry>(self.code.as_ptr().add(self.entry));
            entry(streams.as_ptr(), start, end, spill)
        }
    }
}
