//! What happened in a run, so that one which tested nothing cannot pass.

use std::collections::BTreeSet;
use std::fmt;

use crate::program::STEPS;

macro_rules! events {
    ($($Event:ident: $label:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Event { $($Event),* }

        const LABELS: &[&str] = &[$($label),*];
    };
}

events! {
    Small: "small results",
    Deferred: "deferred results",
    Threaded: "threaded results",
    BorrowedPending: "pending arrays shared",
    OutOfMemory: "steps out of memory",
    Lost: "infallible calls out of memory",
    Write: "writes",
    FailedWrite: "failed writes",
    RoundTrip: "round trips",
    FailedSave: "saves out of memory",
    BadPath: "unwritable paths",
    BrokenWriter: "broken writers",
    FullWriter: "full writers",
    BrokenReader: "broken readers",
    ShortReader: "short readers",
}

#[derive(Default)]
pub struct Counts {
    events: [usize; LABELS.len()],
    /// The names of the steps that have succeeded.
    succeeded: BTreeSet<&'static str>,
}

impl Counts {
    pub fn note(&mut self, event: Event) {
        self.events[event as usize] += 1;
    }

    pub fn note_success(&mut self, step: &'static str) {
        self.succeeded.insert(step);
    }

    pub fn merge(&mut self, other: Counts) {
        self.events.iter_mut().zip(other.events).for_each(|(count, more)| *count += more);
        self.succeeded.extend(other.succeeded);
    }

    /// The events that never came, and the steps that never succeeded.
    pub fn missing(&self) -> Vec<&str> {
        let events = LABELS.iter().zip(self.events).filter(|&(_, count)| count == 0);
        let steps = STEPS.iter().map(|step| step.name);
        (events.map(|(&label, _)| label))
            .chain(steps.filter(|name| !self.succeeded.contains(name)))
            .collect()
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = LABELS.iter().zip(self.events).map(|(label, count)| format!("{count} {label}"));
        f.write_str(&parts.collect::<Vec<_>>().join(", "))
    }
}
