//! Linear algebra, with no system library. Leading axes are a batch.

mod eigen;

pub use eigen::{Eigh, eigh};
