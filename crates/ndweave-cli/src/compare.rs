//! Comparing two arrays of one shape, element by element and without rounding.

use ndweave::{NdArray, Result};

use crate::statistics::Number;

/// The elements that are widened to [`Number`]s at once.
const BATCH: usize = 1 << 14;

/// `a` is close to `b` if `|a - b| <= absolute + relative * |b|`, as in NumPy.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

/// The elements that are not close. Positions are row-major.
#[derive(Default)]
pub struct Mismatches {
    pub count: usize,
    /// The position of the largest difference between finite numbers, and its size.
    pub worst: Option<(usize, Number)>,
    /// How many involve NaN or an infinity, and so have no size.
    pub non_finite: usize,
    pub first_non_finite: Option<usize>,
}

impl Mismatches {
    pub fn between(a: &NdArray, b: &NdArray, tolerance: Tolerance) -> Result<Mismatches> {
        let mut found = Mismatches::default();
        if a.dtype() == b.dtype() && a.equal(b)?.all(..)?.item()? {
            return Ok(found);
        }
        let (a, b) = (a.ravel(), b.ravel());
        for start in (0..a.size()).step_by(BATCH) {
            let batch = |array: &NdArray| Number::list(&array.slice(start..start + BATCH)?);
            for (position, (a, b)) in (start..).zip(batch(&a)?.into_iter().zip(batch(&b)?)) {
                found.add(position, a, b, tolerance);
            }
        }
        Ok(found)
    }

    fn add(&mut self, position: usize, a: Number, b: Number, tolerance: Tolerance) {
        let ((a_re, a_im), (b_re, b_im)) = (a.parts(), b.parts());
        if [a_re, a_im, b_re, b_im].iter().all(|part| part.is_finite()) {
            let allowed = tolerance.absolute + magnitude(b_re, b_im, tolerance.relative);
            let gap = distance(a, b);
            if exceeds(gap, Number::Real(allowed)) {
                self.count += 1;
                if self.worst.is_none_or(|(_, worst)| exceeds(gap, worst)) {
                    self.worst = Some((position, gap));
                }
            }
        } else if !(same(a_re, b_re) && same(a_im, b_im)) {
            self.count += 1;
            self.non_finite += 1;
            self.first_non_finite.get_or_insert(position);
        }
    }
}

/// NaN is the same as NaN, so that a file is the same as itself.
fn same(a: f64, b: f64) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}

/// `scale * |re + im j|`, which doesn't overflow on the way.
fn magnitude(re: f64, im: f64, scale: f64) -> f64 {
    if im == 0.0 { re.abs() * scale } else { (re * scale).hypot(im * scale) }
}

/// `|a - b|` of finite numbers. It is 0 only if they are equal, even beyond 2^53.
fn distance(a: Number, b: Number) -> Number {
    let (re, im) = match (a, b) {
        (Number::Integer(a), Number::Integer(b)) => return Number::Integer((a - b).abs()),
        (Number::Integer(n), other) | (other, Number::Integer(n)) => {
            let (nearest, (re, im)) = (n as f64, other.parts());
            ((nearest - re) + (n - nearest as i128) as f64, im)
        }
        _ => (a.parts().0 - b.parts().0, a.parts().1 - b.parts().1),
    };
    Number::Real(magnitude(re, im, 1.0))
}

/// Whether one distance is greater than another.
fn exceeds(a: Number, b: Number) -> bool {
    match (a, b) {
        (Number::Integer(a), Number::Integer(b)) => a > b,
        (Number::Integer(a), Number::Real(b)) => a > b as i128,
        _ => a.parts().0 > b.parts().0,
    }
}
