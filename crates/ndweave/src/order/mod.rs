//! Sorting, searching and order statistics.

mod partition;
mod quantile;
mod search;
mod sets;
mod sort;
mod unique;

pub use search::Side;
pub use sort::{TopK, lexsort};
pub use unique::Unique;
