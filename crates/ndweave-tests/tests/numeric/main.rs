//! Tests of the numeric modules against naive loops and mathematical identities.

mod convolve;
mod distributions;
mod fft;
mod layers;
mod learn;
mod linalg;
mod products;
mod programs;
mod random;
