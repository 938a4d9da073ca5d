//! Writing text a token at a time. Each step reads every weight once, so narrower weights are quicker.

use ndweave::io::Bundle;
use ndweave::{self as nd, DType, NdArray, Result, keep, s};

use super::transformer::Gpt2;

/// The model with its large matrices in `dtype`. For `I8`, each row is scaled to fill that range.
pub fn narrowed(model: &Gpt2, dtype: DType) -> Result<Gpt2> {
    let mut arrays = Vec::new();
    for (name, array) in model.0.names().unwrap_or_default().iter().zip(model.0.arrays()) {
        match name
            .strip_suffix(".weight")
            .filter(|name| array.ndim() == 2 && !name.ends_with("wpe"))
        {
            Some(matrix) if dtype == DType::I8 => {
                let scale = array.abs().max(keep(1))?.maximum(f32::MIN_POSITIVE)? / 127;
                arrays.push((name.clone(), (array / &scale).round().cast(dtype)));
                arrays.push((format!("{matrix}.scale"), scale));
            }
            Some(_) => arrays.push((name.clone(), array.cast(dtype))),
            None => arrays.push((name.clone(), array.clone())),
        }
    }
    arrays.iter().try_for_each(|(_, array)| array.eval())?;
    Ok(Gpt2(Bundle::named(arrays)))
}

/// The keys and values of the tokens that a model has read, so that it reads each only once.
pub struct Cache {
    /// Each is `[heads, capacity, width]`.
    layers: Vec<[NdArray; 2]>,
    len: usize,
    capacity: usize,
}

impl Cache {
    /// One with room for so many tokens.
    pub fn new(capacity: usize) -> Cache {
        Cache { layers: Vec::new(), len: 0, capacity }
    }

    /// Has `model` read some more `tokens`, and gives the logits of the token after each.
    pub fn read(&mut self, model: &Gpt2, tokens: &NdArray) -> Result<NdArray> {
        let (start, end) = (self.len, self.len + tokens.size());
        let logits = model.forward_from(start, tokens, |layer, [keys, values]| {
            if layer == self.layers.len() {
                let empty = nd::zeros([keys.dim(0)?, self.capacity, keys.dim(2)?], &keys)?;
                self.layers.push([empty.clone(), empty]);
            }
            let [all_keys, all_values] = &mut self.layers[layer];
            all_keys.set(s![.., start..end], keys)?;
            all_values.set(s![.., start..end], values)?;
            Ok([all_keys.slice(s![.., ..end])?, all_values.slice(s![.., ..end])?])
        })?;
        self.len = end;
        Ok(logits)
    }
}

/// The `count` tokens after `prompt`, each of which is the likeliest in its turn.
pub fn greedy(model: &Gpt2, prompt: &NdArray, count: usize) -> Result<Vec<usize>> {
    let (mut cache, mut unread) = (Cache::new(prompt.size() + count), prompt.clone());
    let mut next = || {
        unread = cache.read(model, &unread)?.slice(-1..)?.argmax(1)?;
        unread.item()
    };
    (0..count).map(|_| next()).collect()
}
