//! Finding the table in a file: its header, its first row and its columns.

use crate::cell::{self, Class, Mark, is_integer};
use crate::error::Stop;
use crate::mark::{Evidence, point_is_suspect};
use crate::rows::{Delimiter, Row, Rows};
use crate::text::Block;
use crate::{Options, names};

/// Where a file's numbers are, and how they are written.
pub(crate) struct Table {
    /// The byte offset of the end of the titles and the header.
    pub start: u64,
    delimiter: Delimiter,
    first_column_is_text: bool,
    /// The decimal mark, once it is known.
    pub mark: Option<Mark>,
    /// Whether `1.234` is ambiguous until then.
    pub point_is_suspect: bool,
    /// The number of cells that every row must have.
    pub width: usize,
    /// What that may grow to: empty cells at the end of the top row count once a value turns up
    /// below them.
    pub max_width: usize,
    /// The cells to read as numbers from each row, in order. There is at least one.
    pub columns: Vec<usize>,
    /// The cell to read as text.
    pub label: Option<usize>,

    // These only make errors more helpful.
    pub first_row: u64,
    /// Whether a header was found, or said to be absent.
    pub header_is_settled: bool,
    /// The first few columns that hold text in each of the first rows, up to three.
    pub text_columns: Vec<usize>,
}

impl Table {
    /// Finds the table from the first `rows` of a file.
    pub fn find(rows: Rows, options: &Options, mark: Option<Mark>) -> Result<Table, Stop> {
        let (sample, delimiter) = (rows.sample()?, rows.delimiter);
        let no_numbers = || Stop::in_file("the file has no rows of numbers");
        let names = options.columns.as_deref();
        let has_header = options.header.or(names.map(|_| true));
        let named = names.and_then(|names| header_with(names, &sample));
        let (mut header, mut body) = match (named, has_header) {
            (Some(i), _) => (Some(&sample[i]), &sample[i + 1..]),
            (None, Some(false)) => (None, &sample[..]),
            (None, _) => split(&sample, delimiter).ok_or_else(no_numbers)?,
        };
        let commented;
        if header.is_none() && has_header == Some(true) {
            commented = commented_header(&body[0], delimiter);
            (header, body) = match &commented {
                Some(names) => (Some(names), body),
                None => (Some(&body[0]), &body[1..]),
            };
        }
        if header.is_some() && body.first().is_some_and(is_units) {
            body = &body[1..];
        }
        let (first, below) = body.split_first().ok_or_else(no_numbers)?;
        let header_is_settled = header.is_some() || has_header.is_some();
        if !header_is_settled && may_be_names(first, below, options.labelled) {
            let cause = "this row may be data or column names; set `Csv::header` to say which";
            return Err(first.stop(0, cause));
        }

        let above = sample[..sample.len() - body.len()].last();
        let top = header.unwrap_or(first);
        let is_text = |row: &Row, column: usize| {
            row.cells
                .get(column)
                .is_some_and(|c| matches!(Class::of(c), Class::Word | Class::Spoilt))
        };
        // A lone row shows a column of text only if it is plainly data.
        let is_telling = !below.is_empty() || header_is_settled && first.count(Class::Number) > 0;
        let text_columns = (0..first.cells.len())
            .filter(|&column| is_telling && body.iter().take(3).all(|row| is_text(row, column)));
        let mut table = Table {
            start: above.map_or(0, |row| row.start + row.text.len() as u64),
            delimiter,
            first_column_is_text: named.is_some() && Class::of(&first.cells[0]) == Class::Word,
            mark,
            point_is_suspect: point_is_suspect(delimiter, body),
            width: 0,
            max_width: top.cells.len(),
            columns: names.map_or(Ok(Vec::new()), |names| names::columns(top, names))?,
            label: None,
            first_row: first.start,
            header_is_settled,
            text_columns: text_columns.take(100).collect(),
        };
        table.set_width(
            body.iter().map(Row::filled).fold(top.filled().max(1), usize::max),
            options,
        )?;
        if mark.is_none() {
            let mut evidence = Evidence::None;
            table.mark = body.iter().find_map(|row| {
                evidence.add_row(row, &table.columns, table.point_is_suspect);
                evidence.mark()
            });
        }
        Ok(table)
    }

    /// Fixes the width for good, given that of the widest row in the file.
    pub fn settle_width(&mut self, widest: usize, options: &Options) -> Result<(), Stop> {
        self.set_width(widest, options)?;
        self.max_width = self.width;
        Ok(())
    }

    fn set_width(&mut self, widest: usize, options: &Options) -> Result<(), Stop> {
        self.width = widest.min(self.max_width);
        if options.columns.is_none() {
            self.columns.clear();
            self.columns.try_reserve_exact(self.width)?;
            self.columns.extend(0..self.width);
            self.label = None;
        }
        if options.labelled && self.label.is_none() {
            self.label = self.columns.pop();
        }
        if self.columns.is_empty() {
            return Err(Stop::in_file("the table has one column, so no numbers beside its labels"));
        }
        Ok(())
    }

