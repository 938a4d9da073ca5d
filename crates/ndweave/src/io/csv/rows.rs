//! Splitting text into rows of cells.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::cell::{self, Class};

/// Splitting stops after this many cells, which bounds the memory that one line can take.
pub(super) const MAX_COLUMNS: usize = 1 << 24;

/// What separates cells. A space stands for any run of spaces and tabs.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Delimiter(pub u8);

impl Delimiter {
    pub const COMMA: Delimiter = Delimiter(b',');
    pub const SEMICOLON: Delimiter = Delimiter(b';');
    pub const BAR: Delimiter = Delimiter(b'|');
    pub const TAB: Delimiter = Delimiter(b'\t');
    pub const SPACES: Delimiter = Delimiter(b' ');

    pub fn new(c: char) -> Option<Delimiter> {
        let usable = matches!(c, ' ' | '\t') || c.is_ascii_punctuation() && !"\"+-.".contains(c);
        usable.then_some(Delimiter(c as u8))
    }

    #[inline]
    pub fn matches(self, byte: u8) -> bool {
        byte == self.0 || self == Delimiter::SPACES && byte == b'\t'
    }

    /// The number of bytes of padding at the start of `text`.
    #[inline]
    pub fn padding(self, text: &[u8]) -> usize {
        text.iter().take_while(|&&b| b == b' ' || b == b'\t' && self != Delimiter::TAB).count()
    }
}

#[inline]
pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// A line that is neither empty nor a comment.
#[derive(Clone)]
pub(super) struct Row<'a> {
    /// The byte offset in the file.
    pub start: usize,
    pub text: &'a str,
    /// At least one cell, without padding or quotes.
    pub cells: Vec<Cow<'a, str>>,
    /// Whether an empty row comes between this one and the one before.
    pub after_gap: bool,
    /// The last comment between this row and the one before, without its marker.
    pub comment: Option<&'a str>,
}

impl Row<'_> {
    /// The number of cells, not counting empty ones at the end.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn count(&self, class: Class) -> usize {
        self.cells.iter().filter(|cell| Class::of(cell) == class).count()
    }

    /// Whether this has numbers and nothing that would be an error among them.
    pub fn is_clean(&self) -> bool {
        let numbers = self.count(Class::Number);
        numbers > 0 && self.count(Class::Word) + self.count(Class::Spoilt) == 0
    }
}

/// An iterator over the rows of a text.
pub(super) struct Rows<'a> {
    text: &'a str,
    /// The byte offset of the next line.
    pub offset: usize,
    pub delimiter: Delimiter,
    /// Whether the first column is text, so that `#ff0000,1,2` is a row and not a comment.
    pub labelled: bool,
    /// Made on first use, because building its state machine takes longer than a small file does.
    unquoter: Option<Reader>,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, delimiter: Delimiter) -> Rows<'a> {
        Rows { text, offset: 0, delimiter, labelled: false, unquoter: None }
    }

    /// The rows of the same text from the byte `offset` on.
    pub fn starting_at(&self, offset: usize) -> Rows<'a> {
        Rows { offset, unquoter: None, ..*self }
    }

    /// The text that is still to be read.
    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// The first rows: enough to reach past any titles into the table.
    pub fn sample(self) -> Vec<Row<'a>> {
        let rows = self.enumerate().take_while(|(i, row)| *i < 8 || row.start < 32 << 10);
        rows.map(|(_, row)| row).collect()
    }

    /// The text of a comment. Markdown's fences and Excel's `sep=;` count as empty comments.
    fn as_comment(&self, line: &'a str) -> Option<&'a str> {
        if line.starts_with("```") || line.starts_with("sep=") && line.len() <= 5 {
            return Some("");
        }
        let text = ["#", "%", "//"].iter().find_map(|marker| line.strip_prefix(marker))?;
        let first_len = line.bytes().position(|b| self.delimiter.matches(b)).unwrap_or(line.len());
        let first = line[..first_len].trim_end();
        // A spreadsheet shows `####` for a number that is too wide for its column.
        let overflowed = first.len() > 2
            && first.bytes().all(|b| b == b'#')
            && line[first_len..].contains(|c: char| c.is_ascii_digit())
            && !line.contains(char::is_alphabetic);
        let is_label = self.labelled && first_len < line.len() && !text.starts_with(' ');
        (!overflowed && !is_label && !cell::is_spreadsheet_error(first)).then_some(text)
    }

    fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let len = rest.bytes().position(|b| stop(b) || is_line_end(b)).unwrap_or(rest.len());
        self.offset += len;
        &rest[..len]
    }

    /// Reads up to the end of the line.
    fn cells(&mut self) -> Vec<Cow<'a, str>> {
        let delimiter = self.delimiter;
        let mut cells = Vec::new();
        loop {
            self.offset += delimiter.padding(self.rest().as_bytes());
            let splitting = cells.len() < MAX_COLUMNS;
            cells.push(match self.quoted_cell() {
                Some(cell) => Cow::Owned(cell),
                None => Cow::Borrowed(trim(self.take_until(|b| splitting && delimiter.matches(b)))),
            });
            let padding = delimiter.padding(self.rest().as_bytes());
            if self.rest()[padding..].bytes().next().is_none_or(is_line_end) {
                self.offset += padding;
                return cells;
            }
            self.offset += 1;
        }
    }

    /// Reads a cell if it is properly quoted. A stray quote is left to be ordinary text, so that it
    /// cannot swallow the rows below.
    fn quoted_cell(&mut self) -> Option<String> {
        let rest = Some(self.rest()).filter(|rest| rest.starts_with('"'))?;
        let delimiter = self.delimiter.0;
        let reader =
            self.unquoter.get_or_insert_with(|| ReaderBuilder::new().delimiter(delimiter).build());
        reader.reset();
        let (mut cell, mut buffer, mut len) = (Vec::new(), [0; 128], 0);
        loop {
            let (state, read, written) = reader.read_field(&rest.as_bytes()[len..], &mut buffer);
            cell.extend_from_slice(&buffer[..written]);
            if matches!(state, ReadFieldResult::Field { .. } | ReadFieldResult::End) {
                // Leave the delimiter or line end, which the end of the text doesn't have.
                len += read.saturating_sub(1);
                break;
            }
            len += read;
        }
        let raw = &rest[..len];
        if !raw.trim_end().ends_with('"') || raw.matches('"').count() % 2 == 1 {
            return None;
        }
        self.offset += len;
        Some(trim(&String::from_utf8_lossy(&cell)).to_owned())
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Row<'a>;

    fn next(&mut self) -> Option<Row<'a>> {
        let (mut after_gap, mut comment) = (false, None);
        while !self.rest().is_empty() {
            let start = self.offset;
            let line = trim(self.take_until(is_line_end));
            let mut cells = Vec::new();
            if let Some(text) = self.as_comment(line) {
                comment = Some(text);
            } else {
                self.offset = start;
                cells = self.cells();
                after_gap |= cells.iter().all(|cell| cell.is_empty());
            }
            let text = &self.text[start..self.offset];
            let rest = self.rest();
            self.offset += if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) };
            // `""` is how a table of one column holds an empty cell.
            if cells.iter().any(|cell| !cell.is_empty()) || line == "\"\"" {
                return Some(Row { start, text, cells, after_gap, comment });
            }
        }
        None
    }
}

/// Also removes byte-order marks, which end up inside a file when two are joined.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}
