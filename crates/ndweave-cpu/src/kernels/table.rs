//! The loop for each operation and dtype.

use std::convert::identity;

use ndweave_core::number::Complex;
use ndweave_core::{DType, Native, Op};

use super::adapter::{Each, Kernel, One};
use super::complex::{self, wide, wide2};
use super::elementary::{self, Exp, Guarded, Log, Modulus, Tanh, Vectors};
use super::form::{Form, Target};
use super::scalar;
use crate::order;
use crate::simd::Level;

/// If `$dtype` is in the family, runs `$body` with `T` naming the type that its loops work on.
macro_rules! family {
    (bools $($rest:tt)*) => { family!([Bool: bool] $($rest)*) };
    (signed $($rest:tt)*) => { family!([I8: i8, I16: i16, I32: i32, I64: i64] $($rest)*) };
    (unsigned $($rest:tt)*) => {
        family!([Bool | U8: u8, U16: u16, U32: u32, U64: u64] $($rest)*)
    };
    // Where the sign makes no difference to the bits, one loop serves a whole width.
    (bits $($rest:tt)*) => {
        family!([Bool | I8 | U8: u8, I16 | U16: u16, I32 | U32: u32, I64 | U64: u64] $($rest)*)
    };
    (floats $($rest:tt)*) => { family!([F32: f32, F64: f64] $($rest)*) };
    (complexes $($rest:tt)*) => { family!([C64: Complex<f32>, C128: Complex<f64>] $($rest)*) };
    ([$($($variant:ident)|+: $Type:ty),*] $dtype:expr, $body:expr) => {
        match $dtype {
            $($(DType::$variant)|+ => {
                type T = $Type;
                $body
            })*
            _ => {}
        }
    };
}

/// Returns the body of the first [`family`] that has `$dtype`.
macro_rules! by {
    ($dtype:expr; $($($family:tt)|+ => $body:expr,)+) => {{
        $($(family!($family $dtype, return $body);)+)+
        None
    }};
}

/// The loops of an elementary function, given its real and its complex form.
macro_rules! function {
    ($hot:expr, $dtype:expr, $Real:ident, $complex:ident) => {
        by! { $dtype;
            floats => $hot.by_hand(Guarded::<T, _, 1>::new(elementary::$Real)),
            complexes => $hot.cold().unary(|a: T| wide(complex::$complex, a)),
        }
    };
}

/// The loops that round to a whole number with the method `$round`.
macro_rules! rounding {
    ($hot:expr, $dtype:expr, $round:ident) => {
        by! { $dtype;
            floats => $hot.unary(T::$round),
            bits => $hot.cold().unary(identity::<T>),
            complexes => $hot.cold().unary(|a: T| T::new(a.re.$round(), a.im.$round())),
        }
    };
}

