//! What ND4J's operations give, in the forms that the porting guide shows.

use ndweave::DType::{F32, I32};
use ndweave::{self as nd, NdArray, Result, array, layout, linalg, ops, s};

const S: [usize; 3] = [2, 3, 4];
const T: [usize; 4] = [2, 3, 4, 5];

fn counting(shape: &[usize]) -> Result<NdArray> {
    nd::arange(0, shape.iter().product::<usize>(), 1, I32)?.reshape(shape)
}

#[test]
fn layout_counts_slices_vectors_and_tensors() -> Result<()> {
    use layout::*;
    assert_eq!([length_per_slice(S, 0)?, length_per_slice(T, 0)?], [12, 60]);
    assert_eq!(length_per_slice(T, [1, 2])?, 10);
    assert_eq!([num_vectors(S)?, num_vectors(T)?, num_vectors(7)?], [6, 24, 1]);
    assert_eq!([vectors_per_slice(S, 0)?, vectors_per_slice(T, 0)?], [3, 12]);
    assert_eq!(vectors_per_slice(T, [0, 1])?, 4);
    assert_eq!([matrices_per_slice(S)?, matrices_per_slice(T)?], [1, 3]);
    assert_eq!([tensors_per_slice(T, [4, 5])?, tensors_per_slice(S, [2, 2])?], [3, 3]);
    Ok(())
}

#[test]
fn layout_finds_offsets() -> Result<()> {
    use layout::*;
    assert_eq!([offset_for_slice(S, 1)?, offset_for_slice(S, 9)?], [12, 108]);
    let slices: Result<Vec<_>> = (0..6).map(|i| slice_offset_for_tensor(T, i, [4, 5])).collect();
    assert_eq!(slices?, [0, 0, 0, 1, 1, 1]);
    assert_eq!([map_index_onto_tensor(T, 2, [0, 1])?, map_index_onto_vector(S, 2)?], [40, 8]);
    assert_eq!([row_number(S, 9)?, row_number(S, 99)?], [2, 5]);
    assert_eq!([linear_offset(S, [1, 2, 6], 9)?, linear_offset(S, [12, 4, 1], 9)?], [10, 9]);
    let offsets = linear_offsets(S, [1, 2, 6])?;
    assert_eq!(offsets.slice(..6)?, array![0, 6, 12, 18, 2, 8]);
    assert_eq!(offsets, counting(&[4, 3, 2])?.t().ravel());
    Ok(())
}

#[test]
fn layout_refuses_bad_axes_low_ranks_zero_divisors_and_overflow() {
    assert!(layout::length_per_slice(S, 3).is_err());
    assert!(layout::matrices_per_slice([2, 3]).is_err());
    assert!(layout::tensors_per_slice(S, [0, 2]).is_err());
    assert!(layout::offset_for_slice(S, usize::MAX).is_err());
}

#[test]
fn shapes_change() -> Result<()> {
    let a = counting(&[2, 3])?;
    assert_eq!(a.t().ravel(), array![0, 3, 1, 4, 2, 5]);
    assert_eq!(a.permute([1, 0])?.expand_dims(1)?, array![[[0, 3]], [[1, 4]], [[2, 5]]]);
    assert_eq!(a.tile([2, 2])?, NdArray::from_fn([4, 6], |ix| ix[0] % 2 * 3 + ix[1] % 3)?);
    assert_eq!(nd::stack(vec![&a; 4], 0)?, a.broadcast_to([4, 2, 3])?);
    assert_eq!(a.flip(..)?, array![[5, 4, 3], [2, 1, 0]]);
    assert_eq!(counting(&[1, 2, 2])?.flip([1, 2])?, array![[[3, 2], [1, 0]]]);
    assert_eq!(array![[1, 2], [3, 4]].rot90(-1)?, array![[3, 1], [4, 2]]);
    assert_eq!(a.pad([(0, 1), (0, 1)], 0)?, array![[0, 1, 2, 0], [3, 4, 5, 0], [0, 0, 0, 0]]);
    assert_eq!(a.diagonal(1)?, array![1, 5]);
    assert_eq!(array![1.9, -1.9].to_vec::<i32>()?, [1, -1]);
    Ok(())
}

