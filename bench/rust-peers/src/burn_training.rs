//! Burn's side of the training rows in `programs/training.py`. The weights are flat, since a tensor's rank is in its type.

use burn::{
    optim::{Adam, AdamConfig, Optimizer},
    tensor::{
        Bool, Device, Int, Tensor,
        activation::{gelu, log_softmax, relu, softmax},
        module::{conv2d, embedding, layer_norm, linear, max_pool2d},
        ops::{ConvOptions, MaxPoolOptions},
    },
};

use crate::{Result, Row, array_file::ArrayFile, elements, job::Job};

const HEADS: usize = 4;

/// An input or a weight.
#[derive(Clone)]
struct Flat {
    values: Tensor<1>,
    shape: Vec<usize>,
}

impl Flat {
    fn read(file: &ArrayFile) -> Result<Flat> {
        let values = match &*file.dtype {
            "int64" => elements::<i64>(file)?.into_iter().map(|n| n as f32).collect(),
            _ => elements::<f32>(file)?,
        };
        Ok(Flat {
            values: Tensor::from_floats(&values[..], &Device::flex()),
            shape: file.shape.clone(),
        })
    }

    fn get<const D: usize>(&self) -> Tensor<D> {
        self.values.clone().reshape(std::array::from_fn::<_, D, _>(|axis| self.shape[axis]))
    }
}

type Model = fn(&Flat, &[Flat]) -> Tensor<2>;

pub fn load(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    Some(match row.kernel {
        "mlp" => training(files, mlp),
        "cnn" => training(files, cnn),
        "transformer" => training(files, transformer),
        _ => return None,
    })
}

fn training(files: &[ArrayFile], model: Model) -> Result<Box<dyn Job>> {
    let inputs = files.iter().map(Flat::read).collect::<Result<Vec<_>>>()?;
    let x = Flat { values: inputs[0].values.clone().autodiff(), ..inputs[0].clone() };
    let labels: Tensor<2, Int> = inputs[1].values.clone().autodiff().int().unsqueeze_dim(1);
    Ok(Box::new(move || {
        let adam: Adam = AdamConfig::new().with_epsilon(1e-8).build();
        let (mut weights, mut last) = (inputs[2..].to_vec(), 0f32);
        let mut states = vec![None; weights.len()];
        for _ in 0..20 {
            for weight in &mut weights {
                weight.values = weight.values.clone().autodiff().require_grad();
            }
            let loss = log_softmax(model(&x, &weights), 1).gather(1, labels.clone()).mean().neg();
            let mut gradients = loss.backward();
            last = loss.into_scalar();
            let step = |(Flat { values, shape }, state): (Flat, &mut Option<_>)| {
                let gradient = values.grad_remove(&mut gradients).expect("every weight is used");
                let (values, next) = adam.step(1e-4, values.inner(), gradient, state.take());
                *state = next;
                Flat { values, shape }
            };
            weights = weights.into_iter().zip(&mut states).map(step).collect();
        }
        Ok(last)
    }))
}

fn dense(x: Tensor<2>, pair: &[Flat]) -> Tensor<2> {
    linear(x, pair[0].get(), Some(pair[1].get()))
}

fn mlp(x: &Flat, weights: &[Flat]) -> Tensor<2> {
    weights[2..].chunks(2).fold(dense(x.get(), weights), |x, pair| dense(relu(x), pair))
}

fn cnn(images: &Flat, weights: &[Flat]) -> Tensor<2> {
    let mut x = images.get();
    for pair in weights[..4].chunks(2) {
        x = conv2d(
            x,
            pair[0].get(),
            Some(pair[1].get()),
            ConvOptions::new([1, 1], [1, 1], [1, 1], 1),
        );
        x = max_pool2d(relu(x), MaxPoolOptions::new([2, 2]));
    }
    linear(x.flatten(1, 3), weights[4].get::<2>().transpose(), Some(weights[5].get()))
}

fn transformer(tokens: &Flat, weights: &[Flat]) -> Tensor<2> {
    let norm = |x: &Tensor<2>, pair: &[Flat]| {
        layer_norm(x.clone(), pair[0].get(), Some(pair[1].get()), 1e-5)
    };
    let (batch, len, width) = (tokens.shape[0], tokens.shape[1], weights[0].shape[1]);
    let hidden =
        Tensor::<2, Bool>::tril_mask([len, len], 0, &tokens.values.device()).unsqueeze::<4>();
    let x =
        embedding(weights[0].get(), tokens.get::<2>().int()) + weights[1].get::<2>().unsqueeze();
    let mut x = x.flatten::<2>(0, 1);
    let (layers, last) = weights[2..].as_chunks::<12>();
    for w in layers {
        let heads = dense(norm(&x, w), &w[2..])
            .reshape([batch, len, 3 * HEADS, width / HEADS])
            .swap_dims(1, 2);
        let part = |k: usize| heads.clone().narrow(1, k * HEADS, HEADS);
        let scores = part(0).matmul(part(1).transpose()) / ((width / HEADS) as f32).sqrt();
        let attended =
            softmax(scores.mask_fill(hidden.clone(), f32::NEG_INFINITY), 3).matmul(part(2));
        x = x + dense(attended.swap_dims(1, 2).reshape([batch * len, width]), &w[4..]);
        x = x.clone() + dense(gelu(dense(norm(&x, &w[6..]), &w[8..])), &w[10..]);
    }
    dense(norm(&x, last), &last[2..])
}
