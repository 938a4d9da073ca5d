//! The derivative of a determinant, which is a polynomial and so has one at a singular matrix too.

use std::f64::consts::TAU;

use ndweave_core::dtype::{real, working};
use ndweave_core::{DType, Kind};

use super::batch::adjoint;
use super::{det, inv, svd};
use crate::Complex;
use crate::array::trace::Rule;
use crate::array::{NdArray, arange};
use crate::error::Result;
use crate::math::select;
use crate::vocabulary::keep;

/// The rule for the determinants of `a`, which have this `value`.
pub(super) fn rule(a: &NdArray, value: &NdArray) -> Result<Rule> {
    let (a, value) = (a.kept()?.cast(working(value.dtype())), value.clone());
    Ok(Rule::of_one(move |g| {
        let adjugate = if a.size() == 0 {
            a.clone()
        } else if a.is_traced() {
            by_interpolation(&a)?
        } else if value.reciprocal().try_mul(&value)?.isfinite().all(..)?.item()? {
            by_inverse(&a, &value)?
        } else {
            by_singular_values(&a)?
        };
        adjoint(&adjugate)?.try_mul(g.expand_dims([-2, -1])?)
    }))
}

fn by_inverse(a: &NdArray, value: &NdArray) -> Result<NdArray> {
    inv(a)?.try_mul(value.expand_dims([-2, -1])?)
}

/// For a determinant that is zero, or out of range.
fn by_singular_values(a: &NdArray) -> Result<NdArray> {
    let svd = svd(a)?;
    let others = svd.s.products_of_others(&[svd.s.ndim() - 1])?;
    let phase = det(&svd.u)?.try_mul(det(&svd.vh)?)?.expand_dims([-2, -1])?;
    adjoint(&svd.u.try_mul(others.expand_dims(-2)?)?.matmul(&svd.vh)?)?.try_mul(phase)
}

/// For an adjugate that is differentiated in turn, as neither of the others can be near a singular matrix.
///
/// Along a matrix `e` of rank `k`, it is a polynomial of degree `k`. So it is the mean of its values at `a + z e`,
/// for `k + 1` roots of unity `z`. This `e` lifts the least singular value, and any that are lost in rounding.
fn by_interpolation(a: &NdArray) -> Result<NdArray> {
    let (svd, order) = (svd(a.stop_gradient())?, a.dim(-1)?);
    let epsilon = if real(a.dtype()) == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    let (s, is_last) = (&svd.s, arange(0, order, 1, a.spec(DType::I64))?.equal(order - 1)?);
    let greatest = s.max(keep(-1))?;
    let is_lifted =
        s.less_equal(greatest.try_mul(16.0 * order as f64 * epsilon)?)?.try_bitor(is_last)?;
    let next = select(&is_lifted, select(greatest.equal(0)?, 1, &greatest)?, s)?.min(keep(-1))?;
    let lifts = select(&is_lifted, next.try_mul(2)?, 0)?;
    let e = svd.u.try_mul(lifts.expand_dims(-2)?)?.matmul(&svd.vh)?;

    let count = is_lifted.sum(-1)?.max(..)?.item::<usize>()? + 1;
    let at = |k: usize| {
        let moved = a.try_add(e.try_mul(Complex::cis(TAU * k as f64 / count as f64))?)?;
        by_inverse(&moved, &det(&moved)?)
    };
    let mean = (1..count).try_fold(at(0)?, |sum, k| sum.try_add(at(k)?))?.try_div(count)?;
    Ok(if Kind::of(a.dtype()) == Kind::Complex { mean } else { mean.real() })
}
