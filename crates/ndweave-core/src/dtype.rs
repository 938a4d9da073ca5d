//! Element types and NumPy 2's rules for mixing them.
//!
//! `ndweave` re-exports [`DType`], so everything that users don't need is a free function.

use std::fmt;
use std::str::FromStr;

/// The type of an array's elements. The number is the total width in bits.
///
/// ```
/// # use ndweave_core::DType;
/// assert_eq!(DType::BF16.to_string(), "BF16");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum DType {
    /// `bool`
    Bool,
    /// `i8`
    I8,
    /// `i16`
    I16,
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `u8`
    U8,
    /// `u16`
    U16,
    /// `u32`
    U32,
    /// `u64`
    U64,
    /// IEEE half precision, `f16`
    F16,
    /// Brain float, `bf16`: the range of `f32` with 8 bits of precision
    BF16,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `Complex<f32>`
    C64,
    /// `Complex<f64>`
    C128,
}

use DType::*;

/// Every dtype, in the order of their discriminants.
pub const ALL: [DType; 15] =
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128];

impl DType {
    /// The size of one element in bytes.
    ///
    /// ```
    /// # use ndweave_core::DType;
    /// assert_eq!(DType::C64.itemsize(), 8);
    /// ```
    #[inline]
    pub const fn itemsize(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 | C64 => 8,
            C128 => 16,
        }
    }
}

/// Prints the variant's name, such as `F32`.
impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

/// Reads what `Display` prints, in any letter case.
///
/// ```
/// # use ndweave_core::DType;
/// assert_eq!("bf16".parse(), Ok(DType::BF16));
/// ```
impl FromStr for DType {
    type Err = ParseDTypeError;

    fn from_str(name: &str) -> Result<DType, ParseDTypeError> {
        let found = ALL.into_iter().find(|dtype| dtype.to_string().eq_ignore_ascii_case(name));
        found.ok_or_else(|| ParseDTypeError(name.to_owned()))
    }
}

/// The error for text that names no [`DType`]. `?` turns it into ndweave's `Error`.
///
/// ```
/// # use ndweave_core::DType;
/// let error = "f8".parse::<DType>().unwrap_err();
/// assert!(error.to_string().starts_with(r#"there is no dtype "f8", only Bool, I8"#));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseDTypeError(String);

impl fmt::Display for ParseDTypeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = ALL.map(|dtype| dtype.to_string()).join(", ");
        write!(f, "there is no dtype {:?}, only {known}", self.0)
    }
}

impl std::error::Error for ParseDTypeError {}

/// A family of dtypes. NumPy's "same kind" casts are those that don't go down this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// `Bool`
    Bool,
    /// `U8` to `U64`
    Unsigned,
    /// `I8` to `I64`
    Signed,
    /// `F16`, `BF16`, `F32` and `F64`
    Float,
    /// `C64` and `C128`
    Complex,
}

impl Kind {
    /// The family of `dtype`.
    #[inline]
    pub const fn of(dtype: DType) -> Kind {
        match dtype {
            Bool => Kind::Bool,
            U8 | U16 | U32 | U64 => Kind::Unsigned,
            I8 | I16 | I32 | I64 => Kind::Signed,
            F16 | BF16 | F32 | F64 => Kind::Float,
            C64 | C128 => Kind::Complex,
        }
    }

    /// Whether this is `Signed` or `Unsigned`.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self, Kind::Signed | Kind::Unsigned)
    }
}

/// The dtype in which arrays of `a` and `b` meet: NumPy's `result_type`.
///
/// `BF16` behaves as `F16` does, and the two meet in `F32`.
#[inline]
pub fn promote(a: DType, b: DType) -> DType {
    if a == b {
        return a;
    }
    let (low, high) = if Kind::of(a) <= Kind::of(b) { (a, b) } else { (b, a) };
    let wider = |x: DType, y: DType| if x.itemsize() > y.itemsize() { x } else { y };
    match (Kind::of(low), Kind::of(high)) {
        (Kind::Bool, _) => high,
        (Kind::Unsigned, Kind::Signed) => match low {
            U8 => wider(I16, high),
            U16 => wider(I32, high),
            U32 => I64,
            _ => F64,
        },
        (Kind::Float, Kind::Float) if low.itemsize() == high.itemsize() => F32,
        (Kind::Unsigned | Kind::Signed, Kind::Float) => wider(inexact(low), high),
        (_, Kind::Complex) => wider(complex(low), high),
        _ => wider(low, high),
    }
}

/// The dtype in which an array meets a Rust number, whose own width doesn't count.
#[inline]
pub fn promote_weak(array: DType, number: Kind) -> DType {
    match (Kind::of(array), number) {
        (Kind::Bool, Kind::Signed | Kind::Unsigned) => I64,
        (Kind::Bool | Kind::Signed | Kind::Unsigned, Kind::Float) => F64,
        (Kind::Bool | Kind::Signed | Kind::Unsigned, Kind::Complex) => C128,
        (Kind::Float, Kind::Complex) => complex(array),
        _ => array,
    }
}

/// The narrowest float that holds an integer dtype, or `F64`. Floats and complex dtypes stay.
#[inline]
pub const fn inexact(dtype: DType) -> DType {
    match dtype {
        Bool | I8 | U8 => F16,
        I16 | U16 => F32,
        I32 | U32 | I64 | U64 => F64,
        _ => dtype,
    }
}

/// The narrowest complex dtype that holds `dtype`.
#[inline]
pub const fn complex(dtype: DType) -> DType {
    match inexact(dtype) {
        F64 | C128 => C128,
        _ => C64,
    }
}

/// The dtype of each part of a complex dtype. Others stay.
#[inline]
pub const fn real(dtype: DType) -> DType {
    match dtype {
        C64 => F32,
        C128 => F64,
        _ => dtype,
    }
}

/// The dtype in which arithmetic on `dtype` is carried out: `F32` for the half floats.
#[inline]
pub const fn working(dtype: DType) -> DType {
    match dtype {
        F16 | BF16 => F32,
        _ => dtype,
    }
}
