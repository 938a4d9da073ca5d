//! How soon each point of the plane leaves the Mandelbrot set's disc.

use ndweave::{self as nd, NdArray, Result};

/// For each `c = re + im i`, how many of the first `steps` values of `z ← z² + c` stay within 2 of
/// the origin. The two arrays broadcast.
pub fn times(re: &NdArray, im: &NdArray, steps: usize) -> Result<NdArray> {
    let (mut x, mut y) = (re.clone(), im.clone());
    let mut counts = nd::zeros([], re)?;
    for _ in 0..steps {
        let (xx, yy) = (x.square(), y.square());
        // A point that has left goes on to infinity or NaN, and never counts again.
        counts = &counts + (&xx + &yy).less_equal(4.0)?;
        (x, y) = (xx - yy + re, 2.0 * x * y + im);
    }
    Ok(counts)
}
