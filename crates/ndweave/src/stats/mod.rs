//! Scans, counts, and reductions that are composed from others.

mod counts;
mod logsumexp;
mod nan;
mod scan;
