//! Jacobi's iteration for Laplace's equation on a grid.

use ndweave::{NdArray, Result, s};

/// Replaces each inner point by the mean of its four neighbours, `steps` times. The edges stay.
pub fn relax(start: &NdArray, steps: usize) -> Result<NdArray> {
    let (mut grid, mut next) = (start.clone(), start.clone());
    for _ in 0..steps {
        let (north, south) = (grid.slice(s![..-2, 1..-1])?, grid.slice(s![2.., 1..-1])?);
        let (west, east) = (grid.slice(s![1..-1, ..-2])?, grid.slice(s![1..-1, 2..])?);
        next.set(s![1..-1, 1..-1], 0.25 * (north + south + west + east))?;
        (grid, next) = (next, grid);
    }
    Ok(grid)
}
