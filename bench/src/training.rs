//! Training steps and the gradient of a simulation. `programs/training.py` has their twins.

#[expect(dead_code, reason = "the weights come from the peers' files")]
#[path = "../../crates/ndweave/examples/cnn/network.rs"]
mod network;
#[path = "../../crates/ndweave/examples/heat/plate.rs"]
mod plate;

use ndweave::autodiff::{grad, value_and_grad};
use ndweave::learn::{Adam, softmax_cross_entropy};
use ndweave::{self as nd, NdArray};

use self::network::{Layer, Network};
use crate::ndweave_rows::{one, read};
use crate::{Result, Row, array_file::ArrayFile, job::Job};

const STEPS: usize = 20;
const HEADS: usize = 4;

/// The logits, from the inputs and the weights.
type Model = fn(&NdArray, &[NdArray]) -> nd::Result<NdArray>;

pub fn load(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    Some(match row.kernel {
        "mlp" => training(files, mlp),
        "cnn" => training(files, cnn),
        "transformer" => training(files, transformer),
        "heat" => one(files, |[start, diffusivity]| {
            grad(diffusivity, |diffusivity| plate::cool(start, diffusivity, 200)?.square().sum(..))
        }),
        _ => return crate::formulas::load(row, files),
    })
}

/// A job that trains from the start, and gives the last loss.
fn training(files: &[ArrayFile], model: Model) -> Result<Box<dyn Job>> {
    let start = files[2..].iter().map(read).collect::<Result<Vec<_>>>()?;
    one(&files[..2], move |[x, labels]| {
        let (mut weights, mut adam, mut last) =
            (start.clone(), Adam::new(1e-4), NdArray::default());
        for _ in 0..STEPS {
            let gradients;
            (last, gradients) = value_and_grad(&weights, |weights| {
                softmax_cross_entropy(model(x, weights)?, labels)
            })?;
            adam.update(&mut weights, &gradients)?;
        }
        Ok(last)
    })
}

fn mlp(x: &NdArray, weights: &[NdArray]) -> nd::Result<NdArray> {
    let mut x = x.matmul(&weights[0])? + &weights[1];
    for layer in weights[2..].chunks(2) {
        x = x.relu().matmul(&layer[0])? + &layer[1];
    }
    Ok(x)
}

fn cnn(images: &NdArray, weights: &[NdArray]) -> nd::Result<NdArray> {
    let layer =
        |k: usize| Layer { weight: weights[2 * k].clone(), bias: weights[2 * k + 1].clone() };
    Network { convolutions: [layer(0), layer(1)], dense: layer(2) }.logits(images)
}

fn transformer(tokens: &NdArray, weights: &[NdArray]) -> nd::Result<NdArray> {
    let linear = |x: NdArray, pair: &[NdArray]| x.matmul(&pair[0])?.try_add(&pair[1]);
    let norm = |x: &NdArray, pair: &[NdArray]| {
        x.standardize(-1, 1e-5)?.try_mul(&pair[0])?.try_add(&pair[1])
    };
    let ([batch, len], [words, places, rest @ ..]) = (tokens.dims()?, weights) else {
        unreachable!("it has weights")
    };
    let head = words.dim(1)? / HEADS;
    let positions = nd::arange(0, len, 1, nd::DType::I64)?;
    let is_visible = positions.less_equal(positions.expand_dims(1)?)?;

    let mut x = words.take(tokens, 0)? + places;
    let (layers, last) = rest.as_chunks::<12>();
    for w in layers {
        let heads =
            linear(norm(&x, w)?, &w[2..])?.reshape((batch, len, -1, head))?.swap_axes(1, 2)?;
        let [queries, keys, values] = heads.split(1)?;
        let scores = queries.matmul(keys.matrix_transpose()?)? / (head as f64).sqrt();
        let attended =
            nd::select(&is_visible, scores, f64::NEG_INFINITY)?.softmax(-1)?.matmul(values)?;
        x += linear(attended.swap_axes(1, 2)?.reshape((batch, len, -1))?, &w[4..])?;
        x += linear(linear(norm(&x, &w[6..])?, &w[8..])?.gelu(), &w[10..])?;
    }
    linear(norm(&x, last)?, &last[2..])
}
