//! Files: those of other programs, those that we write, and damaged ones.

mod damage;
mod dl4j;
mod fixtures;
mod members;
mod names;
mod nd4j;
mod numpy;
mod released;
mod round_trips;
mod saving;
mod sparse;
mod zips;

use ndweave::io::{self, Bundle, Format};
use ndweave::{ErrorKind, Result};
use ndweave_tests::model::Naive;

fn bytes_of(bundle: &Bundle, format: Format) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::write_all(&mut bytes, bundle, format).map(|()| bytes)
}

fn position_of(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

/// Panics unless the arrays have the same shapes, dtypes and bits.
#[track_caller]
fn assert_same(found: &Bundle, wanted: &Bundle, what: &dyn std::fmt::Debug) {
    assert_eq!(found.len(), wanted.len(), "{what:?}");
    for (found, wanted) in found.arrays().iter().zip(wanted.arrays()) {
        Naive::of(wanted).assert_is(found, what);
    }
}

#[track_caller]
fn assert_refused(bytes: &[u8], kind: ErrorKind, cause: &str) {
    let error = io::read_all(bytes).unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(cause), "{error:?}");
}
