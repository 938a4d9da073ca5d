//! Bad input gives an error that names the operation and the values, and changes nothing.

use std::error::Error as _;
use std::io;

use ndweave::DType::{F32, U8};
use ndweave::ErrorKind::*;
use ndweave::io::{Bundle, Csv, Reader};
use ndweave::learn::{AdaGrad, Batches, DataSet, Pca, Scaler};
use ndweave::{self as nd, Complex, Error, NdArray, Result, array, s};
use ndweave_tests::model::DTYPES;

fn error<T>(result: Result<T>) -> Error {
    result.err().expect("an error")
}

#[test]
fn messages_name_the_operation_and_the_values() {
    let mut a = array![[1u8, 2, 3], [4, 5, 6]];
    let before = a.copy();
    let mut optimiser = AdaGrad::new(0.1);
    let _ = optimiser.step(&a).unwrap();
    let cases = [
        (error(a.try_add(a.t())), Shape, "add: cannot broadcast (2,3) with (3,2)"),
        (error(a.try_add(300)), Value, "add: the number 300 does not fit U8"),
        (error(a.try_mul(-1)), Value, "multiply: the number -1 does not fit U8"),
        (error(a.try_bitand(0.5)), DType, "bitwise_and: not defined for F64"),
        (
            error(a.try_add_assign(0.5)),
            DType,
            "add: the result is F64, which an array of U8 cannot hold",
        ),
        (error(a.try_div_assign(2)), DType, "divide: the result is F64"),
        (
            error(a.try_sub_assign(array![[[1u8]], [[2]]])),
            Shape,
            "subtract: cannot broadcast (2,1,1) to (2,3)",
        ),
        (error(a.set(s![0], array![1, 2])), Shape, "set: cannot broadcast (2) to (3)"),
        (error(a.set([0, 0], 256)), Value, "set: the number 256 does not fit U8"),
        (error(a.set(.., f64::NAN)), Value, "set: the number NaN does not fit U8"),
        (error(a.set(.., array![Complex::new(1.0, 1.0)])), DType, "set: C128 values would lose"),
        (error(a.set([2, 0], 1)), Index, "set: index 2 is out of range for axis 0 of shape (2,3)"),
        (error(a.update(0, |_| Err(Error::other("mine")))), Other, "mine"),
        (error(a.update(0, |row| row.slice(1..))), Shape, "update: cannot broadcast (2) to (3)"),
        (error(a.slice(s![0, 0, 0])), Index, "slice: 3 indices are too many for shape (2,3)"),
        (error(a.slice(s![..;0])), Index, "slice: a step cannot be 0"),
        (error(a.slice(s![Ellipsis, Ellipsis])), Index, "slice: an index can have one Ellipsis"),
        (
            error(a.column(usize::MAX)),
            Index,
            "column: index 18446744073709551615 is out of range for axis 1",
        ),
        (error(a.get::<u8>(0)), Index, "get: shape (2,3) needs 2 integer indices"),
        (error(a.item::<u8>()), Shape, "item: shape (2,3) has 6 elements"),
        (error(a.as_slice::<f32>()), DType, "as_slice: the array holds U8, not F32"),
        (error(a.elements::<u8, 3>()), Shape, "elements: expected rank 3, but the shape is (2,3)"),
        (error(a.sum(i64::MIN)), Axis, "sum: axis -9223372036854775808 is out of range for rank 2"),
        (error(a.mean([1, -1])), Axis, "mean: axis 1 is repeated in [1, -1]"),
        (error(a.slice(..0).unwrap().argmax(0)), Shape, "argmax: shape (0,3) has no elements"),
        (error(a.softmax(2)), Axis, "softmax: axis 2 is out of range"),
        (error(a.standardize(0, -1.0)), Value, "standardize: eps is -1"),
        (error(a.reshape([4, -1])), Shape, "reshape: cannot reshape (2,3) to [4, -1]"),
        (
            error(a.reshape([-1, -1])),
            Shape,
            "reshape: cannot reshape (2,3) to [-1, -1]: -1 is ambiguous",
        ),
        (error(a.reshape([1u64 << 63, 2, 6])), Shape, "reshape: cannot reshape (2,3)"),
        (error(a.permute(0)), Axis, "permute: [0] must list every axis"),
        (error(a.squeeze(0)), Shape, "squeeze: axis 0 of shape (2,3) is not of length 1"),
        (error(a.split::<2>(1)), Shape, "split: axis 1 of shape (2,3) has no 2 equal parts"),
        (error(a.broadcast_to([3, 3])), Shape, "broadcast_to: cannot broadcast (2,3) to (3,3)"),
        (
            error(a.matmul(&a)),
            Shape,
            "matmul: cannot multiply (2,3) by (2,3): inner lengths 3 and 2",
        ),
        (
            error(a.one_hot(usize::MAX, F32)),
            Shape,
            "one_hot: shape (2,3,18446744073709551615) is too large",
        ),
        (
            error(NdArray::from_vec(vec![1, 2], [3])),
            Shape,
            "from_vec: shape (3) needs 3 values, not 2",
        ),
        (
            error(nd::zeros([1 << 32, 1 << 32], U8)),
            Shape,
            "zeros: shape (4294967296,4294967296) is too large",
        ),
        (
            error(nd::ones([0, usize::MAX], U8)),
            Shape,
            "ones: shape (0,18446744073709551615) is too large",
        ),
        (error(nd::empty([1; 65], U8)), Shape, "empty: 65 axes are more than the 64 allowed"),
        (error(nd::eye(usize::MAX, U8)), Shape, "eye: shape"),
        (error(nd::arange(0, 1, 0, U8)), Value, "arange: the step cannot be 0"),
        (error(nd::arange(0, 300, 1, U8)), Value, "arange: the number 299 does not fit U8"),
        (error(nd::arange(0.0, 1e300, 1.0, F32)), Shape, "arange: shape"),
        #[cfg(not(feature = "cuda"))]
        (
            error(nd::Context::gpu(0)),
            Unsupported,
            "Context::gpu: GPU 0 needs ndweave's `cuda` feature",
        ),
        (error(nd::linalg::eigh(&a)), Shape, "eigh: shape (2,3) is not that of square matrices"),
        (
            error(Pca::fit(&a, 4)),
            Value,
            "Pca::fit: cannot take 4 components of 2 rows and 3 columns",
        ),
        (
            error(Scaler::standard(&a, 0).unwrap().transform(a.t())),
            Shape,
            "Scaler::transform: expected 3 columns",
        ),
        (
            error(optimiser.step(a.t())),
            Shape,
            "AdaGrad::step: the gradient has shape (3,2), but the history (2,3)",
        ),
    ];
    for (error, kind, start) in cases {
        assert!(
            error.kind() == kind && error.to_string().starts_with(start),
            "{error:?} is not {start}"
        );
    }
    assert_eq!(a, before);
}

