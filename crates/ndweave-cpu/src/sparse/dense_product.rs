//! A sparse matrix, or its transpose, times a row-major one. Neither result depends on the number of threads.

use std::ops::Range;
use std::slice;

use super::rows::{Cut, Index, Rows, cuts};
use crate::arithmetic::Arithmetic;
use crate::memory::{Buffer, OutOfMemory, SharedPtr};
use crate::simd::{Level, vectorize};
use crate::threads;

/// The fewest products in a share.
const LEAST: usize = 1 << 14;
/// About how many additions take as long as one product, with its index.
const COST: usize = 4;

fn work<I, T>(a: &Rows<'_, I, T>, width: usize) -> usize {
    (a.values.len() + a.pointers.len()).saturating_mul(COST - 1 + width)
}

/// `out ← a x`, where `x` and `out` have rows of `width`.
///
/// A share writes the rows that end in it. What it has of the next row is its *carry*, which is added afterwards.
pub(super) fn by_gathering<I: Index, T: Arithmetic>(
    a: &Rows<'_, I, T>,
    x: &[T],
    width: usize,
    out: &mut [T],
) -> Result<(), OutOfMemory> {
    assert_eq!(out.len(), a.count() * width);
    let cuts = cuts(a.pointers, LEAST / width);
    let carried = |share: usize| {
        a.pointers[cuts[share + 1].row].get().max(cuts[share].entry)..cuts[share + 1].entry
    };
    let shares = 0..cuts.len() - 1;
    let with_carries = || shares.clone().filter(|&share| !carried(share).is_empty());
    let mut carries = Buffer::brief(T::STORED_AS, with_carries().count() * width)?;
    let starts = [SharedPtr::new(out.as_mut_ptr()), SharedPtr::new(carries.as_mut_ptr())];

    threads::share(shares.len(), work(a, width), &|tasks| {
        for share in tasks {
            let (Cut { row, entry }, end, rest) =
                (cuts[share], cuts[share + 1].row, carried(share));
            // SAFETY: shares have distinct rows of `out`, since the rows of the cuts never fall.
            let own = unsafe {
                slice::from_raw_parts_mut(
                    starts[0].get::<T>().add(row * width),
                    (end - row) * width,
                )
            };
            sum_rows(a, entry, &a.pointers[row + 1..end + 1], x, width, own);
            if !rest.is_empty() {
                let number = with_carries().take_while(|&other| other < share).count();
                // SAFETY: `carries` has a row for each such share.
                let carry = unsafe {
                    slice::from_raw_parts_mut(starts[1].get::<T>().add(number * width), width)
                };
                sum_rows(a, rest.start, &[I::of(rest.end)], x, width, carry);
            }
        }
    });
    for (share, carry) in with_carries().zip(carries.as_slice::<T>().chunks_exact(width)) {
        let sums = &mut out[cuts[share + 1].row * width..];
        sums.iter_mut().zip(carry).for_each(|(sum, &part)| *sum = sum.plus(part));
    }
    Ok(())
}

/// Writes a row of `out` for each of `ends`, from the entries between that and the end before it, or `start`.
fn sum_rows<I: Index, T: Arithmetic>(
    a: &Rows<'_, I, T>,
    mut start: usize,
    ends: &[I],
    x: &[T],
    width: usize,
    out: &mut [T],
) {
    let rows =
        ends.iter().map(|end| a.entries(std::mem::replace(&mut start, end.get())..end.get()));
    if width == 1 {
        return rows.zip(out).for_each(|(row, sum)| [*sum] = strip(row, x, 1));
    }
    vectorize!(Level::current(), _simd => {
        for (row, sums) in rows.zip(out.chunks_exact_mut(width)) {
            let done = strips::<I, T, 16>(row, x, sums, 0);
            let done = strips::<I, T, 4>(row, x, sums, done);
            strips::<I, T, 1>(row, x, sums, done);
        }
    })
}

