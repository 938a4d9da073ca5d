//! `.npy` headers as NumPy's versions, and other programs, write them.

use ndweave::io::{self, Format};
use ndweave::{Complex, ErrorKind, Result, array};

use crate::assert_refused;

pub fn npy(version: u8, header: &str, elements: &[u8]) -> Vec<u8> {
    let len = (header.len() as u32).to_le_bytes();
    [
        b"\x93NUMPY",
        &[version, 0][..],
        &len[..if version == 1 { 2 } else { 4 }],
        header.as_bytes(),
        elements,
    ]
    .concat()
}

pub fn plain(descr: &str, shape: &str, elements: &[u8]) -> Vec<u8> {
    npy(1, &format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n"), elements)
}

#[test]
fn every_version_order_and_spelling() -> Result<()> {
    for version in 1..=3 {
        let header = r#"{"shape":(2L,3L),u'fortran_order' : True,"descr":">i2"}"#;
        let file = npy(version, header, &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0]);
        assert_eq!(io::from_bytes(&file)?, array![[1, 2, 3], [4, 5, 256]]);
    }
    let parts = [1.5f32, -2.0].map(f32::to_be_bytes);
    assert_eq!(
        io::from_bytes(&plain("'>c8'", "()", parts.as_flattened()))?.item::<Complex<f32>>()?,
        Complex::new(1.5, -2.0)
    );
    assert_eq!(
        io::from_bytes(&plain("'|b1'", "(3,)", &[0, 1, 7]))?.as_slice::<bool>()?,
        [false, true, true]
    );
    Ok(())
}

#[test]
fn arrays_that_were_appended_to_one_file_all_load() -> Result<()> {
    let [a, b] = [array![1, 2], array![[0.5]]];
    let file = [io::to_bytes(&a, Format::Npy)?, io::to_bytes(&b, Format::Npy)?].concat();
    assert_eq!(io::read_all(&file[..])?.arrays(), [a, b]);
    Ok(())
}

#[test]
fn what_is_not_numbers_is_refused_by_name() {
    for (descr, cause) in [
        ("'|O'", "pickled Python objects"),
        ("'<U3'", "strings"),
        ("'<M8[ns]'", "dates"),
        ("'<f16'", "\"<f16\""),
        ("[('x', '<f4'), ('it\\'s', '|O', (2,))]", "records"),
    ] {
        assert_refused(&plain(descr, "(1,)", &[0; 64]), ErrorKind::Unsupported, cause);
    }
    assert_refused(&npy(4, "", &[]), ErrorKind::Unsupported, "version 4.0");
}

#[test]
fn a_header_is_checked_before_anything_is_allocated() {
    for (shape, cause) in [
        ("(1000000000000,)", "would take 4000000000000 bytes, but 8 are left"),
        ("(4294967296, 4294967296, 0)", "too large"),
        ("(-1,)", "negative"),
        (&format!("({})", "1,".repeat(65)), "rank is 65"),
        (&"(".repeat(10_000), "is not a dict"),
        ("__import__('os')", "is not a dict"),
    ] {
        assert_refused(&plain("'<f4'", shape, &[0; 8]), ErrorKind::Format, cause);
    }
    assert_refused(
        &npy(2, &" ".repeat((1 << 20) + 1), &[]),
        ErrorKind::Format,
        "the limit is 1048576",
    );
}
