//! A matrix as a grid of colours, with row 0 at the top.

use ndweave_plot::plotters::prelude::*;
use ndweave_plot::{Area, Axis, FONT, FOOT, Figure, MARGIN, WIDTH, chart};

use super::values::Values;
use crate::error::{Result, fail};

/// The most cells along a side. Each takes about 90 bytes of SVG.
const CELLS: usize = 128;

/// The colour of a cell that has no finite value.
const MISSING: RGBColor = RGBColor(0xdd, 0xdd, 0xdd);

const KEY_WIDTH: u32 = 20;
const KEY_SHADES: u32 = 64;

#[derive(Clone, Copy, Default)]
struct Cell {
    mean: f64,
    count: usize,
}

pub fn draw(values: &Values, mut figure: Figure) -> Result<String> {
    let (rows, columns) = match (&values.shape()[..], &values.long_axes()[..]) {
        (&[rows, columns], _) | (_, &[rows, columns]) => (rows, columns),
        (_, [] | [_]) => (1, values.shape().product()),
        _ => fail!(
            "a heat map takes a matrix, not shape {}: choose one with --slice",
            values.shape()
        ),
    };
    let (tall, wide) = (rows.div_ceil(CELLS), columns.div_ceil(CELLS));
    if tall * wide > 1 {
        figure.notes.push(format!("means of {tall} × {wide} blocks"));
    }
    let across = columns.div_ceil(wide);
    let mut cells = vec![Cell::default(); rows.div_ceil(tall) * across];
    values.for_each(|position, value| {
        let cell = &mut cells[position / columns / tall * across + position % columns / wide];
        cell.count += 1;
        // Unlike a sum, this cannot overflow.
        cell.mean += value / cell.count as f64 - cell.mean / cell.count as f64;
    })?;

    let means = cells.iter().filter(|cell| cell.count > 0).map(|cell| cell.mean);
    let scale = Axis::new(means.clone().fold(f64::MAX, f64::min), means.fold(f64::MIN, f64::max));
    let svg = figure.render(|area| {
        let (area, key) = area.split_horizontally(WIDTH - KEY_WIDTH - scale.label_width() - MARGIN);
        let (x, y) = (Axis::positions(columns), Axis::positions(rows).reversed());
        let corner = |down: usize, along: usize| {
            ((along * wide).min(columns) as f64 - 0.5, (down * tall).min(rows) as f64 - 0.5)
        };
        let tiles = cells.iter().enumerate().map(|(place, cell)| {
            let (down, along) = (place / across, place % across);
            let colour = if cell.count == 0 { MISSING } else { shade(scale.fraction(cell.mean)) };
            Rectangle::new([corner(down, along), corner(down + 1, along + 1)], colour.filled())
        });
        chart(&area, ("column", x), ("row", y))?.draw_series(tiles)?;
        draw_key(&key, scale)
    })?;
    // Smoothed edges would show as seams between the cells when the picture is scaled.
    Ok(svg.replacen("<svg ", r#"<svg shape-rendering="crispEdges" "#, 1))
}

fn shade(fraction: f64) -> RGBColor {
    ViridisRGB::get_color(fraction)
}

fn draw_key(area: &Area<'_>, scale: Axis) -> ndweave_plot::Result<()> {
    let mut key = ChartBuilder::on(area)
        .margin_top(MARGIN)
        .margin_right(MARGIN)
        .margin_bottom(MARGIN + FOOT)
        .right_y_label_area_size(scale.label_width())
        .build_cartesian_2d(Axis::new(0.0, 1.0), scale)?;
    key.configure_mesh().disable_mesh().set_all_tick_mark_size(5).label_style(FONT).draw()?;
    key.draw_series((0..KEY_SHADES).map(|step| {
        let [low, high] = [step, step + 1].map(|step| f64::from(step) / f64::from(KEY_SHADES));
        let corners = [(0.0, scale.at(high)), (1.0, scale.at(low))];
        Rectangle::new(corners, shade(low.midpoint(high)).filled())
    }))?;
    Ok(())
}
