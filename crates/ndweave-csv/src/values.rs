//! Reading a block's cells as numbers of one dtype.

use ndweave_core::{DType, Native};

use crate::cell::{self, Class, Mark};
use crate::error::{Stop, quote};
use crate::rows::{Delimiter, Row, Rows, is_line_end};
use crate::table::Table;
use crate::{MAX_COLUMNS, MAX_LINE, number};

/// What some rows hold.
#[derive(Default)]
pub(crate) struct Values<T> {
    /// The chosen cells, in row-major order.
    pub numbers: Vec<T>,
    pub labels: Vec<String>,
}

/// Reads rows for as long as there are any.
pub(crate) fn read<T: Native>(
    table: &Table,
    rows: &mut Rows,
    fast_path: bool,
) -> Result<Values<T>, Stop> {
    let Values { mut numbers, mut labels } = Values::default();
    let (mut line, mut is_chosen) =
        (filled(T::default(), table.width)?, filled(false, table.width)?);
    table.columns.iter().for_each(|&column| is_chosen[column] = true);
    let fast_path = fast_path && table.label.is_none();
    // Enough for numbers of three digits. Growing leaves holes that the allocator gives back to the
    // system, only to fault them in again for the next block.
    numbers.try_reserve(rows.rest.len().min(1 << 20) / 3)?;
    loop {
        numbers.try_reserve(table.columns.len())?;
        if fast_path && let Some(len) = sound_row(table, rows, &is_chosen, &mut line) {
            rows.advance(len);
            numbers.extend(table.columns.iter().map(|&column| line[column]));
            continue;
        }
        let Some(row) = rows.next_row()? else { return Ok(Values { numbers, labels }) };
        if row.filled() > table.width && table.max_width > table.width {
            return Err(Stop::NeedsWidth);
        } else if row.cells.len() < table.width || row.filled() > table.width {
            return Err(wrong_length(table, &row));
        }
        for &column in &table.columns {
            let value = value(table, &row.cells[column]);
            numbers.push(value.ok_or_else(|| bad_cell(table, &row, column, T::STORED_AS))?);
        }
        if let Some(column) = table.label {
            let mut label = String::new();
            label.try_reserve_exact(row.cells[column].len())?;
            label.push_str(&row.cells[column]);
            labels.try_reserve(1)?;
            labels.push(label);
        }
    }
}

fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>, Stop> {
    let mut values = Vec::new();
    values.try_reserve_exact(len)?;
    values.resize(len, value);
    Ok(values)
}

/// A cell's value, unless it has none in `T` or it waits for the decimal mark.
#[inline(never)]
fn value<T: Native>(table: &Table, cell: &str) -> Option<T> {
    let is_doubtful = || cell.contains(',') || table.point_is_suspect && cell.contains('.');
    if table.mark.is_none() && is_doubtful() {
        return None;
    }
    number::convert(&cell::plain(cell, table.mark.unwrap_or(Mark::Point))?)
}

/// The fast path: fills `line` from the row at the cursor, and returns its length in bytes.
///
/// Each byte of an ordinary number is looked at once, and other cells are read by the same means
/// as on the general path. That path gets every line that may be a comment, empty or wrong.
#[inline]
fn sound_row<T: Native>(
    table: &Table,
    rows: &Rows,
    is_chosen: &[bool],
    line: &mut [T],
) -> Option<usize> {
    let (text, delimiter) = (rows.rest.as_bytes(), rows.delimiter);
    let first = *text.iter().find(|&&b| b != b' ' && b != b'\t')?;
    let may_start_row = first.is_ascii_alphanumeric() || b"-+.\",;|".contains(&first);
    if !may_start_row || first == b's' && rows.rest.trim_start().starts_with("sep=") {
        return None;
    }
    let mark = match table.mark {
        Some(Mark::Comma) => (delimiter != Delimiter::COMMA).then_some(b','),
        None if table.point_is_suspect => None,
        _ => Some(b'.'),
    };
    let (mut at, mut is_empty) = (0, true);
    for (column, (out, &is_chosen)) in line.iter_mut().zip(is_chosen).enumerate() {
        if column > 0 {
            text.get(at).filter(|&&b| delimiter.matches(b))?;
            at += 1;
        }
        at += delimiter.padding(&text[at..]);
        if is_chosen
            && let Some((number, len)) = number::leading(&text[at..], mark)
            && text.get(at + len).is_some_and(|&b| delimiter.ends_cell(b))
        {
            (*out, at, is_empty) = (number, at + len, false);
            continue;
        }
        let cell = rows.cell_at(at)?;
        if cell.end == at && delimiter == Delimiter::SPACES {
            return None;
        } else if is_chosen {
            *out = value(table, cell.text)?;
        }
        (at, is_empty) = (cell.end, is_empty && cell.text.is_empty());
    }
    let spare = text[at..].iter().take_while(|&&b| b == b' ' || delimiter.matches(b)).count();
    let line_end = text[at + spare..].iter().take_while(|&&b| is_line_end(b)).count();
    let within_limits = at + spare <= MAX_LINE && line.len() + spare <= MAX_COLUMNS;
    (line_end > 0 && !is_empty && within_limits).then_some(at + spare + line_end)
}

#[cold]
fn wrong_length(table: &Table, row: &Row) -> Stop {
    let (width, len) = (table.width, row.filled().max(row.cells.len().min(table.width)));
    let cause = format!("expected {width} cells, as above, but found {len} in {}", quote(row.text));
    row.stop(len.min(width), cause)
}

#[cold]
fn bad_cell(table: &Table, row: &Row, column: usize, dtype: DType) -> Stop {
    let cell = &row.cells[column];
    let class = Class::of(cell);
    let is_value = matches!(class, Class::Number | Class::Missing);
    if table.mark.is_none() && is_value && cell.contains(['.', ',']) {
        return Stop::NeedsMark;
    }
    let mark = table.mark.unwrap_or(Mark::Point);
    let cause = match class {
        Class::Empty | Class::Missing => format!("is a missing value, which {dtype} cannot hold"),
        Class::Number if cell::plain(cell, mark).is_some() => format!("does not fit in {dtype}"),
        Class::Number => {
            let mark = if mark == Mark::Point { "point" } else { "comma" };
            format!("is not a number in a file with a decimal {mark}")
        }
        _ if row.start != table.first_row => "is not a number".to_owned(),
        _ if table.text_columns.contains(&column) => {
            "is not a number; to leave out a column of text, name the others with `Csv::columns`"
                .to_owned()
        }
        _ if !table.header_is_settled => {
            "is not a number; if this line is a header, set `Csv::header`".to_owned()
        }
        _ if row.count(Class::Number) > 0 => "is not a number".to_owned(),
        _ => "is not a number; if this line is not data, start it with #".to_owned(),
    };
    row.stop(column, format!("{} {cause}", quote(cell)))
}
