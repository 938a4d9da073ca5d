//! Lanes that compute nothing, and add each operation to a loop's body.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use ndweave_codegen::{Body, Op, Rounding, Value, Width};
use ndweave_core::{Native, Number};

use crate::kernels::elementary::{Lanes, Mask, Operand, Real};

/// A lane as an unsigned integer or a mask.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    pub body: &'a RefCell<Body>,
    pub value: Value,
}

impl<'a> Bits<'a> {
    pub fn width(self) -> Width {
        self.body.borrow().width(self.value)
    }

    /// A constant of the same width.
    pub fn literal(self, bits: u64) -> Bits<'a> {
        let width = self.width();
        Bits { value: self.body.borrow_mut().literal(width, bits), ..self }
    }

    /// Applies `op` to this and the `others`.
    pub fn apply(self, op: Op, others: &[Bits<'a>]) -> Bits<'a> {
        let mut operands = [self.value; 3];
        operands[1..].iter_mut().zip(others).for_each(|(operand, other)| *operand = other.value);
        Bits { value: self.body.borrow_mut().apply(op, &operands[..=others.len()]), ..self }
    }

    /// The same signed integer or mask in a lane of `width`, wrapped if need be.
    pub fn resized(self, width: Width) -> Bits<'a> {
        match (self.width(), width) {
            (Width::Single, Width::Double) => self.apply(Op::IntWiden, &[]),
            (Width::Double, Width::Single) => self.apply(Op::IntNarrow, &[]),
            _ => self,
        }
    }

    /// `then` where this mask is set, and `otherwise` elsewhere.
    pub fn choose(self, then: Bits<'a>, otherwise: Bits<'a>) -> Bits<'a> {
        self.resized(then.width()).apply(Op::Select, &[then, otherwise])
    }

    pub fn is_zero(self) -> Bits<'a> {
        self.apply(Op::IntEqual, &[self.literal(0)])
    }

    /// The mask of the sign bit.
    pub fn is_negative(self) -> Bits<'a> {
        self.literal(0).apply(Op::IntGreater, &[self])
    }

    /// Leaves the elements for which this mask is not set to the interpreter.
    pub fn guard(self) {
        self.body.borrow_mut().guard(self.value);
    }

    pub fn as_float<T: Real>(self) -> Float<'a, T> {
        Float(self, PhantomData)
    }
}

macro_rules! integer_operators {
    ($($Trait:ident $method:ident $op:ident),*) => {$(
        impl<'a> $Trait for Bits<'a> {
            type Output = Bits<'a>;

            fn $method(self, other: Bits<'a>) -> Bits<'a> {
                self.apply(Op::$op, &[other])
            }
        }
    )*};
}

integer_operators!(Add add IntAdd, Sub sub IntSub, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl<'a> Shl<u32> for Bits<'a> {
    type Output = Bits<'a>;

    fn shl(self, count: u32) -> Bits<'a> {
        self.apply(Op::ShiftLeft, &[self.literal(count.into())])
    }
}

impl<'a> Shr<u32> for Bits<'a> {
    type Output = Bits<'a>;

    fn shr(self, count: u32) -> Bits<'a> {
        self.apply(Op::ShiftRight, &[self.literal(count.into())])
    }
}

impl<'a> Not for Bits<'a> {
    type Output = Bits<'a>;

    fn not(self) -> Bits<'a> {
        Bits { value: self.body.borrow_mut().not(self.value), ..self }
    }
}

impl<'a, T: Real> Mask<Float<'a, T>> for Bits<'a> {
    fn select(self, then: Float<'a, T>, otherwise: Float<'a, T>) -> Float<'a, T> {
        self.choose(then.0, otherwise.0).as_float()
    }

    fn all(self) -> bool {
        false
    }

    fn all_as_usual(self) -> bool {
        self.guard();
        true
    }
}

/// A lane as a `T`.
#[derive(Clone, Copy)]
pub(super) struct Float<'a, T>(pub Bits<'a>, PhantomData<T>);

impl<'a, T: Real> Float<'a, T> {
    /// The nearest `T` to `x`.
    pub fn number(self, x: f64) -> Float<'a, T> {
        self.like(T::from_number(Number::Float(x)))
    }

    pub fn round(self, rounding: Rounding) -> Float<'a, T> {
        self.0.apply(Op::Round(rounding), &[]).as_float()
    }

    fn sign_bit(self) -> Bits<'a> {
        self.0.literal(self.0.width().sign())
    }
}

impl<'a, T: Real> Operand<T> for Float<'a, T> {
    fn like(self, x: T) -> Float<'a, T> {
        let mut bytes = [0; 8];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::cast_slice(Native::unpadded(&[x])));
        self.0.literal(u64::from_le_bytes(bytes)).as_float()
    }
}

impl<T: Real> Operand<Self> for Float<'_, T> {
    fn like(self, x: Self) -> Self {
        x
    }
}

macro_rules! float_operators {
    ($($Trait:ident $method:ident),*) => {$(
        impl<T: Real> $Trait for Float<'_, T> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.0.apply(Op::$Trait, &[other.0]).as_float()
            }
        }

        impl<T: Real> $Trait<T> for Float<'_, T> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.$method(self.like(other))
            }
        }
    )*};
}

float_operators!(Add add, Sub sub, Mul mul, Div div);

impl<T: Real> Neg for Float<'_, T> {
    type Output = Self;

    fn neg(self) -> Self {
        (self.0 ^ self.sign_bit()).as_float()
    }
}

/// Methods that are one operation, and whose operands are vectors or numbers.
macro_rules! operations {
    ($($name:ident($($operand:ident: $X:ident),*) -> $Result:ty = $op:ident $(.$finish:ident())?;)*) => {$(
        fn $name<$($X),*>(self, $($operand: $X),*) -> $Result
        where
            $(Self: Operand<$X>),*
        {
            self.0.apply(Op::$op, &[$(<Self as Operand<$X>>::like(self, $operand).0),*])$(.$finish())?
        }
    )*};
}

impl<'a, T: Real> Lanes<T> for Float<'a, T> {
    type Mask = Bits<'a>;
    type Bits = Bits<'a>;

    operations! {
        mul_add(a: A, b: B) -> Self = MulAdd.as_float();
        mul_sub(a: A, b: B) -> Self = MulSub.as_float();
        is_eq(other: X) -> Bits<'a> = Equal;
        is_lt(other: X) -> Bits<'a> = Less;
        is_le(other: X) -> Bits<'a> = LessEqual;
    }

    fn to_bits(self) -> Bits<'a> {
        self.0
    }

    fn from_bits(bits: Bits<'a>) -> Self {
        bits.as_float()
    }

    fn abs(self) -> Self {
        (self.0 & self.0.literal(!self.0.width().sign())).as_float()
    }

    fn sqrt(self) -> Self {
        self.0.apply(Op::Sqrt, &[]).as_float()
    }

    fn floor(self) -> Self {
        self.round(Rounding::Down)
    }

    fn trunc(self) -> Self {
        self.round(Rounding::TowardsZero)
    }

    fn copysign(self, sign: Self) -> Self {
        (self.abs().0 | sign.0 & self.sign_bit()).as_float()
    }

    fn is_sign_negative(self) -> Bits<'a> {
        self.0.is_negative()
    }

    fn everywhere(self) -> Bits<'a> {
        self.0.literal(u64::MAX)
    }

    fn max(self, other: T) -> Self {
        self.0.apply(Op::Max, &[self.like(other).0]).as_float()
    }

    fn min(self, other: T) -> Self {
        self.0.apply(Op::Min, &[self.like(other).0]).as_float()
    }
}
