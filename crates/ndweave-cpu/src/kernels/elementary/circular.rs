//! The circular functions and their inverses.

use super::{Function, Lanes, Mask, Real, everywhere, odd_series, polynomial};

/// The magnitude of an angle, as n π/2 + r where |r| ≤ π/4.
struct Reduced<V> {
    /// n + `SHIFTER`.
    shifted: V,
    sin: V,
    cos: V,
}

/// Cody and Waite's reduction. The mask leaves out the angles that are too large for it.
#[inline(always)]
fn reduce<T: Real, V: Lanes<T>>(x: V) -> (Reduced<V>, V::Mask) {
    let size = x.abs();
    let shifted = size.mul_add(T::FRAC_2_PI(), T::SHIFTER);
    let (n, [high, middle, low]) = (shifted - T::SHIFTER, T::HALF_PI_PARTS);
    let r = n.mul_add(-low, n.mul_add(-middle, n.mul_add(-high, size)));
    let square = r * r;
    let (sin, cos) =
        (odd_series(r, square, T::SIN), polynomial(square, T::COS).mul_add(square, T::one()));
    (Reduced { shifted, sin, cos }, !size.is_gt(T::ANGLE_LIMIT))
}

/// A number whose sign is this bit of the integer in `shifted`.
#[inline(always)]
fn bit_as_sign<T: Real, V: Lanes<T>>(shifted: V, bit: u32) -> V {
    V::from_bits(shifted.to_bits() << (8 * size_of::<T>() as u32 - 1 - bit))
}

/// `x`, negated where the sign bit of `sign` is set.
#[inline(always)]
fn flip<T: Real, V: Lanes<T>>(x: V, sign: V) -> V {
    V::from_bits(x.to_bits() ^ (sign.to_bits() & x.like(T::neg_zero()).to_bits()))
}

/// sin(n π/2 + r).
#[inline(always)]
fn sine<T: Real, V: Lanes<T>>(Reduced { shifted, sin, cos }: Reduced<V>) -> V {
    flip(bit_as_sign(shifted, 0).is_sign_negative().select(cos, sin), bit_as_sign(shifted, 1))
}

/// ±sin r or ±cos r, by quadrant.
#[derive(Clone, Copy)]
pub(crate) struct Sin;

impl Function<1> for Sin {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::sin(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let (angle, right) = reduce(x);
        (flip(sine(angle), x), right)
    }
}

/// The sine, one quadrant on.
#[derive(Clone, Copy)]
pub(crate) struct Cos;

impl Function<1> for Cos {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::cos(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let (angle, right) = reduce(x);
        (sine(Reduced { shifted: angle.shifted + T::one(), ..angle }), right)
    }
}

/// sin r / cos r or -cos r / sin r, by quadrant.
#[derive(Clone, Copy)]
pub(crate) struct Tan;

impl Function<1> for Tan {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::tan(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let (Reduced { shifted, sin, cos }, right) = reduce(x);
        let odd = bit_as_sign(shifted, 0).is_sign_negative();
        (flip(odd.select(-cos, sin) / odd.select(sin, cos), x), right)
    }
}

/// Whether |x| is over ½. If so the angle is acos |x| / 2, and otherwise asin |x|.
#[inline(always)]
fn small_arc<T: Real, V: Lanes<T>>(x: V) -> (V::Mask, V) {
    let size = x.abs();
    let steep = size.is_gt(T::HALF);
    let square = steep.select(size.mul_add(-T::HALF, T::HALF), size * size);
    (steep, odd_series(steep.select(square.sqrt(), size), square, T::ASIN))
}

/// Near ±1 it goes by the half-angle formula.
#[derive(Clone, Copy)]
pub(crate) struct Asin;

impl Function<1> for Asin {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::asin(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let (steep, arc) = small_arc(x);
        everywhere(steep.select(arc.mul_add(-T::HALF.recip(), T::FRAC_PI_2()), arc).copysign(x))
    }
}

/// Near ±1 it goes by the half-angle formula.
#[derive(Clone, Copy)]
pub(crate) struct Acos;

impl Function<1> for Acos {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::acos(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        let (steep, arc) = small_arc(x);
        let from_end = x.is_lt(T::zero()).select(-(arc + arc) + T::PI(), arc + arc);
        everywhere(steep.select(from_end, -arc.copysign(x) + T::FRAC_PI_2()))
    }
}

/// The angle of the point (|x|, |y|). It is NaN where their quotient is.
#[inline(always)]
fn first_quadrant<T: Real, V: Lanes<T>>(y: V, x: V) -> V {
    let (y, x) = (y.abs(), x.abs());
    let steep = y.is_gt(x);
    let slope = steep.select(x, y) / steep.select(y, x);
    let angle = odd_series(slope, slope * slope, T::ATAN);
    steep.select(-angle + T::FRAC_PI_2(), angle)
}

/// The angle of the point (1, x).
#[derive(Clone, Copy)]
pub(crate) struct Atan;

impl Function<1> for Atan {
    fn scalar([x]: [f64; 1]) -> f64 {
        libm::atan(x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([x]: [V; 1]) -> (V, V::Mask) {
        everywhere(first_quadrant(x, x.like(T::one())).copysign(x))
    }
}

/// The angle of the point (x, y).
#[derive(Clone, Copy)]
pub(crate) struct Atan2;

impl Function<2> for Atan2 {
    fn scalar([y, x]: [f64; 2]) -> f64 {
        libm::atan2(y, x)
    }

    #[inline(always)]
    fn vector<T: Real, V: Lanes<T>>([y, x]: [V; 2]) -> (V, V::Mask) {
        let angle = first_quadrant(y, x);
        (x.is_sign_negative().select(-angle + T::PI(), angle).copysign(y), !angle.is_nan())
    }
}
