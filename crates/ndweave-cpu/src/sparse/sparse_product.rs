//! The product of two sparse matrices, a row at a time, after Gustavson ("Two fast algorithms for sparse matrices",
//! 1978). One pass counts each row's entries, and another fills them in.
//!
//! A row's sums are kept in a hash table of its own size, so no memory or time goes by the number of columns.

use std::slice;

use ndweave_core::DType;

use super::rows::{Index, Rows};
use crate::arithmetic::Arithmetic;
use crate::memory::{Buffer, OutOfMemory, Scratch, SharedPtr};
use crate::threads;

/// About how many additions take as long as one product, with its place in the table.
const COST: usize = 16;
/// The products in a share of the rows.
const SHARE: usize = 1 << 14;
const VACANT: i64 = -1;

/// Works on a row, with room for the keys and the sums of a table.
type Task<'a, T> = &'a (dyn Fn(usize, &mut [i64], &mut [T]) + Sync);

/// As [`times_sparse`](super::times_sparse).
pub(super) fn multiply<I: Index, T: Arithmetic>(
    a: &Rows<'_, I, T>,
    b: &Rows<'_, I, T>,
    columns: usize,
) -> Result<[Buffer; 3], OutOfMemory> {
    let products = |row: usize| a.row(row).0.iter().map(|k| b.row(k.get()).0.len()).sum::<usize>();
    let places = |entries: usize| (2 * entries.min(columns)).next_power_of_two().max(2);

    // A share starts at each row that takes the products past a multiple of `SHARE`.
    let mut firsts = Buffer::brief(DType::I64, a.count() + 1)?;
    let (firsts, mut shares, mut total, mut most) = (firsts.as_mut_slice::<i64>(), 0, 0usize, 0);
    let mut due = 0;
    for (row, products) in (0..a.count()).map(products).enumerate() {
        if total >= due {
            (firsts[shares], shares, due) = (row as i64, shares + 1, total + SHARE);
        }
        (total, most) = (total + products + 1, most.max(products));
    }
    firsts[shares] = a.count() as i64;
    let work = total.saturating_mul(COST);
    let (keys, sums) = (
        Scratch::<i64, 1>::new(threads::useful(work), [places(most)])?,
        Scratch::<T, 1>::new(threads::useful(work), [places(most)])?,
    );
    let each_row = |task: Task<'_, T>| {
        threads::share(shares, work, &|tasks| {
            let rows = tasks.flat_map(|share| firsts[share] as usize..firsts[share + 1] as usize);
            keys.lend(|[keys]| sums.lend(|[sums]| rows.for_each(|row| task(row, keys, sums))))
        })
    };

    let mut pointers = Buffer::new(I::STORED_AS, a.count() + 1)?;
    let counts = SharedPtr::new(pointers.as_mut_ptr());
    each_row(&|row, keys, _| {
        let (mut table, mut count) = (Table::new(&mut keys[..places(products(row))]), 0);
        for k in a.row(row).0 {
            count += b.row(k.get()).0.iter().filter(|column| table.enter(column.get()).1).count();
        }
        // SAFETY: each row is handed out once, and `pointers` has more elements than there are rows.
        unsafe { counts.get::<I>().add(row + 1).write(I::of(count)) }
    });
    let (starts, mut len) = (pointers.as_mut_slice::<I>(), 0);
    starts[0] = I::default();
    for pointer in starts.iter_mut() {
        len += pointer.get();
        *pointer = I::of(len);
    }

    let (mut values, mut indices) =
        (Buffer::new(T::STORED_AS, len)?, Buffer::new(I::STORED_AS, len)?);
    let out = [values.as_mut_ptr(), indices.as_mut_ptr()].map(|start| SharedPtr::new(start));
    each_row(&|row, keys, sums| {
        let (first, count) = (starts[row].get(), starts[row + 1].get() - starts[row].get());
        // SAFETY: each row is handed out once, and its pointers are within both buffers.
        let (values, indices) = unsafe {
            let values = slice::from_raw_parts_mut(out[0].get::<T>().add(first), count);
            (values, slice::from_raw_parts_mut(out[1].get::<I>().add(first), count))
        };
        let (mut table, mut found) = (Table::new(&mut keys[..places(count)]), 0);
        for (k, &factor) in std::iter::zip(a.row(row).0, a.row(row).1) {
            for (&column, &value) in std::iter::zip(b.row(k.get()).0, b.row(k.get()).1) {
                let (place, is_new) = table.enter(column.get());
                if is_new {
                    (indices[found], sums[place], found) = (column, T::default(), found + 1);
                }
                sums[place] = sums[place].plus(factor.times(value));
            }
        }
        indices.sort_unstable();
        values
            .iter_mut()
            .zip(indices)
            .for_each(|(value, column)| *value = sums[table.enter(column.get()).0]);
    });
    Ok([values, indices, pointers])
}

/// A set of columns, with linear probing. Its length is a power of two, and at least half of it stays vacant.
struct Table<'a>(&'a mut [i64]);

impl Table<'_> {
    fn new(keys: &mut [i64]) -> Table<'_> {
        keys.fill(VACANT);
        Table(keys)
    }

    /// The place of `column`, and whether it has only now been given that.
    #[inline(always)]
    fn enter(&mut self, column: usize) -> (usize, bool) {
        /// 2⁶⁴ over the golden ratio, which spreads evenly spaced columns.
        const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;
        let mut place =
            ((column as u64).wrapping_mul(SPREAD) >> (u64::BITS - self.0.len().ilog2())) as usize;
        loop {
            let key = &mut self.0[place];
            if *key == column as i64 || *key == VACANT {
                return (place, std::mem::replace(key, column as i64) == VACANT);
            }
            place = (place + 1) & (self.0.len() - 1);
        }
    }
}