/// The loop for `op` on operands of `dtype`, which is an operand dtype of `op` and no half float.
///
/// Bit `k` of `scalars` says that operand `k` is a single element. There is always a loop without
/// scalars. `None` means that there is none in this form, and the caller should repeat the scalar.
pub(crate) fn apply(level: Level, op: Op, dtype: DType, scalars: u8) -> Option<Kernel> {
    let hot = Form::hot(level, scalars);
    let cold = hot.cold();
    match op {
        Op::Add if dtype == DType::Bool => apply(level, Op::BitOr, dtype, scalars),
        Op::Add => by! { dtype;
            floats => hot.commutative(|a: T, b| a + b),
            bits => hot.binary(T::wrapping_add),
            complexes => cold.binary(|a: T, b| a + b),
        },
        Op::Subtract => by! { dtype;
            floats => hot.ordered(|a: T, b| a - b),
            bits => hot.binary(T::wrapping_sub),
            complexes => cold.binary(|a: T, b| a - b),
        },
        Op::Multiply if dtype == DType::Bool => apply(level, Op::BitAnd, dtype, scalars),
        Op::Multiply => by! { dtype;
            floats => hot.commutative(|a: T, b| a * b),
            bits => hot.binary(T::wrapping_mul),
            complexes => hot.binary(|a: T, b| a * b),
        },
        Op::Divide => by! { dtype;
            floats => hot.ordered(|a: T, b| a / b),
            complexes => hot.by_hand(complex::Quotients::<T>(std::marker::PhantomData)),
        },
        Op::FloorDivide => by! { dtype;
            floats => hot.by_hand(Guarded::<T, _, 2>::new(elementary::FloorDivide)),
            [I8: i8, I16: i16, U8: u8, U16: u16] => {
                hot.binary(|a: T, b| scalar::narrow_divmod::<f32>(a.into(), b.into()).0 as T)
            },
            [I32: i32, U32: u32] => {
                hot.binary(|a: T, b| scalar::narrow_divmod::<f64>(a.into(), b.into()).0 as T)
            },
            [I64: i64, U64: u64] => cold.binary(|a: T, b| scalar::integer_divmod(a, b).0),
        },
        Op::Remainder => by! { dtype;
            floats => hot.by_hand(Guarded::<T, _, 2>::new(elementary::Remainder)),
            [I8: i8, I16: i16, U8: u8, U16: u16] => {
                hot.binary(|a: T, b| scalar::narrow_divmod::<f32>(a.into(), b.into()).1 as T)
            },
            [I32: i32, U32: u32] => {
                hot.binary(|a: T, b| scalar::narrow_divmod::<f64>(a.into(), b.into()).1 as T)
            },
            [I64: i64, U64: u64] => cold.binary(|a: T, b| scalar::integer_divmod(a, b).1),
        },
        Op::Pow => by! { dtype;
            floats => hot.by_hand(Guarded::<T, _, 2>::new(elementary::Pow)),
            signed | unsigned => cold.binary(|a: T, b| scalar::pow(a.into(), b.into()) as T),
            complexes => cold.binary(|a: T, b| wide2(complex::pow, a, b)),
        },
        Op::Maximum => by! { dtype;
            floats => hot.ordered(scalar::maximum::<T>),
            signed | unsigned => hot.binary(T::max),
            complexes => cold.binary(|a: T, b| complex::first_if(order::less_equal(b, a), a, b)),
        },
        Op::Minimum => by! { dtype;
            floats => hot.ordered(scalar::minimum::<T>),
            signed | unsigned => hot.binary(T::min),
            complexes => cold.binary(|a: T, b| complex::first_if(order::less_equal(a, b), a, b)),
        },
        Op::Negative => by! { dtype;
            floats => hot.unary(|a: T| -a),
            bits => cold.unary(T::wrapping_neg),
            complexes => cold.unary(|a: T| -a),
        },
        Op::Abs => by! { dtype;
            floats => hot.unary(T::abs),
            signed => hot.unary(T::wrapping_abs),
            unsigned => cold.unary(identity::<T>),
            complexes => hot.by_hand(Modulus::<T>::new()),
        },
        Op::Square => by! { dtype;
            floats => hot.unary(|a: T| a * a),
            bits => cold.unary(|a: T| a.wrapping_mul(a)),
            complexes => hot.unary(|a: T| a * a),
        },
        Op::Sqrt => by! { dtype;
            floats => hot.unary(T::sqrt),
            complexes => cold.unary(|a: T| wide(complex::sqrt, a)),
        },
        Op::Exp => by! { dtype;
            floats => hot.by_hand(Vectors::<T, _>::new(Exp)),
            complexes => cold.unary(|a: T| wide(complex::exp, a)),
        },
        Op::Log => by! { dtype;
            floats => hot.by_hand(Vectors::<T, _>::new(Log)),
            complexes => cold.unary(|a: T| wide(complex::log, a)),
        },
        Op::Tanh => by! { dtype;
            floats => hot.by_hand(Vectors::<T, _>::new(Tanh)),
            complexes => cold.unary(|a: T| wide(complex::tanh, a)),
        },
        Op::Expm1 => function!(hot, dtype, Expm1, expm1),
        Op::Log1p => function!(hot, dtype, Log1p, log1p),
        Op::Log2 => function!(hot, dtype, Log2, log2),
        Op::Log10 => function!(hot, dtype, Log10, log10),
        Op::Sin => function!(hot, dtype, Sin, sin),
        Op::Cos => function!(hot, dtype, Cos, cos),
        Op::Tan => function!(hot, dtype, Tan, tan),
        Op::Asin => function!(hot, dtype, Asin, asin),
        Op::Acos => function!(hot, dtype, Acos, acos),
        Op::Atan => function!(hot, dtype, Atan, atan),
        Op::Sinh => function!(hot, dtype, Sinh, sinh),
        Op::Cosh => function!(hot, dtype, Cosh, cosh),
        Op::Asinh => function!(hot, dtype, Asinh, asinh),
        Op::Acosh => function!(hot, dtype, Acosh, acosh),
        Op::Atanh => function!(hot, dtype, Atanh, atanh),
        Op::Erf => function!(hot, dtype, Erf, erf),
        Op::Sigmoid => function!(hot, dtype, Sigmoid, sigmoid),
        Op::SigmoidDerivative => function!(hot, dtype, SigmoidDerivative, sigmoid_derivative),
        Op::Atan2 => by! { dtype;
            floats => hot.by_hand(Guarded::<T, _, 2>::new(elementary::Atan2)),
        },
        Op::Hypot => by! { dtype;
            floats => hot.by_hand(Guarded::<T, _, 2>::new(elementary::Hypot)),
        },
        Op::LogAddExp => by! { dtype;
            floats => hot.by_hand(Guarded::<T, _, 2>::new(elementary::LogAddExp)),
        },
        Op::Cbrt => by! { dtype; floats => cold.unary(|a: T| in_double(libm::cbrt, a)), },
        Op::Erfc => by! { dtype; floats => cold.unary(|a: T| in_double(libm::erfc, a)), },
        Op::Lgamma => by! { dtype; floats => cold.unary(|a: T| in_double(libm::lgamma, a)), },
        Op::Ldexp => by! { dtype;
            floats => cold.binary(|a: T, b| libm::Libm::<T>::ldexp(a, b as i32)),
        },
        Op::Floor => rounding!(hot, dtype, floor),
        Op::Ceil => rounding!(hot, dtype, ceil),
        Op::Round => rounding!(hot, dtype, round_ties_even),
        Op::Trunc => rounding!(hot, dtype, trunc),
        Op::Sign => by! { dtype;
            floats => hot.unary(scalar::sign::<T>),
            signed => cold.unary(T::signum),
            unsigned => cold.unary(|a: T| a.min(1)),
            complexes => cold.unary(|a: T| wide(complex::sign, a)),
        },
        Op::CopySign => by! { dtype; floats => cold.binary(T::copysign), },
        Op::NextAfter => by! { dtype;
            floats => hot.binary(|a: T, b| {
                let outwards = (a < b) == (a > 0.0);
                let bits = if outwards { a.to_bits().wrapping_add(1) } else { a.to_bits().wrapping_sub(1) };
                let next = if a == 0.0 { T::from_bits(1).copysign(b) } else { T::from_bits(bits) };
                if a.is_nan() | b.is_nan() { T::NAN } else if a == b { b } else { next }
            }),
        },
        Op::Complex => by! { dtype; floats => cold.binary(Complex::<T>::new), },
        Op::Real => by! { dtype;
            floats | bits => cold.unary(identity::<T>),
            complexes => cold.unary(|a: T| a.re),
        },
        Op::Imag => by! { dtype;
            floats | bits => cold.unary(|_: T| T::default()),
            complexes => cold.unary(|a: T| a.im),
        },
        Op::Conj => by! { dtype;
            floats | bits => cold.unary(identity::<T>),
            complexes => cold.unary(|a: T| a.conj()),
        },
        Op::Equal => by! { dtype;
            floats => hot.commutative(|a: T, b| a == b),
            bits => hot.binary(|a: T, b| a == b),
            complexes => cold.binary(|a: T, b| a == b),
        },
        Op::NotEqual => by! { dtype;
            floats => hot.commutative(|a: T, b| a != b),
            bits => hot.binary(|a: T, b| a != b),
            complexes => cold.binary(|a: T, b| a != b),
        },
        Op::Less | Op::Greater => {
            let hot = hot.flip_if(op == Op::Greater);
            by! { dtype;
                floats => hot.ordered(|a: T, b| a < b),
                signed | unsigned => hot.binary(|a: T, b| a < b),
                complexes => hot.cold().binary(|a: T, b| order::less(a, b)),
            }
        }
        Op::LessEqual | Op::GreaterEqual => {
            let hot = hot.flip_if(op == Op::GreaterEqual);
            by! { dtype;
                floats => hot.ordered(|a: T, b| a <= b),
                signed | unsigned => hot.binary(|a: T, b| a <= b),
                complexes => hot.cold().binary(|a: T, b| order::less_equal(a, b)),
            }
        }
        Op::IsNan => by! { dtype;
            floats => hot.unary(T::is_nan),
            bits => cold.unary(|_: T| false),
            complexes => cold.unary(T::is_nan),
        },
        Op::IsFinite => by! { dtype;
            floats => hot.unary(T::is_finite),
            bits => cold.unary(|_: T| true),
            complexes => cold.unary(T::is_finite),
        },
        Op::IsInf => by! { dtype;
            floats => hot.unary(T::is_infinite),
            bits => cold.unary(|_: T| false),
            complexes => cold.unary(|a: T| a.re.is_infinite() || a.im.is_infinite()),
        },
        Op::SignBit => by! { dtype;
            floats => hot.unary(T::is_sign_negative),
            signed => cold.unary(T::is_negative),
            unsigned => cold.unary(|_: T| false),
            complexes => cold.unary(|a: T| a.re.is_sign_negative()),
        },
        Op::BitAnd => by! { dtype; bits => hot.binary(|a: T, b| a & b), },
        Op::BitOr => by! { dtype; bits => hot.binary(|a: T, b| a | b), },
        Op::BitXor => by! { dtype; bits => cold.binary(|a: T, b| a ^ b), },
        Op::BitNot => by! { dtype; bools | bits => cold.unary(|a: T| !a), },
        Op::ShiftLeft => by! { dtype;
            bits => hot.binary(|a: T, b| if b < T::BITS as T { a << b } else { 0 }),
        },
        Op::ShiftRight => by! { dtype;
            signed => hot.binary(|a: T, b| a >> b.cast_unsigned().min((T::BITS - 1) as _)),
            unsigned => hot.binary(|a: T, b| if b < T::BITS as T { a >> b } else { 0 }),
        },
        Op::Gcd => by! { dtype;
            signed | unsigned => cold.binary(|a: T, b| scalar::gcd(a.into(), b.into()) as T),
        },
        Op::Select => by! { dtype;
            [F32 | I32 | U32: u32, F64 | I64 | U64: u64] => select_with_scalars::<T>(hot),
            [Bool | I8 | U8: u8, I16 | U16 | F16 | BF16: u16] => select::<T>(hot),
            // These are aligned only as their parts are.
            [C64: [u32; 2], C128: [u64; 2]] => select::<T>(cold),
        },
    }
}

