//! The element-wise loops, each over contiguous elements.
//!
//! An element's result depends only on its operands and the [`Level`]: never on
//! its position, its neighbours or the form of the loop. That is why fusing changes no bit.
//!
//! To add an operation, give it an arm in [`apply`].

mod adapter;
mod cast;
mod complex;
pub(crate) mod elementary;
mod form;
mod scalar;
mod table;
#[cfg(test)]
mod tests;

use ndweave_core::{DType, Instr, dtype};

use crate::simd::{Copies, Level};

pub(crate) use adapter::Kernel;
pub(crate) use cast::cast;
pub(crate) use table::{apply, on_halves};

/// Whether `instr` is one loop that has a copy for `level`. Its last operand is of the dtype `operand`.
pub(crate) fn has_vector_loop(level: Level, instr: &Instr, operand: DType, result: DType) -> bool {
    let address = |level| {
        match *instr {
            Instr::Apply(op, _) if dtype::working(operand) != operand => on_halves(level, op),
            Instr::Apply(op, _) => apply(level, op, operand, 0),
            _ => Some(cast(level, operand, result)),
        }
        .map(|kernel| kernel as usize)
    };
    address(level) != address(level.among(Copies::One))
}
