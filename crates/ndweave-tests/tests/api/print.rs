//! Printing. Unless a test says otherwise, the expected text is what NumPy 2.4 prints.

use ndweave::DType::*;
use ndweave::{self as nd, Complex, NdArray, Result, array};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

#[track_caller]
fn prints(array: NdArray, expected: &str) {
    assert_eq!(array.to_string(), expected);
}

fn counting<const N: usize>(shape: [usize; N]) -> NdArray {
    NdArray::from_vec((0..shape.iter().product::<usize>() as i64).collect(), shape).unwrap()
}

#[test]
fn every_dtype() {
    let values = array![1, 0];
    prints(values.cast(Bool), "[ True False]");
    for dtype in [I8, I16, I32, I64, U8, U16, U32, U64] {
        prints(values.cast(dtype), "[1 0]");
    }
    for dtype in [F16, BF16, F32, F64] {
        prints(values.cast(dtype), "[1. 0.]");
    }
    for dtype in [C64, C128] {
        prints(values.cast(dtype), "[1.+0.j 0.+0.j]");
    }
}

#[test]
fn integers_line_up() {
    prints(array![[1, -20], [300, 4]], "[[  1 -20]\n [300   4]]");
    prints(array![u64::MAX, 0], "[18446744073709551615                    0]");
    prints(array![true], "[ True]");
}

#[test]
fn floats_get_the_digits_of_their_dtype() {
    prints(array![1.0 / 3.0, 2.5, -0.0], "[ 0.33333333  2.5        -0.        ]");
    let values = array![1.0 / 3.0, 2.5];
    prints(values.cast(F32), "[0.33333334 2.5       ]");
    prints(values.cast(F16), "[0.3333 2.5   ]");
    // NumPy has no such dtype. The value is 0.333984375, and its neighbours are 0.002 away.
    prints(values.cast(BF16), "[0.334 2.5  ]");
    prints(array![NAN, 1.25, -INF], "[ nan 1.25 -inf]");
}

#[test]
fn large_small_and_spread_floats_get_exponents() {
    prints(array![1.0, 1000.0], "[   1. 1000.]");
    prints(array![1.0, 1001.0], "[1.000e+00 1.001e+03]");
    prints(array![1e-5, 1.5e-5], "[1.0e-05 1.5e-05]");
    prints(array![1e8], "[1.e+08]");
    prints(array![1e6f32], "[1.e+06]");
    prints(array![1e100, -1.25], "[ 1.00e+100 -1.25e+000]");
    prints(array![1e-5f32, 1.0 / 3.0], "[9.9999997e-06 3.3333334e-01]");
    prints(array![NAN, 1e10], "[   nan 1.e+10]");
}

#[test]
fn complex_parts_line_up_separately() {
    prints(array![Complex::new(1.0, 2.5), Complex::new(-3.25, -10.0)], "[ 1.   +2.5j -3.25-10.j ]");
    prints(array![Complex::new(NAN, INF), Complex::new(1e-9, 1.0)], "[   nan+infj 1.e-09 +1.j]");
}

#[test]
fn rank_zero_prints_as_a_number() {
    prints(nd::scalar(true), "True");
    prints(nd::scalar(-7), "-7");
    prints(nd::scalar(1.0), "1.0");
    prints(nd::scalar(1.0 / 3.0), "0.3333333333333333");
    prints(nd::scalar(1e16), "1e+16");
    prints(nd::scalar(1e-5), "1e-05");
    prints(nd::scalar(Complex::new(0.0, 2.0)), "2j");
    prints(nd::scalar(Complex::new(1.5, -2.0)), "(1.5-2j)");
    // Halfway between two decimals that both read back.
    prints(nd::scalar(2097152.25).cast(F32), "2.0971522e+06");
    // A power of two, for which the nearest four digits don't read back.
    prints(nd::scalar(0.015625).cast(F16), "0.01563");
}

#[test]
fn empty_arrays() {
    prints(counting([0]), "[]");
    prints(counting([2000, 0, 3]), "[]");
}

#[test]
fn blocks_are_set_apart_and_long_rows_wrap() {
    prints(counting([2, 2, 2]), "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
    prints(
        counting([2, 10]) / 7.0,
        "\
[[0.         0.14285714 0.28571429 0.42857143 0.57142857 0.71428571
  0.85714286 1.         1.14285714 1.28571429]
 [1.42857143 1.57142857 1.71428571 1.85714286 2.         2.14285714
  2.28571429 2.42857143 2.57142857 2.71428571]]",
    );
}

#[test]
fn the_middle_of_a_large_array_is_left_out() {
    assert!(!counting([1000]).to_string().contains("..."));
    prints(counting([1001]), "[   0    1    2 ...  998  999 1000]");
    let deepest = counting([1001]).expand_dims(Vec::from_iter(1..64)).unwrap().to_string();
    assert_eq!(deepest.replace(['[', ']', ' ', '\n'], ""), "012...9989991000");
    prints(
        counting([7, 300]),
        "\
[[   0    1    2 ...  297  298  299]
 [ 300  301  302 ...  597  598  599]
 [ 600  601  602 ...  897  898  899]
 ...
 [1200 1201 1202 ... 1497 1498 1499]
 [1500 1501 1502 ... 1797 1798 1799]
 [1800 1801 1802 ... 2097 2098 2099]]",
    );
    prints(
        counting([600, 2]).t(),
        "[[   0    2    4 ... 1194 1196 1198]\n [   1    3    5 ... 1195 1197 1199]]",
    );
}

