//! How many values fall in each of some equal intervals.

use ndweave_plot::plotters::prelude::*;
use ndweave_plot::{Axis, COLOURS, Figure, chart};

use super::values::Values;
use crate::error::Result;

const DEFAULT_BINS: usize = 50;

pub fn draw(values: &Values, bins: Option<usize>, figure: Figure) -> Result<String> {
    let (x, bins) = match bins {
        None if values.are_integers() => whole_bins(values.min, values.max),
        _ => (Axis::new(values.min, values.max), bins.unwrap_or(DEFAULT_BINS)),
    };
    let mut counts = vec![0u64; bins];
    values.for_each(|_, value| {
        counts[((x.fraction(value) * bins as f64) as usize).min(bins - 1)] += 1;
    })?;

    let tallest = counts.iter().copied().max().unwrap_or(0) as f64;
    let y = Axis::new(0.0, tallest * 1.04).whole(true);
    Ok(figure.render(|area| {
        let mut chart = chart(area, ("value", x.padded()), ("count", y))?;
        let edge = |bin: usize| x.at(bin as f64 / bins as f64);
        // A bar is at least two pixels high, or outliers would not show.
        let bars =
            counts.iter().enumerate().filter(|&(_, &count)| count > 0).map(|(bin, &count)| {
                let height = (count as f64).max(tallest / 200.0);
                Rectangle::new([(edge(bin), height), (edge(bin + 1), 0.0)], COLOURS[0].filled())
            });
        chart.draw_series(bars)?;
        Ok(())
    })?)
}

/// Bins that each cover as many integers, since uneven ones would show as a comb.
fn whole_bins(min: f64, max: f64) -> (Axis, usize) {
    let integers = max - min + 1.0;
    let width = (integers / DEFAULT_BINS as f64).ceil();
    let bins = (integers / width).ceil();
    (Axis::new(min - 0.5, min - 0.5 + bins * width).whole(true), bins as usize)
}
