//! The picture: the first two components beside the loss curve, as SVG.

use ndweave::{Error, NdArray, Result};
use ndweave_plot::plotters::prelude::*;
use ndweave_plot::{Axis, COLOURS, Figure, chart, legend};

const MAX_POINTS: usize = 5000;
const MAX_LEGEND: usize = 18;

pub fn draw(
    name: &str,
    projected: &NdArray,
    labels: &NdArray,
    classes: &[String],
    losses: &[f64],
) -> Result<String> {
    let first = projected.column(0)?;
    let second = projected.column(1).unwrap_or_else(|_| first.zeros_like());
    let (xs, ys, labels) = (first.to_vec()?, second.to_vec()?, labels.to_vec::<usize>()?);
    let figure = Figure {
        title: format!("{name}: training rows"),
        notes: vec![format!("the loss ends at {:.6}", losses[losses.len() - 1])],
    };
    let svg = figure.render(|area| {
        let (left, rest) = area.split_horizontally(460);
        let (key, right) = rest.split_horizontally(120);
        let shown = (0..xs.len()).step_by(xs.len().div_ceil(MAX_POINTS));
        let dots = shown.map(|k| Circle::new((xs[k], ys[k]), 2, colour(labels[k]).filled()));
        chart(&left, ("component 1", over(&xs)), ("component 2", over(&ys)))?.draw_series(dots)?;
        legend(&key, classes.iter().cloned().zip((0..MAX_LEGEND).map(colour)))?;

        let points = Vec::from_iter((0..).map(f64::from).zip(losses.iter().copied()));
        chart(&right, ("step", Axis::positions(losses.len())), ("cross-entropy", over(losses)))?
            .draw_series([PathElement::new(points, COLOURS[0].stroke_width(2))])?;
        Ok(())
    });
    svg.map_err(|error| Error::other(format!("cannot draw: {error}")))
}

/// An axis that holds 0 and all the `values`.
fn over(values: &[f64]) -> Axis {
    let [low, high] = [f64::min, f64::max].map(|end| values.iter().copied().fold(0.0, end));
    Axis::new(low, high).padded()
}

/// Each round of the colours is darker than the last.
fn colour(class: usize) -> RGBColor {
    let RGBColor(red, green, blue) = COLOURS[class % COLOURS.len()];
    let darken = |level: u8| (usize::from(level) / (1 + class / COLOURS.len())) as u8;
    RGBColor(darken(red), darken(green), darken(blue))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_and_flat_data_gives_finite_coordinates() -> Result<()> {
        let (projected, labels) = (ndweave::array![[0.0], [0.0]], ndweave::array![0, 1]);
        let svg =
            draw("<script>&\u{1}", &projected, &labels, &["<a>".into(), "b".into()], &[0.5, 0.5])?;
        assert!(svg.contains(r"&lt;script&gt;&amp;\u{1}: training") && svg.contains("&lt;a&gt;"));
        assert!(!svg.contains("NaN") && !svg.contains("inf"));
        Ok(())
    }
}
