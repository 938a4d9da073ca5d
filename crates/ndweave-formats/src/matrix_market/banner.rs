//! The first line, which says what kind of matrix follows.

use ndweave_core::DType;

use crate::error::{Result, fail, quoted, require};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Real,
    Integer,
    Unsigned,
    Complex,
    /// There are no values, and every entry is 1.
    Pattern,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

#[derive(Clone, Copy)]
pub(super) struct Banner {
    pub is_dense: bool,
    pub field: Field,
    pub symmetry: Symmetry,
}

const FIELDS: [(&str, Field); 6] = [
    ("real", Field::Real),
    ("double", Field::Real),
    ("integer", Field::Integer),
    ("unsigned-integer", Field::Unsigned),
    ("complex", Field::Complex),
    ("pattern", Field::Pattern),
];

const SYMMETRIES: [(&str, Symmetry); 4] = [
    ("general", Symmetry::General),
    ("symmetric", Symmetry::Symmetric),
    ("skew-symmetric", Symmetry::Skew),
    ("hermitian", Symmetry::Hermitian),
];

impl Field {
    pub fn dtype(self) -> DType {
        match self {
            Field::Real | Field::Pattern => DType::F64,
            Field::Integer => DType::I64,
            Field::Unsigned => DType::U64,
            Field::Complex => DType::C128,
        }
    }

    /// The first name of the field that is read as `dtype`.
    pub fn name_for(dtype: DType) -> Option<&'static str> {
        FIELDS.iter().find(|(_, field)| field.dtype() == dtype).map(|(name, _)| *name)
    }
}

impl Banner {
    /// The rest of `text`, if it starts as a banner does. Some collections have only one `%`.
    pub fn after_mark(text: &[u8]) -> Option<&[u8]> {
        const MARK: &[u8] = b"MatrixMarket";
        let text = text.trim_ascii_start().strip_prefix(b"%")?;
        let (mark, rest) = text.strip_prefix(b"%").unwrap_or(text).split_at_checked(MARK.len())?;
        mark.eq_ignore_ascii_case(MARK).then_some(rest)
    }

    pub fn parse(line: &[u8]) -> Result<Banner> {
        let words: Vec<_> =
            super::lines::words(Banner::after_mark(line).unwrap_or_default()).take(5).collect();
        let [object, layout, field, symmetry] = words[..] else {
            fail!(
                Malformed,
                "the banner {} is not like \"%%MatrixMarket matrix coordinate real general\"",
                quoted(line)
            );
        };
        one_of("object", object, &[("matrix", ())])?;
        let is_dense = one_of("format", layout, &[("coordinate", false), ("array", true)])?;
        let (field, symmetry) =
            (one_of("field", field, &FIELDS)?, one_of("symmetry", symmetry, &SYMMETRIES)?);
        require!(!(is_dense && field == Field::Pattern), "an array cannot be a pattern");
        require!(
            !(field == Field::Unsigned && symmetry == Symmetry::Skew),
            "unsigned integers cannot be skew-symmetric"
        );
        Ok(Banner { is_dense, field, symmetry })
    }

    /// The words of 64 bits in a value.
    pub fn width(&self) -> usize {
        self.field.dtype().itemsize() / size_of::<u64>()
    }

    /// The element on the other side of the diagonal from this `value`.
    pub fn mirrored(&self, value: [u64; 2]) -> [u64; 2] {
        const SIGN: u64 = 1 << 63;
        match (self.symmetry, self.field) {
            (Symmetry::Skew, Field::Integer) => [value[0].wrapping_neg(), 0],
            (Symmetry::Skew, _) => value.map(|part| part ^ SIGN),
            (Symmetry::Hermitian, _) => [value[0], value[1] ^ SIGN],
            _ => value,
        }
    }
}

fn one_of<T: Copy>(what: &str, word: &[u8], known: &[(&str, T)]) -> Result<T> {
    let Some((_, meaning)) =
        known.iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes()))
    else {
        let names = Vec::from_iter(known.iter().map(|(name, _)| *name)).join(", ");
        fail!(Malformed, "the {what} {} is not one of {names}", quoted(word));
    };
    Ok(*meaning)
}
