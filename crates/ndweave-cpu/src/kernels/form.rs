//! Picks the loop for an instruction set and a choice of scalar operands.
//!
//! Each loop that a method here can return is compiled, so the method that an operation calls
//! decides how much it adds to the build.

use std::marker::PhantomData;

use fearless_simd::Fallback;

use super::adapter::{Each, Kernel, Loop, Map, One, Operand, Unused, compile};
use crate::simd::{Level, with_token};

/// The instruction sets for which a loop is compiled.
pub(super) trait Target: Copy {
    fn compile(self, body: impl Loop, flip: bool) -> Kernel;
}

impl Target for Level {
    #[inline(always)]
    fn compile(self, body: impl Loop, flip: bool) -> Kernel {
        with_token!(self, simd => compile(simd, body, flip))
    }
}

impl Target for Fallback {
    #[inline(always)]
    fn compile(self, body: impl Loop, flip: bool) -> Kernel {
        compile(self, body, flip)
    }
}

/// The form of loop that a caller asked for.
#[derive(Clone, Copy)]
pub(super) struct Form<T> {
    target: T,
    /// Which of the loop's operands are scalars.
    scalars: [bool; 3],
    /// Whether the loop's first two operands are the caller's second and first.
    flip: bool,
}

impl Form<Level> {
    /// For loops that get a copy per instruction set.
    #[inline]
    pub(super) fn hot(level: Level, scalars: u8) -> Self {
        let scalars = [scalars & 1 != 0, scalars & 2 != 0, scalars & 4 != 0];
        Form { target: level, scalars, flip: false }
    }

    /// For loops that are compiled once, being rare or no faster with wider vectors.
    #[inline]
    pub(super) fn cold(self) -> Form<Fallback> {
        Form { target: Fallback::new(), scalars: self.scalars, flip: self.flip }
    }
}

impl<T: Target> Form<T> {
    #[inline]
    pub(super) fn is_scalar(self, operand: usize) -> bool {
        self.scalars[operand]
    }

    /// Exchanges the first two operands if `condition` holds.
    #[inline]
    pub(super) fn flip_if(self, condition: bool) -> Self {
        let [a, b, c] = self.scalars;
        if condition { Form { scalars: [b, a, c], flip: !self.flip, ..self } } else { self }
    }

    /// Moves a scalar first operand to second place.
    #[inline]
    pub(super) fn commute(self) -> Self {
        self.flip_if(self.scalars[0])
    }

    /// The loop that reads its operands as `A`, `B` and `C`, if that is the form asked for.
    #[inline]
    pub(super) fn map<A: Operand, B: Operand, C: Operand, R>(
        self,
        f: impl Copy + Fn(A::Item, B::Item, C::Item) -> R,
    ) -> Option<Kernel> {
        let [a, b, c] = self.scalars;
        if A::SCALAR == Some(!a) || B::SCALAR == Some(!b) || C::SCALAR == Some(!c) {
            return None;
        }
        Some(self.target.compile(Map::<(A, B, C), _>(f, PhantomData), self.flip))
    }

    /// A loop without scalars that is vectorised by hand.
    #[inline]
    pub(super) fn by_hand(self, body: impl Loop) -> Option<Kernel> {
        (self.scalars == [false; 3]).then_some(self.target.compile(body, false))
    }

    /// One loop.
    #[inline]
    pub(super) fn unary<A: Copy + 'static, R>(self, f: impl Copy + Fn(A) -> R) -> Option<Kernel> {
        let body = Map::<(Each<A>, Unused, Unused), _>(move |a, (), ()| f(a), PhantomData);
        self.by_hand(body)
    }

    /// One loop, without scalars.
    #[inline]
    pub(super) fn binary<A: Copy + 'static, R>(
        self,
        f: impl Copy + Fn(A, A) -> R,
    ) -> Option<Kernel> {
        self.map::<Each<A>, Each<A>, Unused, R>(move |a, b, ()| f(a, b))
    }

    /// Two loops, so that either operand may be a scalar. `f(a, b)` must have the bits of `f(b, a)`.
    #[inline]
    pub(super) fn commutative<A: Copy + 'static, R>(
        self,
        f: impl Copy + Fn(A, A) -> R,
    ) -> Option<Kernel> {
        match self.scalars {
            [false, false, _] => self.binary(f),
            _ => self.commute().map::<Each<A>, One<A>, Unused, R>(move |a, b, ()| f(a, b)),
        }
    }

    /// Three loops, so that either operand may be a scalar.
    #[inline]
    pub(super) fn ordered<A: Copy + 'static, R>(
        self,
        f: impl Copy + Fn(A, A) -> R,
    ) -> Option<Kernel> {
        match self.scalars {
            [false, false, _] => self.binary(f),
            [false, true, _] => self.map::<Each<A>, One<A>, Unused, R>(move |a, b, ()| f(a, b)),
            [true, ..] => self.map::<One<A>, Each<A>, Unused, R>(move |a, b, ()| f(a, b)),
        }
    }
}
