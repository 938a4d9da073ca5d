//! Linear algebra, with no system library. Leading axes are a batch.

mod eigen;
mod norms;

pub use eigen::{Eigh, eigh};
pub use norms::{
    cosine_similarity, euclidean, manhattan, normalize, squared_euclidean, vector_norm,
};
