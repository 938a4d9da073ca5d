//! What a program's code depends on, besides its body.

use ndweave_core::Value;

use super::Hints;
use crate::compiler::{self, Mode};
use crate::simd::Level;
use crate::tuning;

/// All that lowering knows of a run, apart from the program's body.
#[derive(Clone, Copy)]
pub(crate) struct Variant {
    pub(super) level: Level,
    /// Four bits for each of the first 32 inputs: its step within each tile less one, if that step is 0 or
    /// compiled code can load it.
    steps: u128,
    /// Whether the result is written over an input.
    pub(super) overwrites: bool,
    /// Whether it fetches memory [ahead](Hints::ahead).
    pub(super) fetches: bool,
    has_short_rows: bool,
    pub(super) mode: Mode,
}

impl Variant {
    /// `steps` has the distance between each input's elements. It is 1 for any that will be gathered.
    #[inline]
    pub fn new(level: Level, overwrites: bool, steps: impl Iterator<Item = isize>) -> Variant {
        let (fetches, mode) = (Hints::current().ahead.is_some(), compiler::mode());
        let mut variant =
            Variant { level, steps: 0, overwrites, fetches, has_short_rows: false, mode };
        for (k, step) in (0..32).zip(steps) {
            if step != 1 && (step == 0 || compiler::is_loadable(step)) {
                variant.steps |= ((step - 1) as u128 & 15) << (4 * k);
            }
        }
        variant
    }

    /// The variant for a run of `size` elements, in tiles of at most a `row`.
    #[inline]
    pub fn in_rows(self, row: usize, size: usize) -> Variant {
        Variant { has_short_rows: row < tuning::LONG_ROW && row < size, ..self }
    }

    /// The step of an `input`, or 1 if it is gathered.
    pub(super) fn step(self, input: usize) -> isize {
        let bits = self.steps.checked_shr(4 * input as u32).unwrap_or(0);
        // The shifts extend the sign.
        isize::from((bits as i8) << 4 >> 4) + 1
    }

    /// Whether the interpreter would copy an input or the result, fetch nothing, or spend long on the ends of
    /// rows, where compiled code would not.
    pub(super) fn is_awkward(self) -> bool {
        self.overwrites
            || self.fetches
            || self.has_short_rows
            || (0..32).any(|input| !matches!(self.step(input), 0 | 1))
    }

    /// The variant that is never compiled.
    #[cfg(test)]
    pub fn interpreted(level: Level, steps: impl Iterator<Item = isize>) -> Variant {
        Variant { mode: Mode::Off, ..Variant::new(level, false, steps) }
    }

    /// A hash of this and `result`, whose high bits are the best mixed.
    #[inline]
    pub(super) fn hash(self, result: Value) -> u64 {
        // One store may try a program in two variants, which must not crowd one set of the cache.
        let flags = u64::from(self.overwrites) << 16
            | u64::from(self.fetches) << 17
            | u64::from(self.has_short_rows) << 18;
        ((self.steps as u64).rotate_left(20) ^ flags ^ result as u64)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

impl PartialEq for Variant {
    #[inline]
    fn eq(&self, other: &Variant) -> bool {
        let key = |of: &Variant| {
            (of.level.name(), of.steps, [of.overwrites, of.fetches, of.has_short_rows], of.mode)
        };
        key(self) == key(other)
    }
}
