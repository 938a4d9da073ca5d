//! What we write reads back, today and in every later version.

use std::fs;
use std::path::Path;

use ndweave::DType::{self, *};
use ndweave::io::{self, Bundle, Format, Reader};
use ndweave::{self as nd, ErrorKind, NdArray, Result, array, runtime};
use ndweave_tests::model::{DTYPES, Naive, is_complex, random};

use crate::{assert_same, bytes_of};

const BINARY: [Format; 7] = [
    Format::Npy,
    Format::Npz,
    Format::NpzDeflated,
    Format::Safetensors,
    Format::Mxnet,
    Format::MxnetRecord,
    Format::Nd4j,
];

fn holds(format: Format, dtype: DType) -> bool {
    match format {
        Format::Npy | Format::Npz | Format::NpzDeflated => true,
        Format::Safetensors => dtype != C128,
        _ => !is_complex(dtype),
    }
}

/// The arrays of each file in `written/`.
pub fn sample(format: Format) -> Bundle {
    let (w, step) = (array![[1.5f32, -2.0, 0.1], [4.0, 5.0, 6e7]], nd::scalar(7i64));
    let all = [
        ("w", w.clone()),
        ("arg:é/b", array![true, false]),
        ("step", step),
        ("half", w.cast(BF16)),
    ];
    match format {
        Format::Npz | Format::NpzDeflated | Format::Mxnet => Bundle::named(all),
        Format::Safetensors => Bundle::named(all).with_metadata([("by", "\"us\"\n")]),
        Format::Nd4jText | Format::Csv | Format::Tsv | Format::MatrixMarket => {
            Bundle::unnamed([array![[1.5, -2.0], [0.1, 6e70]]])
        }
        _ => Bundle::unnamed([w]),
    }
}

#[test]
fn files_that_we_have_written_still_read_and_are_still_what_we_write() -> Result<()> {
    for &format in Format::ALL.iter().filter(|&&format| format != Format::Dl4j) {
        let (path, bundle) = (Path::new("tests/files/written").join(format.name()), sample(format));
        if !path.exists() {
            io::save_all_as(&path, &bundle, format)?;
            panic!("{path:?} was missing, and is now written: commit it if the format is new");
        }
        let reader = Reader::open(&path)?;
        assert_eq!(reader.format(), if format == Format::Tsv { Format::Csv } else { format });
        assert_eq!(reader.read_all()?, bundle);
        assert_same(&reader.read_all()?, &bundle, &format);
        // How a zip is deflated is its library's affair.
        assert!(
            format == Format::NpzDeflated || bytes_of(&bundle, format)? == fs::read(path)?,
            "{format}"
        );
    }
    Ok(())
}

#[test]
fn any_dtype_shape_and_layout_reads_back_or_is_refused() -> Result<()> {
    for seed in 0..120 {
        let (rng, dtype) = (&mut fastrand::Rng::with_seed(seed), DTYPES[seed as usize % 15]);
        let shape = random::shape(rng, 3000);
        let values = random::values(rng, &shape, dtype, 6);
        let stored = random::layout(rng, &values);
        let a = if rng.bool() { nd::select(true, &stored, &stored)? } else { stored };
        for format in BINARY.into_iter().chain([Format::Nd4jText]) {
            match io::to_bytes(&a, format) {
                Ok(bytes) if format == Format::Nd4jText => {
                    let found = io::from_bytes(&bytes)?;
                    Naive::of(&a.cast(found.dtype())).assert_is(&found, &(seed, format));
                    values.assert_is(&found.cast(dtype), &(seed, format));
                }
                Ok(bytes) => values.assert_is(&io::from_bytes(&bytes)?, &(seed, format)),
                Err(error) => {
                    assert!(!holds(format, dtype) && error.to_string().contains(".npz"), "{error}")
                }
            }
        }
    }
    Ok(())
}

#[test]
fn large_arrays_go_in_pieces_and_come_back_on_several_threads() -> Result<()> {
    let a = nd::arange(0, 9_000_006, 1, I32)?.reshape([1, 2, -1, 3])?;
    let pending = a.flip(2)? + 1;
    for format in [Format::Npy, Format::Npz, Format::Nd4j] {
        let (bytes, work) = runtime::profile(|| io::to_bytes(&pending, format));
        assert!(work.events().iter().all(|event| event.shape.product() * 4 <= 16 << 20));
        assert!(io::from_bytes(&bytes?)? == pending.copy(), "{format}");
    }
    Ok(())
}

