//! NumPy's slice notation, and reading no more of an array than a slice needs.

use std::ops::Range;
use std::str::FromStr;

use ndweave::{Index, NdArray, Shape, s};

use crate::error::Result;
use crate::input::{Input, Item};

/// What goes between the brackets of `a[1:-1, ::2]`.
#[derive(Clone, Debug, Default)]
pub struct Slice(Vec<Part>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    At(i64),
    /// A bound that was left out is the integer furthest in its direction.
    Span {
        start: i64,
        stop: i64,
        step: i64,
    },
    NewAxis,
    Ellipsis,
}

const WHOLE: Part = Part::Span { start: 0, stop: i64::MAX, step: 1 };

impl FromStr for Slice {
    type Err = String;

    fn from_str(text: &str) -> Result<Slice, String> {
        let text = text.trim();
        let text = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
        let parts = text.trim().split_terminator(',').map(|part| part.trim().parse());
        let parts: Vec<Part> = parts.collect::<Result<_, _>>()?;
        if parts.iter().filter(|&&part| part == Part::Ellipsis).count() > 1 {
            return Err("a slice can have only one ...".to_owned());
        }
        Ok(Slice(parts))
    }
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Part, String> {
        let malformed = || format!("\"{text}\" is not an index, start:stop:step, ... or None");
        let number = |field: &str, default| match field.trim() {
            "" => Ok(default),
            digits => digits.parse::<i64>().map_err(|_| malformed()),
        };
        let (start, stop, step) = match text.split(':').collect::<Vec<_>>()[..] {
            ["..."] => return Ok(Part::Ellipsis),
            ["None"] => return Ok(Part::NewAxis),
            [index] => return index.parse().map(Part::At).map_err(|_| malformed()),
            [start, stop] => (start, stop, 1),
            [start, stop, step] => (start, stop, number(step, 1)?),
            _ => return Err(malformed()),
        };
        let (first, last) = match step {
            0 => return Err("a step cannot be 0".to_owned()),
            1.. => (i64::MIN, i64::MAX),
            _ => (i64::MAX, i64::MIN),
        };
        Ok(Part::Span { start: number(start, first)?, stop: number(stop, last)?, step })
    }
}

impl From<&Part> for Index {
    fn from(part: &Part) -> Index {
        match *part {
            Part::At(index) => s![index],
            Part::Span { start, stop, step } => s![start..stop;step],
            Part::NewAxis => s![NewAxis],
            Part::Ellipsis => s![Ellipsis],
        }
    }
}

impl Slice {
    /// The shape that the slice gives, or the error that it would.
    pub fn shape(&self, item: &Item) -> Result<Shape> {
        let stand_in = ndweave::scalar(false).broadcast_to(&item.shape)?;
        Ok(stand_in.slice(Index::from_iter(&self.0))?.shape().clone())
    }

    /// Reads the slice, from only the rows between its first and its last.
    pub fn read(&self, input: &Input, item: &Item) -> Result<NdArray> {
        self.read_ends(input, item, usize::MAX)
    }

    /// As [`read`](Slice::read), but may leave out rows in the middle. At each end it keeps at least
    /// four rows, and at least `elements` elements.
    pub fn read_ends(&self, input: &Input, item: &Item, elements: usize) -> Result<NdArray> {
        let size = self.shape(item)?.product();
        let Some(len) = item.shape.head() else {
            return Ok(input.read(item)?.slice(Index::from_iter(&self.0))?);
        };
        let (rows, rest) = self.split(len, item.shape.rank());
        let read = |picks: Range<usize>| -> Result<NdArray> {
            Ok(input.read_rows(item, rows.covering(picks))?.slice(s![..;rows.step])?)
        };
        let kept = match size {
            0 => usize::MAX,
            _ => elements.div_ceil(size / rows.count).max(4),
        };
        let array = if kept < rows.count / 2 {
            ndweave::concat([read(0..kept)?, read(rows.count - kept..rows.count)?], 0)?
        } else {
            read(0..rows.count)?
        };
        Ok(array.slice(rest)?)
    }

    /// Splits a valid slice into the rows that it picks of `len`, and the index to apply to those.
    fn split(&self, len: usize, rank: usize) -> (Rows, Index) {
        let takes_axis = |part: &Part| matches!(part, Part::At(_) | Part::Span { .. });
        let mut parts = self.0.clone();
        let left_over = vec![WHOLE; rank - parts.iter().filter(|part| takes_axis(part)).count()];
        match parts.iter().position(|&part| part == Part::Ellipsis) {
            Some(at) => drop(parts.splice(at..=at, left_over)),
            None => parts.extend(left_over),
        }
        let first = parts.iter_mut().find(|part| takes_axis(part)).expect("the rank is not 0");
        let rows;
        (rows, *first) = match *first {
            Part::Span { start, stop, step } => (Rows::new(start, stop, step, len), WHOLE),
            Part::At(index) => {
                (Rows { count: 1, ..Rows::new(index, i64::MAX, 1, len) }, Part::At(0))
            }
            Part::NewAxis | Part::Ellipsis => unreachable!("neither takes an axis"),
        };
        (rows, Index::from_iter(&parts))
    }
}

/// Evenly spaced positions on axis 0.
struct Rows {
    first: i128,
    step: i64,
    count: usize,
}

impl Rows {
    /// As Python's `range(len)[start:stop:step]`.
    fn new(start: i64, stop: i64, step: i64, len: usize) -> Rows {
        let len = len as i128;
        let (low, high) = if step > 0 { (0, len) } else { (-1, len - 1) };
        let place =
            |bound: i64| (i128::from(bound) + if bound < 0 { len } else { 0 }).clamp(low, high);
        let distance = ((place(stop) - place(start)) * i128::from(step.signum())).max(0) as u64;
        Rows { first: place(start), step, count: distance.div_ceil(step.unsigned_abs()) as usize }
    }

    /// The shortest range of the axis that holds these of the positions.
    fn covering(&self, picks: Range<usize>) -> Range<usize> {
        if picks.is_empty() {
            return 0..0;
        }
        let position = |pick: usize| (self.first + pick as i128 * i128::from(self.step)) as usize;
        let (a, b) = (position(picks.start), position(picks.end - 1));
        a.min(b)..a.max(b) + 1
    }
}
