//! Running a program into a reduction.
//!
//! The order in which a lane's values are combined depends on the lane's length alone (see
//! [`tree`]). So layout, fusion, thread count and instruction set never change a result, but
//! for the sign and payload of a NaN.
//!
//! A result overflows or underflows only if the true one does. Products carry an exponent of their
//! own. Sums and variances are folded as they are, and again at another scale if that fails.

mod accumulators;
mod decided;
mod driver;
mod extreme;
mod fold;
mod loops;
mod moments;
mod nest;
mod partials;
mod range;
mod reducers;
mod short;
mod tree;
mod unrolled;
mod worker;

use ndweave_core::number::Complex;
use ndweave_core::{AxisSet, DType, Instr, Kind, Layout, Native, Program, Reduction};
use num_traits::{Float, PrimInt};

use self::accumulators::Real;
use self::nest::LoopNest;
use self::range::{Rescaled, SHRINKING, ScaledProduct, magnifier};
use self::reducers::{Arg, Extreme, Moments, Product, Sum, Tally};
pub(crate) use self::short::fold_lanes;
use crate::memory::{Buffer, OutOfMemory};
use crate::order::Ordered;
use crate::scaled::{Binary, Scalable};
use crate::tuning;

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
    if let (Reduction::Sum, &(Instr::Cast(bytes), _)) =
        (reduction, &program.instrs()[program.result()])
        && matches!(
            (program.dtype_of(bytes), dtype),
            (DType::Bool, DType::I64) | (DType::U8, DType::U64)
        )
        && axes.volume(program.shape()) > tuning::SHORT_COMPARED_LANE
    {
        let (program, used) = program.part(bytes);
        return tally(&program, &Vec::from_iter(used.into_iter().map(|k| inputs[k])), axes);
    }
    let (nest, layout) = LoopNest::new(program, inputs, reduction, axes);
    if let Some((program, inputs)) = unrolled::unroll(program, inputs, reduction, axes) {
        return Ok((crate::evaluate(&program, &inputs, &layout)?, layout));
    }
    if let (Reduction::Max | Reduction::Min, DType::Bool, 1) = (reduction, dtype, layout.size()) {
        let deciding = reduction == Reduction::Max;
        return Ok((
            Buffer::from_slice(&[decided::contains(&nest, deciding) == deciding])?,
            layout,
        ));
    }
    let mut out = Buffer::new(reduction.result(dtype), layout.size())?;
    if out.size() > 0 {
        select(reduction, dtype)(&nest, reduction, &mut out);
    }
    Ok((out, layout))
}

/// The sums of a program that gives `Bool` or `U8`.
fn tally(
    program: &Program,
    inputs: &[&Buffer],
    axes: AxisSet,
) -> Result<(Buffer, Layout), OutOfMemory> {
    let (nest, layout) = LoopNest::new(program, inputs, Reduction::Sum, axes);
    let mut out = Buffer::new(Reduction::Sum.operand(program.dtype()), layout.size())?;
    if out.size() > 0 {
        nest.run(Tally, &mut out, |(sum, ..)| sum);
    }
    Ok((out, layout))
}

fn select(reduction: Reduction, dtype: DType) -> fn(&LoopNest<'_>, Reduction, &mut Buffer) {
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
        Sum | Prod if matches!(dtype, I64 | U64) => wrapping,
        Sum | Prod | Mean => by_dtype!(total:
            F32 => f32, F64 => f64, C64 => Complex<f32>, C128 => Complex<f64>),
        Max | Min | ArgMax | ArgMin if Kind::of(dtype) < Kind::Float => by_dtype!(integer_extremum:
            Bool | I8 | U8 => i8, I16 | U16 => i16, I32 | U32 => i32, I64 | U64 => i64),
        Max | Min | ArgMax | ArgMin => by_dtype!(extremum:
            F32 => f32, F64 => f64, C64 => Complex<f32>, C128 => Complex<f64>),
        Var(_) | Std(_) | Moments => by_dtype!(spread: F32 => f32, F64 => f64),
    }
}

/// The sign makes no difference to the bits.
fn wrapping(nest: &LoopNest<'_>, reduction: Reduction, out: &mut Buffer) {
    match reduction {
        Reduction::Prod => nest.run(Product::<i64>::default(), out, |(product, ..)| product),
        _ => nest.run(Sum::<i64>::default(), out, |(sum, ..)| sum),
    }
}

