//! Writing a general matrix, some entries at a time.

use std::io::{Result, Write};

use ndweave_core::{DType, Kind};

use super::banner::Field;

/// The dtype that values of `dtype` are written and read back as, which holds them exactly.
pub fn written_as(dtype: DType) -> DType {
    match Kind::of(dtype) {
        Kind::Complex => DType::C128,
        Kind::Float => DType::F64,
        _ if dtype == DType::U64 => dtype,
        _ => DType::I64,
    }
}

/// A file whose first lines have been written.
pub struct Writer<'a> {
    out: &'a mut dyn Write,
    dtype: DType,
}

impl<'a> Writer<'a> {
    /// Starts a sparse matrix with so many `entries`, or else a dense one.
    pub fn new(
        out: &'a mut dyn Write,
        dtype: DType,
        [rows, columns]: [usize; 2],
        entries: Option<usize>,
    ) -> Result<Writer<'a>> {
        let dtype = written_as(dtype);
        let field = Field::name_for(dtype).expect("each of those has a field");
        match entries {
            Some(count) => writeln!(
                out,
                "%%MatrixMarket matrix coordinate {field} general\n{rows} {columns} {count}"
            ),
            None => writeln!(out, "%%MatrixMarket matrix array {field} general\n{rows} {columns}"),
        }?;
        Ok(Writer { out, dtype })
    }

    /// Adds the bytes of some `values`, which are [`written_as`]. Those of a sparse matrix have their rows and
    /// columns as `places`, and those of a dense one come column by column.
    pub fn add(&mut self, values: &[u8], places: &[&[i64]]) -> Result<()> {
        let (mut line, mut integer, mut float) =
            (String::new(), itoa::Buffer::new(), zmij::Buffer::new());
        for (k, value) in values.chunks_exact(self.dtype.itemsize()).enumerate() {
            line.clear();
            places.iter().for_each(|indices| line.extend([integer.format(indices[k] + 1), " "]));
            for &word in value.as_chunks::<8>().0 {
                let text = match self.dtype {
                    DType::I64 => integer.format(i64::from_ne_bytes(word)),
                    DType::U64 => integer.format(u64::from_ne_bytes(word)),
                    _ => float.format(f64::from_ne_bytes(word)),
                };
                line.extend([text, " "]);
            }
            line.pop();
            line.push('\n');
            self.out.write_all(line.as_bytes())?;
        }
        Ok(())
    }
}
