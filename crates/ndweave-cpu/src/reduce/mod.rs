//! Running a program into a reduction.
//!
//! The order in which a lane's values are combined depends on the lane's length alone (see
//! [`tree`]). So layout, fusion, thread count and instruction set never change a result, but
//! for the sign and payload of a NaN.

mod deviations;
mod extreme;
mod folds;
mod loops;
mod planes;
mod sweep;
mod tree;
mod ways;
mod worker;

use ndweave_core::number::Complex;
use ndweave_core::{AxisSet, DType, Layout, Native, Program, Reduction};

pub(crate) use self::deviations::deviations;
use self::folds::{Arg, Extreme, Moments, Product};
pub(crate) use self::folds::{Greatest, Sum};
use self::sweep::Sweep;
pub(crate) use self::tree::fold_with;
pub(crate) use self::ways::Real;
use crate::arithmetic::Arithmetic;
use crate::memory::{Buffer, OutOfMemory};
use crate::order::Ordered;

/// Folds the values of `program` along `axes`, whose lanes must not be empty.
///
/// The program must give [`Reduction::operand`]. The result keeps `axes`, at length 1.
pub fn reduce(
    program: &Program,
    inputs: &[&Buffer],
    reduction: Reduction,
    axes: AxisSet,
) -> Result<(Buffer, Layout), OutOfMemory> {
    let dtype = program.dtype();
    assert!(reduction.operand(dtype) == dtype && axes.volume(program.shape()) > 0);
    let (sweep, layout) = Sweep::new(program, inputs, reduction, axes);
    let mut out = Buffer::new(reduction.result(dtype), layout.size())?;
    if out.size() > 0 {
        select(reduction, dtype)(&sweep, reduction, &mut out);
    }
    Ok((out, layout))
}

fn select(reduction: Reduction, dtype: DType) -> fn(&Sweep<'_>, Reduction, &mut Buffer) {
    use DType::*;
    use Reduction::*;
    macro_rules! by_dtype {
        ($function:ident: $($dtype:pat => $T:ty),*) => {
            match dtype {
                $($dtype => $function::<$T>,)*
                _ => unreachable!("{reduction:?} is never carried out in {dtype}"),
            }
        };
    }
    match reduction {
        Sum | Prod | Mean => by_dtype!(total:
            I64 => i64, U64 => u64, F32 => f32, F64 => f64, C64 => Complex<f32>, C128 => Complex<f64>),
        Max | Min | ArgMax | ArgMin => by_dtype!(extremum:
            Bool => bool, I8 => i8, I16 => i16, I32 => i32, I64 => i64,
            U8 => u8, U16 => u16, U32 => u32, U64 => u64,
            F32 => f32, F64 => f64, C64 => Complex<f32>, C128 => Complex<f64>),
        Var(_) | Std(_) | Moments => by_dtype!(spread: F32 => f32, F64 => f64),
    }
}

fn total<T: Arithmetic>(sweep: &Sweep<'_>, reduction: Reduction, out: &mut Buffer) {
    // A sum starts from +0, so it is never -0.
    let count = sweep.lane;
    match reduction {
        Reduction::Prod => sweep.run::<Product<T>, T>(out, |(product, ..)| product),
        Reduction::Sum => sweep.run::<Sum<T>, T>(out, |(sum, ..)| sum.plus(T::default())),
        _ => sweep.run::<Sum<T>, T>(out, move |(sum, ..)| sum.plus(T::default()).over(count)),
    }
}

fn extremum<T: Ordered>(sweep: &Sweep<'_>, reduction: Reduction, out: &mut Buffer) {
    match reduction {
        Reduction::Max => sweep.run::<Extreme<T, true>, T>(out, |(max, ..)| max),
        Reduction::Min => sweep.run::<Extreme<T, false>, T>(out, |(min, ..)| min),
        Reduction::ArgMax => sweep.run::<Arg<T, true>, i64>(out, |(_, position, _)| position),
        _ => sweep.run::<Arg<T, false>, i64>(out, |(_, position, _)| position),
    }
}

fn spread<T: Real>(sweep: &Sweep<'_>, reduction: Reduction, out: &mut Buffer)
where
    Complex<T>: Native,
{
    let real = |x: f64| T::from_number(ndweave_core::Number::Float(x));
    match reduction {
        Reduction::Var(divisor) | Reduction::Std(divisor) => {
            let (divisor, root) = (real(divisor), matches!(reduction, Reduction::Std(_)));
            sweep.run::<Moments<T>, T>(out, |(_, _, squares)| {
                if root { (squares / divisor).sqrt() } else { squares / divisor }
            });
        }
        _ => {
            let count = real(sweep.lane as f64);
            sweep.run::<Moments<T>, Complex<T>>(out, |(_, mean, squares)| {
                Complex::new(mean, squares / count)
            });
        }
    }
}
