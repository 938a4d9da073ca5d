//! SVG figures on `plotters`, with axes for any range and text that stays text.
//!
//! This crate is internal and has no stable interface.

#![forbid(unsafe_code)]

mod axis;
mod figure;
pub mod text;

pub use axis::Axis;
pub use figure::{
    Area, COLOURS, Chart, Error, FONT, FOOT, Figure, MARGIN, Result, WIDTH, chart, legend,
};
pub use plotters;
