//! Each thread's most recently lowered programs, since lowering takes longer than a small kernel.

use std::cell::RefCell;
use std::sync::Arc;

use ndweave_core::{Program, Value};

use super::lower::{Variant, lower};
use super::lowered::Lowered;

/// A key can be in one set, which keeps the [`SET_SIZE`] entries that were used last.
const SETS: usize = 64;
const SET_SIZE: usize = 4;
/// A program with more instructions is not kept, so that the cache's bytes have a bound too.
const LONGEST: usize = 512;

/// Everything that lowering depends on, and what it gave.
struct Entry {
    hash: u64,
    body: Box<[u64]>,
    results: Box<[Value]>,
    variant: Variant,
    code: Arc<Lowered>,
}

thread_local! {
    /// Empty, or every set with its most recently used entry first.
    static CACHE: RefCell<Vec<Vec<Entry>>> = const { RefCell::new(Vec::new()) };
}

/// The code that gives `results` of `program`, and of any other with the same body.
pub(crate) fn lowered(program: &Program, results: &[Value], variant: Variant) -> Arc<Lowered> {
    let body = program.body();
    let hash = body.hash ^ variant.hash(results[0]);
    let number = (hash >> (64 - SETS.ilog2())) as usize;
    let is_wanted = |entry: &Entry| {
        entry.hash == hash
            && entry.variant == variant
            && entry.results.iter().eq(results)
            && *entry.body == *body.words
    };
    let found = CACHE.try_with(|cache| {
        let mut cache = cache.borrow_mut();
        let set = cache.get_mut(number)?;
        let position = set.iter().position(is_wanted)?;
        if position > 0 {
            set[..=position].rotate_right(1);
        }
        Some(Arc::clone(&set[0].code))
    });
    found.ok().flatten().unwrap_or_else(|| {
        let code = Arc::new(lower(program, results, variant));
        if body.words.len() <= LONGEST {
            let (body, results) = (body.words.into(), results.into());
            keep(number, Entry { hash, body, results, variant, code: Arc::clone(&code) });
        }
        code
    })
}

/// Empties this thread's cache.
pub fn forget_plans() {
    let _ = CACHE.try_with(RefCell::take);
}

#[cold]
fn keep(set: usize, entry: Entry) {
    // A thread that is ending has no cache.
    let _ = CACHE.try_with(|cache| {
        let mut cache = cache.borrow_mut();
        cache.resize_with(SETS, Vec::new);
        cache[set].truncate(SET_SIZE - 1);
        cache[set].insert(0, entry);
    });
}

#[cfg(test)]
mod tests {
    use ndweave_core::{DType, Input, Layout, Number, Op, Scalar};

    use super::*;
    use crate::simd::Level;

    /// A different formula for each `number`, on `len` elements and with `len` as its constant.
    fn formula(number: usize, len: usize) -> Program {
        let mut program = Program::new(&[len]);
        let input = program.input(Input { dtype: DType::F32, layout: Layout::row_major(&[len]) });
        let k = program.constant(Scalar::new(Number::Int(len as i128), DType::F32));
        (0..12).fold(program.load(input), |x, bit| {
            program.apply([Op::Add, Op::Multiply][number >> bit & 1], DType::F32, &[x, k])
        });
        program
    }

    fn code(program: &Program, level: Level, uniform: bool) -> Arc<Lowered> {
        let variant = Variant::new(level, program.size(), [uniform].into_iter());
        lowered(program, &[program.result()], variant)
    }

    #[test]
    fn code_is_shared_across_lengths_and_constants_but_not_levels_or_variants() {
        let mut seen = Vec::new();
        for &level in Level::available() {
            for (number, len, uniform) in
                [(0, 100, false), (1, 100, false), (0, 100, true), (0, 3, false)]
            {
                let first = code(&formula(number, len), level, uniform);
                assert!(Arc::ptr_eq(&first, &code(&formula(number, 2 * len), level, uniform)));
                assert!(!seen.iter().any(|other| Arc::ptr_eq(other, &first)));
                seen.push(first);
            }
        }
    }

    #[test]
    fn the_cache_is_bounded_and_keeps_what_is_in_use() {
        let level = Level::current();
        let favourite = code(&formula(0, 100), level, false);
        let others: Vec<_> = (1..2000)
            .map(|number| {
                assert!(Arc::ptr_eq(&favourite, &code(&formula(0, 100), level, false)));
                Arc::downgrade(&code(&formula(number, 100), level, false))
            })
            .collect();
        let kept = others.iter().filter(|code| code.strong_count() > 0).count();
        assert!((SETS * SET_SIZE * 9 / 10..SETS * SET_SIZE).contains(&kept), "{kept}");
    }
}
