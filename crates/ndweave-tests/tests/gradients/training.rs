//! Trees of arrays, updating them, and saving them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use ndweave::DType::{BF16, F32, F64};
use ndweave::ErrorKind::{DType, OutOfMemory, Shape, Value};
use ndweave::autodiff::grad;
use ndweave::io::{self, Bundle};
use ndweave::learn::{AdaGrad, Adam, Sgd, clip_norm, dropout};
use ndweave::{self as nd, Arrays, NdArray, Result, array, random::Rng, runtime};
use ndweave_tests::turn::turn;

use crate::errors::assert_fails;

#[derive(Clone, Debug, PartialEq, Arrays)]
struct Dense {
    weight: NdArray,
    bias: Option<NdArray>,
}

#[derive(Clone, Debug, PartialEq, Arrays)]
struct Model {
    layers: Vec<Dense>,
    gain: NdArray,
    #[arrays(skip)]
    dropout: f64,
}

impl Model {
    fn new(seed: u64) -> Result<Model> {
        let mut rng = Rng::new(seed);
        let first = Dense {
            weight: rng.normal(0, 0.2, [60, 30], F32)?.t(),
            bias: Some(nd::zeros(60, BF16)?),
        };
        let second = Dense { weight: rng.normal(0, 0.2, [60, 4], F32)?, bias: None };
        Ok(Model { layers: vec![first, second], gain: nd::scalar(1.0), dropout: 0.2 })
    }

    fn gradients(&self, step: u64) -> Result<Model> {
        let mut rng = Rng::new(step);
        let x = rng.normal(0, 1, [8, 30], F32)?;
        grad(self, |model| {
            let layer = |x: NdArray, Dense { weight, bias }: &Dense| {
                let y = bias.iter().fold(x.matmul(weight)?, |y, bias| y + bias);
                dropout(y.silu(), model.dropout, &mut rng)
            };
            (model.layers.iter().try_fold(x, layer)? * &model.gain - 1.0).square().mean(..)
        })
    }
}