/// Writes the `sums` of a row from `first` on, `N` at a time, and says how far that got.
#[inline(always)]
fn strips<I: Index, T: Arithmetic, const N: usize>(
    row: (&[I], &[T]),
    x: &[T],
    sums: &mut [T],
    mut first: usize,
) -> usize {
    let width = sums.len();
    for sums in sums[first..].as_chunks_mut::<N>().0 {
        *sums = strip(row, x.get(first..).unwrap_or_default(), width);
        first += N;
    }
    first
}

/// The product of a row with the first `N` columns of `x`, summed in registers.
#[inline(always)]
fn strip<I: Index, T: Arithmetic, const N: usize>(
    (indices, values): (&[I], &[T]),
    x: &[T],
    width: usize,
) -> [T; N] {
    let mut sums = [T::default(); N];
    for (index, &value) in indices.iter().zip(values) {
        let first = index.get() * width;
        for (sum, &x) in sums.iter_mut().zip(&x[first..first + N]) {
            *sum = sum.plus(value.times(x));
        }
    }
    sums
}

/// `out ← aᵀ x`. Each thread owns some rows of `out` and goes through all of `a`, so every sum is in order.
pub(super) fn by_scattering<I: Index, T: Arithmetic>(
    a: &Rows<'_, I, T>,
    x: &[T],
    width: usize,
    out: &mut [T],
) {
    /// The entries that are looked at to balance the threads.
    const SAMPLES: usize = 509;

    let (rows, work, start) = (out.len() / width, work(a, width), SharedPtr::new(out.as_mut_ptr()));
    let parts = threads::useful(work).min(a.indices.len()).min(SAMPLES);
    if parts <= 1 {
        return add_columns(a, 0..rows, x, width, out);
    }
    let mut samples: [usize; SAMPLES] =
        std::array::from_fn(|k| a.indices[k * a.indices.len() / SAMPLES].get().min(rows));
    samples.sort_unstable();
    let bound = |part: usize| {
        if part == 0 { 0 } else { samples.get(part * SAMPLES / parts).map_or(rows, |&row| row) }
    };
    threads::share(parts, work, &|tasks| {
        for owned in
            tasks.map(|part| bound(part)..bound(part + 1)).filter(|owned| !owned.is_empty())
        {
            // SAFETY: the bounds never fall, and are within `out`.
            let own = unsafe {
                slice::from_raw_parts_mut(
                    start.get::<T>().add(owned.start * width),
                    owned.len() * width,
                )
            };
            add_columns(a, owned, x, width, own);
        }
    });
}

/// Writes the rows of `aᵀ x` for these `columns` of `a`.
fn add_columns<I: Index, T: Arithmetic>(
    a: &Rows<'_, I, T>,
    columns: Range<usize>,
    x: &[T],
    width: usize,
    out: &mut [T],
) {
    #[inline(always)]
    fn add<I: Index, T: Arithmetic>(
        a: &Rows<'_, I, T>,
        columns: Range<usize>,
        x: &[T],
        width: usize,
        out: &mut [T],
    ) {
        for (row, x) in x.chunks_exact(width).enumerate() {
            let (indices, values) = a.row(row);
            let mut add = |(index, &value): (&I, &T)| {
                let sums = &mut out[(index.get() - columns.start) * width..][..width];
                sums.iter_mut().zip(x).for_each(|(sum, &x)| *sum = sum.plus(value.times(x)));
            };
            // Searching a short row takes as long as adding it, so the owners of its ends go inwards from those.
            if columns.start > 0 && indices.last().is_some_and(|last| last.get() < columns.end) {
                indices
                    .iter()
                    .zip(values)
                    .rev()
                    .take_while(|(index, _)| index.get() >= columns.start)
                    .for_each(add);
                continue;
            }
            let first = if columns.start > 0 {
                indices.partition_point(|index| index.get() < columns.start)
            } else {
                0
            };
            let entries = indices[first..].iter().zip(&values[first..]);
            entries.take_while(|(index, _)| index.get() < columns.end).for_each(&mut add);
        }
    }

    out.fill(T::default());
    match width {
        1 => add(a, columns, x, 1, out),
        _ => vectorize!(Level::current(), _simd => add(a, columns, x, width, out)),
    }
}