    /// The rows in a block of the table.
    pub fn rows<'a>(&self, block: &'a Block) -> Rows<'a> {
        let rows = Rows::new(&block.text, block.is_last, self.delimiter);
        Rows { offset: block.start, labelled: self.first_column_is_text, ..rows }
    }
}

/// The first row that has all of `names` and is as wide as the row below it.
fn header_with(names: &[String], sample: &[Row]) -> Option<usize> {
    sample.windows(2).position(|pair| {
        is_as_wide(&pair[0], &pair[1])
            && names::find(&pair[0], names).iter().all(|[column, _]| column.is_some())
    })
}

/// Drops the titles, and splits the rest into header and data. `None` if there are no numbers.
fn split<'s, 'a>(
    sample: &'s [Row<'a>],
    delimiter: Delimiter,
) -> Option<(Option<&'s Row<'a>>, &'s [Row<'a>])> {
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
        (fits(row), row.count(Class::Word), i > 0 && (row.after_gap || sample[i - 1].filled() == 0))
    });
    if let Some(i) = best {
        // Names that don't match the data are an error to report, but any sentence has spaces.
        let row = &sample[i];
        let delimited =
            row.filled() > 1 && (delimiter != Delimiter::SPACES || row.text.contains('\t'));
        if fits(row) || delimited && i + 1 == end && !data.after_gap {
            return Some((Some(row), &sample[i + 1..]));
        }
    }

    let is_title = |row: &Row| {
        is_names(row) || row.count(Class::Word) > row.count(Class::Number) && !is_as_wide(row, data)
    };
    Some((None, &sample[sample[..end].iter().take_while(|row| is_title(row)).count()..]))
}

/// The names in the comment above `first`, where NumPy's `savetxt` puts them.
fn commented_header<'a>(first: &Row<'a>, delimiter: Delimiter) -> Option<Row<'a>> {
    let mut names = Rows::new(first.comment?, true, delimiter).next_row().ok()??;
    names.start = first.start;
    (is_names(&names) && is_as_wide(&names, first)).then_some(names)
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

/// Whether the first row of what looks like data could as well be a header.
fn may_be_names(row: &Row, below: &[Row], labelled: bool) -> bool {
    let label = row.filled().checked_sub(1).filter(|_| labelled);
    heads_a_frame(row, row.cells.len(), below)
        || alone_is_quoted(row, below)
        || label.is_some_and(|k| heads_a_frame(row, k, below) || alone_is_a_word(row, k, below))
}

/// Whether the first `width` cells of a row are what pandas and R write for columns that are named by
/// numbers: `0,1,2` above decimals, or `,2023,2024` above an index and decimals.
fn heads_a_frame(row: &Row, width: usize, below: &[Row]) -> bool {
    let has_index = row.cells[0].is_empty() && below.iter().all(|row| is_integer(&row.cells[0]));
    let first = usize::from(has_index);
    let names = row.cells.get(first..width).unwrap_or_default();
    if below.is_empty() || names.is_empty() || !names.iter().all(|name| is_integer(name)) {
        return false;
    }
    // They write `2.0` in a column of floats, so one with `2` beside `0.5` came from elsewhere.
    let has = |column: usize, test: &dyn Fn(&str) -> bool| {
        below.iter().any(|row| row.cells.get(column).is_some_and(|cell| test(cell)))
    };
    let mut floats =
        (first..width).filter(|&k| has(k, &|cell| cell.contains(['.', ',']))).peekable();
    let has_floats = floats.peek().is_some() && floats.all(|column| !has(column, &is_integer));
    let counts = names.iter().enumerate().all(|(i, name)| *name == i.to_string());
    match has_index {
        true => has_floats || counts && below[0].cells[0] == "0",
        false => has_floats && counts && names.len() > 1,
    }
}

/// Whether a row is like R's `"2023","2024"`: whole numbers in quotes, above rows that have none.
fn alone_is_quoted(row: &Row, below: &[Row]) -> bool {
    row.text.matches('"').count() == 2 * row.cells.len()
        && row.cells.iter().all(|cell| cell::is_digits(cell))
        && row.count(Class::Number) > 0
        && !below.is_empty()
        && !below.iter().any(|row| row.text.contains('"'))
}

/// Whether a row has a word in `column`, above rows that all have a number there.
fn alone_is_a_word(row: &Row, column: usize, below: &[Row]) -> bool {
    let is = |row: &Row, class| row.cells.get(column).is_some_and(|cell| Class::of(cell) == class);
    is(row, Class::Word) && !below.is_empty() && below.iter().all(|row| is(row, Class::Number))
}
