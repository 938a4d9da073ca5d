//! An array that cannot be read keeps its place, and the others can be read.

use ndweave::io::{self, Bundle, Format, Reader};
use ndweave::{ErrorKind, Result, array};

use crate::nd4j::{MIXED, buffer, shape_info, text};
use crate::numpy::plain;
use crate::{assert_refused, bytes_of, position_of};

fn three() -> Bundle {
    Bundle::named([("a", array![1i64, 2]), ("odd", array![3i32, 4]), ("z", array![5.5f32])])
}

/// `three` in a format, with the first `old` bytes replaced.
fn edited(format: Format, old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = bytes_of(&three(), format)?;
    let at = position_of(&bytes, old);
    bytes[at..][..new.len()].copy_from_slice(new);
    Ok(bytes)
}

/// The first and the last of `three` in a format of which files can be joined, around `odd`.
fn around(format: Format, odd: &[u8]) -> Result<Vec<u8>> {
    let bytes = |name| io::to_bytes(three().get(name)?, format);
    Ok([&bytes("a")?, odd, &bytes("z")?].concat())
}

#[track_caller]
fn assert_only_the_second_fails(bytes: &[u8], kind: ErrorKind, cause: &str) -> Result<()> {
    let reader = Reader::from_stream(bytes)?;
    let readable: Vec<_> = reader.entries().iter().map(|entry| entry.is_readable).collect();
    assert_eq!(readable, [true, false, true], "{cause}");
    assert_eq!([reader.read_at(0)?, reader.read_at(2)?], [array![1, 2], array![5.5]]);
    let label = if reader.entries()[1].name.is_some() { "\"odd\": " } else { "array 1: " };
    for error in [reader.read_at(1).unwrap_err(), reader.read_rows(1, 0..0).unwrap_err()] {
        let message = error.to_string();
        assert!(
            error.kind() == kind && message.contains(cause) && message.contains(label),
            "{error:?}"
        );
    }
    assert_refused(bytes, kind, "a `Reader` can read the others");
    Ok(())
}

#[test]
fn numpys_strings_leave_the_numbers_beside_them() -> Result<()> {
    let reader = Reader::open("tests/files/others/strings_beside_numbers.npz")?;
    let wanted = io::load("tests/files/others/strings_beside_numbers.expected.npy")?;
    assert_eq!(reader.read("x")?, wanted);
    assert!(reader.read("version").unwrap_err().to_string().contains("strings"));
    Ok(())
}

#[test]
fn in_a_zip() -> Result<()> {
    use ErrorKind::{Format as Damage, Unsupported};
    let npz = |old: &[u8], new: &[u8]| edited(Format::Npz, old, new);
    assert_only_the_second_fails(&npz(b"'<i4'", b"'<U1'")?, Unsupported, "strings")?;
    assert_only_the_second_fails(&npz(b"'<i4'", b"'|O' ")?, Unsupported, "objects")?;
    assert_only_the_second_fails(&npz(b"'<i4'", b"'<i8'")?, Damage, "cut short")?;
    assert_only_the_second_fails(&npz(b"'<i4'", b"(((((")?, Damage, "is not a dict")?;

    // The flags and the method in the central directory, which follows all the local headers.
    let whole = bytes_of(&three(), Format::Npz)?;
    let record = whole.windows(7).rposition(|name| name == b"odd.npy").unwrap() - 46;
    for (field, value, cause) in [(8, 1, "encrypted"), (10, 12, "compressed by")] {
        let mut bytes = whole.clone();
        bytes[record + field] = value;
        assert_only_the_second_fails(&bytes, Unsupported, cause)?;
    }
    Ok(())
}

#[test]
fn in_safetensors() -> Result<()> {
    let bytes = edited(Format::Safetensors, b"\"I32\"", b"\"F4\" ")?;
    assert_only_the_second_fails(&bytes, ErrorKind::Unsupported, "lacks its dtype, \"F4\"")
}

#[test]
fn among_appended_npy_arrays() -> Result<()> {
    for (descr, width, cause) in [
        ("'<U3'", 12, "strings"),
        ("'|S5'", 5, "strings"),
        ("'<M8[ns]'", 8, "dates"),
        ("'<f16'", 16, "lacks"),
        ("[('x', '<f4', (3,)), ('y', [('z', '|u1')])]", 13, "records"),
    ] {
        let bytes = around(Format::Npy, &plain(descr, "(2,)", &vec![7; 2 * width]))?;
        assert_only_the_second_fails(&bytes, ErrorKind::Unsupported, cause)?;
    }
    Ok(())
}

#[test]
fn among_nd4js_arrays() -> Result<()> {
    let compressed = [text("GZIP"), vec![0; 28], vec![9; 5]].concat();
    for (count, dtype, rest) in [(29, "UTF8", &[][..]), (5, "COMPRESSED", &compressed)] {
        let odd = [shape_info(MIXED, &[1, 2, 1, 8192, 1, 99]), buffer(MIXED, count, dtype, rest)];
        let bytes = around(Format::Nd4j, &odd.concat())?;
        assert_only_the_second_fails(&bytes, ErrorKind::Unsupported, dtype)?;
    }
    Ok(())
}

#[test]
fn among_mxnets_records() -> Result<()> {
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let (v1, v2, v3) = (0xF993_FAC8, 0xF993_FAC9, 0xF993_FACA);
    for none in [&[v1, 0][..], &[v2, 0, 0], &[v2, !0, 0], &[v3, 0, !0], &[v3, 0, 1, !0, !0]] {
        let records = around(Format::MxnetRecord, &words(none))?;
        let bytes = [words(&[0x112, 0, 0, 0, 3, 0]), records, words(&[0, 0])].concat();
        assert_only_the_second_fails(&bytes, ErrorKind::Format, "\"none\" array")?;
    }

    // The count of two names follows this one, and is also the code of a GPU.
    let first = io::to_bytes(array![1, 2], Format::MxnetRecord)?;
    let names = [&words(&[2, 0, 1, 0])[..], b"a", &words(&[1, 0]), b"b"].concat();
    let bytes = [words(&[0x112, 0, 0, 0, 2, 0]), first, words(&[v2, 0, 0]), names].concat();
    let reader = Reader::from_stream(&bytes[..])?;
    assert_eq!(reader.read("a")?, array![1, 2]);
    assert!(reader.read("b").unwrap_err().to_string().contains("\"none\" array"));
    Ok(())
}