#[test]
fn parts_are_selected_and_written() -> Result<()> {
    let a = counting(&S)?;
    assert_eq!(a.lanes(1)?.nth(5), Some(a.slice(s![1, .., 1])?));
    assert_eq!(a.axis_iter(2)?.nth(3), Some(a.slice(s![.., .., 3])?));
    assert_eq!(a.row(0)?.take([0, 2], 0)?.take([1, 3], 1)?, array![[1, 3], [9, 11]]);

    let mut b = array![[f64::NAN, 2.0], [-3.0, 4.0]];
    b.set_where(b.isnan(), 1e-5)?;
    b.set_where(b.less(0)?, b.map(|x: f64| x * x)?)?;
    b.set_diagonal(b.diagonal(0)?.map(|x: f64| -x)?)?;
    assert_eq!(b, array![[-1e-5, 2.0], [9.0, -4.0]]);
    Ok(())
}

#[test]
fn vectors_combine_with_rows_and_columns() -> Result<()> {
    let (a, v) = (array![[1, 2], [3, 4]], array![10, 20]);
    assert_eq!(&a + &v, array![[11, 22], [13, 24]]);
    assert_eq!(&a + v.expand_dims(1)?, array![[11, 12], [23, 24]]);
    assert_eq!([5 - &a, 12.0 / &a], [array![[4, 3], [2, 1]], array![[12, 6], [4, 3]]]);
    assert_eq!(array![1.000_005, 1.000_02].isclose(1, 0.0, 1e-5)?, array![true, false]);
    Ok(())
}

#[test]
fn transforms_have_none_of_nd4js_faults() -> Result<()> {
    let a = array![-2.5, -1.0, 0.0, 0.5, 1.0, 2.5];
    assert_eq!(a.round(), array![-2, -1, 0, 0, 1, 2]);
    assert_eq!((&a + 0.5).floor(), array![-2, -1, 0, 1, 1, 3]);
    assert_eq!(a.sign(), array![-1, -1, 0, 1, 1, 1]);
    assert_eq!(a.hard_tanh(), array![-1.0, -1.0, 0.0, 0.5, 1.0, 1.0]);
    assert_eq!(a.hard_tanh_derivative(), array![0, 1, 1, 1, 1, 0]);
    assert!(a.sigmoid_derivative().allclose(a.sigmoid() * (1.0 - a.sigmoid()), 1e-14, 0.0)?);
    assert_eq!(a.maxout(3, 0)?, array![0.0, 2.5]);
    assert!(a.maxout(4, 0).is_err());

    let stable = array![-1e3f32, 1e3].stabilize(2.0)?;
    assert!(stable.allclose(array![-87.3365, 87.3365] / 2, 1e-6, 0.0)?);
    assert!((stable * 2).exp().isfinite().all(..)?.item()?);
    Ok(())
}

#[test]
fn accumulations_take_magnitudes() -> Result<()> {
    let (a, zero) = (array![[3.0, 0.0], [0.0, -4.0]], nd::zeros([2, 2], F32)?);
    assert_eq!(a.abs().argmax(..)?, nd::scalar(3));
    for (p, norm) in [(1.0, 7), (2.0, 5), (f64::INFINITY, 4)] {
        assert_eq!(linalg::vector_norm(&a, p, ..)?, nd::scalar(norm));
    }
    assert_eq!(linalg::manhattan(&a, &zero, ..)?, nd::scalar(7));
    assert_eq!(linalg::normalize(&zero, ..)?, zero);
    assert_eq!(a.ravel().cumsum(0)?, array![3, 3, 3, -1]);
    Ok(())
}

#[test]
fn every_transform_and_accumulation_has_its_name() -> Result<()> {
    let a = array![0.25, 0.5, 0.75, 1.0];
    let transforms = "abs acos asin atan ceil cos exp floor hardtanh identity log negative pow \
        relu round sigmoid sign sin softmax sqrt stabilize tanh";
    for name in transforms.split(' ') {
        assert_eq!(ops::get(name)?.apply([&a])?.shape(), [4], "{name}");
    }
    for name in "sum prod max min norm1 norm2 std var".split(' ') {
        assert_eq!(ops::get(name)?.apply([&a])?.ndim(), 0, "{name}");
    }
    for name in ["euclidean", "manhattan", "cosine"] {
        assert_eq!(ops::get(name)?.apply([&a, &a])?.ndim(), 0, "{name}");
    }
    assert_eq!(ops::get("pow")?.apply([&a])?, a.square());
    assert_eq!(ops::get("stabilize")?.apply([&a * 200])?, (&a * 200).stabilize(1.0)?);
    assert_eq!(ops::get("maxout")?.apply([a.reshape([2, 2])?])?, array![[0.5], [1.0]]);
    assert_eq!(ops::get("var")?.apply([array![1, 3]])?, nd::scalar(2));
    assert!(ops::get("softplus").is_err());
    Ok(())
}
