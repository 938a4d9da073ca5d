//! A GPU gives what the CPU gives. Each body here runs on both.
//!
//! They run on a card, or on the stand-in for one in `ndweave-cuda`. With neither they skip, and say
//! so, unless `NDWEAVE_REQUIRE_GPU` is set.

#[path = "../oracle/arguments.rs"]
mod arguments;
mod both;
#[path = "../calls/mod.rs"]
mod calls;
#[path = "../oracle/case.rs"]
#[expect(dead_code, reason = "the oracle uses the rest")]
mod case;
mod contexts;
mod dtypes;
mod faults;
mod golden;
mod gradients;
#[path = "../oracle/judge.rs"]
mod judge;
mod kernels;
#[cfg(unix)]
mod libraries;
#[path = "../model/mod.rs"]
#[expect(dead_code, reason = "other test binaries use the rest")]
mod model;
mod sparse;
mod ulps;
