//! The scalers, the losses, the optimisers and the parameter helpers.

use ndweave::learn::{self, AdaGrad, Adam, Loss, Scaler, Sgd};
use ndweave::{Element, Integer, NdArray, Result, array};

use super::{Call, Source, written};

pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    let functions = calls! { |s|
        scale_by_max => learn::scale_by_max(table_or_column(s));
        softmax_cross_entropy => learn::softmax_cross_entropy(s.array(), s.array());
        sigmoid_cross_entropy => learn::sigmoid_cross_entropy(s.array(), s.array());
        clip_norm => {
            let (most, mut arrays) = (s.float(), s.arrays());
            learn::clip_norm(&mut arrays, most).map(|_| arrays)
        };
        append_bias => learn::append_bias(s.arrays());
        flatten_params => learn::flatten_params(s.arrays());
        set_params => {
            let mut arrays = s.arrays();
            learn::set_params(arrays.pop().unwrap_or_default(), &mut arrays).map(|()| arrays)
        };
    };
    let methods: [(&str, Call<I>); _] = [
        ("Scaler::standard", |s| {
            let x = table_or_column(s);
            both_ways(&Scaler::standard(&x, s.count())?, &x)
        }),
        ("Scaler::min_max", |s| {
            let x = table_or_column(s);
            both_ways(&Scaler::min_max(&x, s.float(), s.float())?, &x)
        }),
        ("Scaler::transform", |s| Ok(vec![fitted(s)?.transform(s.array())?])),
        ("Scaler::inverse_transform", |s| Ok(vec![fitted(s)?.inverse_transform(s.array())?])),
        ("Loss::score", |s| Ok(vec![loss(s).score(s.array(), s.array())?])),
        ("Loss::score_l2", |s| Ok(vec![loss(s).score_l2(s.array(), s.array(), s.float())?])),
        ("Sgd::update", |s| {
            let mut sgd = Sgd::new(s.float()).momentum(s.float()).weight_decay(s.float());
            trained(s, |model, gradient| sgd.update(model, gradient))
        }),
        ("Adam::update", |s| {
            let mut adam = Adam::new(s.float()).weight_decay(s.float());
            if !s.is("default") {
                adam = adam.betas(s.float(), s.float()).epsilon(s.float());
            }
            trained(s, |model, gradient| adam.update(model, gradient))
        }),
        ("AdaGrad::update", |s| {
            let mut optimiser = AdaGrad::new(s.float()).epsilon(s.float());
            trained(s, |model, gradient| optimiser.update(model, gradient))
        }),
        ("AdaGrad::step", |s| {
            let mut optimiser = AdaGrad::new(s.float()).epsilon(s.float());
            s.arrays().iter().map(|gradient| optimiser.step(gradient)).collect()
        }),
        ("AdaGrad::step_at", |s| {
            let (mut optimiser, history, index) = (AdaGrad::new(0.5), s.array(), s.index());
            let (_, gradient) = (optimiser.set_history(history.abs()), s.array());
            let stretched =
                history.slice(&index).and_then(|region| gradient.broadcast_like(region));
            let step = optimiser.step_at(index, stretched.unwrap_or(gradient))?;
            Ok([step].into_iter().chain(optimiser.history().cloned()).collect())
        }),
    ];
    [functions, methods.into()].concat()
}

/// The next array, after an update by each of the others.
fn trained<I: Integer + Element>(
    s: &mut dyn Source<I>,
    mut update: impl FnMut(&mut NdArray, &NdArray) -> Result<()>,
) -> Result<Vec<NdArray>> {
    let step = |model, gradient: &NdArray| written(model, |model| update(model, gradient));
    let model = s.array();
    Ok(vec![s.arrays().iter().try_fold(model, step)?])
}

/// A fuzzer seldom makes a matrix, so it may ask for its array as a column.
fn table_or_column<I: Integer + Element>(s: &mut dyn Source<I>) -> NdArray {
    let x = s.array();
    if s.is("column") { x.ravel().expand_dims(1).unwrap() } else { x }
}

fn both_ways(scaler: &Scaler, x: &NdArray) -> Result<Vec<NdArray>> {
    Ok(vec![scaler.transform(x)?, scaler.inverse_transform(x)?])
}

fn fitted<I: Integer + Element>(s: &mut dyn Source<I>) -> Result<Scaler> {
    let x = array![[1.0f32, 5.0], [3.0, 5.0], [8.0, 5.0]];
    if s.is("standard") { Scaler::standard(x, 0) } else { Scaler::min_max(x, -1.0, 2.0) }
}

fn loss<I: Integer + Element>(s: &mut dyn Source<I>) -> Loss {
    use Loss::*;
    let all = [Mse, Squared, Absolute, Poisson, CrossEntropy, BinaryCrossEntropy];
    all[s.count() % all.len()]
}
