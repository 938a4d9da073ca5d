//! A GPU gives what the CPU gives. Each body here runs on both.
//!
//! They run on a card, or on the stand-in for one in `ndweave-cuda`. With neither they skip, and say
//! so, unless `NDWEAVE_REQUIRE_GPU` is set.

mod both;
mod contexts;
mod dtypes;
mod faults;
mod golden;
mod gradients;
mod kernels;
#[cfg(unix)]
mod libraries;
mod sparse;
mod ulps;