#[test]
fn only_the_elements_shown_are_computed() -> Result<()> {
    let steps = counting([1 << 20]);
    // Costly enough for the engine to want to store it when it is used again.
    let differences = (&steps - steps.reshape([-1, 1])?).cast(F64);
    let terabytes = (differences.square().sqrt() + (&differences * 0.0).exp() - 1.0).cast(I64) * 2;
    for _ in 0..3 {
        let text = terabytes.to_string();
        let first = "[[      0       2       4 ... 2097146 2097148 2097150]";
        assert_eq!(text.lines().next(), Some(first));
    }
    Ok(())
}

#[test]
fn an_array_that_cannot_be_computed_prints_the_error() -> Result<()> {
    let petabytes = nd::scalar(1.0).broadcast_to(1 << 50)?.copy();
    let text = petabytes.to_string();
    assert!(text.starts_with("<print: ") && text.contains("memory"), "{text}");
    Ok(())
}

/// These follow Rust's numbers rather than NumPy.
#[test]
fn precision_and_width() {
    assert_eq!(format!("{:.3}", array![1e-9, -1234.5, NAN]), "[    0.000 -1234.500       nan]");
    assert_eq!(format!("{:.1}", array![Complex::new(1.0, -0.26)]), "[1.0-0.3j]");
    assert_eq!(format!("{:.3}", array![1, 20]), "[ 1 20]");
    assert_eq!(format!("{:8.3}", nd::scalar(-2.0 / 3.0)), format!("{:8.3}", -2.0 / 3.0));
}

#[test]
fn each_element_is_padded_and_signed_as_a_rust_number_is() {
    macro_rules! check {
        ($x:expr, $y:expr; $($format:literal)*) => {$(
            let (x, y) = (format!($format, $x), format!($format, $y));
            assert_eq!(format!($format, array![$x, $y]), format!("[{x} {y}]"));
            assert_eq!(format!($format, nd::scalar($y)), y);
        )*};
    }
    check!(2.0, -31.25; "{:8.3}" "{:+8.2}" "{:08.2}" "{:+08.2}" "{:<8.2}" "{:*^9.2}" "{:é>9.2}");
    check!(7, -120; "{:5}" "{:+5}" "{:05}" "{:<5}" "{:_^7}");
    assert_eq!(format!("{:+.2}", array![0.0, 2.0]), "[+0.00 +2.00]");
    assert_eq!(format!("{:2}", array![1, 100]), "[  1 100]");
    assert_eq!(format!("{:6}", array![[1.0], [2.25]]), "[[  1.  ]\n [  2.25]]");
    assert_eq!(format!("{:05.1}", array![NAN, 1.0]), "[  nan 001.0]");
    assert_eq!(format!("{:+6}", array![true, false]), "[  True  False]");
    assert_eq!(format!("{:+11.1}", array![Complex::new(1.0, 2.0)]), "[  +1.0+2.0j]");
    assert_eq!(format!("{:3?}", array![1, 2]), "array([  1,   2], shape=(2), dtype=I32)");
}

#[test]
fn exponents_on_request() {
    assert_eq!(format!("{:.2e}", array![1e-7, -2e-9, NAN]), "[ 1.00e-07 -2.00e-09       nan]");
    assert_eq!(format!("{:e}", array![0.0, 12.5]), "[0.00e+00 1.25e+01]");
    assert_eq!(format!("{:.1e}", array![9.99e99, 1.0]), "[1.0e+100 1.0e+000]");
    assert_eq!(format!("{:.1e}", array![Complex::new(10.0, -0.5)]), "[1.0e+01-5.0e-01j]");
    assert_eq!(format!("{:+10.1e}", nd::scalar(1234.0)), "  +1.2e+03");
    assert_eq!(format!("{:e}", nd::scalar(0.1f32)), "1e-01");
    assert_eq!(format!("{:.1e}", array![1, 20]), "[ 1 20]");
    assert_eq!(format!("{:.65535e}", nd::scalar(1.0)), format!("1.{}e+00", "0".repeat(65535)));
}

#[test]
fn debug_adds_the_shape_and_dtype() {
    assert_eq!(format!("{:?}", nd::scalar(true)), "array(True, shape=(), dtype=Bool)");
    assert_eq!(format!("{:?}", counting([0, 3])), "array([], shape=(0,3), dtype=I64)");
    assert_eq!(
        format!("{:?}", counting([2, 12]).cast(F32)),
        "\
array([[ 0.,  1.,  2.,  3.,  4.,  5.,  6.,  7.,  8.,  9., 10., 11.],
       [12., 13., 14., 15., 16., 17., 18., 19., 20., 21., 22., 23.]],
      shape=(2,12), dtype=F32)"
    );
}

#[test]
fn an_array_of_many_short_axes_is_not_spelled_out() {
    let huge = ndweave::scalar(1u8).broadcast_to([6; 11]).unwrap();
    assert_eq!(huge.to_string(), "<shape (6,6,6,6,6,6,6,6,6,6,6) has too much to show>");
}
