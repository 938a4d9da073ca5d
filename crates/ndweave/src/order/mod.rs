//! Sorting, searching and order statistics.

mod quantile;
mod search;
mod sort;
mod unique;

pub use search::Side;
pub use sort::TopK;
pub use unique::Unique;
