//! An axis for any finite range.
//!
//! That of `plotters` has a single tick if the range is below 1e-16, and overflows near 1e308.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::text::exact;

/// The most steps between ticks.
const STEPS: f64 = 8.0;

/// A range of values, with ticks at round ones.
#[derive(Clone, Copy)]
pub struct Axis {
    low: f64,
    high: f64,
    whole: bool,
    reversed: bool,
}

impl Axis {
    /// From `low` to `high`, widened if they are too close to tell apart.
    pub fn new(low: f64, high: f64) -> Axis {
        let axis = Axis { low, high, whole: false, reversed: false };
        let size = low.abs().max(high.abs());
        let narrowest = (size * 1e-12).max(1e-300);
        match high - low {
            0.0 if size == 0.0 => axis.widened(1.0),
            0.0 => axis.widened((size / 10.0).max(narrowest)),
            width if width < narrowest => axis.widened(narrowest),
            _ => axis,
        }
    }

    /// Gives each of `len` positions the same room.
    pub fn positions(len: usize) -> Axis {
        Axis::new(-0.5, len as f64 - 0.5).whole(true)
    }

    /// Whether ticks are only at whole numbers.
    pub fn whole(self, whole: bool) -> Axis {
        Axis { whole, ..self }
    }

    /// The same axis, running the other way.
    pub fn reversed(self) -> Axis {
        Axis { reversed: true, ..self }
    }

    /// Leaves a little room at each end.
    pub fn padded(self) -> Axis {
        self.widened(self.half_width() / 12.0)
    }

    fn widened(self, by: f64) -> Axis {
        Axis { low: (self.low - by).max(f64::MIN), high: (self.high + by).min(f64::MAX), ..self }
    }

    /// Unlike the width, this cannot overflow.
    fn half_width(&self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }

    /// How far along `value` is, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        (value / 2.0 - self.low / 2.0) / self.half_width()
    }

    /// The value that is `fraction` of the way along.
    pub fn at(&self, fraction: f64) -> f64 {
        self.low * (1.0 - fraction) + self.high * fraction
    }

    /// The multiples of a round step.
    fn ticks(&self) -> Vec<f64> {
        // Close values need long labels, of which fewer fit.
        let close = self.half_width() < self.high.abs() * 1e-5;
        let rough = self.half_width() / if close { STEPS / 4.0 } else { STEPS / 2.0 };
        let rough = if self.whole { rough.max(1.0) } else { rough };
        let exponent = rough.log10().floor();
        // Going through text gives the float nearest to the decimal, whose label is short.
        let decimal = |digits: i64| format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN);
        let step = [1, 2, 5].into_iter().find(|&step| decimal(step) >= rough).unwrap_or(10);
        let [first, last] = [self.low, self.high].map(|end| (end / decimal(step)).round() as i64);
        let ticks = (first..=last).map(|k| decimal(k * step));
        ticks.filter(|tick| (self.low..=self.high).contains(tick)).collect()
    }

    /// The room that the labels need beside an upright axis, in pixels.
    pub fn label_width(&self) -> u32 {
        let longest = self.ticks().iter().map(|tick| Axis::format(tick).len()).max();
        16 + 8 * longest.unwrap_or(0) as u32
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let (from, to) = if self.reversed { (to, from) } else { (from, to) };
        from + (self.fraction(*value) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks() }
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Axis {
    fn format(value: &f64) -> String {
        exact(*value)
    }
}
