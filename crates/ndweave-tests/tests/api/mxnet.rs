//! What MXNet's operations give, in the forms that the porting guide shows.

use std::collections::HashSet;

use ndweave::DType::{Bool, F32};
use ndweave::{self as nd, Context, NdArray, Result, Shape, array, s};

#[test]
fn arrays_are_made_in_a_context() -> Result<()> {
    let cpu = Context::cpu();
    assert_eq!(cpu.scope(Context::current), cpu);
    assert_eq!(nd::zeros([2, 3], (F32, cpu))?, nd::full([2, 3], 0, F32)?);
    assert_eq!(NdArray::from_slice(&[1, 2], [2, 1])?.to(cpu)?, array![[1], [2]]);
    assert!(NdArray::from_slice(&[1, 2], [3]).is_err());
    nd::wait_all()
}

#[test]
fn ranges_step_and_repeat() -> Result<()> {
    assert_eq!(nd::arange(5, 0, -2, F32)?, array![5, 3, 1]);
    assert_eq!(nd::arange(0.0, 3.0, 1.0, F32)?, array![0, 1, 2]);
    assert_eq!(nd::arange(2, 6, 1.5, F32)?.repeat(2, 0)?, array![2.0, 2.0, 3.5, 3.5, 5.0, 5.0]);
    assert_eq!(nd::arange(3, 3, 1, F32)?.shape(), [0]);
    assert!(nd::arange(0, 3, 0, F32).is_err());
    Ok(())
}

#[test]
fn joined_arrays_match_on_their_other_axes() -> Result<()> {
    let a = array![[1, 2]];
    assert_eq!([nd::concat([&a], 0)?, nd::concat([&a, &a], 0)?], [a.clone(), a.tile([2, 1])?]);
    assert!(nd::concat([a.t(), a], 0).is_err() && nd::concat(Vec::<NdArray>::new(), 0).is_err());
    Ok(())
}

#[test]
fn comparisons_extremes_and_powers_broadcast() -> Result<()> {
    let greater = array![[1], [2]].greater(array![1, 2])?;
    assert_eq!((greater.dtype(), greater.cast(F32)), (Bool, array![[0, 0], [1, 0]]));
    let nan = array![f32::NAN];
    assert_eq!([nan.greater_equal(&nan)?, nan.not_equal(&nan)?], [array![false], array![true]]);
    assert_eq!(array![1, 5].maximum(3)?, array![3, 5]);
    assert_eq!(nan.maximum(1)?.isnan() & array![1].minimum(&nan)?.isnan(), array![true]);

    let a = array![1.0f32, 2.0, 3.0];
    assert_eq!([a.pow(2)?, nd::pow(2, &a)?], [array![1, 4, 9], array![2, 4, 8]]);
    assert_eq!(array![0.0].pow(0)?, array![1]);
    assert_eq!(array![-8.0].pow(0.5)?.isnan(), array![true]);
    Ok(())
}

#[test]
fn one_hot_truncates_and_never_wraps() -> Result<()> {
    let mut out = nd::ones([5, 3], F32)?;
    out.set(.., array![1.9f32, 3.0, -1.0, f32::NAN, -0.5].one_hot(3, F32)?)?;
    assert_eq!(out, array![[0, 1, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [1, 0, 0]]);
    Ok(())
}

#[test]
fn broadcast_like_stretches_all_axes_or_some() -> Result<()> {
    let mut out = nd::zeros([2, 3], F32)?;
    out.set(.., array![[1], [2]].broadcast_like(&out)?)?;
    assert_eq!(out, array![[1, 1, 1], [2, 2, 2]]);
    assert_eq!(array![7].broadcast_like(&out)?.shape(), [2, 3]);

    let (a, b) = (array![[[1], [2]]], nd::zeros([5, 6, 7, 8], F32)?);
    let stretched = a.broadcast_like_axes(&b, [0, 2], [1, 3])?;
    assert_eq!(stretched.shape(), [6, 2, 8]);
    assert_eq!(stretched.slice(s![5, .., 7])?, array![1, 2]);
    assert_eq!(a.broadcast_like_axes(&b, [-1, 0], [1, -1])?.shape(), [8, 2, 6]);
    for (axes, like) in [(vec![], vec![]), (vec![0, 2], vec![1]), (vec![1], vec![1])] {
        assert!(a.broadcast_like_axes(&b, axes, like).is_err());
    }
    Ok(())
}

#[test]
fn shapes_are_values() -> Result<()> {
    let (s, empty) = (Shape::from([2, 3, 4]), Shape::default());
    assert_eq!((s[1], s.get(3), s.head(), empty.head()), (3, None, Some(2), None));
    assert_eq!((s.rank(), s.product(), empty.product()), (3, 24, 1));
    assert_eq!([s.drop(1), s.drop(9), s.drop(-1)], [[3, 4].into(), empty.clone(), 4.into()]);
    assert_eq!(s.slice(1, 9), [3, 4]);
    assert_eq!(s.to_vec(), [2, 3, 4]);
    assert!(HashSet::from([Shape::from([2, 3]).concat([4])]).contains(&s));
    for (shape, text) in [(s, "(2,3,4)"), (3.into(), "(3)"), (empty, "()")] {
        assert_eq!((shape.to_string(), text.parse()?), (text.to_string(), shape));
    }
    Ok(())
}

#[test]
fn a_bundle_collects_from_maps_lists_and_bundles() {
    use ndweave::io::Bundle;

    let (w, b) = (array![1, 2], array![3]);
    let (named, unnamed) = (Bundle::named([("b", &b), ("w", &w)]), Bundle::unnamed([&b, &w]));
    let map = std::collections::BTreeMap::from([("b".to_owned(), &b), ("w".to_owned(), &w)]);
    assert_eq!(Bundle::from_iter(&map), named);
    assert_eq!(Bundle::from_iter(map), named);
    assert_eq!(Bundle::from_iter([&b, &w]), unnamed);
    assert_eq!(Bundle::from_iter([b.clone(), w.clone()]), unnamed);
    for bundle in [named, unnamed, Bundle::default()] {
        assert_eq!(Bundle::from_iter(&bundle), bundle);
        assert_eq!(Bundle::from_iter(bundle.clone()), bundle);
    }
    assert_eq!(Bundle::from_iter([(None, &b), (Some("w"), &w)]).names().unwrap(), ["", "w"]);
}

#[test]
fn recipes_round_and_divide_as_mxnet_does() -> Result<()> {
    let a = array![-2.5f32, -0.5, 0.5, 1.5, 2.5];
    assert_eq!(a.sign() * (a.abs() + 0.5).floor(), array![-3, -1, 1, 2, 3]); // `round`
    assert_eq!((&a - 0.5).ceil(), array![-3, -1, 0, 1, 2]); // `rint`
    let (a, b) = (array![-7, 7, 5], array![2, -2, 2]);
    assert_eq!((&a / &b).cast(a.dtype()), array![-3, -3, 2]);
    Ok(())
}

#[test]
fn indices_are_clipped_or_wrapped_on_request() -> Result<()> {
    let (a, indices) = (array![10, 20, 30], array![4, -1, 1]);
    assert!(a.take(&indices, 0).is_err());
    assert_eq!(a.take(indices.clip(0, 2)?, 0)?, array![30, 10, 20]);
    assert_eq!(a.take(&indices % 3, 0)?, array![20, 30, 20]);
    Ok(())
}
