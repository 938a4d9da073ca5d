//! Draws each row's ratio as a bar.

use std::io;

use ndweave_plot::plotters::prelude::*;
use ndweave_plot::plotters::style::text_anchor::{HPos, Pos, VPos};
use ndweave_plot::{Axis, COLOURS, FONT, Figure};

use crate::Result;

/// The height of a row, in pixels.
const PITCH: u32 = 18;

/// Reads lines of a name, a ratio and perhaps the ratio to recycling peers, and prints an SVG.
pub fn draw() -> Result<()> {
    let mut rows = Vec::new();
    for line in io::stdin().lines() {
        let line = line?;
        let (name, ratios) = line.split_once('\t').ok_or("a row lacks its ratio")?;
        let doublings = ratios.split('\t').map(|ratio| Ok(ratio.parse::<f64>()?.log2()));
        rows.push((name.to_owned(), doublings.collect::<Result<Vec<_>>>()?));
    }
    let all = || rows.iter().flat_map(|(_, doublings)| doublings).copied();
    let x = Axis::new(all().fold(-1.0, f64::min), all().fold(1.0, f64::max)).padded().whole(true);
    let figure = Figure {
        title: "The fastest peer's time over ndweave's".to_owned(),
        notes: vec!["a dot is that ratio when the peers recycle memory too".to_owned()],
    };
    let svg = figure.render_at(110 + PITCH * rows.len() as u32, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(10)
            .margin_left(210)
            .margin_right(60)
            .x_label_area_size(30)
            .build_cartesian_2d(x, Axis::positions(rows.len()).reversed())?;
        let times = |doublings: &f64| format!("{}×", doublings.exp2());
        chart
            .configure_mesh()
            .disable_y_mesh()
            .x_label_formatter(&times)
            .label_style(FONT)
            .draw()?;
        let label = |text: String, at, offset| {
            let style = TextStyle::from(FONT).pos(Pos::new(HPos::Right, VPos::Center));
            EmptyElement::at(at) + Text::new(text, (offset, 0), style)
        };
        for (y, (name, doublings)) in (0..).map(f64::from).zip(&rows) {
            let (ratio, colour) = (doublings[0], COLOURS[usize::from(doublings[0] < 0.0)].filled());
            chart.draw_series([Rectangle::new([(0.0, y - 0.35), (ratio, y + 0.35)], colour)])?;
            chart.draw_series(
                doublings.get(1).map(|&x| Circle::new((x, y), 4, COLOURS[3].filled())),
            )?;
            chart.draw_series([
                label(name.clone(), (x.at(0.0), y), -6),
                label(format!("{:.2}×", ratio.exp2()), (x.at(1.0), y), 52),
            ])?;
        }
        Ok(())
    })?;
    print!("{svg}");
    Ok(())
}
