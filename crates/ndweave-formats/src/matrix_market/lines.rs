//! The lines of a text, and the words of a line.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::error::{Error, Result, require};
use crate::limits;

/// The text that `file` holds, which starts with `head`. Collections hand these files out in gzip.
pub(super) fn text<'a>(file: impl BufRead + 'a, head: &[u8]) -> impl Read + 'a {
    let bytes: Box<dyn Read> = if head.starts_with(b"\x1f\x8b") {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Lines that end in any of the three ways.
pub(super) struct Lines<R> {
    text: BufReader<R>,
    /// The current one, without its ending.
    pub line: Vec<u8>,
    /// Its number, from 1.
    pub number: u64,
    ended_in_return: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(text: R) -> Lines<R> {
        Lines {
            text: BufReader::with_capacity(64 << 10, text),
            line: Vec::new(),
            number: 0,
            ended_in_return: false,
        }
    }

    /// Goes on to the next line whose first character, after any spaces, `is_wanted`. It gives false at the end.
    pub fn find(&mut self, is_wanted: impl Fn(u8) -> bool) -> Result<bool> {
        while self.advance()? {
            if self.line.trim_ascii_start().first().is_some_and(|&first| is_wanted(first)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says that an `error` is about the current line.
    pub fn blame(&self, error: Error) -> Error {
        error.within(format_args!("line {}", self.number))
    }

    fn advance(&mut self) -> Result<bool> {
        self.line.clear();
        self.number += 1;
        loop {
            let rest = self.text.fill_buf().map_err(undecoded)?;
            if std::mem::take(&mut self.ended_in_return) && rest.starts_with(b"\n") {
                self.text.consume(1);
                continue;
            }
            let len =
                rest.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len());
            let (number, most) = (self.number, limits::LINE_BYTES);
            require!(
                self.line.len() + len <= most,
                "line {number} is longer than the limit of {most} bytes"
            );
            self.line.extend_from_slice(&rest[..len]);
            let (ending, is_over) = (rest.get(len).copied(), rest.is_empty());
            self.text.consume(len + usize::from(ending.is_some()));
            self.ended_in_return = ending == Some(b'\r');
            if ending.is_some() || is_over {
                return Ok(!is_over || !self.line.is_empty());
            }
        }
    }
}

fn undecoded(error: io::Error) -> Error {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    match error.kind() {
        InvalidData | InvalidInput | UnexpectedEof => {
            Error::Malformed(format!("it is damaged or cut short: {error}"))
        }
        _ => Error::Io(error),
    }
}
