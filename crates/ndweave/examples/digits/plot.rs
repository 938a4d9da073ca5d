//! The picture: the first two components beside the loss curve, as SVG.

use ndweave::{NdArray, Result};

const WIDTH: f64 = 420.0;
const HEIGHT: f64 = 360.0;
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
    // The golden angle keeps neighbouring classes' hues apart, however many there are.
    let dot = |(x, y): (f64, f64), radius: f64, class: usize| {
        let (hue, lightness) = ((class * 1375 / 10 + 210) % 360, [42, 58, 30][class % 3]);
        format!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="hsl({hue},75%,{lightness}%)" fill-opacity="0.8"/>"#
        )
    };

    let scatter = Panel { left: 64.0, x: Scale::over(&xs), y: Scale::over(&ys) };
    let mut parts = scatter.frame(&format!("{name}: training rows"), "component 1", "component 2");
    let shown = (0..xs.len()).step_by(xs.len().div_ceil(MAX_POINTS));
    parts.extend(shown.map(|row| dot(scatter.place(xs[row], ys[row]), 2.4, labels[row])));
    for (class, label) in classes.iter().enumerate().take(MAX_LEGEND) {
        let (x, y) = (scatter.left + WIDTH + 16.0, 52.0 + 20.0 * class as f64);
        let label: String = label.chars().take(14).collect();
        parts.extend([
            dot((x, y - 4.0), 5.0, class),
            text(x + 10.0, y, r#"text-anchor="start""#, &label),
        ]);
    }

    let steps: Vec<f64> = (0..losses.len()).map(|step| step as f64).collect();
    let curve = Panel { left: 670.0, x: Scale::over(&steps), y: Scale::over(losses) };
    parts.extend(curve.frame(
        &format!("Training loss, ending at {:.6}", losses[losses.len() - 1]),
        "step",
        "cross-entropy",
    ));
    let points = steps.iter().zip(losses).map(|(&step, &loss)| curve.place(step, loss));
    let points: String = points.map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
    parts.push(format!(
        r##"<polyline points="{points}" fill="none" stroke="#1b6bbb" stroke-width="2"/>"##
    ));

    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"1120\" height=\"452\" viewBox=\"0 0 1120 452\" \
         font-family=\"sans-serif\" font-size=\"12\" text-anchor=\"middle\">\n\
         <rect width=\"1120\" height=\"452\" fill=\"white\"/>\n{}\n</svg>\n",
        parts.join("\n")
    ))
}

/// An axis from `first` to `last` round steps.
struct Scale {
    step: f64,
    first: f64,
    last: f64,
}

impl Scale {
    fn over(values: &[f64]) -> Scale {
        let low = values.iter().copied().fold(0.0, f64::min);
        let high = values.iter().copied().fold(low + 1e-3, f64::max);
        let rough = (high - low) / 7.0;
        let unit = 10f64.powf(rough.log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|&k| k * unit >= rough).unwrap_or(10.0);
        Scale { step, first: (low / step).floor(), last: (high / step).ceil() }
    }

    fn fraction(&self, value: f64) -> f64 {
        (value / self.step - self.first) / (self.last - self.first)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10().floor()) as usize;
        let values = (self.first as i64..=self.last as i64).map(|k| k as f64 * self.step);
        values.map(move |value| (value, format!("{value:.decimals$}")))
    }
}

struct Panel {
    left: f64,
    x: Scale,
    y: Scale,
}

impl Panel {
    const TOP: f64 = 40.0;

    fn place(&self, x: f64, y: f64) -> (f64, f64) {
        (self.left + WIDTH * self.x.fraction(x), Panel::TOP + HEIGHT * (1.0 - self.y.fraction(y)))
    }

    fn frame(&self, title: &str, x_name: &str, y_name: &str) -> Vec<String> {
        let (left, top, bottom) = (self.left, Panel::TOP, Panel::TOP + HEIGHT);
        let (centre, middle) = (left + WIDTH / 2.0, top + HEIGHT / 2.0);
        let rule = |path: String| format!(r##"<path d="{path}" stroke="#ddd"/>"##);
        let mut parts = vec![
            text(centre, top - 14.0, r#"font-size="15""#, title),
            text(centre, bottom + 38.0, "", x_name),
            text(-middle, left - 42.0, r#"transform="rotate(-90)""#, y_name),
        ];
        for (value, label) in self.x.ticks() {
            let (x, _) = self.place(value, 0.0);
            parts.extend([
                rule(format!("M{x:.1} {top}V{bottom}")),
                text(x, bottom + 18.0, "", &label),
            ]);
        }
        for (value, label) in self.y.ticks() {
            let (_, y) = self.place(0.0, value);
            parts.extend([
                rule(format!("M{left} {y:.1}h{WIDTH}")),
                text(left - 8.0, y + 4.0, r#"text-anchor="end""#, &label),
            ]);
        }
        parts
    }
}

/// A label, in which no character of the user's can act as markup.
fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let content =
        content.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{content}</text>"#)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_and_flat_data_gives_finite_coordinates() -> Result<()> {
        let (projected, labels) = (ndweave::array![[0.0], [0.0]], ndweave::array![0, 1]);
        let svg =
            draw("<script>&\u{1}", &projected, &labels, &["<a>".into(), "b".into()], &[0.5, 0.5])?;
        assert!(
            svg.contains(">&lt;script&gt;&amp; : training rows<") && svg.contains(">&lt;a&gt;<")
        );
        assert!(!svg.contains("NaN") && !svg.contains("inf"));
        Ok(())
    }
}
