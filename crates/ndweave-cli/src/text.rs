//! Turning names and numbers into text that is safe and short.

pub use ndweave_plot::text::{abridge, escape, exact, is_active};

/// Keeps both ends of a text that has over `limit` characters.
pub fn shorten(text: &str, limit: usize) -> String {
    let (start, end) =
        (text.char_indices().nth(limit / 2), text.char_indices().nth_back(limit / 2));
    match start.zip(end) {
        Some(((start, _), (end, _))) if start < end => {
            format!("{}…{}", &text[..start], &text[end..])
        }
        _ => text.to_owned(),
    }
}

/// `x` to six significant digits.
pub fn rounded(x: f64) -> String {
    exact(format!("{x:.5e}").parse().unwrap_or(x))
}

/// `1 array`, `2 arrays`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
