//! Parsing a whole file. Memory is taken as entries are found, and never on the word of the sizes.

use std::io::Read;

use ndweave_core::DType;
use ndweave_store::Source;

use super::banner::{Banner, Field, Symmetry};
use super::lines::{Lines, text, words};
use crate::cursor::Window;
use crate::entry::{self, Entry, Scheme};
use crate::error::{Error, Result, fail, quoted, require};
use crate::room::{self, zeroed};

pub(crate) fn starts(head: &[u8]) -> bool {
    let mut start = Vec::new();
    // What comes before a failure is enough to go by.
    let _ = text(head, head).take(64).read_to_end(&mut start);
    Banner::after_mark(&start).is_some()
}

/// The matrix in a file that [`starts`] with `head`, if it fits in `room` bytes.
pub(crate) fn read(source: &dyn Source, head: &[u8], room: usize) -> Result<Entry> {
    let mut lines = Lines::new(text(Window::new(source, 0, source.len()), head));
    lines.find(|_| true)?;
    let banner = Banner::parse(&lines.line).map_err(|error| lines.blame(error))?;
    let is_content = |first| first != b'%';
    require!(lines.find(is_content)?, "it is cut short: there is no line with the matrix's size");
    let (mut entries, count) =
        Entries::new(banner, &lines.line, room).map_err(|error| lines.blame(error))?;
    let declared = lines.number;
    for found in 0..count {
        require!(
            lines.find(is_content)?,
            "it is cut short: line {declared} promises {count} entries, but {found} follow"
        );
        entries.add(&lines.line).map_err(|error| lines.blame(error))?;
    }
    require!(
        !lines.find(is_content)?,
        "line {}: there is more than the {count} entries that line {declared} promises",
        lines.number
    );
    if banner.is_dense { entries.into_dense() } else { entries.into_sparse() }
}

struct Entries {
    banner: Banner,
    shape: [usize; 2],
    /// The bits of the values, and for a sparse matrix their rows and columns, counting from 0.
    values: Vec<u64>,
    places: [Vec<u64>; 2],
    /// The most words that the values may take.
    room: usize,
}

impl Entries {
    /// From the line with the sizes. It also gives the number of lines that are to follow.
    fn new(banner: Banner, line: &[u8], room: usize) -> Result<(Entries, u64)> {
        let sizes = words(line)
            .take(4)
            .map(|word| integer::<i64>(word, "a size"))
            .collect::<Result<Vec<_>>>()?;
        let what = if banner.is_dense { "rows and columns" } else { "rows, columns and entries" };
        require!(
            sizes.len() == 3 - usize::from(banner.is_dense) && sizes.iter().all(|&size| size >= 0),
            "{} is not the numbers of {what}",
            quoted(line)
        );
        let shape = entry::shape(&sizes[..2])?;
        let [rows, columns] = [shape[0] as u64, shape[1] as u64];
        require!(
            rows == columns || banner.symmetry == Symmetry::General,
            "a matrix of {rows} by {columns} can have no symmetry"
        );
        let count = match banner.symmetry {
            _ if !banner.is_dense => sizes[2] as u64,
            Symmetry::General => rows * columns,
            Symmetry::Skew => rows * rows.saturating_sub(1) / 2,
            _ => rows * (rows + 1) / 2,
        };
        // The places, and a copy of all three, need room too.
        let room = room / size_of::<u64>() / 6;
        Ok((
            Entries {
                banner,
                shape: [shape[0], shape[1]],
                values: Vec::new(),
                places: Default::default(),
                room,
            },
            count,
        ))
    }

    fn add(&mut self, line: &[u8]) -> Result<()> {
        let (Banner { is_dense, field, symmetry }, mut words) = (self.banner, words(line));
        let mut next = |what: &str| match words.next() {
            Some(word) => Ok(word),
            None => fail!(Malformed, "the entry {} lacks its {what}", quoted(line)),
        };
        let mut place = [0; 2];
        for (axis, what) in ["row", "column"].into_iter().enumerate().filter(|_| !is_dense) {
            let (index, len) = (integer::<i64>(next(what)?, "an index")?, self.shape[axis]);
            require!(
                (1..=len as i64).contains(&index),
                "the {what} {index} is not from 1 to {len}"
            );
            place[axis] = index as u64 - 1;
        }
        let value = match field {
            Field::Pattern => [1f64.to_bits(), 0],
            Field::Real => [real(next("value")?)?, 0],
            Field::Complex => [real(next("value")?)?, real(next("imaginary part")?)?],
            Field::Integer => [integer::<i64>(next("value")?, "an integer of 64 bits")? as u64, 0],
            Field::Unsigned => [integer(next("value")?, "an unsigned integer of 64 bits")?, 0],
        };
        require!(
            words.next().is_none(),
            "the entry {} has more numbers than the banner says",
            quoted(line)
        );

        self.push(place, value)?;
        match symmetry {
            _ if is_dense => {}
            Symmetry::General => {}
            _ if place[0] != place[1] => {
                self.push([place[1], place[0]], self.banner.mirrored(value))?
            }
            Symmetry::Skew => {
                let is_zero = value.iter().all(|bits| bits << 1 == 0);
                require!(is_zero, "a skew-symmetric matrix has only zeros on its diagonal");
            }
            _ => {}
        }
        Ok(())
    }

