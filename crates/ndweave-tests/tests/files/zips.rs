//! Our zips as a reader sees them that goes from front to back, and zips that NumPy would read.

use ndweave::DType::U8;
use ndweave::io::{self, Bundle, Format, Reader};
use ndweave::{self as nd, ErrorKind, NdArray, Result, array};

use crate::round_trips::sample;
use crate::{assert_refused, bytes_of, position_of};

fn crc32(bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| (crc >> 1) ^ (0xEDB8_8320 * (crc & 1));
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step))
}

fn replace_all(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    while let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
        bytes[at..][..new.len()].copy_from_slice(new);
    }
}

#[test]
fn a_stored_member_has_its_size_and_checksum_before_it_and_nothing_after() -> Result<()> {
    let bundle = sample(Format::Npz);
    let bytes = bytes_of(&bundle, Format::Npz)?;
    let mut rest = &bytes[..];
    for (name, array) in &bundle {
        let header = rest.split_off(..30).unwrap();
        let field = |at: usize, len: usize| {
            header[at..][..len].iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
        };
        assert_eq!((&header[..4], field(6, 2) & 8), (&b"PK\x03\x04"[..], 0));
        let found = rest.split_off(..field(26, 2) + field(28, 2)).unwrap();
        assert_eq!(found, format!("{}.npy", name.unwrap()).as_bytes());
        let content = rest.split_off(..field(18, 4)).unwrap();
        assert_eq!(content, io::to_bytes(array, Format::Npy)?);
        assert_eq!([field(14, 4), field(22, 4)], [crc32(content) as usize, content.len()]);
    }
    assert!(rest.starts_with(b"PK\x01\x02"));
    Ok(())
}

#[test]
fn more_members_than_sixteen_bits_count_read_back() -> Result<()> {
    let bundle: Bundle = (0..70_000).map(|k| (format!("w{k}"), nd::scalar(k))).collect();
    let reader = Reader::from_stream(&bytes_of(&bundle, Format::Npz)?[..])?;
    assert_eq!(reader.entries().len(), 70_000);
    assert_eq!(reader.read("w69999")?.item::<i32>()?, 69_999);
    Ok(())
}

#[test]
fn members_of_one_name_or_without_the_extension_are_all_listed() -> Result<()> {
    let bundle = Bundle::named([("one", array![1]), ("two", array![2]), ("six", array![6])]);
    for format in [Format::Npz, Format::NpzDeflated] {
        let mut bytes = bytes_of(&bundle, format)?;
        replace_all(&mut bytes, b"two.npy", b"one.npy");
        replace_all(&mut bytes, b"six.npy", b"six.dat");
        let found = io::read_all(&bytes[..])?;
        assert_eq!(found.names().unwrap(), ["one", "one", "six.dat"]);
        assert_eq!((found.arrays(), found.get("one")?), (bundle.arrays(), &array![2]));
    }
    Ok(())
}

#[test]
fn a_zip_within_a_member_does_not_pass_for_one_that_is_cut_short() -> Result<()> {
    for inner in [Bundle::default(), Bundle::named([("w", array![1])])] {
        let inner = bytes_of(&inner, Format::Npz)?;
        let outer = io::to_bytes(NdArray::from(inner.clone()), Format::Npz)?;
        let end = position_of(&outer, &inner) + inner.len();
        assert_refused(&outer[..end], ErrorKind::Format, "cut short");
    }
    Ok(())
}

#[test]
fn all_the_rows_are_checked_as_the_whole_array_is() -> Result<()> {
    let mut bytes = io::to_bytes(nd::full(64, 7, U8)?, Format::Npz)?;
    let element = position_of(&bytes, &[7; 64]);
    bytes[element] = 8;
    let error = Reader::from_stream(&bytes[..])?.read_rows(0, 0..64).unwrap_err();
    assert!(error.to_string().contains("checksum is wrong"));
    Ok(())
}
