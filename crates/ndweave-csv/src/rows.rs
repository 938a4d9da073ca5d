//! Splitting text into rows of cells.

use std::borrow::Cow;
use std::cell::OnceCell;

use memchr::{memchr, memchr2};

use crate::cell::{self, Class};
use crate::error::Stop;
use crate::{MAX_COLUMNS, MAX_LINE};

/// What separates cells. A space stands for any run of spaces and tabs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Delimiter(pub u8);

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

    #[inline]
    pub fn ends_cell(self, byte: u8) -> bool {
        self.matches(byte) || is_line_end(byte)
    }

    /// The number of bytes of padding at the start of `text`.
    #[inline]
    pub fn padding(self, text: &[u8]) -> usize {
        text.iter().take_while(|&&b| b == b' ' || b == b'\t' && self != Delimiter::TAB).count()
    }
}

#[inline]
pub(crate) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

type Cells<'a> = Vec<Cow<'a, str>>;

/// A line that is neither empty nor a comment.
pub(crate) struct Row<'a> {
    /// The byte offset in the file.
    pub start: u64,
    pub text: &'a str,
    /// At least one cell, without padding or quotes.
    pub cells: Cells<'a>,
    /// Whether an empty row comes between this one and the one before.
    pub after_gap: bool,
    /// The last comment between this row and the one before, without its marker.
    pub comment: Option<&'a str>,
    counts: OnceCell<[usize; Class::COUNT]>,
}

impl Row<'_> {
    /// The number of cells, not counting empty ones at the end.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn count(&self, class: Class) -> usize {
        self.counts.get_or_init(|| {
            let mut counts = [0; Class::COUNT];
            self.cells.iter().for_each(|cell| counts[Class::of(cell) as usize] += 1);
            counts
        })[class as usize]
    }

    /// Whether this has values and nothing that would be an error among them.
    pub fn is_clean(&self) -> bool {
        self.count(Class::Number) + self.count(Class::Missing) > 0
            && self.count(Class::Word) + self.count(Class::Spoilt) == 0
    }

    /// Stops at the cell in `column`.
    #[cold]
    pub fn stop(&self, column: usize, cause: impl Into<String>) -> Stop {
        Stop::At { offset: self.start, column, cause: cause.into() }
    }
}

/// A cursor in whole lines of a file.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    /// The text that is still to be read.
    pub rest: &'a str,
    /// Its byte offset in the file.
    pub offset: u64,
    /// Whether it runs to the end of the file.
    pub is_last: bool,
    pub delimiter: Delimiter,
    /// Whether the first column is text, so that `#ff0000,1,2` is a row and not a comment.
    pub labelled: bool,
}

impl<'a> Rows<'a> {
    /// The rows at the start of a file.
    pub fn new(text: &'a str, is_last: bool, delimiter: Delimiter) -> Rows<'a> {
        Rows { rest: text, offset: 0, is_last, delimiter, labelled: false }
    }

    #[inline]
    pub fn advance(&mut self, len: usize) {
        self.rest = &self.rest[len..];
        self.offset += len as u64;
    }

    /// The first rows: enough to reach past any titles into the table.
    pub fn sample(mut self) -> Result<Vec<Row<'a>>, Stop> {
        let (mut sample, mut bytes, mut huge) = (Vec::new(), 0, 0);
        while (sample.len() < 8 || bytes < 32 << 10) && huge < 3 {
            match self.next_row()? {
                Some(row) => {
                    bytes += row.text.len() + 1;
                    huge += usize::from(row.text.len() > 1 << 20);
                    sample.push(row);
                }
                None if self.is_last => break,
                None => return Err(Stop::NeedsMoreText),
            }
        }
        Ok(sample)
    }

