//! What all pictures share: the canvas, the headings and a pair of axes.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;
use crate::error::{Error, Result};
use crate::text::{abridge, escape};

pub const WIDTH: u32 = 900;
const HEIGHT: u32 = 560;
const HEADING_HEIGHT: u32 = 60;

pub const FONT: (&str, u32) = ("sans-serif", 16);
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

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

pub struct Figure {
    pub title: String,
    pub notes: Vec<String>,
}

impl Figure {
    /// The SVG of the headings, and of what `body` draws below them.
    pub fn render(self, body: impl FnOnce(&Area<'_>) -> Result<()>) -> Result<String> {
        let mut svg = String::new();
        {
            let canvas = SVGBackend::with_string(&mut svg, (WIDTH, HEIGHT)).into_drawing_area();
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

impl From<DrawingAreaErrorKind<std::io::Error>> for Error {
    fn from(error: DrawingAreaErrorKind<std::io::Error>) -> Error {
        Error::Failed(format!("cannot draw: {error}"))
    }
}
