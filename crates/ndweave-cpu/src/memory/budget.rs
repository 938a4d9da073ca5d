//! Counting the bytes in use against a limit.
//!
//! Linux grants almost any allocation, then kills the process that touches too much. Refusing
//! by ourselves is the only way to turn that into an error.

use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static LIMIT: LazyLock<AtomicUsize> = LazyLock::new(|| {
    AtomicUsize::new(
        physical_memory().into_iter().chain(cgroup_limit()).min().unwrap_or(usize::MAX),
    )
});

/// An allocation that the limit, or the system, refused.
#[derive(Clone, Copy, Debug)]
pub struct OutOfMemory {
    /// The size asked for.
    pub bytes: usize,
}

/// The bytes that live buffers hold.
pub fn in_use() -> usize {
    IN_USE.load(Relaxed)
}

/// The most that [`in_use`] has been.
#[inline]
pub fn peak() -> usize {
    PEAK.load(Relaxed)
}

/// The most that [`in_use`] may be: at first, the machine's or the container's memory.
#[inline]
pub fn limit() -> usize {
    LIMIT.load(Relaxed)
}

/// The bytes that can still be had under the limit.
pub fn room() -> usize {
    limit().saturating_sub(in_use())
}

/// Sets [`limit`] and nothing else.
pub(super) fn replace_limit(bytes: usize) {
    LIMIT.store(bytes, Relaxed);
}

/// The most bytes that are kept for reuse, freed blocks and plans together.
#[inline]
pub(super) fn cache_limit() -> usize {
    (limit() / 16).min(1 << 30)
}

/// The part of [`cache_limit`] that is set aside for the threads' own small blocks.
#[inline]
pub(super) fn local_cache_limit() -> usize {
    cache_limit() / 16
}

/// The rest, for the shared pool and the plans. Another thread may raise the limit between the two reads.
pub(super) fn shared_cache_limit() -> usize {
    cache_limit().saturating_sub(local_cache_limit())
}

/// Bytes that count as in use until this is dropped.
pub(crate) struct Charge(usize);

impl Charge {
    /// Counts `bytes`, if they fit under the limit.
    #[inline]
    pub fn new(bytes: usize) -> Result<Charge, OutOfMemory> {
        let fits = |used: usize| used.checked_add(bytes).filter(|&total| total <= limit());
        let before =
            IN_USE.fetch_update(Relaxed, Relaxed, fits).map_err(|_| OutOfMemory { bytes })?;
        Ok(Charge::counted(before, bytes))
    }

    /// Counts `bytes` that are allocated already, so that refusing them would save nothing.
    pub fn adopt(bytes: usize) -> Charge {
        Charge::counted(IN_USE.fetch_add(bytes, Relaxed), bytes)
    }

    #[inline]
    fn counted(before: usize, bytes: usize) -> Charge {
        if before + bytes > peak() {
            PEAK.fetch_max(before + bytes, Relaxed);
        }
        Charge(bytes)
    }
}

impl Drop for Charge {
    #[inline]
    fn drop(&mut self) {
        IN_USE.fetch_sub(self.0, Relaxed);
    }
}

#[cfg(all(unix, not(miri)))]
fn physical_memory() -> Option<usize> {
    // SAFETY: `sysconf` takes no pointers, and has no preconditions.
    let ask = |name| usize::try_from(unsafe { libc::sysconf(name) }).ok();
    ask(libc::_SC_PHYS_PAGES)?.checked_mul(ask(libc::_SC_PAGESIZE)?)
}

/// Windows doesn't overcommit, so its allocator's refusal is enough. Miri cannot be asked.
#[cfg(any(not(unix), miri))]
fn physical_memory() -> Option<usize> {
    None
}

fn cgroup_limit() -> Option<usize> {
    if cfg!(miri) {
        return None;
    }
    tightest_cgroup(
        &std::fs::read_to_string("/proc/self/cgroup").ok()?,
        Path::new("/sys/fs/cgroup"),
    )
}

/// The least memory limit of the control groups in `membership` and of their ancestors.
fn tightest_cgroup(membership: &str, mount: &Path) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            "memory" => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group| std::fs::read_to_string(root.join(group).join(file)).ok();
        Path::new(group).ancestors().filter_map(|group| read(group)?.trim().parse().ok()).min()
    };
    membership.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ancestor_cgroup_can_set_the_limit() {
        let mount = std::env::temp_dir().join(format!("ndweave-cgroup-{}", std::process::id()));
        let files = [
            ("a/b/memory.max", "max\n"),
            ("a/memory.max", "4096\n"),
            ("memory/memory.limit_in_bytes", "512\n"),
        ];
        for (file, text) in files {
            std::fs::create_dir_all(mount.join(file).parent().unwrap()).unwrap();
            std::fs::write(mount.join(file), text).unwrap();
        }
        assert_eq!(tightest_cgroup("0::/a/b\n", &mount), Some(4096));
        assert_eq!(tightest_cgroup("5:cpu:/a\n4:memory:/docker/x\n", &mount), Some(512));
        assert_eq!(tightest_cgroup("0::/other\n", &mount), None);
        std::fs::remove_dir_all(mount).unwrap();
    }
}