    fn push(&mut self, place: [u64; 2], value: [u64; 2]) -> Result<()> {
        if self.values.len() >= self.room {
            return Err(Error::OutOfMemory(6 * size_of_val(&self.values[..])));
        }
        value[..self.banner.width()]
            .iter()
            .try_for_each(|&word| room::push(&mut self.values, word))?;
        let mut places = self.places.iter_mut().zip(place).filter(|_| !self.banner.is_dense);
        places.try_for_each(|(all, index)| room::push(all, index))
    }

    fn into_sparse(self) -> Result<Entry> {
        self.check_one_triangle()?;
        let ([rows, columns], shape) = (self.places, [self.values.len() / self.banner.width()]);
        let values = Entry::held(self.values, &shape, self.banner.field.dtype());
        let [rows, columns] =
            [rows, columns].map(|indices| Entry::held(indices, &shape, DType::I64));
        Entry::matrix(Scheme::Coo, vec![values, rows, columns], &self.shape)
    }

    /// Refuses an entry that is given on both sides of the diagonal, which might be meant once or twice.
    fn check_one_triangle(&self) -> Result<()> {
        let [rows, columns] = &self.places;
        // Each that was given off the diagonal is followed by its mirror image.
        let given = || rows.iter().zip(columns).filter(|(row, column)| row != column).step_by(2);
        if self.banner.symmetry == Symmetry::General || given().all(|(row, column)| row > column) {
            return Ok(());
        }
        let mut upper = Vec::new();
        given()
            .filter(|(row, column)| row < column)
            .try_for_each(|(row, column)| room::push(&mut upper, (column, row)))?;
        upper.sort_unstable();
        if let Some((row, column)) = given().find(|place| upper.binary_search(place).is_ok()) {
            let (row, column) = (row + 1, column + 1);
            fail!(
                Malformed,
                "it has entries at both {row} {column} and {column} {row}, but its symmetry calls for one"
            );
        }
        Ok(())
    }

    fn into_dense(self) -> Result<Entry> {
        let ([rows, columns], width) = (self.shape, self.banner.width());
        let (mut all, mut given) = (zeroed(rows * columns * width)?, self.values.chunks(width));
        let mut put = |i: usize, j: usize, value: &[u64]| {
            all[(i * columns + j) * width..][..width].copy_from_slice(&value[..width])
        };
        for j in 0..if rows == 0 { 0 } else { columns } {
            let first = match self.banner.symmetry {
                Symmetry::General => 0,
                Symmetry::Skew => j + 1,
                _ => j,
            };
            for (i, value) in (first..rows).zip(&mut given) {
                if self.banner.symmetry != Symmetry::General {
                    put(j, i, &self.banner.mirrored([value[0], value[width - 1]]));
                }
                put(i, j, value);
            }
        }
        Ok(Entry::held(all, &self.shape, self.banner.field.dtype()))
    }
}

fn integer<T: std::str::FromStr>(word: &[u8], what: &str) -> Result<T> {
    let parsed = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
    parsed.ok_or_else(|| Error::Malformed(format!("{} is not {what}", quoted(word))))
}

/// The bits of an `f64`. Fortran marks its exponent with `D`.
fn real(word: &[u8]) -> Result<u64> {
    let with_e = || {
        Vec::from_iter(
            word.iter().map(|&byte| if matches!(byte, b'd' | b'D') { b'e' } else { byte }),
        )
    };
    let parsed = fast_float2::parse::<f64, _>(word).or_else(|_| fast_float2::parse(with_e()));
    parsed
        .map(f64::to_bits)
        .map_err(|_| Error::Malformed(format!("{} is not a number", quoted(word))))
}
