//! Scans, counts, and reductions that are composed from others.

mod counts;
mod histogram;
mod logsumexp;
mod nan;
mod scan;
mod summaries;

pub use histogram::{Bins, Histogram, Histogram2d, histogram2d};