#[test]
fn messages_give_a_remedy_where_it_would_work() -> Result<()> {
    let mut a = array![[1, 2, 3], [4, 5, 6]];
    let (mask, folder) = (array![true, false], tempfile::tempdir()?);
    let (images, weights) = (nd::ones([1, 8, 8, 3], F32)?, nd::ones([2, 3, 3, 3], F32)?);
    let cases = [
        (error(a.row(0)?.try_add_assign(array![[1, 2, 3]])), "leading axes of length 1"),
        (error(a.row(0)?.try_add_assign(&a)), "the shape of the array written to"),
        (error(a.try_sub(a.sum(1)?)), "or use `expand_dims`"),
        (error(a.try_sub(array![1, 2, 3, 4])), "lengths must be equal or 1"),
        (error(a.try_div_assign(2)), "cast it first, or use `floor_divide`"),
        (error(a.try_div_assign(0.5)), "cast it first"),
        (error(a.set_where(&mask, 0)), "use `set_filtered`"),
        (error(a.set_where(array![2, 0, 1], 0)), "not I32: for indices, use `take` or `put`"),
        (error(a.set(Vec::<usize>::new(), 0)), "on one axis, use `take` or `put`"),
        (error(a.slice_axis(0, nd::s![0, 1])), "not 2: for several positions on it, use `take`"),
        (error(a.permute(..)), "to reverse them, use `t`"),
        (error(a.take(&mask, 0)), "for a mask, use `filter` or `set_filtered`"),
        (error(a.take(array![1.0f32], 0)), "not of F32: cast it to I64"),
        (error(a.take_along_axis([0, 1], -1)), "not 1: use `expand_dims(1)`"),
        (error(a.pick(array![[0], [1]], 1)), "(2), which is shape (2,3) without axis 1"),
        (
            error(nd::signal::Conv2d::new().apply(images, weights)),
            "take 3: images are (batch,channels,height,width)",
        ),
        (error(nd::io::save(folder.path().join("a.unknown"), &a)), "to `save_as` or `save_all_as`"),
    ];
    for (error, end) in cases {
        assert!(error.to_string().ends_with(end), "{error} does not end in {end}");
    }
    Ok(())
}

