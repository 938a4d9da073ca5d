//! GPT-2's forward pass, after Radford and others ("Language models are unsupervised multitask
//! learners", 2019).

use ndweave::io::Bundle;
use ndweave::{self as nd, Arrays, Error, NdArray, Result};

/// Every size of GPT-2 has heads of this width.
const HEAD: usize = 64;

/// The weights, under the names that Hugging Face's checkpoints give them. A matrix of integers has a
/// `scale` beside its `weight`, with one number for each row.
#[derive(Clone, Arrays)]
pub struct Gpt2(pub Bundle);

impl Gpt2 {
    /// For each of `tokens`, the logits of the token after it.
    pub fn forward(&self, tokens: &NdArray) -> Result<NdArray> {
        self.forward_from(0, tokens, |_, pair| Ok(pair))
    }

    /// The same, for tokens that follow `start` others. `with_earlier` is given a layer's number and its keys
    /// and values for these tokens, and puts those of the earlier ones before them.
    pub fn forward_from(
        &self,
        start: usize,
        tokens: &NdArray,
        mut with_earlier: impl FnMut(usize, [NdArray; 2]) -> Result<[NdArray; 2]>,
    ) -> Result<NdArray> {
        let [len] = tokens.dims()?;
        let seen = nd::arange(0, start + len, 1, nd::DType::I64)?;
        let positions = seen.slice(start..)?;
        let is_visible = seen.less_equal(positions.expand_dims(1)?)?;
        let mut x = self.matrix("wte", |part| part.take(tokens, 0))?
            + self.get("wpe.weight")?.take(&positions, 0)?;

        for layer in
            (0..).take_while(|layer| self.find(&format!("h.{layer}.ln_1.weight")).is_some())
        {
            let norm = |x: &NdArray, name| self.norm(x, &format!("h.{layer}.{name}"));
            let linear = |x: NdArray, name| self.linear(&x, &format!("h.{layer}.{name}"));
            let heads = linear(norm(&x, "ln_1")?, "attn.c_attn")?.reshape((len, -1, HEAD))?;
            let [queries, keys, values] = heads.swap_axes(0, 1)?.split(0)?;
            let attended = attend(&queries, with_earlier(layer, [keys, values])?, &is_visible)?;
            x += linear(attended.swap_axes(0, 1)?.reshape((len, -1))?, "attn.c_proj")?;
            x += linear(gelu(&linear(norm(&x, "ln_2")?, "mlp.c_fc")?), "mlp.c_proj")?;
        }
        self.norm(&x, "ln_f")?.matmul(self.matrix("wte", |part| Ok(part.t()))?)
    }

    fn find(&self, name: &str) -> Option<&NdArray> {
        let mut names = self.0.names()?.iter();
        let position =
            names.position(|own| own.strip_prefix("transformer.").unwrap_or(own) == name)?;
        Some(&self.0.arrays()[position])
    }

    fn get(&self, name: &str) -> Result<&NdArray> {
        self.find(name).ok_or_else(|| Error::other(format!("the weights have no {name}")))
    }

    /// A `view` of a matrix. Scaling is only recorded here, so a product reads the integers themselves.
    fn matrix(&self, name: &str, view: impl Fn(&NdArray) -> Result<NdArray>) -> Result<NdArray> {
        let weight = view(self.get(&format!("{name}.weight"))?)?;
        match self.find(&format!("{name}.scale")) {
            Some(scale) => weight.try_mul(view(scale)?),
            None => Ok(weight),
        }
    }

    fn linear(&self, x: &NdArray, name: &str) -> Result<NdArray> {
        x.matmul(self.matrix(name, |all| Ok(all.clone()))?)?
            .try_add(self.get(&format!("{name}.bias"))?)
    }

    fn norm(&self, x: &NdArray, name: &str) -> Result<NdArray> {
        let [gain, bias] = ["weight", "bias"].map(|part| self.get(&format!("{name}.{part}")));
        x.standardize(-1, 1e-5)?.try_mul(gain?)?.try_add(bias?)
    }
}

/// Attention in each head.
fn attend(
    queries: &NdArray,
    [keys, values]: [NdArray; 2],
    is_visible: &NdArray,
) -> Result<NdArray> {
    let scores = queries.matmul(keys.matrix_transpose()?)? / (HEAD as f64).sqrt();
    nd::select(is_visible, scores, f64::NEG_INFINITY)?.softmax(-1)?.matmul(values)
}

fn gelu(x: &NdArray) -> NdArray {
    0.5 * x * (1.0 + (0.7978845608028654 * (x + 0.044715 * x * x * x)).tanh())
}
