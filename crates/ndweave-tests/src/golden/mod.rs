//! Reading the cases that NumPy, SciPy and PyTorch have answered, and judging our answers to them.

pub mod arguments;
pub mod case;
pub mod judge;
