//! Reading a table's cells as numbers of one dtype.

use ndweave_core::{DType, Kind, Native, Number, dtype};

use super::cell::{self, Class, Mark};
use super::fault::{Fault, quote};
use super::rows::{Delimiter, Row, is_line_end};
use super::table::Table;

/// The chosen cells of every row, in row-major order.
pub(super) fn read<T: Native>(table: &Table, mark: Mark) -> Result<Vec<T>, Fault> {
    let mut rows = table.rows();
    let mut values = Vec::new();
    let mut line = vec![T::default(); table.width];
    let most = ndweave_cpu::memory::room().saturating_sub(rows.rest().len()) / size_of::<T>();
    loop {
        if values.len() > most || values.try_reserve(table.columns.len()).is_err() {
            return Err(Fault::out_of_memory(values.len()));
        }
        if mark == Mark::Point
            && let Some(len) = plain_line(rows.rest().as_bytes(), rows.delimiter, &mut line)
        {
            rows.offset += len;
            values.extend(table.columns.iter().map(|&column| line[column]));
            continue;
        }
        let Some(row) = rows.next() else { break };
        if row.cells.len() < table.width || row.filled() > table.width {
            return Err(wrong_length(table, &row));
        }
        for &column in &table.columns {
            let value = cell::plain(&row.cells[column], mark).and_then(|text| convert(&text));
            values.push(value.ok_or_else(|| bad_cell(table, &row, column, mark, T::STORED_AS))?);
        }
    }
    values.shrink_to_fit();
    Ok(values)
}

/// Fills `out` from a line of plain finite numbers, and returns its length in bytes.
///
/// Nearly every line of a large file is of this kind, and here each byte is looked at once. Any
/// other line, right or wrong, gives `None` and is split into cells.
fn plain_line<T: Native>(text: &[u8], delimiter: Delimiter, out: &mut [T]) -> Option<usize> {
    let mut rest = text;
    for (i, value) in out.iter_mut().enumerate() {
        if i > 0 {
            rest = rest.split_first().filter(|(byte, _)| delimiter.matches(**byte))?.1;
        }
        rest = &rest[delimiter.padding(rest)..];
        let quoted = rest.strip_prefix(b"\"");
        (*value, rest) = leading_number(quoted.unwrap_or(rest))?;
        if quoted.is_some() {
            rest = rest.strip_prefix(b"\"")?;
        }
    }
    let spare = rest.iter().take_while(|&&b| b == b' ' || delimiter.matches(b)).count();
    let line_end = rest[spare..].iter().take_while(|&&b| is_line_end(b)).count();
    (line_end > 0).then(|| text.len() - rest.len() + spare + line_end)
}

/// Splits a finite number that `T` can hold off the start of `text`.
#[inline]
fn leading_number<T: Native>(text: &[u8]) -> Option<(T, &[u8])> {
    let (value, len) = if Kind::of(T::STORED_AS) < Kind::Float {
        let len = text.iter().take_while(|&&b| b.is_ascii_digit() || b == b'-').count();
        (from_integer(str::from_utf8(&text[..len]).ok()?.parse::<i64>().ok()?.into())?, len)
    } else if dtype::real(T::STORED_AS) == DType::F32 {
        // Going through `f64` would round twice.
        let (x, len) = fast_float2::parse_partial::<f32, _>(text).ok()?;
        (from_float(x.into())?, len)
    } else {
        let (x, len) = fast_float2::parse_partial::<f64, _>(text).ok()?;
        (from_float(x)?, len)
    };
    Some((value, &text[len..]))
}

/// The value of a [plain](cell::plain) number, if `T` can hold it.
fn convert<T: Native>(plain: &str) -> Option<T> {
    if Kind::of(T::STORED_AS) < Kind::Float {
        from_integer(cell::integer(plain)?)
    } else if plain.contains(['n', 'N']) {
        // `nan`, `inf` or `infinity`, as opposed to a number that overflows.
        plain.parse().ok().map(|x| T::from_number(Number::Float(x)))
    } else {
        leading_number(plain.as_bytes()).map(|(value, _)| value)
    }
}

#[inline]
fn from_integer<T: Native>(n: i128) -> Option<T> {
    let value = T::from_number(Number::Int(n));
    let fits = match value.to_number() {
        Number::Bool(kept) => n == i128::from(kept),
        kept => kept == Number::Int(n),
    };
    fits.then_some(value)
}

#[inline]
fn from_float<T: Native>(x: f64) -> Option<T> {
    let value = T::from_number(Number::Float(x));
    f64::from_number(value.to_number()).is_finite().then_some(value)
}

#[cold]
fn wrong_length(table: &Table, row: &Row) -> Fault {
    let (width, len) = (table.width, row.filled().max(row.cells.len().min(table.width)));
    let cause = format!("expected {width} cells, as above, but found {len} in {}", quote(row.text));
    Fault::at(row, len.min(width), cause)
}

#[cold]
fn bad_cell(table: &Table, row: &Row, column: usize, mark: Mark, dtype: DType) -> Fault {
    let cell = &row.cells[column];
    let is_first = table.rows().next().is_some_and(|first| first.start == row.start);
    let is_text = |row: &Row| row.cells.get(column).is_some_and(|c| cell::plain(c, mark).is_none());
    let cause = match Class::of(cell) {
        Class::Empty | Class::Missing => format!("is a missing value, which {dtype} cannot hold"),
        Class::Number if cell::plain(cell, mark).is_some() => format!("does not fit in {dtype}"),
        Class::Number => {
            let mark = if mark == Mark::Point { "point" } else { "comma" };
            format!("is not a number in a file with a decimal {mark}")
        }
        _ if !is_first => "is not a number".to_owned(),
        _ if table.rows().take(3).filter(is_text).count() == 3 => {
            "is not a number; to leave out a column of text, name the others with `Csv::columns`"
                .to_owned()
        }
        _ if !table.header_is_settled => {
            "is not a number; if this line is a header, set `Csv::header`".to_owned()
        }
        _ if row.count(Class::Number) > 0 => "is not a number".to_owned(),
        _ => "is not a number; if this line is not data, start it with #".to_owned(),
    };
    Fault::at(row, column, format!("{} {cause}", quote(cell)))
}
