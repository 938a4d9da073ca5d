//! The pullbacks of matrix products and convolutions.

use std::ops::Range;

use ndweave_core::Dims;
use ndweave_core::kernel::Slide;

use crate::array::NdArray;
use crate::array::trace::{Call, Rule};
use crate::error::Result;
use crate::signal::{Mode, correlate_axes, filter_gradient, transpose};

/// For each of the two inputs that is traced, the other, which is all that its cotangent needs.
fn others(call: &Call<'_>) -> Result<[Option<NdArray>; 2]> {
    let other = |k: usize| call.is_traced(k).then(|| call.input(1 - k).kept()).transpose();
    Ok([other(0)?, other(1)?])
}

/// The rule whose `pull` makes the cotangent of input `k` from that of the result and the other input.
fn rule(
    call: &Call<'_>,
    pull: impl Fn(usize, &NdArray, &NdArray, &[usize]) -> Result<NdArray> + Send + Sync + 'static,
) -> Result<Rule> {
    let others = others(call)?;
    Ok(Rule::pullback(move |flow| {
        let g = flow.cotangent()?;
        if others.iter().all(Option::is_some) {
            g.eval()?;
        }
        // The second is most often a weight. Its product runs now, so that the first need not be kept for it.
        for (k, other) in others.iter().enumerate().rev() {
            if let Some((other, like)) = other.as_ref().zip(flow.like(k)) {
                let cotangent = pull(k, &g, other, &like.shape)?;
                if k == 1 {
                    cotangent.eval()?;
                }
                flow.give(k, || Ok(cotangent))?;
            }
        }
        Ok(())
    }))
}

pub(super) fn matmul(call: &Call<'_>) -> Result<Rule> {
    let ranks = [0, 1].map(|k| call.input(k).ndim());
    // The gradient of a transposed matrix is best transposed too, to match it in memory.
    let is_transposed = call.is_traced(1)
        && matches!(call.input(1).value.layout()?.strides[..], [.., 1, across] if across > 1);
    rule(call, move |k, g, other, shape| {
        // A vector is one row on the left, and one column on the right.
        let g = if ranks[1] == 1 { g.expand_dims(-1)? } else { g.clone() };
        let g = if ranks[0] == 1 { g.expand_dims(-2)? } else { g };
        let other = match (other.ndim(), k) {
            (1, 0) => other.expand_dims(1)?.conj(),
            (1, _) => other.expand_dims(0)?.conj(),
            _ => other.conj(),
        };
        if k == 0 {
            return product(&g, &other.matrix_transpose()?);
        }
        // For one matrix, the sum over the batch is part of the product.
        let rows = |x: NdArray| {
            if shape.len() <= 2 && x.ndim() > 2 { x.reshape((-1, x.dim(-1)?)) } else { Ok(x) }
        };
        let (a, g) = (rows(other)?, rows(g)?);
        match shape.len() {
            1 => product(&g.t(), &a),
            _ if is_transposed => product(&g.matrix_transpose()?, &a)?.matrix_transpose(),
            _ => product(&a.matrix_transpose()?, &g),
        }
    })
}

/// A product with nothing to sum is an element-wise one, which can fuse.
fn product(a: &NdArray, b: &NdArray) -> Result<NdArray> {
    if a.dim(-1)? == 1 { a.try_mul(b) } else { a.matmul(b) }
}

pub(super) fn convolve(wanted: &[Option<Range<usize>>], call: &Call<'_>) -> Result<Rule> {
    let axes: Dims = (0..wanted.len()).filter(|&axis| wanted[axis].is_some()).collect();
    let rest = |(axis, range): (usize, &Option<Range<usize>>)| {
        let full = || call.input(0).shape()[axis] + call.input(1).shape()[axis] - 1;
        range.as_ref().map_or((0, 0), |range| (range.start, full() - range.end))
    };
    let widths: Vec<_> = wanted.iter().enumerate().map(rest).collect();
    rule(call, move |_, g, other, _| {
        correlate_axes(g.pad(&widths, 0)?, other, Mode::Valid, &axes[..])
    })
}

pub(super) fn conv2d(slides: [Slide; 2], call: &Call<'_>) -> Result<Rule> {
    let groups = call.input(0).shape()[1] / call.input(1).shape()[1];
    let [images, filters] = [0, 1].map(|k| call.input(k).shape()[0]);
    rule(call, move |k, g, other, shape| {
        let g = g.reshape_to(&[images, filters, slides[0].outputs, slides[1].outputs].into())?;
        match k {
            0 => transpose(&g, other, &slides, groups, &shape[2..]),
            _ => filter_gradient(other, &g, slides, shape),
        }
    })
}
