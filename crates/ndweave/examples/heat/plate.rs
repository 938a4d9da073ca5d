//! Heat that spreads through a plate, by explicit steps that write in place.

use ndweave::{NdArray, Result, s};

/// The temperatures after `steps`. The edges stay, and each inner point has its own `diffusivity`, up to 1/4.
pub fn cool(start: &NdArray, diffusivity: &NdArray, steps: usize) -> Result<NdArray> {
    let mut u = start.clone();
    for _ in 0..steps {
        let (north, south) = (u.slice(s![..-2, 1..-1])?, u.slice(s![2.., 1..-1])?);
        let (west, east) = (u.slice(s![1..-1, ..-2])?, u.slice(s![1..-1, 2..])?);
        let change =
            diffusivity * (north + south + west + east - 4.0 * u.slice(s![1..-1, 1..-1])?);
        u.slice_mut(s![1..-1, 1..-1])?.try_add_assign(change)?;
    }
    Ok(u)
}
