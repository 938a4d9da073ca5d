//! Tests of fft.