#[test]
fn rows_are_read_from_any_format() -> Result<()> {
    let (folder, a) = (tempfile::tempdir()?, nd::arange(0, 60, 1, F64)?.reshape([10, 6])?);
    for format in BINARY.into_iter().chain([Format::Nd4jText]) {
        io::save_as(folder.path().join("a"), &a, format)?;
        let reader = Reader::open(folder.path().join("a"))?;
        for rows in [0..10, 3..7, 10..10] {
            assert_eq!(reader.read_rows(0, rows.clone())?, a.slice(rows)?, "{format}");
        }
        let refusals = [reader.read_rows(0, 3..11), reader.read_rows(1, 0..0), reader.read("b")];
        assert!(
            refusals.into_iter().all(|refusal| refusal.unwrap_err().kind() == ErrorKind::Index)
        );
    }
    Ok(())
}

#[test]
fn a_reader_finds_arrays_by_name_and_from_either_end() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.params");
    let arrays = [("w", array![1]), ("b", array![2, 3]), ("w", array![4])];
    io::save_all(&path, &Bundle::named(arrays))?;
    let reader = Reader::open(&path)?;
    assert_eq!([reader.position("w")?, reader.position("b.npy")?], [2, 1]);
    assert_eq!([reader.read_at(-3)?, reader.read_at(2u8)?], [array![1], array![4]]);
    assert_eq!(reader.read_rows(-2, 1..2)?, array![3]);
    for refusal in [reader.read_at(-4), reader.read_at(u64::MAX), reader.read_rows(i64::MIN, 0..0)]
    {
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Index);
    }
    assert_eq!(reader.position("x").unwrap_err().kind(), ErrorKind::Index);
    Ok(())
}

#[test]
fn a_bundle_iterates_with_or_without_names() {
    let (w, b) = (array![1], array![2, 3]);
    let named = Bundle::named([("w", &w), ("b", &b)]);
    assert_eq!(Vec::from_iter(&named), [(Some("w"), &w), (Some("b"), &b)]);
    let mut owned = named.into_iter();
    assert_eq!((owned.next_back(), owned.len()), (Some((Some("b".into()), b.clone())), 1));
    assert_eq!((owned.next(), owned.next()), (Some((Some("w".into()), w.clone())), None));

    let unnamed = Bundle::unnamed([&w, &b]);
    assert_eq!(Vec::from_iter(unnamed.iter().rev()), [(None, &b), (None, &w)]);
    assert_eq!(Vec::from_iter(unnamed), [(None, w), (None, b)]);
}

#[test]
fn names_stay_text_and_keep_their_order() -> Result<()> {
    let names =
        ["z", "", "a\"b\\c", "../up", "/root", "dir/", "line\nbreak", "w.npy", "w", "{}", "名"];
    let bundle = Bundle::named(
        names.iter().zip(0u8..).map(|(name, k)| (name, array![k].cast(DTYPES[k as usize]))),
    );
    for format in [Format::Npz, Format::Safetensors, Format::Mxnet] {
        assert_eq!(io::read_all(&bytes_of(&bundle, format)?[..])?, bundle, "{format}");
    }
    assert_eq!((bundle.get("w.npy")?, bundle.get("z.npy")?), (&array![7], &array![0]));
    Ok(())
}

#[test]
fn what_a_format_would_lose_is_refused() {
    let a = NdArray::default();
    let twice = Bundle::named([("a", &a), ("a", &a)]);
    let noted = Bundle::unnamed([&a]).with_metadata([("epoch", "3")]);
    let cases = [
        (&twice, Format::Npz, "two arrays are called \"a\""),
        (&twice, Format::Safetensors, "two arrays are called \"a\""),
        (&twice, Format::Npy, "npy holds 1 array, not 2"),
        (&twice, Format::Dl4j, "use nd4j"),
        (&twice, Format::Nd4j, "nd4j keeps no names: use npz, or save `Bundle::unnamed("),
        (&noted, Format::Npy, "npy keeps no metadata: use safetensors"),
        (&noted, Format::Npz, "npz keeps no metadata"),
        (&noted, Format::Mxnet, "mxnet keeps no metadata"),
        (&noted, Format::Csv, "csv keeps no metadata"),
        (&Bundle::default(), Format::Nd4j, "must hold an array"),
        (&Bundle::named([("__metadata__", &a)]), Format::Safetensors, "keeps the name"),
        (&Bundle::named([("a\0b", &a)]), Format::Npz, "cannot keep the name"),
        (&Bundle::named([("n".repeat(70_000), &a)]), Format::Mxnet, "longer than the limit"),
    ];
    for (bundle, format, cause) in cases {
        let error = bytes_of(bundle, format).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains(cause),
            "{error:?}"
        );
    }
}
