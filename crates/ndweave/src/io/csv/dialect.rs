//! Working out a file's delimiter and decimal mark.

use super::cell::{self, Class, Mark};
use super::fault::{Fault, quote};
use super::rows::{Delimiter, Row, Rows};
use super::table::Table;

/// Among equals the first wins. A file of one column ends up with the tab, which splits nothing.
const CANDIDATES: [Delimiter; 5] =
    [Delimiter::TAB, Delimiter::SEMICOLON, Delimiter::BAR, Delimiter::COMMA, Delimiter::SPACES];

/// The delimiter that the file declares, or else the one that turns the most rows into numbers.
pub(super) fn delimiter(text: &str, mark: Option<Mark>) -> Result<Delimiter, Fault> {
    let declared = text.strip_prefix("sep=").and_then(|rest| rest.chars().next());
    if let Some(delimiter) = declared.and_then(Delimiter::new) {
        return Ok(delimiter);
    }
    let sample = |delimiter| Rows::new(text, delimiter).sample();
    let best = CANDIDATES.into_iter().rev().max_by_key(|&d| score(&sample(d), d));
    match best.unwrap_or(Delimiter::COMMA) {
        best @ (Delimiter::COMMA | Delimiter::SPACES) => {
            unless_in_numbers(best, &sample(best), mark)
        }
        best => Ok(best),
    }
}

/// Commas and spaces also occur inside numbers, so a line such as `1,5` may be two cells or one.
/// It is two, unless every line is like that and something else points to a single column.
fn unless_in_numbers(
    delimiter: Delimiter,
    rows: &[Row],
    mark: Option<Mark>,
) -> Result<Delimiter, Fault> {
    let (above, data) = rows.split_at(rows.iter().position(Row::is_clean).unwrap_or(rows.len()));
    let names = above.last().map(|row| row.cells.len());
    let is_one_number =
        |row: &Row| Class::of(&row.text.trim().replace(' ', "\u{a0}")) != Class::Spoilt;
    let Some(row) = data.iter().find(|row| row.filled() > 1) else { return Ok(delimiter) };
    if names > Some(1) || !data.iter().all(is_one_number) {
        return Ok(delimiter);
    } else if delimiter == Delimiter::COMMA && mark == Some(Mark::Comma) {
        return Ok(Delimiter::TAB);
    }
    let has_one_name = names == Some(1) && !data[0].after_gap;
    let is_padded = |cell: &str| cell.len() > 1 && cell.starts_with('0') && cell::is_digits(cell);
    let has_padding = data.iter().flat_map(|row| &row.cells[1..]).any(|cell| is_padded(cell));
    let in_thousands = data.iter().all(|row| cell::plain(row.text.trim(), Mark::Point).is_some());
    if !(has_one_name || has_padding || in_thousands) {
        return Ok(delimiter);
    }
    let (line, several) = (quote(row.text), char::from(delimiter.0));
    let fix = format!("set `Csv::delimiter` to {several:?} for several, or to ';' for one");
    Err(Fault::at(row, 0, format!("{line} may be one number or several; {fix}")))
}

/// Counts the rows that are all numbers or, if there are none, those that have one.
fn score(rows: &[Row], delimiter: Delimiter) -> (usize, usize) {
    // `1,5` alone on a line is evidence for the comma, not for a delimiter that doesn't occur.
    let rows = rows.iter().filter(|row| {
        delimiter == Delimiter::COMMA
            || row.cells.iter().all(|cell| cell != row.text.trim() || !cell.contains(','))
    });
    match rows.clone().filter(|row| row.is_clean()).count() {
        0 => (0, rows.filter(|row| row.count(Class::Number) > 0).count()),
        clean => (clean, 0),
    }
}

/// The decimal mark of the first cell that is a number with one mark and not with the other.
pub(super) fn decimal_mark(table: &Table) -> Result<Mark, Fault> {
    let rows = table.rows();
    let text = rows.rest();
    // Semicolons come from the places where `1.234` is over a thousand.
    let point_is_suspect = rows.delimiter == Delimiter::SEMICOLON;
    let comma_in_cells = text.contains(if rows.delimiter == Delimiter::COMMA { '"' } else { ',' });
    if !(comma_in_cells || point_is_suspect && text.contains('.')) {
        return Ok(Mark::Point);
    }
    let mut doubt = None;
    for row in rows {
        for &column in &table.columns {
            let Some(cell) = row.cells.get(column) else { continue };
            match (cell::plain(cell, Mark::Point), cell::plain(cell, Mark::Comma)) {
                (Some(_), None) => return Ok(Mark::Point),
                (None, Some(_)) => return Ok(Mark::Comma),
                (Some(point), Some(comma))
                    if doubt.is_none()
                        && point != comma
                        && (point_is_suspect || cell.contains(',')) =>
                {
                    let cause = format!(
                        "{} may mean {point} or {comma}; set `Csv::decimal` to '.' or ','",
                        quote(cell)
                    );
                    doubt = Some(Fault::at(&row, column, cause));
                }
                _ => {}
            }
        }
    }
    doubt.map_or(Ok(Mark::Point), Err)
}
