//! Making arrays out of other arrays.

mod coordinates;
mod edit;
mod extend;
mod grid;
mod join;
mod repeat;
mod spaced;
mod triangle;

pub use coordinates::ravel_multi_index;
pub use extend::Border;
pub use grid::{Indexing, meshgrid};
pub use join::{concat, hstack, stack, vstack};
pub use spaced::{geomspace, logspace};
pub use triangle::diag;

use crate::array::NdArray;

/// The arrays of a list, which a thin generic function hands to its body.
pub(crate) fn collect(arrays: impl IntoIterator<Item: AsRef<NdArray>>) -> Vec<NdArray> {
    arrays.into_iter().map(|array| array.as_ref().clone()).collect()
}
