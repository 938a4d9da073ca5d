//! Printing arrays.

use std::fmt;

use crate::NdArray;

impl fmt::Debug for NdArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.dtype(), self.shape())
    }
}
