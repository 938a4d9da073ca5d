//! Arguments that are many integers.

use std::ops::RangeInclusive;

use ndweave_core::{DType, Kind};

use crate::array::{Element, NdArray};
use crate::error::{Result, ensure};
use crate::vocabulary::{Context, Integer, Shape};

/// Integers: one, a list of them, or an array of an integer dtype and any shape.
///
/// ```
/// let a = ndweave::array![10, 20, 30];
/// assert_eq!(a.take([2, -3], 0)?, ndweave::array![30, 10]);
/// assert_eq!(a.take(ndweave::array![[1u8], [1]], 0)?, ndweave::array![[20], [20]]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    note = "indices are an integer, a list of integers, or an `NdArray`; a `Result` needs a `?`",
    note = "for a range use `slice_axis`, and for a mask `filter`"
)]
pub trait Indices: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        /// An array must be on `context`. A list stays on the CPU, where it is checked with no wait.
        #[doc(hidden)]
        fn to_array(&self, context: crate::Context) -> crate::Result<crate::NdArray>;
    }
}

macro_rules! indices {
    ($([$($generics:tt)*] $T:ty, |$this:ident, $context:pat_param| $array:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Indices for $T {}

        impl<$($generics)*> sealed::Sealed for $T {
            fn to_array(&self, $context: Context) -> Result<NdArray> {
                let $this = self;
                $array
            }
        }
    )*};
}

indices! {
    [] NdArray, |array, context| context.shared_with(array.context()).map(|_| array.clone());
    [] &NdArray, |array, context| (**array).to_array(context);
    [I: Integer + Element] I, |index, _| listed(&[*index], []);
    [I: Integer + Element, const N: usize] [I; N], |list, _| listed(list, N);
    [I: Integer + Element, const N: usize] &[I; N], |list, _| listed(*list, N);
    [I: Integer + Element] &[I], |list, _| listed(list, list.len());
    [I: Integer + Element] Vec<I>, |list, _| listed(list, list.len());
    [I: Integer + Element] &Vec<I>, |list, _| listed(list, list.len());
}

fn listed<I: Element>(list: &[I], shape: impl Into<Shape>) -> Result<NdArray> {
    Context::cpu().scope(|| NdArray::from_slice(list, shape))
}

/// From the least of `integers` to the greatest, unless there are none.
pub(crate) fn integer_range(integers: &NdArray) -> Result<Option<RangeInclusive<i128>>> {
    let kind = Kind::of(integers.dtype());
    ensure!(
        kind.is_integer(),
        DType,
        "expected an array of integers, not of {}: cast it to I64",
        integers.dtype()
    );
    if integers.size() == 0 {
        return Ok(None);
    }
    // Setting two reductions up would take longer.
    if integers.size() <= 512
        && integers.context() == Context::cpu()
        && integers.dtype() != DType::U64
    {
        let all = integers.to_vec::<i64>()?;
        let ends = all.iter().min().zip(all.iter().max());
        return Ok(ends.map(|(&least, &greatest)| least.into()..=greatest.into()));
    }
    // A broadcast axis, which may be enormous, only repeats its first entry.
    let strides = integers.value.layout()?.strides;
    let integers =
        integers.arrange((0..integers.ndim()).filter(|&axis| strides[axis] != 0).map(Some));
    let exact = |value: NdArray| match kind {
        Kind::Signed => value.item::<i64>().map(i128::from),
        _ => value.item::<u64>().map(i128::from),
    };
    // Both are queued before a GPU is waited for.
    let (least, greatest) = (integers.min(..)?, integers.max(..)?);
    Ok(Some(exact(least)?..=exact(greatest)?))
}
