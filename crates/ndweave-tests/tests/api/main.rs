//! Tests of the public API that leave process-wide settings alone, in one binary to link it once.

mod csv;
mod deferring;
mod errors;
mod formulas;
mod growth;
mod linalg;
mod mxnet;
mod names;
mod nd4j;
mod numerics;
mod pitfalls;
mod print;
mod promotion;
mod slice_mut;
mod slicing;
mod values;
