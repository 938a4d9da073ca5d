//! Reading a matrix, and scaling it by a power of two, which changes no digit.

use std::array;
use std::ops::Add;

use faer::reborrow::ReborrowMut;
use faer::traits::ext::ComplexFieldExt;
use faer::{MatMut, MatRef};

use super::{Failure, Field, Part, vectorized};

/// A factor of 2 to this power.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Scale(pub i32);

impl Scale {
    /// The even power that brings `magnitude` between 1 and 4, for iterations that square entries
    /// and compare them with 1.
    pub fn unit(magnitude: f64) -> Scale {
        let exponent = |normal: f64| (normal.to_bits() >> 52) as i32 - 1023;
        let exponent = match magnitude {
            0.0 => 0,
            ..f64::MIN_POSITIVE => exponent(magnitude * 2f64.powi(64)) - 64,
            _ => exponent(magnitude),
        };
        Scale(-(exponent & !1))
    }

    /// The even power that moves `magnitude` away from overflow or underflow, if it is near either.
    /// It shrinks no more than it must, as that could turn small entries to zero.
    pub fn safe<T: Field>(magnitude: f64) -> Scale {
        const HEADROOM: i32 = 24;
        match Scale::unit(magnitude) {
            Scale(up) if up > T::MAX_EXPONENT / 2 => Scale(up),
            Scale(up) => Scale((up + T::MAX_EXPONENT - HEADROOM).min(0)),
        }
    }

    pub fn inverse(self) -> Scale {
        Scale(-self.0)
    }

    /// `x` times the factor, which may itself be out of range.
    #[inline]
    pub fn of<T: Field>(self, x: T) -> T {
        let power = |e: i32| T::Real::from_f64(f64::from_bits(((e + 1023) as u64) << 52));
        let exponent = self.0.clamp(-2 * T::MAX_EXPONENT, 2 * T::MAX_EXPONENT);
        x.mul_pow2(power(exponent / 2)).mul_pow2(power(exponent - exponent / 2))
    }

    pub fn apply<T: Field>(self, matrix: MatMut<'_, T>) {
        if self.0 != 0 {
            faer::zip!(matrix).for_each(|faer::unzip!(x)| *x = self.of(*x));
        }
    }
}

impl Add for Scale {
    type Output = Scale;

    fn add(self, other: Scale) -> Scale {
        Scale(self.0.saturating_add(other.0))
    }
}

/// `x` over its magnitude, at any scale, or 1 if it is 0.
pub(super) fn phase<T: Field>(x: T) -> T {
    if x == T::zero() {
        return T::one();
    }
    let mut unit = [Scale::unit(x.absmax().into()).of(x)];
    let magnitude = unit[0].abs();
    bytemuck::cast_slice_mut::<T, T::Real>(&mut unit)
        .iter_mut()
        .for_each(|part| *part /= magnitude);
    unit[0]
}

/// A true division, at any scale, so that equal rows cancel exactly and a matrix is found singular.
#[inline(always)]
pub(super) fn divide<T: Field>(values: &mut [T], pivot: T) {
    let unit = Scale::unit(pivot.absmax().into());
    let divisor = if T::IS_REAL {
        pivot.real()
    } else {
        values.iter_mut().for_each(|x| *x = unit.of(*x) * unit.of(pivot).conj());
        unit.of(pivot).abs2()
    };
    bytemuck::cast_slice_mut::<T, T::Real>(values).iter_mut().for_each(|x| *x /= divisor);
}

/// Copies `part` of `from`, scaled as `choose` says for its largest magnitude.
pub(super) fn load<T: Field>(
    mut to: MatMut<'_, T>,
    from: MatRef<'_, T>,
    part: Part,
    choose: fn(f64) -> Scale,
) -> Result<Scale, Failure> {
    copy(to.rb_mut(), from);
    let (mut largest, rows) = (0, to.nrows());
    for j in 0..to.ncols() {
        let column = column(to.rb_mut(), j);
        match part {
            Part::All => {}
            Part::Lower => column[..j.min(rows)].fill(T::zero()),
            Part::Upper => column[rows.min(j + 1)..].fill(T::zero()),
        }
        // Magnitudes are in the order of their bits, with NaN last.
        let parts = bytemuck::cast_slice::<T, T::Real>(column).iter();
        largest = vectorized(
            #[inline(always)]
            || parts.fold(largest, |most, &x| most.max(x.into().abs().to_bits())),
        );
    }
    let largest = f64::from_bits(largest);
    if !largest.is_finite() {
        return Err(Failure::NotFinite);
    }
    let scale = choose(largest);
    scale.apply(to);
    Ok(scale)
}

/// Copies into a column-major matrix, a few rows at a time since `from` may be row-major.
pub(super) fn copy<T: Field>(mut to: MatMut<'_, T>, from: MatRef<'_, T>) {
    const BAND: usize = 8;

    if from.row_stride() == 1 {
        return to.copy_from(from);
    }
    let whole = from.nrows() / BAND * BAND;
    to.rb_mut().get_mut(whole.., ..).copy_from(from.get(whole.., ..));
    for top in (0..whole).step_by(BAND) {
        let rows = from.subrows(top, BAND);
        for (j, from) in rows.col_iter().enumerate() {
            column(to.rb_mut(), j)[top..][..BAND]
                .copy_from_slice(&array::from_fn::<_, BAND, _>(|i| from[i]));
        }
    }
}

/// A column of a column-major matrix.
#[inline]
pub(super) fn column<T>(matrix: MatMut<'_, T>, j: usize) -> &mut [T] {
    matrix.col_mut(j).try_as_col_major_mut().expect("column-major").as_slice_mut()
}