    /// The next row. `None` at the end of the text, and at a row with a quote that only more text
    /// could close, which is left unread.
    pub fn next_row(&mut self) -> Result<Option<Row<'a>>, Stop> {
        let (mut after_gap, mut comment) = (false, None);
        while !self.rest.is_empty() {
            let (start, rest) = (self.offset, self.rest);
            let line_len = memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
            let line = trim(&rest[..line_len]);
            let (cells, len) = if let Some(text) = self.as_comment(line) {
                comment = Some(text);
                (Vec::new(), line_len)
            } else {
                let Some((cells, len)) = self.cells()? else { break };
                after_gap |= cells.iter().all(|cell| cell.is_empty());
                (cells, len)
            };
            let (text, rest) = rest.split_at(len);
            self.advance(len + if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) });
            // `""` is how a table of one column holds an empty cell.
            if cells.iter().any(|cell| !cell.is_empty()) || line == "\"\"" {
                let counts = OnceCell::new();
                return Ok(Some(Row { start, text, cells, after_gap, comment, counts }));
            }
        }
        Ok(None)
    }

    /// The text of a comment. Markdown's fences and Excel's `sep=;` count as empty comments.
    fn as_comment(&self, line: &'a str) -> Option<&'a str> {
        if line.starts_with("```") || line.starts_with("sep=") && line.len() <= 5 {
            return Some("");
        }
        let text = ["#", "%", "//"].iter().find_map(|marker| line.strip_prefix(marker))?;
        let first_len = line.bytes().position(|b| self.delimiter.matches(b)).unwrap_or(line.len());
        let first = line[..first_len].trim_end();
        // A spreadsheet shows `####` for a number that is too wide for its column, and its `#N/A` is
        // another word in each language.
        let (rest, is_spaced) = (&line[first_len..], self.delimiter == Delimiter::SPACES);
        let shouts = |c: char| c == '#' || c.is_uppercase() && !is_spaced;
        let overflowed = first.len() > 2
            && first.starts_with('#')
            && first.chars().all(shouts)
            && rest.contains(|c: char| c.is_ascii_digit() || c == '#' && !is_spaced)
            && !rest.contains(char::is_alphabetic);
        let is_label = self.labelled && first_len < line.len() && !text.starts_with(' ');
        // The marker may also be the delimiter, after an empty cell.
        let is_cell = first.is_empty() || overflowed || is_label;
        (!is_cell && !cell::is_spreadsheet_error(first)).then_some(text)
    }

    /// The cells of the row at the cursor, and its length without the line end.
    fn cells(&self) -> Result<Option<(Cells<'a>, usize)>, Stop> {
        let bytes = self.rest.as_bytes();
        let (mut cells, mut at) = (Vec::new(), 0);
        loop {
            at += self.delimiter.padding(&bytes[at..]);
            let Some(cell) = self.cell_at(at) else { return Ok(None) };
            if cells.len() == MAX_COLUMNS {
                let cause = format!("the row has more cells than the limit of {MAX_COLUMNS}");
                return Err(Stop::At { offset: self.offset, column: MAX_COLUMNS, cause });
            } else if cell.end > MAX_LINE {
                return Err(Stop::long_line(self.offset));
            }
            cells.try_reserve(1)?;
            cells.push(cell.unescaped()?);
            let next = cell.end + self.delimiter.padding(&bytes[cell.end..]);
            if bytes.get(next).is_none_or(|&b| is_line_end(b)) {
                return Ok(Some((cells, next)));
            }
            at = cell.end + 1;
        }
    }

    /// The cell that starts `at` bytes after the cursor, or `None` if it needs more text.
    ///
    /// A stray quote is left to be ordinary text, so that it cannot swallow the rows below.
    pub fn cell_at(&self, at: usize) -> Option<RawCell<'a>> {
        let (delimiter, bytes) = (self.delimiter, self.rest.as_bytes());
        if bytes.get(at) == Some(&b'"') {
            match closing_quote(&bytes[at..]).map(|len| at + len) {
                Some(close) => {
                    let mut end = close + 1;
                    if delimiter != Delimiter::SPACES {
                        end += delimiter.padding(&bytes[end..]);
                    }
                    if bytes.get(end).is_none_or(|&b| delimiter.ends_cell(b)) {
                        let text = trim(&self.rest[at + 1..close]);
                        return Some(RawCell { text, is_quoted: true, end });
                    }
                }
                None if !self.is_last && bytes.len() - at < MAX_LINE => return None,
                None => {}
            }
        }
        let end = at + bytes[at..].iter().take_while(|&&b| !delimiter.ends_cell(b)).count();
        Some(RawCell { text: trim(&self.rest[at..end]), is_quoted: false, end })
    }
}

/// A cell without its padding and outer quotes.
pub(crate) struct RawCell<'a> {
    pub text: &'a str,
    is_quoted: bool,
    /// Where the delimiter or line end after it is, from the cursor.
    pub end: usize,
}

impl<'a> RawCell<'a> {
    pub fn unescaped(&self) -> Result<Cow<'a, str>, Stop> {
        if !(self.is_quoted && self.text.contains('"')) {
            return Ok(Cow::Borrowed(self.text));
        }
        let mut text = String::new();
        text.try_reserve_exact(self.text.len())?;
        // Quotes come in pairs, and every second piece is the second of a pair.
        text.extend(self.text.split_inclusive('"').step_by(2));
        Ok(Cow::Owned(text))
    }
}

/// The position of the quote that closes the one at the start of `text`, if it is within reach.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let (within_reach, mut at) = (&text[..text.len().min(MAX_LINE)], 1);
    loop {
        at += memchr(b'"', within_reach.get(at..)?)?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// Whether a character is dropped from the ends of a cell. Byte-order marks end up inside a file
/// when two are joined.
pub(crate) fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}
