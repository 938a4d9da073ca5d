//! Finding the table in a file: its header, its first row and its columns.

use super::cell::Class;
use super::fault::{Fault, quote};
use super::rows::{Delimiter, MAX_COLUMNS, Row, Rows};

/// Where a file's numbers are.
pub(super) struct Table<'a> {
    rows: Rows<'a>,
    /// Whether a header was found, or said to be absent.
    pub header_is_settled: bool,
    /// The number of cells that every row must have.
    pub width: usize,
    /// The cells to read from each row, in order. There is at least one.
    pub columns: Vec<usize>,
}

impl<'a> Table<'a> {
    pub fn find(
        rows: Rows<'a>,
        has_header: Option<bool>,
        names: Option<&[String]>,
    ) -> Result<Table<'a>, Fault> {
        let sample = rows.starting_at(0).sample();
        let no_numbers = || Fault::in_file("the file has no rows of numbers");
        let has_header = has_header.or(names.map(|_| true));
        let named = names.and_then(|names| header_with(names, &sample));
        let (header, mut body) = match (named, has_header) {
            (Some(i), _) => (Some(sample[i].clone()), &sample[i + 1..]),
            (None, Some(false)) => (None, &sample[..]),
            (None, _) => {
                split(&sample, rows.delimiter, has_header.is_some()).ok_or_else(no_numbers)?
            }
        };
        if header.is_some() && body.first().is_some_and(is_units) {
            body = &body[1..];
        }
        let first = body.first().ok_or_else(no_numbers)?;
        if header.is_none() && has_header.is_none() && counts_columns(first, body.get(1)) {
            let cause = "this row may be data or column numbers; set `Csv::header` to say which";
            return Err(Fault::at(first, 0, cause));
        }

        let above = sample[..sample.len() - body.len()].last();
        let mut rows = rows.starting_at(above.map_or(0, |row| row.start + row.text.len()));
        rows.labelled = named.is_some() && Class::of(&first.cells[0]) == Class::Word;
        let top = header.as_ref().unwrap_or(first);
        let width = width(top, rows.starting_at(first.start));
        if width > MAX_COLUMNS {
            return Err(Fault::at(top, MAX_COLUMNS, format!("over {MAX_COLUMNS} columns")));
        }
        let columns = match names {
            Some(names) => names.iter().map(|name| column(top, name)).collect::<Result<_, _>>()?,
            None => (0..width).collect(),
        };
        let header_is_settled = header.is_some() || has_header.is_some();
        Ok(Table { rows, header_is_settled, width, columns })
    }

    /// Leaves out the last column, and returns its text.
    pub fn take_labels(&mut self) -> Result<Vec<String>, Fault> {
        let [_, .., column] = self.columns[..] else {
            return Err(Fault::in_file(
                "the table has one column, so no numbers beside its labels",
            ));
        };
        self.columns.pop();
        // A row that is too short is reported when its numbers are read.
        let label = |row: Row| row.cells.get(column).map(|cell| cell.to_string());
        Ok(self.rows().map(|row| label(row).unwrap_or_default()).collect())
    }

    /// The rows of data.
    pub fn rows(&self) -> Rows<'a> {
        self.rows.starting_at(self.rows.offset)
    }
}

/// The first row that has all of `names` and is as wide as the row below it.
fn header_with(names: &[String], sample: &[Row]) -> Option<usize> {
    sample.windows(2).position(|pair| {
        is_as_wide(&pair[0], &pair[1])
            && names.iter().all(|name| !matches(&pair[0], name).is_empty())
    })
}

