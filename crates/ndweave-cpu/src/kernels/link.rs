//! The operations that a [chain](super::chain) can do to its running value.

use fearless_simd::prelude::*;
use ndweave_core::Op;
use num_traits::{Float, one, zero};

/// Where a link's second operand comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// An element for each result.
    Each,
    /// One element for all results.
    One,
    /// The product of those two.
    Scaled,
}

/// One operation, and its operands other than the running value.
#[derive(Clone, Copy)]
pub(crate) struct Link<P> {
    pub code: Code,
    /// Those that the code has no use for come last, and are ignored.
    pub operands: [P; 2],
}

/// The elements of a link's operands that belong to one block.
pub(super) trait Operands<V> {
    /// Vector `k` of `operand`.
    fn each(&self, operand: usize, k: usize) -> V;
    /// The one element of `operand`, repeated.
    fn one(&self, operand: usize) -> V;
    /// Writes vector `k` of `operand`.
    fn keep(&self, operand: usize, k: usize, vector: V);
}

/// Matches `$code`, replacing each vector `$x`, number `$k`, of `$block` by an arm's value.
macro_rules! update {
    ($code:expr, $block:expr, |$k:ident, $x:ident| { $($pattern:pat => $value:expr,)* }) => {
        match $code {
            $($pattern => for ($k, vector) in $block.iter_mut().enumerate() {
                let ($x, _) = (*vector, $k);
                *vector = $value;
            },)*
        }
    };
}

macro_rules! links {
    (|$x:ident, $y:ident, $z:ident|
     binary { $($op:pat => $each:ident, $one:ident, $scaled:ident: $binary:expr;)* }
     unary { $($unary:ident: $result:expr;)* }
     ternary { $($(($e1:ident | $o1:ident, $e2:ident | $o2:ident))? =>
         $ee:ident, $eo:ident, $oe:ident, $oo:ident: $ternary:expr;)* }) => {
        /// What a link does. The list is flat, so that one jump picks the loop.
        ///
        /// A comparison gives a mask, which the next link must choose or count by. A ternary link
        /// has a form for each way that its two operands can vary.
        #[derive(Clone, Copy, PartialEq)]
        pub(crate) enum Code {
            $($each, $one, $scaled,)*
            $($unary,)*
            $($ee, $eo, $oe, $oo,)*
            /// `(x - each)²`, the heart of distances and squared errors.
            SquaredGap,
            /// 1 where a comparison held, and 0 elsewhere.
            Count,
            /// Writes the running value to the second operand, and goes on from the first.
            Next,
        }

        impl Code {
            /// The link for `op`. If `swapped`, the running value is its second operand.
            pub fn new(op: Op, swapped: bool, source: Source) -> Option<Code> {
                match ((op, swapped), source) {
                    $(($op, Source::Each) => Some(Code::$each),
                      ($op, Source::One) => Some(Code::$one),
                      ($op, Source::Scaled) => Some(Code::$scaled),)*
                    $(((Op::$unary, _), _) => Some(Code::$unary),)*
                    _ => None,
                }
            }

            /// The ternary link that does this binary one and then `next`. A jump takes as long as
            /// the arithmetic that it leads to.
            pub fn then(self, next: Code) -> Option<Code> {
                match (self, next) {
                    $($((Code::$e1, Code::$e2) => Some(Code::$ee),
                        (Code::$e1, Code::$o2) => Some(Code::$eo),
                        (Code::$o1, Code::$e2) => Some(Code::$oe),
                        (Code::$o1, Code::$o2) => Some(Code::$oo),)?)*
                    _ => None,
                }
            }

            /// Whether each operand has an element for each result.
            pub fn varies(self) -> [bool; 2] {
                match self {
                    $(Code::$each | Code::$scaled |)* $(Code::$eo |)* Code::SquaredGap => [true, false],
                    $(Code::$ee |)* Code::Next => [true, true],
                    $(Code::$oe)|* => [false, true],
                    $(Code::$one |)* $(Code::$unary |)* $(Code::$oo |)* Code::Count => [false, false],
                }
            }

            #[inline(always)]
            pub(super) fn apply<S: Simd, V: SimdFloat<S, Element: Float>>(
                self,
                block: &mut [V],
                from: impl Operands<V>,
            ) {
                update!(self, block, |k, $x| {
                    $(Code::$each => { let $y = from.each(0, k); $binary },
                      Code::$one => { let $y = from.one(0); $binary },
                      Code::$scaled => { let $y = from.each(0, k) * from.one(1); $binary },)*
                    $(Code::$unary => $result,)*
                    $(Code::$ee => { let ($y, $z) = (from.each(0, k), from.each(1, k)); $ternary },
                      Code::$eo => { let ($y, $z) = (from.each(0, k), from.one(1)); $ternary },
                      Code::$oe => { let ($y, $z) = (from.one(0), from.each(1, k)); $ternary },
                      Code::$oo => { let ($y, $z) = (from.one(0), from.one(1)); $ternary },)*
                    Code::SquaredGap => { let gap = $x - from.each(0, k); gap * gap },
                    Code::Count => V::from_bits($x.to_bits() & V::splat($x.token(), one()).to_bits()),
                    Code::Next => { from.keep(1, k, $x); from.each(0, k) },
                })
            }
        }
    };
}

