//! A program as the operand of a kernel that is not element-wise.

use ndweave_core::{DType, Dims, Program};

use super::{Plan, Walks};
use crate::memory::Buffer;

/// A program and the buffers that it reads. A kernel computes the values as it needs them.
#[derive(Clone, Copy)]
pub struct Values<'a>(pub &'a Program, pub &'a [&'a Buffer]);

impl<'a> Values<'a> {
    pub(crate) fn size(self) -> usize {
        self.0.size()
    }

    pub(crate) fn dtype(self) -> DType {
        self.0.dtype()
    }

    /// The plan for tiles that may start anywhere, in row-major order. There must be values.
    pub(crate) fn plan(self) -> Plan<'a> {
        let order: Dims = (0..self.0.shape().len()).collect();
        Plan::new(self.0, Walks::new(self.0, self.1, &order), self.size())
    }
}
