//! Data sets against naive indexing, and what the composed operations cost.

use ndweave::DType::{F16, F32, F64, I64};
use ndweave::learn::{self, AdaGrad, DataSet, Loss, Scaler};
use ndweave::random::Rng;
use ndweave::{self as nd, Complex, ErrorKind, NdArray, Result, array, runtime};
use ndweave_tests::model::random::{layout, pick, values};
use ndweave_tests::model::{DTYPES, Naive};
use ndweave_tests::turn::{for_each_seed, turn};

#[test]
fn shuffling_splitting_and_batching_keep_each_example_whole_and_once() {
    for_each_seed(60, |seed, rng| {
        let (rows, dtype) = (pick(rng, &[0, 1, 2, 7, 64, 1025]), pick(rng, &DTYPES));
        let shape = [&[rows][..], pick(rng, &[&[][..], &[3], &[2, 2], &[0]])].concat();
        let naive = values(rng, &shape, dtype, 20);
        let mut data =
            DataSet::new(layout(rng, &naive), nd::arange(0, rows, 1, I64).unwrap()).unwrap();
        data.shuffle(&mut Rng::new(seed)).unwrap();

        let (count, size) = (rng.usize(..=rows), pick(rng, &[1, 5, 64, usize::MAX]));
        let (train, test) = data.split(count).unwrap();
        let batches = train.batches(size).unwrap();
        assert_eq!((batches.len(), test.len()), (count.div_ceil(size), rows - count));
        assert!(batches.clone().rev().skip(1).all(|batch| batch.len() == size));

        let mut order = Vec::new();
        for part in batches.chain([test]) {
            let labels = part.labels().to_vec::<usize>().unwrap();
            let shape = [&[labels.len()], &shape[1..]].concat();
            Naive::from_fn(&shape, dtype, |at| naive.at(&[&[labels[at[0]]], &at[1..]].concat()))
                .assert_is(part.features(), &seed);
            order.extend(labels);
        }
        assert!(rows < 64 || !order.is_sorted());
        order.sort();
        assert!(order.into_iter().eq(0..rows));
    });
}

#[test]
fn batches_are_skipped_without_counting_them() -> Result<()> {
    let _turn = turn();
    let endless = nd::scalar(1).broadcast_to((1 << 57) + 1)?;
    let mut batches = DataSet::new(&endless, &endless)?.batches(2)?;
    assert_eq!(batches.nth(1 << 56).map(|batch| batch.len()), Some(1));
    assert_eq!(batches.next(), None);
    Ok(())
}