links! {
    |x, y, z|
    binary {
        (Op::Add, _) => AddEach, AddOne, AddScaled: x + y;
        (Op::Multiply, _) => TimesEach, TimesOne, TimesScaled: x * y;
        (Op::Subtract, false) => LessEach, LessOne, LessScaled: x - y;
        (Op::Subtract, true) => EachLess, OneLess, ScaledLess: y - x;
        (Op::Divide, false) => OverEach, OverOne, OverScaled: x / y;
        (Op::Divide, true) => EachOver, OneOver, ScaledOver: y / x;
        (Op::Maximum, false) => MaxEach, MaxOne, MaxScaled: maximum(x, y);
        (Op::Maximum, true) => EachMax, OneMax, ScaledMax: maximum(y, x);
        (Op::Minimum, false) => MinEach, MinOne, MinScaled: minimum(x, y);
        (Op::Minimum, true) => EachMin, OneMin, ScaledMin: minimum(y, x);
        (Op::Less, false) | (Op::Greater, true) =>
            BelowEach, BelowOne, BelowScaled: truth(x.simd_lt(y));
        (Op::Greater, false) | (Op::Less, true) =>
            AboveEach, AboveOne, AboveScaled: truth(x.simd_gt(y));
        (Op::LessEqual, false) | (Op::GreaterEqual, true) =>
            AtMostEach, AtMostOne, AtMostScaled: truth(x.simd_le(y));
        (Op::GreaterEqual, false) | (Op::LessEqual, true) =>
            AtLeastEach, AtLeastOne, AtLeastScaled: truth(x.simd_ge(y));
        (Op::Equal, _) => EqualEach, EqualOne, EqualScaled: truth(x.simd_eq(y));
    }
    unary {
        Negative: -x;
        Abs: x.abs();
        Square: x * x;
        Sqrt: x.sqrt();
    }
    ternary {
        => EachOrEach, EachOrOne, OneOrEach, OneOrOne: x.is_sign_negative().select(y, z);
        (TimesEach | TimesOne, AddEach | AddOne) =>
            TimesEachAddEach, TimesEachAddOne, TimesOneAddEach, TimesOneAddOne: x * y + z;
        (TimesEach | TimesOne, LessEach | LessOne) =>
            TimesEachLessEach, TimesEachLessOne, TimesOneLessEach, TimesOneLessOne: x * y - z;
        (TimesEach | TimesOne, TimesEach | TimesOne) =>
            TimesEachTimesEach, TimesEachTimesOne, TimesOneTimesEach, TimesOneTimesOne: x * y * z;
        (AddEach | AddOne, AddEach | AddOne) =>
            AddEachAddEach, AddEachAddOne, AddOneAddEach, AddOneAddOne: x + y + z;
        (AddEach | AddOne, TimesEach | TimesOne) =>
            AddEachTimesEach, AddEachTimesOne, AddOneTimesEach, AddOneTimesOne: (x + y) * z;
        (LessEach | LessOne, TimesEach | TimesOne) =>
            LessEachTimesEach, LessEachTimesOne, LessOneTimesEach, LessOneTimesOne: (x - y) * z;
    }
}

/// As [`scalar::maximum`](super::scalar::maximum), to the bit.
#[inline(always)]
fn maximum<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    a.is_nan().select(a, a.simd_gt(b).select(a, b))
}

/// As [`scalar::minimum`](super::scalar::minimum), to the bit.
#[inline(always)]
fn minimum<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    a.is_nan().select(a, a.simd_lt(b).select(a, b))
}

/// `mask` as a running value, with all or none of each element's bits set.
#[inline(always)]
fn truth<S: Simd, V: SimdFloat<S, Element: Float>>(mask: V::Mask) -> V {
    let none = V::splat(mask.token(), zero());
    mask.select(V::from_bits(!none.to_bits()), none)
}
