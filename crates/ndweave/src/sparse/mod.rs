//! Sparse matrices, their files, and systems of equations.
//!
//! ```
//! use ndweave::{self as nd, sparse};
//!
//! let a = sparse::Matrix::from_diagonals([-1.0, 2.0, -1.0], [-1, 0, 1], [3, 3])?;
//! let x = sparse::cg(&a, nd::array![1.0, 0.0, 1.0])?;
//! assert!(x.allclose(1.0, 1e-9, 0.0)?);
//! # Ok::<(), nd::Error>(())
//! ```

mod cg;
#[cfg(feature = "sparse-solve")]
mod direct;
mod system;

pub use cg::{Cg, Solution, cg};
#[cfg(feature = "sparse-solve")]
pub use direct::solve;

pub use crate::compressed::{Factor, Matrix};
#[cfg(feature = "io")]
pub use crate::io::matrices::{Array, load, save, save_all_as, save_as, write_all};