#[test]
fn failures_name_their_cause_and_change_nothing() -> Result<()> {
    let _turn = turn();
    let mut data = DataSet::new(array![[1, 2], [3, 4]], array![0, 1])?;
    let (mut optimiser, mut fresh) = (AdaGrad::new(0.1), AdaGrad::new(0.1));
    optimiser.set_history(array![[1.0], [2.0]])?;
    let (mut z, mut w) = (array![Complex::new(1.0, 2.0)], array![3.0]);
    let (enormous, mut rng) = (nd::scalar(1.0).broadcast_to(1 << 50)?, Rng::new(0));
    let (before, complex) = (data.clone(), array![Complex::new(5.0, 6.0), Complex::new(7.0, 8.0)]);
    let cases = [
        (data.set_features(array![1]), "DataSet::set_features: features of shape (1) and labels"),
        (data.set_labels(nd::scalar(1)), "DataSet::set_labels: features of shape (2,2) and"),
        (data.append_features(array![1, 2, 3]), "DataSet::append_features: array 1 has shape"),
        (data.split(usize::MAX).map(drop), "DataSet::split: cannot take 18446744073709551615 of"),
        (data.batches(0).map(drop), "DataSet::batches: the size of a batch cannot be 0"),
        (DataSet::new(nd::scalar(1), nd::scalar(1)).map(drop), "DataSet::new: features of shape"),
        (DataSet::new(&enormous, &enormous)?.shuffle(&mut rng), "DataSet::shuffle: out of memory"),
        (optimiser.set_history(array![0.0, -1.0]), "AdaGrad::set_history: a sum of squares must"),
        (optimiser.set_history(array![f64::NAN]), "AdaGrad::set_history: a sum of squares must"),
        (optimiser.step_at(0, array![1, 2]).map(drop), "AdaGrad::step_at: the gradient has shape"),
        (optimiser.step(complex.reshape([2, 1])?).map(drop), "AdaGrad::step: not defined for C128"),
        (fresh.step(&enormous).map(drop), "AdaGrad::step: out of memory"),
        (fresh.step_at(0, array![1]).map(drop), "AdaGrad::step_at: there is no history yet"),
        (learn::set_params(&complex, [&mut z, &mut w]), "set_params: C128 values would lose"),
        (Scaler::standard(array![[0.0, f64::NAN]], 0).map(drop), "Scaler::standard: column 1 is"),
        (
            Scaler::min_max(array![[3e38f32], [-3e38]], 0.0, 1.0).map(drop),
            "Scaler::min_max: column 0",
        ),
        (
            Scaler::min_max(array![[1f32]], 0.0, 1e300).map(drop),
            "Scaler::min_max: low 0.0 must be below high 1e300, by an amount that is finite in F32",
        ),
        (
            AdaGrad::new(1e300).step(array![1f32]).map(drop),
            "AdaGrad::step: the rate must be at least 0 and finite in F32, not 1e300",
        ),
        ("CUSTOM".parse::<Loss>().map(drop), "\"CUSTOM\" is not a loss: there are mse, squared"),
    ];
    for (result, start) in cases {
        let message = result.expect_err(start).to_string();
        assert!(message.starts_with(start), "{message}");
    }
    assert_eq!((data, rng), (before, Rng::new(0)));
    assert_eq!((optimiser.history(), fresh.history()), (Some(&array![[1.0], [2.0]]), None));
    assert_eq!((z, w), (array![Complex::new(1.0, 2.0)], array![3.0]));

    // Here the permutation is drawn before memory runs out.
    let (wide, mut rng) = (enormous.reshape([4, -1])?, Rng::new(0));
    let error = DataSet::new(&wide, &wide)?.shuffle(&mut rng).unwrap_err();
    assert_eq!((error.kind(), rng), (ErrorKind::OutOfMemory, Rng::new(0)));
    Ok(())
}

#[test]
fn losses_parse_from_their_own_names_and_from_nd4js() {
    let names = [
        ("MSE", Loss::Mse),
        ("SQUARED_LOSS", Loss::Squared),
        ("RMSE_XENT", Loss::Absolute),
        ("EXPLL", Loss::Poisson),
        ("MCXENT", Loss::CrossEntropy),
        ("XENT", Loss::BinaryCrossEntropy),
        ("RECONSTRUCTION_CROSSENTROPY", Loss::BinaryCrossEntropy),
        ("NEGATIVELOGLIKELIHOOD", Loss::BinaryCrossEntropy),
    ];
    for (name, loss) in names {
        assert_eq!([name, &loss.to_string()].map(|name| name.parse().ok()), [Some(loss); 2]);
    }
}

#[test]
fn scalers_take_columns_whose_squares_or_spans_are_out_of_range() -> Result<()> {
    let _turn = turn();
    let columns = [
        array![-1e30f32, 1e30],
        array![1e-30f32, 3e-30],
        array![1e-200, 3e-200],
        array![1e200, 3e200],
        array![10_000_001f32, 10_000_003.0],
        array![-6e4, 6e4].cast(F16),
    ];
    for column in columns {
        let x = column.reshape([2, 1])?;
        for scaler in [Scaler::standard(&x, 0)?, Scaler::min_max(&x, -1.0, 1.0)?] {
            let (z, rtol) = (scaler.transform(&x)?, 4.0 * f64::from(f32::EPSILON));
            assert!(z.allclose(array![[-1], [1]], rtol, 0.0)?, "{x}: {z}");
            assert!(scaler.inverse_transform(&z)?.allclose(&x, rtol, 0.0)?, "{x}");
        }
    }
    Ok(())
}

