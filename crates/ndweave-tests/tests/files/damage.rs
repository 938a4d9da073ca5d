//! A damaged file gives an error, soon, and never a panic.

use std::fs;

use ndweave::io::{self, Format, Reader};
use ndweave::{ErrorKind, Result, runtime};

use crate::round_trips::sample;
use crate::{assert_refused, bytes_of, position_of};

/// A file of each format, and of each generation of MXNet's, but for delimited text.
fn files() -> Vec<(String, Vec<u8>)> {
    let folders = ["written", "mxnet", "sparse"]
        .map(|folder| fs::read_dir(format!("tests/files/{folder}")).unwrap());
    let paths = folders.into_iter().flatten().map(|file| file.unwrap().path());
    let files = paths.map(|path| (path.display().to_string(), fs::read(path).unwrap()));
    files.filter(|(name, _)| !name.ends_with("sv") && !name.contains("expected")).collect()
}

#[test]
fn every_truncation_is_an_error() {
    // Text may end anywhere in its last number.
    for (name, bytes) in files().into_iter().filter(|(name, _)| !name.ends_with("mtx")) {
        assert!(io::from_bytes(&bytes).is_ok() || io::read_all(&bytes[..]).is_ok(), "{name}");
        for len in 0..bytes.len() {
            let error = io::read_all(&bytes[..len]).expect_err(&format!("{len} bytes of {name}"));
            assert_eq!(error.kind(), ErrorKind::Format, "{len} bytes of {name}: {error}");
        }
    }
}

#[test]
fn changed_bytes_cause_no_panic() {
    // A sparse array may be of any size.
    runtime::set_memory_limit(1 << 30);
    for (seed, (name, original)) in (0..).zip(files()) {
        let (rng, mut refused) = (&mut fastrand::Rng::with_seed(seed), 0);
        for _ in 0..300 {
            let mut bytes = original.clone();
            for _ in 0..rng.usize(1..4) {
                bytes[rng.usize(..original.len())] =
                    [0, 1, 0x7f, 0x80, 0xff, rng.u8(..)][rng.usize(..6)];
            }
            match io::read_all(&bytes[..]) {
                Ok(bundle) => {
                    bundle.arrays().iter().for_each(|a| assert!(!a.to_string().is_empty()))
                }
                Err(_) => refused += 1,
            }
            drop(io::from_bytes(&bytes));
        }
        assert!(refused > 0, "{name}");
    }
}

#[test]
fn a_zips_checksums_and_sizes_are_checked() -> Result<()> {
    let mut stored = bytes_of(&sample(Format::Npz), Format::Npz)?;
    let element = position_of(&stored, &1.5f32.to_le_bytes());
    stored[element] ^= 1;
    assert_refused(&stored, ErrorKind::Format, "\"w\": its checksum is wrong");
    // The other members are still good.
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, stored)?;
    assert_eq!(Reader::open(&file)?.read("step")?.item::<i64>()?, 7);

    let mut deflated = bytes_of(&sample(Format::Npz), Format::NpzDeflated)?;
    let size = position_of(&deflated, b"PK\x01\x02") + 24;
    deflated[size..size + 4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    assert_refused(&deflated, ErrorKind::Format, "cannot hold the 4000000000 that the zip claims");
    Ok(())
}

#[test]
fn mxnets_counts_codes_and_placeholders() {
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let list = |record: &[u32]| words(&[&[0x112, 0, 0, 0, 1, 0], record, &[0, 0]].concat());
    let (v1, v2, v3) = (0xF993_FAC8, 0xF993_FAC9, 0xF993_FACA);
    let row_sparse = |row| [v2, 1, 1, 1, 0, 1, 3, 0, 1, 0, 4, 6, 1, 1, 0, 9, row, 0];
    assert_eq!(io::from_bytes(&list(&row_sparse(2))).unwrap(), ndweave::array![0, 0, 9]);
    // A bare record of the oldest generation.
    assert_eq!(io::from_bytes(&words(&[1, 2, 2, 0, 4, 5, 6])).unwrap(), ndweave::array![5, 6]);
    for (bytes, cause) in [
        (words(&[0x112, 0, 0, 0, 0, 1]), "4294967296 arrays, and the limit is 1048576"),
        (list(&[v2, 0, 1, 0, 100, 1, 0, 0]), "array 0: it is cut short"),
        (list(&[v2, 0, 1, 0, 0, 1, 0, 13]), "dtype code 13"),
        (list(&[v2, 3]), "storage type 3"),
        (list(&[v3, 0, !0]), "\"none\" array"),
        (list(&[v1, 0]), "\"none\" array"),
        (list(&row_sparse(3)), "index 3 is not below 3"),
    ] {
        assert_refused(&bytes, ErrorKind::Format, cause);
    }
}

#[test]
fn a_safetensors_header_must_account_for_every_byte() {
    let file = |header: &str, len: usize| {
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &vec![0; len]].concat()
    };
    let tensor = |name, dtype, start: u8| {
        format!(
            r#""{name}":{{"dtype":"{dtype}","shape":[2],"data_offsets":[{start},{}]}}"#,
            start + 2
        )
    };
    let pair = |second: String| format!("{{{},{second}}}", tensor("a", "U8", 0));
    // The length of this header is MXNet's magic number.
    assert_eq!(
        io::read_all(&file(&format!("{:274}", pair(tensor("b", "I8", 2))), 4)[..]).unwrap().len(),
        2
    );
    for (bytes, kind, cause) in [
        (
            file(&pair(tensor("b", "U8", 1)), 3),
            ErrorKind::Format,
            "offsets are [1, 3], but must be [2, 4]",
        ),
        (file(&pair(tensor("b", "U8", 2)), 5), ErrorKind::Format, "1 bytes at its end"),
        (file(&pair(tensor("a", "U8", 2)), 4), ErrorKind::Format, "two tensors are called \"a\""),
        (
            file(&pair(tensor("b", "F8_E4M3", 2)), 4),
            ErrorKind::Unsupported,
            "\"b\": ndweave lacks its dtype",
        ),
        (file("{\"a\":1}", 0), ErrorKind::Format, "header is not valid"),
        (b"\0\0\0\0\x01\0\0\0{".to_vec(), ErrorKind::Format, "the limit is 100000000"),
    ] {
        assert_refused(&bytes, kind, cause);
    }
}
