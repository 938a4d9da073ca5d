//! A vector, or each column of a matrix, against its positions.

use ndweave_plot::plotters::prelude::*;
use ndweave_plot::{Axis, COLOURS, Figure, WIDTH, chart, legend};

use super::values::Values;
use crate::error::{Result, fail};

const LEGEND_WIDTH: u32 = 110;

type Point = (f64, f64);

/// The lowest and the highest point in a run of positions, so that no spike is lost.
#[derive(Clone, Copy)]
struct Extremes {
    low: Point,
    high: Point,
}

impl Extremes {
    fn in_order(self) -> [Point; 2] {
        if self.low.0 < self.high.0 { [self.low, self.high] } else { [self.high, self.low] }
    }
}

pub fn draw(values: &Values, mut figure: Figure) -> Result<String> {
    let (len, columns) = match values.long_axes()[..] {
        [] => (1, 1),
        [len] => (len, 1),
        [len, columns] if columns <= COLOURS.len() => (len, columns),
        _ => fail!(
            "a line plot takes a vector or up to {} columns, not shape {}: choose some with --slice",
            COLOURS.len(),
            values.shape()
        ),
    };
    let run = len.div_ceil(WIDTH as usize);
    if run > 2 {
        figure.notes.push(format!("the least and greatest of every {run}"));
    }
    let mut lines = vec![vec![None; len.div_ceil(run)]; columns];
    values.for_each(|position, value| {
        let (row, column) = (position / columns, position % columns);
        let point = (row as f64, value);
        let seen = lines[column][row / run].get_or_insert(Extremes { low: point, high: point });
        if value < seen.low.1 {
            seen.low = point;
        } else if value >= seen.high.1 {
            seen.high = point;
        }
    })?;

    let y = Axis::new(values.min, values.max).padded().whole(values.are_integers());
    Ok(figure.render(|area| {
        let legend_width = if columns > 1 { LEGEND_WIDTH } else { 0 };
        let (area, key) = area.split_horizontally(WIDTH - legend_width);
        let mut chart = chart(&area, ("index", Axis::positions(len)), ("value", y))?;
        for (line, colour) in lines.iter().zip(COLOURS) {
            // The line breaks where there are no finite values.
            for stretch in line.split(Option::is_none) {
                let mut points: Vec<_> =
                    stretch.iter().flatten().flat_map(|run| run.in_order()).collect();
                points.dedup();
                match points[..] {
                    [] => continue,
                    [point] => chart.draw_series([Circle::new(point, 3, colour.filled())])?,
                    _ => chart.draw_series([PathElement::new(points, colour.stroke_width(2))])?,
                };
            }
        }
        let named =
            COLOURS.into_iter().enumerate().map(|(k, colour)| (format!("column {k}"), colour));
        legend(&key, named.take(if columns > 1 { columns } else { 0 }))
    })?)
}
