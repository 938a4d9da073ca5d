//! Linear algebra, with no system library. Leading axes are a batch.

pub mod blas;
mod eigen;
mod norms;
mod products;

pub use eigen::{Eigh, eigh};
pub use norms::{
    cosine_similarity, euclidean, manhattan, normalize, squared_euclidean, vector_norm,
};
pub use products::*;
