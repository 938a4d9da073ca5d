//! Files that MXNet and ND4J wrote. Each `NAME.expected.npz` has the arrays of the other `NAME.*`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use ndweave::DType::{BF16, F32};
use ndweave::io::{self, Bundle, Format, Reader};
use ndweave::{self as nd, Result, array};

use crate::{assert_same, bytes_of};

const OURS: &str = "tests/files/mxnet";

/// A file under another licence, which is kept outside the repository.
fn outside(name: &str) -> Option<PathBuf> {
    let folder = env::var_os("NDWEAVE_FIXTURES").unwrap_or("../../../shared/fixtures".into());
    let path = Path::new(&folder).join(name);
    if !path.exists() {
        // Straight to the stream, which the test harness doesn't capture.
        let _ = writeln!(std::io::stderr(), "SKIPPED: {name} is not in NDWEAVE_FIXTURES");
    }
    path.exists().then_some(path)
}

fn check(path: &Path) -> Result<Bundle> {
    let (found, wanted) = (io::load_all(path)?, io::load_all(path.with_extension("expected.npz"))?);
    let numbered = || (0..found.len()).map(|k| format!("arr_{k}")).collect();
    let names: Vec<String> = found.names().map_or_else(numbered, <[_]>::to_vec);
    let wanted_names = wanted.names().unwrap();
    assert_eq!(BTreeSet::from_iter(&names), BTreeSet::from_iter(wanted_names), "{path:?}");

    let named = Bundle::named(names.iter().zip(found.arrays()));
    // NumPy has no BF16.
    let widened = |name: &String| {
        named.get(name).map(|a| if a.dtype() == BF16 { a.cast(F32) } else { a.clone() })
    };
    let arrays: Vec<_> = wanted_names.iter().map(widened).collect::<Result<_>>()?;
    assert_same(&Bundle::unnamed(arrays), &wanted, &path);
    Ok(found)
}

#[test]
fn mxnets_files_have_their_expected_arrays() -> Result<()> {
    let paths = fs::read_dir(OURS)?.map(|file| file.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.extension().unwrap() != "npz").collect();
    assert_eq!(paths.len(), 18);
    paths.iter().try_for_each(|path| check(path).map(drop))?;
    assert_eq!(io::load_all(Path::new(OURS).join("bfloat16.params"))?.arrays()[0].dtype(), BF16);
    let duplicates = io::load_all(Path::new(OURS).join("duplicate_names.params"))?;
    assert_eq!(duplicates.names().unwrap(), ["a", "b", "a"]);
    assert_eq!(*duplicates.get("a")?, array![3, 4]);
    Ok(())
}

#[test]
fn our_writer_gives_mxnets_bytes() -> Result<()> {
    let lists = "list dict empty_list dtypes bfloat16 unicode_names duplicate_names checkpoint-0003 \
                 gluon_net v2_zero_size";
    for name in lists.split(' ').map(|stem| format!("{stem}.params")).chain(["single.raw".into()]) {
        let path = Path::new(OURS).join(name);
        let reader = Reader::open(&path)?;
        assert!(bytes_of(&reader.read_all()?, reader.format())? == fs::read(&path)?, "{path:?}");
    }
    Ok(())
}

#[test]
fn mxnets_oldest_records_load() -> Result<()> {
    let Some(path) = outside("mxnet/legacy_ndarray.v0") else { return Ok(()) };
    assert_eq!(check(&path)?.arrays(), vec![nd::arange(0, 128, 1, F32)?; 6]);
    Ok(())
}

#[test]
fn nd4js_files_have_their_expected_arrays() -> Result<()> {
    let Some(folder) = outside("nd4j") else { return Ok(()) };
    let _ = check(&folder.join("v04_matrix.bin"))?;
    let model = check(&folder.join("v080_model.zip"))?;
    assert_eq!(model.get("coefficients")?.ravel(), nd::arange(1, 42, 1, F32)?);
    let counted = check(&folder.join("javacpp_rank4_f64.bin"))?;
    assert!(counted.arrays()[0].ravel().allclose(nd::arange(1, 121, 1, F32)?, 1e-6, 0.0)?);
    for name in ["javacpp_f_order.bin", "beta3_permuted.bin", "beta6_f16.bin"] {
        assert!(check(&folder.join(name))?.arrays()[0].sum(1)?.allclose(1.0, 0.0, 2e-3)?, "{name}");
    }
    let half = folder.join("beta6_f16.bin");
    assert_eq!(io::to_bytes(io::load(&half)?, Format::Nd4j)?, fs::read(half)?);
    Ok(())
}

#[test]
fn a_sparse_array_that_mxnet_saved_before_it_was_computed_is_whole() -> Result<()> {
    /// After the list's header, the record's magic number and storage type, and a rank.
    const STORED_LENGTH: usize = 36;
    for name in ["csr.params", "row_sparse.params"] {
        let mut bytes = fs::read(Path::new(OURS).join(name))?;
        let whole = io::read_all(&bytes[..])?;
        assert_ne!(std::mem::take(&mut bytes[STORED_LENGTH]), 0);
        assert_eq!(io::read_all(&bytes[..])?, whole);
    }
    Ok(())
}

#[test]
fn an_old_record_with_a_brace_for_a_length_is_not_safetensors() -> Result<()> {
    let header = [0xF993_FAC8, 1, u32::from(b'{'), 0, 1, 0, 0].map(u32::to_le_bytes);
    assert_eq!(
        io::from_bytes(&[header.as_flattened(), &[0; 4 * 123]].concat())?,
        nd::zeros(123, F32)?
    );
    Ok(())
}
