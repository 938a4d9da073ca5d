//! `Display`, `LowerExp` and `Debug` for arrays, after NumPy's `str` and `repr`.

mod digits;
mod element;
mod flags;
mod grid;

use std::fmt;

use ndweave_core::{Native, Number, with_native};

use self::flags::Flags;
use self::grid::{Extent, LINE_WIDTH, Style};
use crate::NdArray;
use crate::error::{Result, check_room, ensure, named};

/// An array with more elements than this has the middle of each axis left out.
const THRESHOLD: usize = 1000;

/// Short axes are never elided, so an array with many of them could show this much and more.
const MAX_SHOWN: usize = 1 << 20;

/// The entries that are kept at each end of such an axis.
const EDGE: usize = 3;

/// Prints as NumPy's `str` does.
///
/// Floats get the fewest digits that identify them, up to 8 decimals, and exponents if they are
/// very large, very small or far apart. A precision, as in `{:.3}`, gives exactly that many
/// decimals and no exponents. A width, with its fill and alignment, and a `+` apply to each element.
/// An array of rank 0 prints as a number.
///
/// Beyond 1000 elements, only the first and last three entries of each axis are computed and shown.
/// If that fails, or would show over a million, the error's message is printed in angle brackets.
///
/// # Examples
///
/// ```
/// let a = ndweave::array![[1.0, 2.5], [-3.0, 4.0]];
/// assert_eq!(a.to_string(), "[[ 1.   2.5]\n [-3.   4. ]]");
/// assert_eq!(format!("{a:.2}"), "[[ 1.00  2.50]\n [-3.00  4.00]]");
/// assert_eq!(format!("{a:+6.1}"), "[[  +1.0   +2.5]\n [  -3.0   +4.0]]");
///
/// let long = ndweave::NdArray::from_iter(0..2000);
/// assert_eq!(long.to_string(), "[   0    1    2 ... 1997 1998 1999]");
/// ```
impl fmt::Display for NdArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&plain(self, Flags::of(f)))
    }
}

/// As `Display`, with an exponent on every float, written as NumPy writes it. Integers have none.
///
/// # Examples
///
/// ```
/// let a = ndweave::array![1.5e-7, 200.0];
/// assert_eq!(format!("{a:e}"), "[1.5e-07 2.0e+02]");
/// assert_eq!(format!("{a:.2e}"), "[1.50e-07 2.00e+02]");
/// ```
impl fmt::LowerExp for NdArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut flags = Flags::of(f);
        flags.exponent = true;
        f.write_str(&plain(self, flags))
    }
}

/// Prints as NumPy's `repr` does, but always with the shape and dtype.
///
/// # Examples
///
/// ```
/// let a = ndweave::array![1.5f32, 2.0];
/// assert_eq!(format!("{a:?}"), "array([1.5, 2. ], shape=(2), dtype=F32)");
/// ```
impl fmt::Debug for NdArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = Style { prefix: "array(", comma: ",", reserved: ")".len() };
        let text = values(self, Flags::of(f), &style);
        let details = format!("shape={}, dtype={})", self.shape(), self.dtype());
        if grid::column(&text) + ", ".len() + details.len() <= LINE_WIDTH {
            write!(f, "{text}, {details}")
        } else {
            write!(f, "{text},\n{}{details}", " ".repeat(style.prefix.len()))
        }
    }
}

/// The values with no commas, or the one number at rank 0.
fn plain(array: &NdArray, flags: Flags) -> String {
    if array.ndim() == 0
        && let Ok([value]) = shown(array, &[], flags).as_deref()
    {
        return flags.pad(element::alone(*value, array.dtype(), flags));
    }
    values(array, flags, &Style { prefix: "", comma: "", reserved: 0 })
}

fn values(array: &NdArray, flags: Flags, style: &Style) -> String {
    let extent = |&len: &usize| {
        let elided = array.size() > THRESHOLD && len > 2 * EDGE;
        Extent { shown: if elided { 2 * EDGE } else { len }, elided }
    };
    let extents: Vec<_> = array.shape().iter().map(extent).collect();
    match shown(array, &extents, flags) {
        Ok(shown) => {
            let words = element::aligned(&shown, array.dtype(), flags);
            let words: Vec<_> = words.into_iter().map(|word| flags.pad(word)).collect();
            grid::arrange(&words, &extents, style)
        }
        // Failing the formatter would make `to_string` and `println!` panic.
        Err(error) => format!("{}<{error}>", style.prefix),
    }
}

/// The elements that are shown, in row-major order, if there is room to print them.
fn shown(array: &NdArray, extents: &[Extent], flags: Flags) -> Result<Vec<Number>> {
    let all = array.window();
    let mut window = all.origin();
    for ((&len, &stride), extent) in all.shape.iter().zip(&all.strides).zip(extents) {
        // An elided axis becomes two: which end, and where in it. Axes of length 1 make room.
        if extent.elided {
            window.push(2, (len - EDGE) as isize * stride);
            window.push(EDGE, stride);
        } else if len != 1 {
            window.push(len, stride);
        }
    }
    let edges = array.view(&window);
    ensure!(edges.size() <= MAX_SHOWN, Shape, "shape {} has too much to show", array.shape());
    // Each element's text is held a few times over, with brackets and spaces for each axis.
    let each = 512 + 16 * array.ndim() + 8 * flags.most_added();
    named("print", || check_room(edges.size().saturating_mul(each)))?;
    with_native!(array.dtype(), T => {
        Ok(named("print", || edges.to_vec::<T>())?.into_iter().map(T::to_number).collect())
    })
}
