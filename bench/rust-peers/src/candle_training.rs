//! candle's side of the training rows in `programs/training.py`.

use candle_core::{D, DType, Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW, loss::cross_entropy, ops};

use crate::{Result, Row, array_file::ArrayFile, candle_rows::read, job::Job};

const HEADS: usize = 4;

type Model = fn(&Tensor, &[Tensor]) -> candle_core::Result<Tensor>;

pub fn load(row: Row<'_>, files: &[ArrayFile]) -> Option<Result<Box<dyn Job>>> {
    Some(match row.kernel {
        "mlp" => training(files, mlp),
        "cnn" => training(files, cnn),
        "transformer" => training(files, transformer),
        _ => return None,
    })
}

fn training(files: &[ArrayFile], model: Model) -> Result<Box<dyn Job>> {
    let inputs = files.iter().map(read).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move || {
        let variables =
            inputs[2..].iter().map(Var::from_tensor).collect::<candle_core::Result<Vec<_>>>()?;
        let weights: Vec<_> =
            variables.iter().map(|variable| variable.as_tensor().clone()).collect();
        let options = ParamsAdamW { lr: 1e-4, weight_decay: 0.0, ..Default::default() };
        let (mut adam, mut loss) = (AdamW::new(variables, options)?, inputs[0].clone());
        for _ in 0..20 {
            let logits = model(&inputs[0], &weights)?.flatten_to(D::Minus2)?;
            loss = cross_entropy(&logits, &inputs[1].flatten_all()?)?;
            adam.backward_step(&loss)?;
        }
        Ok(loss)
    }))
}

fn linear(x: &Tensor, pair: &[Tensor]) -> candle_core::Result<Tensor> {
    x.matmul(&pair[0])?.broadcast_add(&pair[1])
}

fn mlp(x: &Tensor, weights: &[Tensor]) -> candle_core::Result<Tensor> {
    weights[2..].chunks(2).try_fold(linear(x, weights)?, |x, pair| linear(&x.relu()?, pair))
}

fn cnn(images: &Tensor, weights: &[Tensor]) -> candle_core::Result<Tensor> {
    let mut x = images.clone();
    for pair in weights[..4].chunks(2) {
        x = x.conv2d(&pair[0], 1, 1, 1, 1)?.broadcast_add(&pair[1].reshape(((), 1, 1))?)?;
        x = x.relu()?.max_pool2d(2)?;
    }
    x.flatten_from(1)?.matmul(&weights[4].t()?)?.broadcast_add(&weights[5])
}

/// Its fused softmax and layer norm have no gradients.
fn transformer(tokens: &Tensor, weights: &[Tensor]) -> candle_core::Result<Tensor> {
    let norm = |x: &Tensor, pair: &[Tensor]| ops::layer_norm_slow(x, &pair[0], &pair[1], 1e-5);
    let ((batch, len), width) = (tokens.dims2()?, weights[0].dim(1)?);
    let visible = Tensor::tril2(len, DType::F32, &Device::Cpu)?.log()?;
    let x = weights[0].index_select(&tokens.flatten_all()?, 0)?.reshape((batch, len, width))?;
    let mut x = x.broadcast_add(&weights[1])?.flatten_to(1)?;
    let (layers, last) = weights[2..].as_chunks::<12>();
    for w in layers {
        let heads = linear(&norm(&x, w)?, &w[2..])?
            .reshape((batch, len, 3 * HEADS, ()))?
            .transpose(1, 2)?;
        let part = |k: usize| heads.narrow(1, k * HEADS, HEADS)?.contiguous();
        let scores = (part(0)?.matmul(&part(1)?.t()?)? / ((width / HEADS) as f64).sqrt())?;
        let attended =
            ops::softmax(&scores.broadcast_add(&visible)?, D::Minus1)?.matmul(&part(2)?)?;
        x = (&x + linear(&attended.transpose(1, 2)?.reshape(((), width))?, &w[4..])?)?;
        x = (&x + linear(&linear(&norm(&x, &w[6..])?, &w[8..])?.gelu_erf()?, &w[10..])?)?;
    }
    linear(&norm(&x, last)?, &last[2..])
}
