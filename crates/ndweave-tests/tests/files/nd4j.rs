//! The forms that ND4J's versions have written, put together by hand.

use ndweave::DType::{F32, F64, I64, U16, U64};
use ndweave::io::{self, Format};
use ndweave::{ErrorKind, Result, array};

use crate::assert_refused;

pub fn text(text: &str) -> Vec<u8> {
    [&[0, text.len() as u8], text.as_bytes()].concat()
}

fn integers(values: &[i64], long: bool) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_be_bytes().into_iter().skip(if long { 0 } else { 4 }))
        .collect()
}

fn is_long(mode: &str) -> bool {
    mode.contains('_')
}

pub fn buffer(mode: &str, count: i64, dtype: &str, values: &[u8]) -> Vec<u8> {
    [text(mode), integers(&[count], is_long(mode)), text(dtype), values.into()].concat()
}

pub fn shape_info(mode: &str, info: &[i64]) -> Vec<u8> {
    buffer(
        mode,
        info.len() as i64,
        if is_long(mode) { "LONG" } else { "INT" },
        &integers(info, is_long(mode)),
    )
}

/// The floats from 1 to `count`.
fn floats(count: u8) -> Vec<u8> {
    (1..=count).flat_map(|x| f32::from(x).to_be_bytes()).collect()
}

pub const MIXED: &str = "MIXED_DATA_TYPES";

#[test]
fn the_strides_decide_in_every_mode() -> Result<()> {
    for mode in ["HEAP", "DIRECT", "JAVACPP", "LONG_SHAPE", MIXED] {
        let one =
            [shape_info(mode, &[2, 2, 3, 1, 2, 0, -1, 99]), buffer(mode, 6, "FLOAT", &floats(6))]
                .concat();
        assert_eq!(
            io::read_all(&one.repeat(2)[..])?.arrays(),
            vec![array![[1, 3, 5], [2, 4, 6]]; 2]
        );
    }
    let offset = [shape_info("HEAP", &[1, 2, 2, 3, 2, 99]), buffer("HEAP", 6, "FLOAT", &floats(6))];
    assert_eq!(io::from_bytes(&offset.concat())?, array![4, 6]);
    Ok(())
}

#[test]
fn the_empty_array_has_no_second_buffer() -> Result<()> {
    let file = [
        shape_info(MIXED, &[0, 65536 + 8388608 + 8, 1, 99]),
        io::to_bytes(array![5.0f32], Format::Nd4j)?,
    ];
    let found = io::read_all(&file.concat()[..])?;
    let kinds: Vec<_> = found.arrays().iter().map(|a| (a.dtype(), a.shape().to_vec())).collect();
    assert_eq!(kinds, [(U16, vec![0]), (F32, vec![1])]);
    Ok(())
}

#[test]
fn the_old_header_has_a_buffer_or_bare_values() -> Result<()> {
    let header = |kind| [integers(&[2, 2, 2, 1, 2], false), text("float"), text(kind)].concat();
    for body in [floats(4), buffer("HEAP", 4, "FLOAT", &floats(4))] {
        assert_eq!(io::from_bytes(&[header("real"), body].concat())?, array![[1, 3], [2, 4]]);
    }
    for body in [floats(12), buffer("DIRECT", 12, "FLOAT", &floats(12))] {
        assert_refused(&[header("real"), body].concat(), ErrorKind::Format, "saved a view");
    }
    assert_refused(&[header("complex"), floats(8)].concat(), ErrorKind::Unsupported, "complex");
    Ok(())
}

#[test]
fn what_cannot_be_read_is_refused_by_name() {
    let file = |info: &[i64], count, dtype, rest: &[u8]| {
        [shape_info(MIXED, info), buffer(MIXED, count, dtype, rest)].concat()
    };
    let plain = [1, 2, 1, 8192, 1, 99];
    for (bytes, kind, cause) in [
        (
            file(&plain, 0, "COMPRESSED", &text("GZIP")),
            ErrorKind::Unsupported,
            "COMPRESSED, by \"GZIP\"",
        ),
        (file(&plain, 29, "UTF8", &[]), ErrorKind::Unsupported, "UTF8"),
        (file(&plain, 2, "QUAD", &[]), ErrorKind::Unsupported, "\"QUAD\""),
        (file(&[1, 2, 1, 8194, 1, 99], 2, "FLOAT", &floats(2)), ErrorKind::Unsupported, "sparse"),
        (file(&plain, 1 << 60, "FLOAT", &floats(2)), ErrorKind::Format, "cut short"),
        (
            file(&[1, 2, i64::MAX, 8192, 1, 99], 2, "FLOAT", &floats(2)),
            ErrorKind::Format,
            "does not fit",
        ),
        (
            file(&[1, 1 << 40, 0, 8192, 1, 99], 2, "FLOAT", &floats(2)),
            ErrorKind::Format,
            "does not fit",
        ),
        (
            file(&[2, 2, 1, 8192, 1, 99], 2, "FLOAT", &floats(2)),
            ErrorKind::Format,
            "6 values for rank 2",
        ),
    ] {
        assert_refused(&bytes, kind, cause);
    }
}

#[test]
fn both_text_forms() -> Result<()> {
    let new = |shape, data| {
        format!(
            "{{\n\"filefrom\": \"dl4j\",\n\"ordering\": \"f\",\n\"shape\":\t{shape},\n\"data\":\n{data}\n}}\n"
        )
    };
    let old =
        |shape, data| new(shape, data).replace("from\":", "from:\"").replace("ing\":", "ing:\"");
    let values = |file: String| io::from_bytes(file.as_bytes()).and_then(|a| a.to_vec::<f64>());

    assert_eq!(
        values(new("[2, 2]", "[[ 1.000E300,4.900E-1], \n [ 0, -∞]]"))?,
        [1e300, 0.49, 0.0, -f64::INFINITY]
    );
    assert_eq!(values(new("[4]", "[1,234, true,false]"))?, [1.0, 234.0, 1.0, 0.0]);
    assert_eq!(
        values(old("[2, 2]", "[[-1,234.50 ,  1,000,000],\n [2.00  ;  ∞]]"))?,
        [-1234.5, 1e6, 2.0, f64::INFINITY]
    );
    assert!(values(old("[1, 1]", "\u{fffd}"))?[0].is_nan());
    assert_eq!(io::from_bytes(new("[]", "[]").as_bytes())?.shape(), [0]);
    assert_refused(
        new("[3]", "[1, 2]").as_bytes(),
        ErrorKind::Format,
        "has 2 values, but its shape [3] needs 3",
    );
    assert_refused(
        new("[2]", "[1,\n -?]").as_bytes(),
        ErrorKind::Format,
        "line 7: \"-?\" is not a number",
    );
    Ok(())
}

#[test]
fn text_keeps_the_integers_that_a_float_would_round() -> Result<()> {
    for (array, dtype) in [
        (array![i64::MAX, -1], I64),
        (array![(1i64 << 53) + 1], I64),
        (array![u64::MAX, 0], U64),
        (array![1i64 << 60, 3], F64),
    ] {
        let found = io::from_bytes(&io::to_bytes(&array, Format::Nd4jText)?)?;
        assert_eq!((found.dtype(), found.cast(array.dtype())), (dtype, array));
    }
    Ok(())
}
