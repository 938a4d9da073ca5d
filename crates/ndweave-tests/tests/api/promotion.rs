//! Dtypes meet as they do in NumPy 2.

use ndweave::DType::{self, *};
use ndweave::{self as nd, Complex, NdArray, Result, array};
use ndweave_tests::model::DTYPES;

fn one(dtype: DType) -> NdArray {
    nd::ones(1, dtype).unwrap()
}

#[test]
fn arrays_promote_as_numpys_result_type() {
    let table = "
        Bool I8   I16  I32  I64  U8   U16  U32  U64  F16  F32  F64  C64  C128
        I8   I8   I16  I32  I64  I16  I32  I64  F64  F16  F32  F64  C64  C128
        I16  I16  I16  I32  I64  I16  I32  I64  F64  F32  F32  F64  C64  C128
        I32  I32  I32  I32  I64  I32  I32  I64  F64  F64  F64  F64  C128 C128
        I64  I64  I64  I64  I64  I64  I64  I64  F64  F64  F64  F64  C128 C128
        U8   I16  I16  I32  I64  U8   U16  U32  U64  F16  F32  F64  C64  C128
        U16  I32  I32  I32  I64  U16  U16  U32  U64  F32  F32  F64  C64  C128
        U32  I64  I64  I64  I64  U32  U32  U32  U64  F64  F64  F64  C128 C128
        U64  F64  F64  F64  F64  U64  U64  U64  U64  F64  F64  F64  C128 C128
        F16  F16  F32  F64  F64  F16  F32  F64  F64  F16  F32  F64  C64  C128
        F32  F32  F32  F64  F64  F32  F32  F64  F64  F32  F32  F64  C64  C128
        F64  F64  F64  F64  F64  F64  F64  F64  F64  F64  F64  F64  C128 C128
        C64  C64  C64  C128 C128 C64  C64  C128 C128 C64  C64  C128 C64  C128
        C128 C128 C128 C128 C128 C128 C128 C128 C128 C128 C128 C128 C128 C128
    ";
    let dtypes = || DTYPES.into_iter().filter(|&dtype| dtype != BF16);
    let found = dtypes().flat_map(|a| dtypes().map(move |b| (one(a) + one(b)).dtype().to_string()));
    assert_eq!(found.collect::<Vec<_>>(), table.split_whitespace().collect::<Vec<_>>());
    for (other, result) in
        [(U8, BF16), (I16, F32), (I32, F64), (F16, F32), (BF16, BF16), (C64, C64)]
    {
        assert_eq!((one(BF16) * one(other)).dtype(), result);
    }
}

#[test]
fn numbers_are_weak() -> Result<()> {
    let i = Complex::new(0.0, 1.0);
    let cases = [
        (Bool, [Bool, I64, F64, C128]),
        (U8, [U8, U8, F64, C128]),
        (F16, [F16, F16, F16, C64]),
        (F64, [F64, F64, F64, C128]),
    ];
    for (dtype, results) in cases {
        let a = one(dtype);
        assert_eq!([&a + true, &a + 2u64, &a + 2.0f32, i + &a].map(|sum| sum.dtype()), results);
    }
    let mask = array![true, false];
    assert_eq!(nd::select(&mask, 0.0f32, f32::NEG_INFINITY)?.dtype(), F32);
    assert_eq!(nd::pow(2u8, 3u8)?.dtype(), U8);
    assert_eq!((2.0 * one(F32)).exp().dtype(), F32);
    assert_eq!(array![150u8] / 300, array![0.5]);
    Ok(())
}

#[test]
fn functions_and_reductions_choose_numpys_dtypes() -> Result<()> {
    assert_eq!(
        [Bool, I8, U16, I32, BF16, C64].map(|d| one(d).exp().dtype()),
        [F16, F16, F32, F64, BF16, C64]
    );
    assert_eq!([Bool, I8, F16, C64].map(|d| (one(d) / one(d)).dtype()), [F64, F64, F16, C64]);
    assert_eq!([Bool, I8, C64].map(|d| one(d).abs().dtype()), [Bool, I8, F32]);
    let cases = [
        (Bool, [I64, F64, F64]),
        (U8, [U64, F64, F64]),
        (F16, [F16, F16, F16]),
        (C64, [C64, C64, F32]),
    ];
    for (dtype, results) in cases {
        let a = one(dtype);
        assert_eq!([a.sum(..)?, a.mean(..)?, a.std(.., 0)?].map(|result| result.dtype()), results);
        assert_eq!(
            [a.max(..)?, a.argmax(..)?, a.all(..)?].map(|result| result.dtype()),
            [dtype, I64, Bool]
        );
    }
    Ok(())
}

#[test]
fn integer_comparisons_are_exact() -> Result<()> {
    let (signed, unsigned) = (array![i64::MAX, -1, 5], array![i64::MAX as u64 + 1, u64::MAX, 5]);
    assert_eq!(signed.less(&unsigned)?, array![true, true, false]);
    assert_eq!(unsigned.equal(&signed)?, array![false, false, true]);
    assert_eq!(unsigned.greater_equal(&signed)?, array![true, true, true]);
    assert_eq!(array![0u8, 255].less(300)?, array![true, true]);
    assert_eq!(array![0u8, 255].less_equal(-1)?, array![false, false]);
    Ok(())
}

#[test]
fn compound_assignment_keeps_the_dtype() {
    for len in [1, 5000] {
        let (mut float, mut byte) = (nd::ones(len, F32).unwrap(), nd::ones(len, I8).unwrap());
        float += one(F64);
        byte += array![300i64];
        assert_eq!((float.dtype(), float.get::<f32>(-1).unwrap()), (F32, 2.0));
        assert_eq!((byte.dtype(), byte.get::<i8>(-1).unwrap()), (I8, 45));
    }
}

#[test]
fn an_operation_by_name_is_as_exact_as_its_method() -> ndweave::Result<()> {
    use ndweave::{array, f16, ops};

    let less = ops::get("less")?.apply([array![i64::MAX], array![1u64 << 63]])?;
    assert_eq!(less, array![true]);
    let next = ops::get("nextafter")?.apply([array![f16::ONE], array![f16::MAX]])?;
    assert_eq!(next, array![f16::ONE + f16::EPSILON]);
    Ok(())
}