#[test]
#[should_panic(expected = "add: cannot broadcast (2) with (3)")]
fn an_operator_panics_with_its_twins_message() {
    let _ = array![1, 2] + array![1, 2, 3];
}

#[test]
#[should_panic(expected = "index [0, 2] is out of range for shape (2,2)")]
fn element_indexing_checks_each_axis() {
    let _ = array![[1, 2], [3, 4]].elements::<i32, 2>().unwrap()[[0, 2]];
}

#[test]
fn errors_pass_through_io_errors_and_back() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        (error(nd::io::load(folder.path().join("missing"))), io::ErrorKind::NotFound),
        (error(nd::io::from_bytes(b"\x93NUMPY")), io::ErrorKind::InvalidData),
        (error(array![1].sum(3)), io::ErrorKind::InvalidInput),
        (Error::other("mine"), io::ErrorKind::Other),
    ];
    for (ours, kind) in cases {
        let theirs = io::Error::from(ours.clone());
        assert_eq!((theirs.kind(), theirs.to_string()), (kind, ours.to_string()));
        let back = Error::from(theirs);
        assert_eq!((back.kind(), back.to_string()), (ours.kind(), ours.to_string()));
    }
}

#[test]
fn a_wrapped_error_is_not_its_own_source() {
    assert!(Error::other("mine").source().is_none());

    let inner = Error::from(io::Error::from(io::ErrorKind::TimedOut));
    assert!(inner.get_ref().is_none());
    let outer = Error::other(inner);
    assert!(outer.get_ref().unwrap().is::<Error>());
    assert!(outer.source().unwrap().is::<io::Error>());
}

#[test]
fn a_dtype_parses_from_its_name_alone() -> Result<()> {
    for dtype in DTYPES {
        assert_eq!(dtype.to_string().parse::<nd::DType>()?, dtype);
        assert_eq!(dtype.to_string().to_lowercase().parse::<nd::DType>()?, dtype);
    }
    for name in ["", "f", "f32 ", "f128"] {
        assert_eq!(Error::from(name.parse::<nd::DType>().unwrap_err()).kind(), Value);
    }
    Ok(())
}

#[test]
fn the_types_have_the_promised_traits() {
    fn shared<T: Send + Sync + std::fmt::Debug + 'static>() {}
    fn check<T: Send + Sync + Clone + std::fmt::Debug + 'static>() {}
    let _ = (check::<NdArray>, check::<Error>, check::<nd::Shape>, check::<nd::Slices>);
    let _ = (check::<nd::Axes>, check::<nd::Index>, check::<nd::Spec>, check::<nd::Context>);
    let _ = (shared::<Reader>, check::<Bundle>, check::<nd::io::Entry>, check::<Csv>);
    let _ = (check::<nd::random::Rng>, check::<nd::runtime::Profile>, check::<nd::ops::Operation>);
    let _ = (check::<DataSet>, check::<Batches>, check::<Pca>, check::<Scaler>, check::<AdaGrad>);
    let _ = (check::<nd::fft::Fft>, check::<nd::signal::Conv2d>, check::<nd::signal::Pool>);
    assert_eq!(size_of::<Error>(), size_of::<usize>());
    assert_eq!(NdArray::default().shape(), [0]);
}
