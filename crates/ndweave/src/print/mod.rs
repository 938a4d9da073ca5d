//! `Display` and `Debug` for arrays, after NumPy's `str` and `repr`.

mod digits;
mod element;
mod grid;

use std::fmt;

use ndweave_core::{Native, Number, View, ViewAxis, with_native};

use self::grid::{Extent, LINE_WIDTH, Style};
use crate::NdArray;
use crate::error::{Result, ensure, named};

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
/// decimals and no exponents. An array of rank 0 prints as a number, and also honours a width.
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
///
/// let long = ndweave::NdArray::from_iter(0..2000);
/// assert_eq!(long.to_string(), "[   0    1    2 ... 1997 1998 1999]");
/// ```
impl fmt::Display for NdArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.ndim() == 0
            && let Ok([value]) = shown(self, &[]).as_deref()
        {
            let text = element::alone(*value, self.dtype(), f.precision());
            let size = text.strip_prefix('-');
            // Unlike `pad`, this doesn't cut the text down to the precision.
            return f.pad_integral(size.is_none(), "", size.unwrap_or(&text));
        }
        f.write_str(&values(self, f.precision(), &Style { prefix: "", comma: "", reserved: 0 }))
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
        let text = values(self, f.precision(), &style);
        let details = format!("shape={}, dtype={})", self.shape(), self.dtype());
        if grid::column(&text) + ", ".len() + details.len() <= LINE_WIDTH {
            write!(f, "{text}, {details}")
        } else {
            write!(f, "{text},\n{}{details}", " ".repeat(style.prefix.len()))
        }
    }
}

fn values(array: &NdArray, decimals: Option<usize>, style: &Style) -> String {
    let extent = |&len: &usize| {
        let elided = array.size() > THRESHOLD && len > 2 * EDGE;
        Extent { shown: if elided { 2 * EDGE } else { len }, elided }
    };
    let extents: Vec<_> = array.shape().iter().map(extent).collect();
    match shown(array, &extents) {
        Ok(shown) => {
            let words = element::aligned(&shown, array.dtype(), decimals);
            grid::arrange(&words, &extents, style)
        }
        // Failing the formatter would make `to_string` and `println!` panic.
        Err(error) => format!("{}<{error}>", style.prefix),
    }
}

/// The elements that are shown, in row-major order.
fn shown(array: &NdArray, extents: &[Extent]) -> Result<Vec<Number>> {
    let mut view = View::identity(array.shape());
    view.axes.clear();
    for (axis, (&len, extent)) in array.shape().iter().zip(extents).enumerate() {
        // An elided axis becomes two: which end, and where in it. Axes of length 1 make room.
        if extent.elided {
            view.axes.push(ViewAxis::along(axis, 2, (len - EDGE) as isize));
            view.axes.push(ViewAxis::along(axis, EDGE, 1));
        } else if len != 1 {
            view.axes.push(ViewAxis::along(axis, len, 1));
        }
    }
    let edges = array.view(view);
    ensure!(edges.size() <= MAX_SHOWN, Shape, "shape {} has too much to show", array.shape());
    with_native!(array.dtype(), T => {
        Ok(named("print", || edges.to_vec::<T>())?.into_iter().map(T::to_number).collect())
    })
}
