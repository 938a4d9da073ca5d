//! What all pictures share: the canvas, the headings and a pair of axes.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::axis::Axis;
use crate::text::{abridge, escape};

/// The width of every figure, in pixels.
pub const WIDTH: u32 = 900;
const HEIGHT: u32 = 560;
const HEADING_HEIGHT: u32 = 60;

/// The font of labels.
pub const FONT: (&str, u32) = ("sans-serif", 16);
/// The room around a chart.
pub const MARGIN: u32 = 10;
/// The room under a chart, for the labels and the name of its axis.
pub const FOOT: u32 = 46;

/// Paul Tol's "muted" colours and a grey, which colour-blind readers can tell apart.
pub const COLOURS: [RGBColor; 10] = [
    RGBColor(0x33, 0x22, 0x88),
    RGBColor(0xcc, 0x66, 0x77),
    RGBColor(0x11, 0x77, 0x33),
    RGBColor(0xdd, 0xcc, 0x77),
    RGBColor(0x88, 0xcc, 0xee),
    RGBColor(0x88, 0x22, 0x55),
    RGBColor(0x44, 0xaa, 0x99),
    RGBColor(0x99, 0x99, 0x33),
    RGBColor(0xaa, 0x44, 0x99),
    RGBColor(0x77, 0x77, 0x77),
];

/// Why something could not be drawn.
pub type Error = DrawingAreaErrorKind<std::io::Error>;
/// The result of drawing.
pub type Result<T> = std::result::Result<T, Error>;
/// A part of a figure.
pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
/// A pair of axes to draw on.
pub type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

/// A picture with headings.
pub struct Figure {
    /// The first heading.
    pub title: String,
    /// The parts of the second.
    pub notes: Vec<String>,
}

impl Figure {
    /// The SVG of the headings, and of what `body` draws below them.
    pub fn render(self, body: impl FnOnce(&Area<'_>) -> Result<()>) -> Result<String> {
        self.render_at(HEIGHT, body)
    }

    /// As [`render`](Figure::render), with this `height` in pixels.
    pub fn render_at(
        self,
        height: u32,
        body: impl FnOnce(&Area<'_>) -> Result<()>,
    ) -> Result<String> {
        let mut svg = String::new();
        {
            let canvas = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
            canvas.fill(&WHITE)?;
            let heading = |text: &str, size: u32, y| {
                let style = TextStyle::from((FONT.0, size)).pos(Pos::new(HPos::Center, VPos::Top));
                // The back end escapes markup, but lets through characters that XML forbids.
                let text = abridge(&escape(text), (2 * WIDTH / size) as usize);
                canvas.draw_text(&text, &style, (WIDTH as i32 / 2, y))
            };
            heading(&self.title, 24, 14)?;
            heading(&self.notes.join("; "), FONT.1, 42)?;
            body(&canvas.margin(HEADING_HEIGHT, 0, 0, 0))?;
            canvas.present()?;
        }
        Ok(svg)
    }
}

/// Draws two named axes and their grid.
pub fn chart<'a, 'b>(
    area: &'a Area<'b>,
    (x_name, x): (&str, Axis),
    (y_name, y): (&str, Axis),
) -> Result<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(area)
        .margin(MARGIN)
        .margin_right(x.label_width() / 2 + MARGIN)
        .x_label_area_size(FOOT)
        .y_label_area_size(y.label_width() + 24)
        .build_cartesian_2d(x, y)?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(x_name).y_desc(y_name).label_style(FONT).bold_line_style(BLACK.mix(0.1)).draw()?;
    Ok(chart)
}

/// Lists some names in `area`, each beside its colour.
pub fn legend(area: &Area<'_>, entries: impl Iterator<Item = (String, RGBColor)>) -> Result<()> {
    for (top, (name, colour)) in (12..).step_by(22).zip(entries) {
        area.draw(&Rectangle::new([(0, top + 3), (16, top + 8)], colour.filled()))?;
        area.draw_text(&abridge(&escape(&name), 14), &FONT.into(), (24, top))?;
    }
    Ok(())
}
