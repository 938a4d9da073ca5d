//! Tests of convolve.
