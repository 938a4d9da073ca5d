//! Labels that are safe to show.

/// Whether `c` could command a terminal, reorder or hide the text around it, or spoil an XML file.
pub fn is_active(c: char) -> bool {
    let bidirectional = matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    let invisible = matches!(c, '\u{200b}' | '\u{2028}' | '\u{2029}' | '\u{feff}');
    c.is_control() || bidirectional || invisible || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// Spells out active characters, as in `\n` and `\u{1b}`.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Keeps the end of a text that has over `limit` characters, since names differ most at their ends.
pub fn abridge(text: &str, limit: usize) -> String {
    match text.chars().count().saturating_sub(limit) {
        0 => text.to_owned(),
        excess => ['…'].into_iter().chain(text.chars().skip(excess + 1)).collect(),
    }
}

/// The fewest digits that identify `x`, with an exponent if it is very large or small.
pub fn exact(x: f64) -> String {
    if x == 0.0 || (1e-4..1e6).contains(&x.abs()) { format!("{x}") } else { format!("{x:e}") }
}
