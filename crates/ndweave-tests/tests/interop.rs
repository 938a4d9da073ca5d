//! The `ndarray` and `serde` features.

use fastrand::Rng;
use ndarray::{ArrayD, Axis, IxDyn, ShapeBuilder, Slice};
use ndweave::runtime::profile;
use ndweave::{DType, NdArray, Result, Shape, array};
use ndweave_tests::model::{DTYPES, random};

#[test]
fn any_layout_is_lent_to_ndarray_without_a_copy() -> Result<()> {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let shape = random::shape(rng, 3000);
        let narrower = random::narrower(rng, &shape);
        let model = random::values(rng, &narrower, DType::I32, 9);
        let a = random::layout(rng, &model).broadcast_to(&shape)?;
        let view = a.as_ndarray::<i32>()?;
        assert_eq!(view.shape(), shape);
        assert!(view.iter().eq(a.as_slice::<i32>()?), "seed {seed}");
        assert_eq!(NdArray::try_from(view)?, a);
    }
    let a = ndweave::ones([100, 100], DType::F32)?.t();
    assert_eq!(profile(|| a.as_ndarray::<f32>().map(drop)).1.bytes_copied(), 0);
    Ok(())
}

#[test]
fn ndarrays_allocation_is_taken_and_given_back() -> Result<()> {
    for by_columns in [false, true] {
        let theirs =
            ArrayD::from_shape_fn(IxDyn(&[3, 4, 5]).set_f(by_columns), |ix| ix[0] + 10 * ix[2]);
        let (expected, address) = (theirs.clone(), theirs.as_ptr());
        let back = ArrayD::<usize>::try_from(NdArray::try_from(theirs)?)?;
        assert_eq!((back.as_ptr(), &back), (address, &expected));

        let mut stepped = back;
        stepped.slice_axis_inplace(Axis(2), Slice::new(1, None, -2));
        let (expected, address) = (stepped.clone(), stepped.as_ptr());
        let ours = NdArray::try_from(stepped)?;
        let view = ours.as_ndarray::<usize>()?;
        assert_eq!((view.as_ptr(), view), (address, expected.view()));
    }
    assert_eq!(NdArray::try_from(ndarray::Array2::<u8>::zeros((0, 3)))?.shape(), [0, 3]);
    Ok(())
}

#[test]
fn every_dtype_survives_text_and_binary_formats() {
    for (seed, dtype) in (0..).zip(DTYPES.repeat(8)) {
        let rng = &mut Rng::with_seed(seed);
        let shape = random::shape(rng, 200);
        let model = random::values(rng, &shape, dtype, 3);
        let a = random::layout(rng, &model);
        // A `Value` reorders the fields.
        let json = serde_json::to_string(&a).unwrap();
        let value: serde_json::Value = serde_json::from_str(&json).unwrap();
        model.assert_is(&serde_json::from_str(&json).unwrap(), &seed);
        model.assert_is(&serde_json::from_value(value).unwrap(), &seed);
        model.assert_is(&postcard::from_bytes(&postcard::to_allocvec(&a).unwrap()).unwrap(), &seed);
    }
}

#[test]
fn the_serialised_form_is_fixed() {
    assert_eq!(postcard::to_allocvec(&array![[7u8, 8]]).unwrap(), [2, 1, 2, 5, 2, 7, 8]);
    assert_eq!(
        serde_json::to_string(&(Shape::from([2, 3]), DType::BF16)).unwrap(),
        r#"[[2,3],"BF16"]"#
    );
    let error = serde_json::from_str::<NdArray>(r#"{"shape":[9999999999],"data":{"F32":[1]}}"#);
    assert!(error.unwrap_err().to_string().contains("needs 9999999999 values, not 1"));
}
