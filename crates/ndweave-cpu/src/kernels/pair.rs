//! Two arithmetic operations in one loop, which saves storing and reloading what passes between.

use ndweave_core::{DType, Op};
use num_traits::Float;

use super::adapter::{Each, Kernel, One, Operand, Unused};
use super::form::Form;
use crate::simd::Level;

/// The loop for `second(first(a, b), c)`, or for `second(c, first(a, b))` if `swapped`.
///
/// Each operation rounds, so the bits are those of two separate loops. If `first` is unary, `b` is
/// unused. `scalars` is as for [`apply`](super::apply). Only the commonest pairs have a loop.
pub(crate) fn pair(
    level: Level,
    first: Op,
    second: Op,
    swapped: bool,
    dtype: DType,
    scalars: u8,
) -> Option<Kernel> {
    let pair = Pair { form: Form::hot(level, scalars), second, swapped };
    match dtype {
        DType::F32 => pair.after::<f32>(first),
        DType::F64 => pair.after::<f64>(first),
        _ => None,
    }
}

/// A request whose choices become types one at a time: `first`, `b`, `second`, then `c`.
#[derive(Clone, Copy)]
struct Pair {
    form: Form<Level>,
    second: Op,
    swapped: bool,
}

impl Pair {
    fn after<T: Float + 'static>(self, first: Op) -> Option<Kernel> {
        let commuted = Pair { form: self.form.commute(), ..self };
        match first {
            Op::Add => commuted.with_b(T::add),
            Op::Subtract => self.with_b(T::sub),
            Op::Multiply => commuted.with_b(T::mul),
            Op::Square => self.with_second::<T, Unused>(|a, ()| a * a),
            _ => None,
        }
    }

    fn with_b<T: Float + 'static>(self, first: impl Copy + Fn(T, T) -> T) -> Option<Kernel> {
        if self.form.is_scalar(1) {
            self.with_second::<T, One<T>>(first)
        } else {
            self.with_second::<T, Each<T>>(first)
        }
    }

    fn with_second<T: Float + 'static, B: Operand>(
        self,
        first: impl Copy + Fn(T, B::Item) -> T,
    ) -> Option<Kernel> {
        match (self.second, self.swapped) {
            (Op::Add, _) => self.with_c::<T, B>(move |a, b, c| first(a, b) + c),
            (Op::Subtract, false) => self.with_c::<T, B>(move |a, b, c| first(a, b) - c),
            (Op::Subtract, true) => self.with_c::<T, B>(move |a, b, c| c - first(a, b)),
            (Op::Multiply, _) => self.with_c::<T, B>(move |a, b, c| first(a, b) * c),
            (Op::Divide, false) => self.with_c::<T, B>(move |a, b, c| first(a, b) / c),
            (Op::Square, _) => {
                self.form.map::<Each<T>, B, Unused, T>(move |a, b, ()| first(a, b).powi(2))
            }
            _ => None,
        }
    }

    fn with_c<T: Float + 'static, B: Operand>(
        self,
        both: impl Copy + Fn(T, B::Item, T) -> T,
    ) -> Option<Kernel> {
        if self.form.is_scalar(2) {
            self.form.map::<Each<T>, B, One<T>, T>(both)
        } else {
            self.form.map::<Each<T>, B, Each<T>, T>(both)
        }
    }
}