/// The loop for `op` on half floats as they are stored, if all that it changes is the sign.
pub(crate) fn on_halves(level: Level, op: Op) -> Option<Kernel> {
    const SIGN: u16 = 1 << 15;
    match op {
        Op::Abs => Form::hot(level, 0).unary(|a: u16| a & !SIGN),
        Op::Negative => Form::hot(level, 0).unary(|a: u16| a ^ SIGN),
        _ => None,
    }
}

fn in_double<T: Native>(function: fn(f64) -> f64, a: T) -> T {
    T::from_number(function(f64::from_number(a.to_number())).to_number())
}

#[inline(always)]
fn choose<T>(condition: bool, a: T, b: T) -> T {
    if condition { a } else { b }
}

fn select<T: Copy + 'static>(form: Form<impl Target>) -> Option<Kernel> {
    form.map::<Each<bool>, Each<T>, Each<T>, T>(choose)
}

fn select_with_scalars<T: Copy + 'static>(form: Form<Level>) -> Option<Kernel> {
    match (form.is_scalar(1), form.is_scalar(2)) {
        (false, false) => select::<T>(form),
        (false, true) => form.map::<Each<bool>, Each<T>, One<T>, T>(choose),
        (true, false) => form.map::<Each<bool>, One<T>, Each<T>, T>(choose),
        (true, true) => form.map::<Each<bool>, One<T>, One<T>, T>(choose),
    }
}
