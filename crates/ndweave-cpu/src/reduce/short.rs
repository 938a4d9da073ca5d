//! Folding a few short lanes that lie side by side, with no program and in the usual order.

use ndweave_core::{Native, Reduction};

use super::fold::{Acc, Fold};
use super::reducers::{Arg, Extreme, Sum};
use super::tree::fold_plainly;
use crate::arithmetic::Arithmetic;
use crate::memory::Buffer;
use crate::order::Ordered;

/// Fills `out` with the fold of each `len` of the `items`. False means that a program must do it instead.
pub(crate) fn fold_lanes<T: Arithmetic + Ordered>(
    reduction: Reduction,
    items: &[T],
    len: usize,
    out: &mut Buffer,
) -> bool {
    fn each<F: Fold, R: Native>(
        fold: F,
        items: &[F::Item],
        len: usize,
        out: &mut Buffer,
        finish: impl Fn(Acc<F>) -> R,
    ) -> bool {
        let results = out.as_mut_slice::<R>().iter_mut().zip(items.chunks_exact(len));
        results.for_each(|(result, lane)| *result = finish(fold_plainly(fold, lane)));
        true
    }
    match reduction {
        Reduction::Sum | Reduction::Mean => {
            let count = if reduction == Reduction::Mean { len } else { 1 };
            each(Sum::<T>::default(), items, len, out, |(sum, ..)| {
                sum.plus(T::default()).over(count)
            });
            // A sum that is not finite may be at another scale.
            out.as_slice::<T>().iter().all(|&sum| sum.times(T::default()) == T::default())
        }
        Reduction::Max => each(Extreme::<T, true>::default(), items, len, out, |(max, ..)| max),
        Reduction::Min => each(Extreme::<T, false>::default(), items, len, out, |(min, ..)| min),
        Reduction::ArgMax => {
            each(Arg::<T, true>::default(), items, len, out, |(_, position, _)| position)
        }
        Reduction::ArgMin => {
            each(Arg::<T, false>::default(), items, len, out, |(_, position, _)| position)
        }
        _ => false,
    }
}