/// Drops the titles, and splits the rest into header and data. `None` if there are no numbers.
fn split<'s, 'a>(
    sample: &'s [Row<'a>],
    delimiter: Delimiter,
    must_have_header: bool,
) -> Option<(Option<Row<'a>>, &'s [Row<'a>])> {
    // `Samples,100` may still be a title, but nothing from here on is.
    let is_data = |row: &Row| {
        Class::of(&row.cells[0]) == Class::Number
            || row.count(Class::Word) == 0
                && row.count(Class::Number) + row.count(Class::Missing) > 0
    };
    let has_number = |row: &Row| row.count(Class::Number) > 0;
    let end = sample.iter().position(is_data).or_else(|| sample.iter().position(has_number))?;
    let data = &sample[end];

    // A tie goes to the upper row unless a gap sets it apart, so that a row of bad cells under the
    // header is reported and not skipped.
    let fits = |row: &Row| (data.filled()..=data.cells.len()).contains(&row.filled());
    let best = (0..end).rev().filter(|&i| is_names(&sample[i])).max_by_key(|&i| {
        let row = &sample[i];
        (fits(row), row.count(Class::Word), i > 0 && row.after_gap)
    });
    if let Some(i) = best {
        // Names that don't match the data are an error to report, but any sentence has spaces.
        let row = &sample[i];
        let delimited =
            row.filled() > 1 && (delimiter != Delimiter::SPACES || row.text.contains('\t'));
        if fits(row) || delimited && i + 1 == end && !data.after_gap {
            return Some((Some(row.clone()), &sample[i + 1..]));
        }
    }

    let is_title = |row: &Row| {
        is_names(row) || row.count(Class::Word) > row.count(Class::Number) && !is_as_wide(row, data)
    };
    let body = &sample[sample[..end].iter().take_while(|row| is_title(row)).count()..];
    if !must_have_header {
        return Some((None, body));
    }
    let commented = body[0].comment.and_then(|text| Rows::new(text, delimiter).next());
    Some(match commented.filter(|names| is_names(names) && is_as_wide(names, &body[0])) {
        Some(names) => (Some(Row { start: body[0].start, ..names }), body),
        None => (Some(body[0].clone()), &body[1..]),
    })
}

fn is_names(row: &Row) -> bool {
    row.count(Class::Number) == 0 && row.count(Class::Word) > row.count(Class::Missing)
}

/// Whether two rows have the same number of cells, give or take empty ones at the end.
fn is_as_wide(a: &Row, b: &Row) -> bool {
    a.filled().max(b.filled()) <= a.cells.len().min(b.cells.len())
}

/// Whether a row is like `[m],,(kg)`. Without brackets, units cannot be told from bad cells.
fn is_units(row: &Row) -> bool {
    let bracketed = |cell: &str| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    row.count(Class::Word) > 0 && row.cells.iter().all(|cell| cell.is_empty() || bracketed(cell))
}

/// Whether a row is what pandas writes for unnamed columns: `,0,1`, or `0,1,2` above decimals.
fn counts_columns(row: &Row, below: Option<&Row>) -> bool {
    let Some(below) = below else { return false };
    let (numbers, stands_out) = match &row.cells[..] {
        [index, rest @ ..] if index.is_empty() => (rest, !rest.is_empty() && below.cells[0] == "0"),
        all => (all, all.len() > 2 && below.cells.iter().all(|cell| cell.contains(['.', ',']))),
    };
    stands_out && numbers.iter().enumerate().all(|(i, cell)| *cell == i.to_string())
}

/// The number of columns. Empty cells at the end of `top` count if any row has a value below them.
fn width(top: &Row, mut rows: Rows) -> usize {
    let mut width = top.filled().max(1);
    while width < top.cells.len()
        && let Some(row) = rows.next()
    {
        width = width.max(row.filled());
    }
    width.min(top.cells.len())
}

/// The columns called `name`: exactly if there are any, or else in another letter case.
fn matches(header: &Row, name: &str) -> Vec<usize> {
    let find = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..header.filled()).filter(|&i| same(&header.cells[i])).collect()
    };
    let (exact, lower) = (find(&|cell| cell == name.trim()), name.trim().to_lowercase());
    if exact.is_empty() { find(&|cell| cell.to_lowercase() == lower) } else { exact }
}

fn column(header: &Row, name: &str) -> Result<usize, Fault> {
    match matches(header, name)[..] {
        [only] => Ok(only),
        [_, second, ..] => {
            Err(Fault::at(header, second, format!("a second column is called {name:?}")))
        }
        [] => {
            let mut known: Vec<_> = header.cells.iter().take(20).map(|cell| quote(cell)).collect();
            if header.cells.len() > known.len() {
                known.push("...".to_owned());
            }
            let known = known.join(", ");
            Err(Fault::in_file(format!("no column is called {name:?}; the first row has {known}")))
        }
    }
}