#[test]
fn a_scalers_center_and_scale_are_what_it_applies() -> Result<()> {
    let x = array![[1, 7, -4], [5, 7, 0]].cast(F16);
    let (standard, min_max) = (Scaler::standard(&x, 0)?, Scaler::min_max(&x, 0.0, 1.0)?);
    assert_eq!([standard.center(), standard.scale()], [&array![3, 7, -2], &array![2, 1, 2]]);
    assert_eq!([min_max.center(), min_max.scale()], [&array![1, 7, -4], &array![4, 1, 4]]);
    for scaler in [standard, min_max] {
        assert_eq!([scaler.center().dtype(), scaler.scale().dtype()], [F32; 2]);
        assert_eq!(scaler.transform(&x)?, (&x - scaler.center()) / scaler.scale());
    }
    Ok(())
}

#[test]
fn standardising_does_not_magnify_rounding_errors() -> Result<()> {
    let _turn = turn();
    let x = array![[0.3, 1.0 - 2f64.powi(-40)], [0.1 + 0.2, 1.0], [0.3, 1.0 + 2f64.powi(-40)]];
    let z = Scaler::standard(&x, 1)?.transform(&x)?;
    assert!(z.allclose(array![[0, -1], [0, 0], [0, 1]], 0.0, 4.0 * f64::EPSILON)?, "{z}");
    Ok(())
}

#[test]
fn a_table_with_no_columns_scales_to_itself() -> Result<()> {
    let x = nd::zeros([2, 0], F32)?;
    for scaler in [Scaler::standard(&x, 1)?, Scaler::min_max(&x, 0.0, 1.0)?] {
        assert_eq!(scaler.transform(&x)?, x);
    }
    Ok(())
}

#[test]
fn a_scaler_and_a_loss_fuse_into_one_pass() -> Result<()> {
    let _turn = turn();
    let mut rng = Rng::new(0);
    let (x, y) = (rng.normal(0, 1, [4096, 16], F32)?, rng.binomial(1, 0.5, [4096, 16], F32)?);
    let scaler = Scaler::min_max(&x, 0.1, 0.9)?;
    for loss in [Loss::Mse, Loss::Poisson, Loss::BinaryCrossEntropy] {
        let (score, profile) = runtime::profile(|| loss.score(&y, scaler.transform(&x)?));
        assert!(score?.item::<f32>()? > 0.0);
        assert!(profile.bytes_allocated() < 1024, "{loss}: {profile}");
        assert!(profile.operations() < 24 * x.size(), "{loss}: {profile}");
    }
    Ok(())
}

#[test]
fn adagrad_works_in_place_and_a_row_costs_a_row() -> Result<()> {
    let _turn = turn();
    let gradient = Rng::new(0).normal(0, 1, [64, 2048], F64)?;
    let (mut whole, mut by_rows) = (AdaGrad::new(0.1), AdaGrad::new(0.1));
    by_rows.set_history(gradient.zeros_like())?;
    let [mut w, mut v]: [NdArray; 2] = [gradient.copy(), gradient.copy()];
    w -= whole.step(&gradient)?;
    let (step, profile) = runtime::profile(|| w.try_sub_assign(whole.step(&gradient)?));
    assert_eq!((step?, profile.kernels(), profile.bytes_allocated()), ((), 2, 0));

    for row in (0..64).chain(0..64) {
        let (step, profile) = runtime::profile(|| {
            let step = by_rows.step_at(row, gradient.row(row)?)?;
            v.update(row, |v| Ok(v - step))
        });
        step?;
        assert!(profile.bytes_allocated() <= 2 * 2048 * 8, "{profile}");
    }
    assert_eq!((w, whole.history()), (v, by_rows.history()));
    Ok(())
}
