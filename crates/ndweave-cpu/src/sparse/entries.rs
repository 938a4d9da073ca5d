//! Ordering entries by their coordinates: a counting sort by row, and then a sort of each row.

use std::slice;

use super::rows::{Index, cuts};
use crate::memory::{Buffer, OutOfMemory, SharedPtr};
use crate::threads;

/// About how many additions take as long as one pass over an entry.
const COST: usize = 8;
/// The fewest entries that a thread sorts at a time.
const LEAST: usize = 1 << 12;

/// As [`sort_entries`](super::sort_entries).
pub(super) fn sort<I: Index>(
    rows: &[I],
    columns: &[I],
    count: usize,
) -> Result<[Buffer; 2], OutOfMemory> {
    let (len, work) = (rows.len(), rows.len() * COST);
    assert!(len == columns.len() && len > 0 && count > 0);
    let (mut pairs, mut pointers) =
        (Buffer::new(I::STORED_AS, 2 * len)?, Buffer::new(I::STORED_AS, count + 1)?);

    // Each part of the entries has a cursor for every row. Together those take no more room than the entries.
    let part = len.div_ceil(threads::useful(work).min(len / count).max(1));
    let mut cursors = Buffer::brief(I::STORED_AS, len.div_ceil(part) * count)?;
    let cursors = cursors.as_mut_slice::<I>();
    let each_part = |cursors: &mut [I],
                     task: &(dyn Fn(std::ops::Range<usize>, &mut [I]) + Sync)| {
        threads::share_parts(cursors, count, work, &|runs| {
            for (first, run) in runs {
                for (number, cursors) in (first / count..).zip(run.chunks_exact_mut(count)) {
                    task(number * part..len.min((number + 1) * part), cursors);
                }
            }
        })
    };
    let advance = |cursor: &mut I| std::mem::replace(cursor, I::of(cursor.get() + 1)).get();

    each_part(cursors, &|entries, counts| {
        counts.fill(I::default());
        rows[entries].iter().for_each(|row| _ = advance(&mut counts[row.get()]));
    });
    let mut total = 0;
    for (row, pointer) in pointers.as_mut_slice::<I>().iter_mut().enumerate() {
        *pointer = I::of(total);
        for cursor in cursors[row..].iter_mut().step_by(count).take_while(|_| row < count) {
            total += std::mem::replace(cursor, I::of(total)).get();
        }
    }
    let start = SharedPtr::new(pairs.as_mut_ptr());
    each_part(cursors, &|entries, cursors| {
        for k in entries {
            let place = advance(&mut cursors[rows[k].get()]);
            // SAFETY: the cursors were counted from these same rows, so they give each place below `len` once.
            unsafe { start.get::<[I; 2]>().add(place).write([columns[k], I::of(k)]) }
        }
    });

    let starts = pointers.as_slice::<I>();
    let cuts = cuts(starts, LEAST);
    threads::share(cuts.len() - 1, work, &|tasks| {
        for row in tasks.flat_map(|share| cuts[share].row..cuts[share + 1].row) {
            let (first, end) = (starts[row].get(), starts[row + 1].get());
            // SAFETY: shares have distinct rows, whose pointers rise to `len`.
            let pairs =
                unsafe { slice::from_raw_parts_mut(start.get::<[I; 2]>().add(first), end - first) };
            pairs.sort_unstable_by_key(|&[column, position]| {
                (column.get() as u128) << 64 | position.get() as u128
            });
        }
    });
    Ok([pairs, pointers])
}
