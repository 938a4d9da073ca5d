//! Counting the work that a piece of code causes.

use std::fmt;
use std::time::{Duration, Instant};

use super::Event;
use ndweave_engine::profile::{Counts, record};

/// What [`profile`] counted. How work is split into kernels may change between versions.
///
/// ```
/// let (_, profile) = ndweave::runtime::profile(|| ndweave::ones([2, 3], ndweave::DType::U8));
/// assert!(profile.to_string().contains("6 bytes allocated"));
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    counts: Counts,
    elapsed: Duration,
    events: Vec<Event>,
}

/// Runs `body`, and counts the work that it makes this thread start. Work left pending is not counted.
///
/// ```
/// let a = ndweave::ones(100_000, ndweave::DType::F32)?;
/// let (total, profile) = ndweave::runtime::profile(|| (&a * 2.0 + &a).sum(..));
/// assert_eq!(total?.item::<f32>()?, 300_000.0);
/// assert_eq!((profile.kernels(), profile.operations()), (1, 200_000));
/// assert_eq!((profile.bytes_allocated(), profile.bytes_copied()), (4, 0));
/// # Ok::<(), ndweave::Error>(())
/// ```
#[doc(alias("Instrumentation", "TimeOperations"))]
pub fn profile<T>(body: impl FnOnce() -> T) -> (T, Profile) {
    let start = Instant::now();
    let ((result, elapsed), counts, entries) = record(|| (body(), start.elapsed()));
    let events = entries.into_iter().map(|entry| Event::new(entry, start)).collect();
    (result, Profile { counts, elapsed, events })
}

impl Profile {
    /// The number of passes over data. On a GPU one may take several launches, as a sort does.
    ///
    /// ```
    /// let a = ndweave::ones(5000, ndweave::DType::F32)?;
    /// assert_eq!(ndweave::runtime::profile(|| a.exp().sum(..)).1.kernels(), 1);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn kernels(&self) -> usize {
        self.counts.kernels
    }

    /// The number of element-wise operations, once for each element that they computed.
    ///
    /// ```
    /// let a = ndweave::ones(5000, ndweave::DType::F32)?;
    /// assert_eq!(ndweave::runtime::profile(|| a.exp().sqrt().eval()).1.operations(), 10_000);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn operations(&self) -> usize {
        self.counts.operations
    }

    /// The total size of the new arrays' memory, whether or not it was recycled.
    ///
    /// ```
    /// let a = ndweave::ones(5000, ndweave::DType::F32)?;
    /// assert_eq!(ndweave::runtime::profile(|| a.exp().eval()).1.bytes_allocated(), 20_000);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn bytes_allocated(&self) -> usize {
        self.counts.bytes_allocated
    }

    /// The bytes moved by kernels that did nothing else, as when a write must copy a shared array.
    ///
    /// ```
    /// let a = ndweave::ones(5000, ndweave::DType::F32)?;
    /// assert_eq!(ndweave::runtime::profile(|| a.clone().set(0, 2)).1.bytes_copied(), 20_000);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn bytes_copied(&self) -> usize {
        self.counts.bytes_copied
    }

    /// The number of copies between main memory and a GPU: those of `to`, of reads such as `item`,
    /// and of the operations that run on the CPU wherever their arrays are.
    ///
    /// ```
    /// let a = ndweave::ones(5000, ndweave::DType::F32)?;
    /// assert_eq!(ndweave::runtime::profile(|| a.to_vec::<f32>()).1.transfers(), 0);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn transfers(&self) -> usize {
        self.counts.transfers
    }

    /// The total size of those [`transfers`](Profile::transfers).
    ///
    /// ```
    /// let context = ndweave::Context::gpu(0).unwrap_or_default();
    /// let a = ndweave::ones(5000, ndweave::DType::F32)?;
    /// let (_, profile) = ndweave::runtime::profile(|| a.to(context));
    /// assert_eq!(profile.bytes_transferred(), 20_000 * profile.transfers());
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn bytes_transferred(&self) -> usize {
        self.counts.bytes_transferred
    }

    /// The first 65,536 allocations and frees on this thread, in order.
    ///
    /// ```
    /// use ndweave::runtime::{EventKind, profile};
    ///
    /// let (_, profile) = profile(|| drop(ndweave::ones([2, 3], ndweave::DType::F32)));
    /// let [made, freed] = profile.events() else { panic!() };
    /// assert_eq!((made.kind, freed.kind), (EventKind::Allocated, EventKind::Freed));
    /// assert_eq!(freed.shape, [2, 3]);
    /// ```
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The wall-clock time. A GPU may still be at work, unless the code ends in a read or `wait_all`.
    ///
    /// ```
    /// let nap = std::time::Duration::from_millis(1);
    /// assert!(ndweave::runtime::profile(|| std::thread::sleep(nap)).1.elapsed() >= nap);
    /// ```
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts {
            kernels,
            operations,
            bytes_allocated,
            bytes_copied,
            transfers,
            bytes_transferred,
        } = self.counts;
        write!(
            f,
            "{kernels} kernels, {operations} operations, {bytes_allocated} bytes allocated, "
        )?;
        write!(f, "{bytes_copied} bytes copied, ")?;
        if transfers > 0 {
            write!(f, "{bytes_transferred} bytes in {transfers} transfers, ")?;
        }
        write!(f, "{:?}", self.elapsed)
    }
}
