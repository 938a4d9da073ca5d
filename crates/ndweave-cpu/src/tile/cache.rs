//! Each thread's most recently lowered programs, since lowering takes longer than a small kernel.
//!
//! A program is interpreted until compiled code would have saved as much time as compiling takes. So at
//! worst it loses twice that time. No lock is involved, so `fork` can come at any time.

use std::cell::RefCell;
use std::sync::Arc;

use ndweave_core::{Program, Value};

use super::lower::{compile, lower};
use super::lowered::Lowered;
use super::variant::Variant;
use crate::compiler::{self, Mode};
use crate::tuning;

/// A key can be in one set, which keeps the [`SET_SIZE`] entries that were used last.
const SETS: usize = 64;
const SET_SIZE: usize = 4;

/// Everything that lowering depends on, and what it gave.
struct Entry {
    hash: u64,
    body: Box<[u64]>,
    results: Box<[Value]>,
    variant: Variant,
    code: Arc<Lowered>,
    /// How much more compiled code must have saved before the program is compiled, if it ever is.
    patience: Option<usize>,
}

impl Entry {
    /// The code for one more run of `program`.
    #[inline]
    fn code_for(&mut self, program: &Program) -> Arc<Lowered> {
        if let Some(patience) = self.patience {
            let saved = tuning::saved_by_compiling(self.code.calls(), program.size());
            self.patience = patience.checked_sub(saved).filter(|&left| left > 0);
            if self.patience.is_none()
                && let Some(code) = compile(program, &self.results, self.variant)
            {
                self.code = Arc::new(code);
            }
        }
        Arc::clone(&self.code)
    }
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
        Some(set[0].code_for(program))
    });
    found.ok().flatten().unwrap_or_else(|| {
        let code = Arc::new(lower(program, results, variant));
        if body.words.len() > tuning::LONGEST_KEPT {
            return code;
        }
        let patience = match variant.mode {
            _ if code.calls() == 0 => None,
            Mode::Auto if compiler::would_gain(program, variant.level, variant.is_awkward()) => {
                Some(tuning::compiling(code.cost))
            }
            Mode::Always => Some(0),
            _ => None,
        };
        let (body, results) = (body.words.into(), results.into());
        let mut entry = Entry { hash, body, results, variant, code, patience };
        let code = entry.code_for(program);
        keep(number, entry);
        code
    })
}

/// Empties this thread's cache, and frees what else it keeps for running programs.
pub fn forget_plans() {
    let _ = CACHE.try_with(RefCell::take);
    super::frame::release_spare();
    ndweave_core::release_programs();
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
        let variant = Variant::interpreted(level, [isize::from(!uniform)].into_iter());
        lowered(program, &[program.result()], variant)
    }

    #[test]
    fn code_is_shared_across_lengths_and_constants_but_not_levels_or_variants() {
        let mut seen = Vec::new();
        for &level in Level::available() {
            for (number, len, uniform) in [(0, 100, false), (1, 100, false), (0, 100, true)] {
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