fn total<T: Scalable>(nest: &LoopNest<'_>, reduction: Reduction, out: &mut Buffer) {
    // A sum starts from +0, so it is never -0.
    let count = nest.lane;
    match reduction {
        Reduction::Prod => nest.run(ScaledProduct::<T>::default(), out, |product| {
            ScaledProduct::scaled(product).value()
        }),
        Reduction::Sum => sum(nest, out, |sum: T| sum.plus(T::default())),
        _ => sum(nest, out, move |sum: T| sum.plus(T::default()).over(count)),
    }
}

/// Stores what `finish`, which is linear, makes of each lane's sum.
fn sum<T: Scalable>(nest: &LoopNest<'_>, out: &mut Buffer, finish: impl Fn(T) -> T + Sync + Copy) {
    let is_sound = |(sum, ..): (T, (), ())| sum.size() < T::Part::infinity();
    if !nest.run_checked(Sum::<T>::default(), out, move |(sum, ..)| finish(sum), is_sound) {
        let factor = T::Part::power_of_two(SHRINKING);
        nest.revise(Rescaled(Sum::<T>::default(), factor), out, |first: T, (sum, ..)| {
            first.finite_or(finish(sum).scaled(factor.recip()))
        });
    }
}

fn extremum<T: Ordered>(nest: &LoopNest<'_>, reduction: Reduction, out: &mut Buffer) {
    match reduction {
        Reduction::Max | Reduction::ArgMax => {
            furthest(nest, Extreme::<T, true>::default(), reduction, out)
        }
        _ => furthest(nest, Extreme::<T, false>::default(), reduction, out),
    }
}

/// `T` is the signed integer that is as wide as the items.
fn integer_extremum<T: Ordered + PrimInt>(
    nest: &LoopNest<'_>,
    reduction: Reduction,
    out: &mut Buffer,
) {
    let mask =
        if Kind::of(nest.program.dtype()) == Kind::Signed { T::zero() } else { T::min_value() };
    let is_max = matches!(reduction, Reduction::Max | Reduction::ArgMax);
    furthest(nest, Extreme::<T, true>(if is_max { mask } else { !mask }), reduction, out);
}

/// Stores each lane's `extreme`, or its position.
fn furthest<T: Ordered, const MAX: bool>(
    nest: &LoopNest<'_>,
    extreme: Extreme<T, MAX>,
    reduction: Reduction,
    out: &mut Buffer,
) {
    match reduction {
        Reduction::Max | Reduction::Min => {
            nest.run(extreme, out, move |(found, ..)| found.flipped(extreme.0))
        }
        _ => nest.run(Arg(extreme), out, |(_, position, _)| position),
    }
}

fn spread<T: Real + Binary>(nest: &LoopNest<'_>, reduction: Reduction, out: &mut Buffer)
where
    Complex<T>: Native,
{
    let real = |x: f64| T::from_number(ndweave_core::Number::Float(x));
    match reduction {
        Reduction::Var(divisor) => variance(nest, real(divisor), false, out),
        Reduction::Std(divisor) => variance(nest, real(divisor), true, out),
        _ => {
            let count = real(nest.lane as f64);
            nest.run(Moments::<T>::default(), out, |(_, mean, squares)| {
                Complex::new(mean, squares / count)
            });
        }
    }
}

/// Stores each lane's squared deviations over `divisor`, or the `root` of that.
fn variance<T: Real + Binary>(nest: &LoopNest<'_>, divisor: T, root: bool, out: &mut Buffer) {
    let finish = |(_, _, squares): (T, T, T)| {
        if root { (squares / divisor).sqrt() } else { squares / divisor }
    };
    // Only a root can bring back what underflowed. Beside an item of 1 or more, a deviation is
    // either zero or far too large to underflow.
    let least = if root { T::min_positive_value() * divisor } else { T::zero() };
    let is_sound = |(first, _, squares): (T, T, T)| {
        (squares < T::infinity()) & ((squares >= least) | (first.size() >= T::one()))
    };
    let moments = Moments::<T>::default();
    if nest.run_checked(moments, out, finish, is_sound) || divisor == T::zero() {
        return;
    }
    let factor = magnifier::<T>();
    if out.as_slice::<T>().iter().any(|result| !result.is_finite()) {
        nest.revise(Rescaled(moments, factor.recip()), out, |first: T, moments| {
            let result = finish(moments) * factor;
            first.finite_or(if root { result } else { result * factor })
        });
    }
    let underflowed = |result: T| root && result < T::min_positive_value().sqrt();
    if out.as_slice::<T>().iter().any(|&result| underflowed(result)) {
        nest.revise(Rescaled(moments, factor), out, |first: T, moments| {
            if underflowed(first) { (finish(moments) / factor).finite_or(first) } else { first }
        });
    }
}
