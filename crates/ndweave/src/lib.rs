//! N-dimensional arrays with NumPy's meaning. You write one operation at a time, and ndweave fuses
//! them into single vectorised, threaded passes.
//!
//! ```
//! use ndweave::{self as nd, keep, s};
//!
//! let mut x = nd::array![[1.0f32, 2.0, 3.0], [4.0, 6.0, 8.0]];
//! x.set(s![.., 0], 0.0)?;
//! let centred = &x - x.mean(keep(1))?;
//! let energy = (&centred * 3.0).square().sum(1)?; // one pass, no temporaries
//! assert!(energy.allclose(nd::array![42.0, 312.0], 1e-6, 0.0)?);
//! # Ok::<(), nd::Error>(())
//! ```
//!
//! Start at [`NdArray`]. The [`runtime`] module shows and controls how work is run.
//!
//! # Debug builds
//!
//! A plain `cargo run` compiles ndweave without optimisation, which makes all but large
//! element-wise operations up to hundreds of times slower. Use `--release`, or optimise the
//! dependencies alone, in your workspace's `Cargo.toml`:
//!
//! ```toml
//! [profile.dev.package."*"]
//! opt-level = 2
//! debug = false
//! ```

#![forbid(unsafe_code)]

mod array;
mod assemble;
pub mod autodiff;
mod compressed;
mod einsum;
#[cfg(feature = "fft")]
pub mod fft;
mod interop;
#[cfg(feature = "io")]
pub mod io;
pub mod layout;
pub mod learn;
pub mod linalg;
mod math;
pub mod ops;
mod order;
mod print;
pub mod random;
pub mod runtime;
mod select;
pub mod signal;
pub mod sparse;
mod stats;
mod tree;
mod vocabulary;

pub use ndweave_core::dtype::{DType, ParseDTypeError};
pub use ndweave_core::number::{Complex, bf16, f16};
use ndweave_engine::error;

pub use array::{
    Element, Elements, ElementsMut, NdArray, Operand, RawParts, SliceMut, Slices, Spec, Target,
    arange, empty, eval, eye, full, linspace, ones, scalar, wait_all, zeros,
};
pub use assemble::{
    Border, Indexing, concat, diag, geomspace, hstack, logspace, meshgrid, ravel_multi_index,
    stack, vstack,
};
pub use einsum::einsum;
pub use error::{Error, ErrorKind, Result};
pub use math::{complex, pow, result_type, select};
/// Derives [`Arrays`](trait@Arrays).
pub use ndweave_derive::Arrays;
pub use order::{Side, TopK, Unique, lexsort};
pub use select::Indices;
pub use stats::{Bins, Histogram, Histogram2d, histogram2d};
pub use tree::{Arrays, Name};
pub use vocabulary::{
    Axes, AxisIndex, Context, Ellipsis, Index, Integer, NewAxis, NewShape, Order, Shape, keep,
};

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/guide.md")]
#[doc = include_str!("../../../docs/from-numpy.md")]
#[doc = include_str!("../../../docs/files.md")]
#[doc = include_str!("../../../docs/csv.md")]
#[doc = include_str!("../../../docs/gpu.md")]
#[doc = include_str!("../../../docs/linalg.md")]
#[doc = include_str!("../../../docs/products.md")]
#[doc = include_str!("../../../docs/sparse.md")]
#[doc = include_str!("../../../docs/fft.md")]
#[doc = include_str!("../../../docs/layers.md")]
#[doc = include_str!("../../../docs/random.md")]
#[doc = include_str!("../../../docs/learn.md")]
#[doc = include_str!("../../../docs/gradients.md")]
struct Manual;

/// What the macros expand to, and what the Python package needs. Not part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use ndweave_core::{Layout, Native, Number, Op, Reduction, Scalar};
    pub use ndweave_engine::{allow_unread_writes, deferred_kernels};

    pub use crate::array::from_nested;
    pub use crate::error::check_room;
    pub use crate::math::small;
    pub use crate::vocabulary::{Span, item};
}
