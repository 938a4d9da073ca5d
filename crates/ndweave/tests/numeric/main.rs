//! Tests of the numeric modules against naive loops and mathematical identities.

mod convolve;
mod distributions;
mod fft;
mod layers;
mod learn;
mod linalg;
#[path = "../model/mod.rs"]
#[expect(dead_code, reason = "other test binaries use the rest")]
mod model;
mod products;
mod programs;
mod random;
#[path = "../settings/turn.rs"]
mod turn;
