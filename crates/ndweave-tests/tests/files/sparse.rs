//! Sparse matrices in files. `python/tests` exchanges them with SciPy.

use std::fs;
use std::path::Path;

use ndweave::io::{self, Format, Reader};
use ndweave::sparse::{self, Array, Matrix};
use ndweave::{Complex, DType, ErrorKind, NdArray, Result, array};

use crate::assert_refused;

const CLEAN: &str =
    "%%MatrixMarket matrix coordinate real general\n% A note.\n2 3 3\n2 3 -2.5e1\n1 1 1\n2 3 5\n";

fn parse(kind: &str, lines: &str) -> Result<NdArray> {
    io::from_bytes(
        format!("%%MatrixMarket matrix {kind}\n{}\n", lines.replace(';', "\n")).as_bytes(),
    )
}

#[test]
fn files_that_we_have_written_still_read_and_are_still_what_we_write() -> Result<()> {
    let dense = array![[0.0, 1.5, 0.0], [0.0, 0.0, 0.0], [-2.0, 0.0, 6e70]];
    let a = Matrix::from_dense(&dense)?;
    for &format in Format::ALL {
        let mut bytes = Vec::new();
        let written = sparse::write_all(&mut bytes, &[(None, Array::Sparse(a.clone()))], format);
        assert_eq!(written.is_ok(), format.holds_sparse(), "{format}");
        if format.holds_sparse() {
            let path = Path::new("tests/files/sparse").join(format.name());
            assert_eq!(
                (sparse::load(&path)?.nnz(), io::load(&path)?),
                (3, dense.clone()),
                "{format}"
            );
            // How a zip is deflated is its library's affair.
            assert!(format == Format::NpzDeflated || bytes == fs::read(path)?, "{format}");
        }
    }
    Ok(())
}

#[test]
fn a_matrix_too_large_to_be_dense_goes_through_each_format_among_other_arrays() -> Result<()> {
    let (folder, shape) = (tempfile::tempdir()?, [1000, 1 << 40]);
    let (path, a) = (
        folder.path().join("a"),
        Matrix::from_coo(array![7i64, 0], [999, 5], [shape[1] - 1, 0], shape)?,
    );
    for &format in Format::ALL.iter().filter(|format| format.holds_sparse()) {
        let arrays = [(Some("a"), Array::Sparse(a.clone())), (Some("b"), Array::Dense(array![1]))];
        let count =
            if matches!(format, Format::MatrixMarket | Format::MxnetRecord) { 1 } else { 2 };
        sparse::save_all_as(&path, &arrays[..count], format)?;
        let reader = Reader::open(&path)?;
        let b = reader.read_sparse(0)?;
        assert_eq!(
            (reader.entries().len(), reader.entries()[0].nnz, b.shape()),
            (count, Some(2), shape)
        );
        assert_eq!(
            [b.values(), b.indices(), b.pointers()],
            [a.values(), a.indices(), a.pointers()],
            "{format}"
        );
        assert_eq!(reader.read_at(0).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
    Ok(())
}

#[test]
fn matrix_market_has_every_field_and_symmetry() -> Result<()> {
    let i = Complex::new(0.0, 1.0);
    let cases = [
        ("coordinate pattern symmetric", "2 2 2;1 2;2 2", array![[0.0, 1.0], [1.0, 1.0]]),
        ("coordinate integer skew-symmetric", "2 2 1;2 1 +3", array![[0i64, -3], [3, 0]]),
        (
            "coordinate unsigned-integer general",
            "1 1 1;1 1 18446744073709551615",
            array![[u64::MAX]],
        ),
        ("coordinate complex hermitian", "2 2 1;2 1 0 2", array![[0.0, -2.0], [2.0, 0.0]] * i),
        ("coordinate real general", "1 2 0", array![[0.0, 0.0]]),
        ("array real general", "2 2;1;2;3;-INF", array![[1.0, 3.0], [2.0, f64::NEG_INFINITY]]),
        ("array integer symmetric", "2 2;1;2;3", array![[1i64, 2], [2, 3]]),
        ("array complex skew-symmetric", "2 2;0 1", array![[0.0, -1.0], [1.0, 0.0]] * i),
    ];
    for (kind, lines, wanted) in cases {
        let found = parse(kind, lines)?;
        assert_eq!((found.dtype(), &found), (wanted.dtype(), &wanted), "{kind}");
        assert_eq!(io::from_bytes(&io::to_bytes(&found, Format::MatrixMarket)?)?, wanted, "{kind}");
    }
    let narrow = array![[0.1f32, f32::MAX]];
    assert_eq!(
        io::from_bytes(&io::to_bytes(&narrow, Format::MatrixMarket)?)?,
        narrow.cast(DType::F64)
    );
    Ok(())
}

#[test]
fn matrix_market_is_read_as_people_save_it() -> Result<()> {
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', " \n\n").replace(' ', " \t"),
        CLEAN.trim_end().into(),
        CLEAN.to_uppercase().replace("5E1", "5D+01"),
        format!("\u{feff}{CLEAN}% The end.\n"),
        CLEAN[1..].into(),
    ];
    let utf_16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_1 = CLEAN.bytes().map(|byte| if byte == b'A' { 0xC4 } else { byte }).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf_16, latin_1]) {
        assert_eq!(
            io::from_bytes(&bytes)?,
            array![[1.0, 0.0, 0.0], [0.0, 0.0, -20.0]],
            "{}",
            bytes.escape_ascii()
        );
    }
    Ok(())
}

#[test]
fn a_fault_in_matrix_market_names_its_line() {
    let cases = [
        ("2 3 3", "2 3 4", "line 3 promises 4 entries, but 3 follow"),
        ("2 3 3", "2 3 999999999999999999", "line 3 promises 999999999999999999 entries"),
        ("2 3 3", "2 3 2", "line 6: there is more than the 2 entries"),
        ("2 3 3", "2 3", "line 3: \"2 3\" is not the numbers of rows, columns and entries"),
        ("2 3 3", "9999999999 9999999999 3", "line 3: its shape"),
        ("1 1 1", "0 1 1", "line 5: the row 0 is not from 1 to 2"),
        ("1 1 1", "1 4 1", "line 5: the column 4 is not from 1 to 3"),
        ("1 1 1", "1 1", "line 5: the entry \"1 1\" lacks its value"),
        ("1 1 1", "1 1 1,5", "line 5: \"1,5\" is not a number"),
        ("1 1 1", "1 1 1 1", "line 5: the entry \"1 1 1 1\" has more numbers"),
        ("real", "integer", "line 4: \"-2.5e1\" is not an integer"),
        ("general", "symmetric", "line 3: a matrix of 2 by 3 can have no symmetry"),
        (" general", "", "line 1: the banner"),
        ("note", &"e".repeat(2 << 20), "line 2 is longer than the limit"),
    ];
    for (old, new, cause) in cases {
        assert_refused(CLEAN.replace(old, new).as_bytes(), ErrorKind::Format, cause);
    }
    for len in "%%MatrixMarket".len()..CLEAN.len() - 1 {
        assert_eq!(
            io::from_bytes(&CLEAN.as_bytes()[..len]).unwrap_err().kind(),
            ErrorKind::Format,
            "{len}"
        );
    }
    let twice = parse("coordinate real symmetric", "2 2 2;1 2 5;2 1 5").unwrap_err();
    assert!(twice.to_string().contains("both 2 1 and 1 2"), "{twice}");
}
