//! GPT-2's forward pass, after Radford and others ("Language models are unsupervised multitask
//! learners", 2019).

use ndweave::io::Bundle;
use ndweave::{self as nd, Arrays, NdArray, Result};

/// Every size of GPT-2 has heads of this width.
const HEAD: usize = 64;

/// The weights, under the names that Hugging Face's checkpoints give them.
#[derive(Clone, Arrays)]
pub struct Gpt2(pub Bundle);

impl Gpt2 {
    /// For each of `tokens`, the logits of the token after it.
    pub fn forward(&self, tokens: &NdArray) -> Result<NdArray> {
        let (words, [len]) = (self.get("wte.weight")?, tokens.dims()?);
        let positions = nd::arange(0, len, 1, nd::DType::I64)?;
        let mut x = words.take(tokens, 0)? + self.get("wpe.weight")?.take(&positions, 0)?;
        let is_visible = positions.less_equal(positions.expand_dims(1)?)?;

        let layers = (0..).map(|number| format!("h.{number}"));
        for layer in layers.take_while(|layer| self.get(&format!("{layer}.ln_1.weight")).is_ok()) {
            let norm = |x: &NdArray, name| self.norm(x, &format!("{layer}.{name}"));
            let linear = |x: NdArray, name| self.linear(&x, &format!("{layer}.{name}"));
            let attended = attend(&linear(norm(&x, "ln_1")?, "attn.c_attn")?, &is_visible)?;
            x += linear(attended, "attn.c_proj")?;
            x += linear(gelu(&linear(norm(&x, "ln_2")?, "mlp.c_fc")?), "mlp.c_proj")?;
        }
        self.norm(&x, "ln_f")?.matmul(words.t())
    }

    fn get(&self, name: &str) -> Result<&NdArray> {
        self.0.get(name).or_else(|_| self.0.get(&format!("transformer.{name}")))
    }

    fn weight_and_bias(&self, name: &str) -> Result<[&NdArray; 2]> {
        Ok([self.get(&format!("{name}.weight"))?, self.get(&format!("{name}.bias"))?])
    }

    fn linear(&self, x: &NdArray, name: &str) -> Result<NdArray> {
        let [weight, bias] = self.weight_and_bias(name)?;
        x.matmul(weight)?.try_add(bias)
    }

    fn norm(&self, x: &NdArray, name: &str) -> Result<NdArray> {
        let [gain, bias] = self.weight_and_bias(name)?;
        x.standardize(-1, 1e-5)?.try_mul(gain)?.try_add(bias)
    }
}

/// Attention in each head, from rows that hold the queries, the keys and the values in turn.
fn attend(rows: &NdArray, is_visible: &NdArray) -> Result<NdArray> {
    let len = rows.dim(0)?;
    let [queries, keys, values] = rows.reshape((len, -1, HEAD))?.swap_axes(0, 1)?.split(0)?;
    let scores = queries.matmul(keys.matrix_transpose()?)? / (HEAD as f64).sqrt();
    let weights = nd::select(is_visible, scores, f64::NEG_INFINITY)?.softmax(-1)?;
    weights.matmul(values)?.swap_axes(0, 1)?.reshape((len, -1))
}

fn gelu(x: &NdArray) -> NdArray {
    0.5 * x * (1.0 + (0.7978845608028654 * (x + 0.044715 * x * x * x)).tanh())
}
