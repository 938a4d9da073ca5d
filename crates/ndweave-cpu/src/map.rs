//! Running a user's function on each element.

use std::{ptr, slice};

use ndweave_core::{DType, Native};

use crate::memory::{Buffer, OutOfMemory};
use crate::threads;
use crate::tile::{Machine, Values, tiles};

/// A guess at the time that a user's function takes, in additions.
const COST: usize = 16;

/// `f` of each value, in row-major order.
pub fn map<A: Native, R: Native>(
    a: Values<'_>,
    f: impl Fn(A) -> R + Sync,
) -> Result<Buffer, OutOfMemory> {
    assert_eq!(a.dtype(), A::STORED_AS);
    each_tile(&[a], R::STORED_AS, &|[a, _], out, len| {
        // SAFETY: `each_tile` gives `len` values of the dtype just checked, and room for as many.
        unsafe {
            for (i, &a) in slice::from_raw_parts(a.cast(), len).iter().enumerate() {
                out.cast::<R>().add(i).write(f(a));
            }
        }
    })
}

/// `f` of each pair of values, in row-major order.
pub fn zip_map<A: Native, B: Native, R: Native>(
    a: Values<'_>,
    b: Values<'_>,
    f: impl Fn(A, B) -> R + Sync,
) -> Result<Buffer, OutOfMemory> {
    assert!((a.dtype(), b.dtype()) == (A::STORED_AS, B::STORED_AS) && a.size() == b.size());
    each_tile(&[a, b], R::STORED_AS, &|[a, b], out, len| {
        // SAFETY: as in `map`.
        unsafe {
            let (a, b) =
                (slice::from_raw_parts(a.cast(), len), slice::from_raw_parts(b.cast(), len));
            for (i, (&a, &b)) in a.iter().zip(b).enumerate() {
                out.cast::<R>().add(i).write(f(a, b));
            }
        }
    })
}

/// A loop over a tile of each operand, which fills that many results.
type Body<'a> = &'a (dyn Fn([*const u8; 2], *mut u8, usize) + Sync);

fn each_tile(operands: &[Values<'_>], dtype: DType, body: Body<'_>) -> Result<Buffer, OutOfMemory> {
    let (size, width) = (operands[0].size(), dtype.itemsize());
    let mut out = Buffer::new(dtype, size)?;
    if size == 0 {
        return Ok(out);
    }
    let plans: Vec<_> = operands.iter().map(|operand| operand.plan()).collect();
    threads::share_parts(out.as_mut_bytes(), width, size.saturating_mul(COST), &|parts| {
        let mut machines: Vec<_> = plans.iter().map(Machine::new).collect();
        for (start, part) in parts {
            for tile in tiles(start / width..(start + part.len()) / width) {
                let mut values = [ptr::null(); 2];
                for (values, machine) in values.iter_mut().zip(&mut machines) {
                    *values = machine.bits::<u8>(tile.clone()).as_ptr();
                }
                body(values, part[tile.start * width - start..].as_mut_ptr(), tile.len());
            }
        }
    });
    Ok(out)
}
