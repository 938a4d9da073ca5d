//! Deeplearning4j's data sets, put together from ND4J's arrays.

use ndweave::io::{self, Bundle, Format};
use ndweave::{ErrorKind, NdArray, Result, array};

use crate::{assert_refused, bytes_of};

/// How a stream of Java's objects starts.
const OBJECTS: &[u8] = b"\xAC\xED\0\x05sr";

fn file(start: &[u8], arrays: &[&NdArray], end: &[u8]) -> Result<Vec<u8>> {
    Ok([start, &bytes_of(&Bundle::unnamed(arrays), Format::Nd4j)?, end].concat())
}

#[test]
fn a_data_set_has_the_arrays_that_its_flags_name() -> Result<()> {
    let found = io::load_all("tests/files/others/dl4j_dataset.bin")?;
    let features = io::load("tests/files/others/dl4j_dataset.expected.npy")?;
    assert_eq!(found, Bundle::named([("features", features), ("labels", array![[1, 0], [0, 1]])]));

    let (x, y, mask) = (&array![[1.5f32, 2.0]], &array![[3.0f32]], &array![[0.0f32]]);
    for (flags, stored, end, wanted) in [
        (1, &[x][..], &[][..], &[("features", x)][..]),
        (2, &[y], &[], &[("labels", y)]),
        (1 | 4, &[x], &[], &[("features", x), ("labels", x)]),
        (1 | 4 | 8, &[x, mask], &[], &[("features", x), ("labels", x), ("features_mask", mask)]),
        (
            3 | 16 | 32,
            &[x, y, mask],
            OBJECTS,
            &[("features", x), ("labels", y), ("labels_mask", mask)],
        ),
    ] {
        assert_eq!(
            io::read_all(&file(&[flags], stored, end)?[..])?,
            Bundle::named(wanted.to_vec())
        );
    }
    assert_refused(&file(&[3], &[x], &[])?, ErrorKind::Format, "\"labels\": it is cut short");
    assert_refused(&file(&[1], &[x, y], &[])?, ErrorKind::Format, "bytes follow");
    Ok(())
}

#[test]
fn a_multi_data_set_numbers_its_arrays_and_leaves_out_absent_masks() -> Result<()> {
    let (x, y, absent) = (&array![[1.5f32, 2.0]], &array![-1.0f32], &array![-1.0f32]);
    let counts = [2, 1, 2, 0].map(i32::to_be_bytes);
    let wanted = [("features.0", x), ("features.1", y), ("labels.0", y), ("features_mask.1", x)];
    for end in [vec![], [&[0, 0, 0, 1], OBJECTS].concat()] {
        let bytes = file(counts.as_flattened(), &[x, y, y, absent, x], &end)?;
        assert_eq!(io::read_all(&bytes[..])?, Bundle::named(wanted));
    }
    Ok(())
}
