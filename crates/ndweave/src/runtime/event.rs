//! What a profile lists of memory.

use std::time::{Duration, Instant};

use crate::{DType, Shape};
use ndweave_engine::profile;

/// What happened to an array's memory.
///
/// ```
/// let (_, profile) = ndweave::runtime::profile(|| ndweave::ones([2, 3], ndweave::DType::U8));
/// assert_eq!(profile.events()[0].kind, ndweave::runtime::EventKind::Allocated);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// It was allocated, or taken over from a `Vec` or an owner.
    Allocated,
    /// The last array that read it let go.
    Freed,
}

/// One of a profile's [`events`](super::Profile::events).
///
/// ```
/// let (_, profile) = ndweave::runtime::profile(|| ndweave::ones([2, 3], ndweave::DType::U8));
/// assert_eq!(profile.events()[0].strides, [3, 1]);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias = "LogEntry")]
pub struct Event {
    /// What happened.
    pub kind: EventKind,
    /// The dtype of the elements.
    pub dtype: DType,
    /// The shape that the memory was allocated for. It is a vector's for memory older than the profile.
    pub shape: Shape,
    /// The step along each axis, in elements.
    pub strides: Vec<isize>,
    /// The time since the profile began.
    pub time: Duration,
}

impl Event {
    pub(super) fn new(entry: profile::Event, start: Instant) -> Event {
        Event {
            kind: if entry.freed { EventKind::Freed } else { EventKind::Allocated },
            dtype: entry.dtype,
            shape: Shape(entry.layout.shape),
            strides: entry.layout.strides.to_vec(),
            time: entry.time.duration_since(start),
        }
    }
}
