//! The files in `released/`, which version 81103dc wrote, open whole. They are never rewritten.

use std::path::PathBuf;

use ndweave::DType::*;
use ndweave::io::{self, Bundle, Csv};
use ndweave::{self as nd, NdArray, Result, array};

use crate::assert_same;

fn path(name: &str) -> PathBuf {
    ["tests/files/released", name].iter().collect()
}

fn matrix() -> NdArray {
    array![[1.5, 0.1], [f64::NEG_INFINITY, 6e70]]
}

/// An array of each of the first so many `dtypes`, and some of other shapes.
fn many(dtypes: usize) -> Result<Bundle> {
    let all = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128];
    let typed = all.map(|dtype| (dtype.to_string(), array![[0, 1, 2], [3, 100, 127]].cast(dtype)));
    let shaped =
        [("scalar", nd::scalar(-2.5)), ("empty", nd::zeros([0, 3], F32)?), ("größe/t", matrix())];
    let shaped = shaped.map(|(name, array)| (name.to_owned(), array));
    Ok(typed.into_iter().take(dtypes).chain(shaped).collect())
}

#[test]
fn each_format_has_its_names_metadata_and_values() -> Result<()> {
    let one = Bundle::unnamed([matrix()]);
    for (name, wanted) in [
        ("npz", many(15)?),
        ("npz-deflated", many(15)?),
        ("safetensors", many(14)?.with_metadata([("epoch", "3"), ("by", "\"é\"\n")])),
        ("mxnet", many(13)?),
        ("nd4j", Bundle::unnamed(many(13)?.arrays())),
        ("npy", one.clone()),
        ("mxnet-record", one.clone()),
        ("nd4j-text", one.clone()),
        ("nd4j-text-integers", Bundle::unnamed([array![(1i64 << 53) + 1, i64::MIN]])),
        ("csv", one.clone()),
        ("tsv", one.clone()),
        ("csv-named", one),
    ] {
        let found = io::load_all(path(name))?;
        assert_eq!(
            (found.names(), found.metadata()),
            (wanted.names(), wanted.metadata()),
            "{name}"
        );
        assert_same(&found, &wanted, &name);
    }
    assert_eq!(Csv::new().columns(["=y"]).load(path("csv-named"))?, array![[0.1], [6e70]]);
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn serdes_forms_have_their_values() -> Result<()> {
    let forms: [(Vec<NdArray>, nd::Shape, nd::DType); 2] = [
        serde_json::from_slice(&std::fs::read(path("serde-json"))?).unwrap(),
        postcard::from_bytes(&std::fs::read(path("serde-postcard"))?).unwrap(),
    ];
    for (form, (arrays, shape, dtype)) in forms.into_iter().enumerate() {
        assert_same(&Bundle::unnamed(arrays), &many(15)?, &form);
        assert_eq!((shape, dtype), ([2, 3].into(), BF16));
    }
    Ok(())
}
