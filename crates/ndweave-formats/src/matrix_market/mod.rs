//! Matrix Market's text, after Boisvert, Pozo and Remington ("The Matrix Market exchange formats: initial design",
//! 1996).
//!
//! ```text
//! %%MatrixMarket matrix coordinate real general     the banner
//! % any comments
//! 3 4 2                                             rows, columns and entries
//! 1 1 0.5                                           a row, a column and a value, counting from 1
//! 3 2 -2
//! ```
//!
//! An `array` in place of `coordinate` is dense, and has just the values, column by column. A matrix with a symmetry
//! gives one triangle.

mod banner;
mod lines;
mod reader;
mod writer;

pub(crate) use self::reader::{read, starts};
pub use self::writer::{Writer, written_as};