#[test]
fn every_kind_of_tree_names_its_arrays() {
    let _turn = turn();
    #[derive(Arrays)]
    enum Layer<T, const N: usize> {
        Pair(#[arrays(skip)] (), [T; N]),
        Nested { r#in: Box<Layer<T, N>>, map: HashMap<String, T> },
        Nothing,
    }
    let one = || array![1.0];
    let map = ["z", "a", "m"].map(|key| (key.to_owned(), one())).into();
    let layer = Layer::Nested { r#in: Box::new(Layer::Pair((), [one(), one()])), map };
    let tree =
        (layer, Layer::<NdArray, 0>::Nothing, BTreeMap::from([("k", Some(one())), ("n", None)]));
    assert_eq!(
        Bundle::of(&tree).names().unwrap(),
        ["0.in.1.0", "0.in.1.1", "0.map.a", "0.map.m", "0.map.z", "2.k"]
    );
}

fn train(
    model: &mut Model,
    mut update: impl FnMut(&mut Model, &Model) -> Result<()>,
    mut steps: Range<u64>,
) -> Result<()> {
    steps.try_for_each(|step| {
        let gradients = model.gradients(step)?;
        update(model, &gradients)
    })
}

#[test]
fn training_resumes_bit_for_bit() -> Result<()> {
    let _turn = turn();
    macro_rules! check {
        ($($optimiser:expr),*) => {$(
            for extension in ["safetensors", "params"] {
                let folder = tempfile::tempdir()?;
                let [weights, state] = ["model", "state"].map(|name| folder.path().join(name).with_extension(extension));
                let (mut model, mut optimiser) = (Model::new(0)?, $optimiser);
                train(&mut model, |model, gradients| optimiser.update(model, gradients), 0..3)?;
                io::save_all(&weights, &Bundle::of(&model))?;
                io::save_all(&state, &optimiser.state())?;
                train(&mut model, |model, gradients| optimiser.update(model, gradients), 3..6)?;

                let (mut resumed, mut again) = (Model::new(1)?, $optimiser);
                io::load_all(&weights)?.fill(&mut resumed)?;
                again.set_state(&io::load_all(&state)?)?;
                train(&mut resumed, |model, gradients| again.update(model, gradients), 3..6)?;
                assert!(resumed == model && again.state() == optimiser.state() && model != Model::new(0)?);
            }
        )*};
    }
    check!(
        Adam::new(0.01).weight_decay(0.1),
        Sgd::new(0.1).momentum(0.9),
        Sgd::new(0.1),
        AdaGrad::new(0.1)
    );
    Ok(())
}

#[test]
fn a_step_is_one_pass_in_place() -> Result<()> {
    let (_turn, gradient) = (turn(), nd::full([300, 400], 0.5, F32)?);
    for dtype in [F32, BF16] {
        let (mut w, mut adam) = (nd::ones([300, 400], dtype)?, Adam::new(0.125).weight_decay(0.5));
        let before = w.clone();
        adam.update(&mut w, &gradient)?;
        let (outcome, work) = runtime::profile(|| adam.update(&mut w, &gradient));
        assert_eq!((outcome?, work.kernels(), work.bytes_allocated()), ((), 1, 0));
        assert!(before.allclose(1, 0.0, 0.0)? && w.allclose(0.8125 * 0.9375 - 0.125, 1e-6, 0.0)?);
    }
    Ok(())
}

#[test]
fn a_failed_update_changes_nothing() -> Result<()> {
    let _turn = turn();
    let (mut model, mut adam) = (Model::new(0)?, Adam::new(0.1));
    let gradients = model.gradients(0)?;
    adam.update(&mut model, &gradients)?;
    let (before, state) = (model.clone(), adam.state());

    let wrong = |change: fn(&mut Model)| {
        let mut wrong = gradients.clone();
        change(&mut wrong);
        wrong
    };
    let missing = wrong(|wrong| wrong.layers[0].bias = None);
    assert_fails(
        adam.update(&mut model, &missing),
        Value,
        "\"layers.0.bias\" is in the model, but not in the gradient",
    );
    assert_fails(
        adam.update(&mut missing.clone(), &missing),
        Value,
        "is in the optimiser's state, but not in the model",
    );
    assert_fails(
        adam.update(&mut model, &wrong(|wrong| wrong.gain = array![1.0])),
        Shape,
        "\"gain\" in the gradient has shape (1)",
    );
    assert_fails(
        adam.update(
            &mut model,
            &wrong(|wrong| wrong.gain = nd::scalar(nd::Complex::new(1.0, 1.0))),
        ),
        DType,
        "its gradient is C128",
    );
    assert_fails(adam.clone().betas(1.0, 0.5).update(&mut model, &gradients), Value, "betas");
    assert_fails(Sgd::new(f64::NAN).update(&mut model, &gradients), Value, "the rate");
    assert_fails(adam.set_state(&Bundle::of(&model)), Value, "steps");
    assert_fails(Sgd::new(0.1).set_state(&state), Value, "not part of this optimiser's state");
    assert_fails(Bundle::of(&missing).fill(&mut model), Value, "not in the bundle");
    assert_fails(
        Bundle::of(&wrong(|wrong| wrong.gain = nd::scalar(1f32))).fill(&mut model),
        DType,
        "\"gain\" in the bundle is F32",
    );
    assert_fails(
        clip_norm(&mut wrong(|wrong| wrong.gain = nd::scalar(f64::NAN)), 1.0),
        Value,
        "\"gain\" in the gradients is not finite",
    );
    assert!(model == before && adam.state() == state);
    Ok(())
}

#[test]
fn an_update_without_room_changes_nothing() -> Result<()> {
    let (_turn, len) = (turn(), 1 << 22);
    let (mut model, mut adam) = ([nd::ones(len, F64)?, nd::ones(len, F64)?], Adam::new(0.1));
    let gradients = [0.5, 2.0].map(|value| nd::scalar(value).broadcast_to(len).unwrap());
    // There is room for the state of the first array, and not of the second.
    runtime::set_memory_limit(runtime::memory().in_use + 3 * 8 * len);
    assert_fails(adam.update(&mut model, &gradients), OutOfMemory, "Adam::update");
    assert!(model[0].allclose(1, 0.0, 0.0)? && adam.state() == Adam::new(0.1).state());
    Ok(())
}
