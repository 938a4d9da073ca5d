//! Scans, counts, and reductions that are composed from others.

mod counts;
mod histogram;
mod logsumexp;
mod nan;
mod scan;

pub use histogram::{Bins, Histogram};
