//! Derivatives of any function of arrays, through its loops, branches and writes.
//!
//! ```
//! use ndweave::{array, autodiff::value_and_grad};
//!
//! let (loss, gradient) = value_and_grad(&array![1.0, 2.0, 3.0], |x| {
//!     let mut y = x.square();
//!     y.set(0, 0.0)?;
//!     y.sum(..)
//! })?;
//! assert_eq!((loss.item::<f64>()?, gradient), (13.0, array![0.0, 4.0, 6.0]));
//! # Ok::<(), ndweave::Error>(())
//! ```
//!
//! The input is an array, or any tree of [`Arrays`](trait@crate::Arrays). While the closure runs, the arrays that
//! depend on it are *traced*. Nothing is traced outside the closure, and an array that leaves it is a plain value.
//! Calls nest, to any order. `docs/gradients.md` says what happens at kinks and ties, and for complex numbers.

mod checkpoint;
mod custom;
mod forward;
mod jacobian;
mod reverse;
mod rules;

pub use checkpoint::checkpoint;
pub use custom::custom;
pub use forward::jvp;
pub use jacobian::{hessian, jacobian};
pub use reverse::{Pullback, grad, value_and_grad, vjp};

use ndweave_core::Kind;

use crate::array::NdArray;
use crate::array::trace::is_inexact;
use crate::error::{Result, ensure};
use crate::tree::{self, Arrays};

/// Passes if something can be differentiated by every array of `x`.
fn check_input(x: &impl Arrays) -> Result<()> {
    for (k, array) in x.leaves().into_iter().enumerate() {
        ensure!(
            is_inexact(array),
            DType,
            "{} is {}, but a derivative is by floats or complex numbers: cast it, or leave it out",
            tree::describe("the input", &tree::names(x)[k]),
            array.dtype()
        );
    }
    Ok(())
}

/// The leaves of a tree of tangents or cotangents, in the order and the dtypes of the tree that they are for.
/// Each tree comes with what a message calls it.
fn changes<T: Arrays>(
    (ours, changes): (&str, &T),
    (theirs, like): (&str, &T),
) -> Result<Vec<NdArray>> {
    let pairs = tree::matching((ours, changes), (theirs, like))?.into_iter().zip(like.leaves());
    let convert = |(k, (change, array)): (usize, (&NdArray, &NdArray))| {
        ensure!(
            Kind::of(change.dtype()) != Kind::Complex || Kind::of(array.dtype()) == Kind::Complex,
            DType,
            "{} is {}, but {theirs} is real",
            tree::describe(ours, &tree::names(like)[k]),
            change.dtype()
        );
        Ok(change.cast(array.dtype()))
    };
    pairs.enumerate().map(convert).collect()
}

/// Replaces each leaf of `tree` by its derivative, which is zero if there is none.
fn replace(
    tree: &mut impl Arrays,
    derivatives: impl IntoIterator<Item = Option<NdArray>>,
) -> Result<()> {
    for (leaf, derivative) in tree.leaves_mut().into_iter().zip(derivatives) {
        *leaf = derivative.map_or_else(|| crate::array::zeros(leaf.shape(), &*leaf), Ok)?;
    }
    Ok(())
}
