//! The derivatives of reductions, scans and Fourier transforms.

use ndweave_core::dtype::{complex, real};
use ndweave_core::fft::{Direction, Transform};
use ndweave_core::{AxisSet, DType, Dims, Reduction};
use ndweave_engine::Primitive;

use crate::array::trace::{Call, Rule, positions};
use crate::array::{NdArray, arange, full, zeros};
use crate::error::{Result, failure};
use crate::math::select;
use crate::vocabulary::{Shape, keep};

pub(super) fn reduce(reduction: Reduction, set: AxisSet, call: &Call<'_>) -> Result<Rule> {
    let (x, y) = (call.input(0), &call.results[0]);
    let (shape, kept_shape) = (x.shape().clone(), Shape(set.collapsed(x.shape())));
    let spread = move |y: &NdArray| match y.ndim() {
        rank if rank == 0 || rank == kept_shape.rank() => Ok(y.clone()),
        _ => y.reshape_to(&kept_shape),
    };
    if let Reduction::Sum | Reduction::Mean = reduction {
        let len = (reduction == Reduction::Mean).then(|| set.volume(&shape) as f64);
        return Ok(Rule::of_one(move |g| {
            spread(&len.map_or(Ok(g.clone()), |len| g.try_div(len))?)?.broadcast_to(&shape)
        }));
    }
    let axes: Dims = (0..x.ndim()).filter(|&axis| set.contains(axis)).collect();
    let (x, y) = (x.kept()?.cast(y.dtype()), spread(y)?);
    Ok(Rule::of_one(move |g| {
        let (g, axes) = (spread(&g)?, &axes[..]);
        let deviations = || x.try_sub(x.mean(keep(axes))?);
        match reduction {
            Reduction::Max | Reduction::Min => {
                let is_chosen = x.equal(&y)?.try_bitor(x.isnan())?;
                let ties = is_chosen.cast(real(y.dtype())).sum(keep(axes))?;
                select(is_chosen, g.try_div(ties)?, false)
            }
            Reduction::Prod if is_divisible(&y)? => g.try_mul(y.try_div(&x)?.conj()),
            Reduction::Prod => g.try_mul(x.products_of_others(axes)?.conj()),
            Reduction::Var(divisor) => deviations()?.try_mul(g.try_mul(2.0 / divisor)?),
            Reduction::Std(divisor) => {
                deviations()?.try_div(y.as_divisor()?)?.try_mul(g.try_div(divisor)?)
            }
            _ => Err(failure!(Gradient, "{} has no derivative", reduction.name())),
        }
    }))
}

/// Whether a factor can be taken out of each of these `products` by dividing.
fn is_divisible(products: &NdArray) -> Result<bool> {
    products.isfinite().try_bitand(products.reciprocal().isfinite())?.all(..)?.item()
}

impl NdArray {
    /// For each element, the product of the others in its lane along `axes`.
    pub(crate) fn products_of_others(&self, axes: &[usize]) -> Result<NdArray> {
        let order: Dims = (0..self.ndim())
            .filter(|axis| !axes.contains(axis))
            .chain(axes.iter().copied())
            .collect();
        let moved = self.arrange(order.iter().copied().map(Some));
        let len: usize = axes.iter().map(|&axis| self.shape()[axis]).product();
        let lanes = moved.reshape_to(&[self.size() / len.max(1), len].into())?;
        let before = |lanes: &NdArray| shifted(&lanes.cumprod(1)?, 1, 1, 1);
        let others = before(&lanes)?.try_mul(before(&lanes.flip(1)?)?.flip(1)?)?;
        let back = (0..order.len()).map(|axis| order.iter().position(|&k| k == axis));
        Ok(others.reshape_to(moved.shape())?.arrange(back))
    }
}

/// `x` moved on by `count` places along `axis`, with `first` in those that it leaves.
fn shifted(x: &NdArray, axis: usize, count: usize, first: u8) -> Result<NdArray> {
    let (mut widths, len) = (vec![(0, 0); x.ndim()], x.shape()[axis]);
    widths[axis].0 = count.min(len);
    x.range(axis, 0, len - count.min(len)).pad(widths, first)
}

pub(super) fn scan(reduction: Reduction, axis: usize, call: &Call<'_>) -> Result<Rule> {
    let from_the_end = move |g: NdArray| g.flip(axis)?.cumsum(axis)?.flip(axis);
    if reduction == Reduction::Sum {
        return Ok(Rule::of_one(from_the_end));
    }
    let (x, y) = (call.input(0).kept()?, call.results[0].clone());
    if reduction != Reduction::Prod {
        // Each result is the last element so far that equals it.
        let index = arange(0, x.shape()[axis], 1, x.spec(DType::I64))?;
        let index = index.arrange((0..x.ndim()).map(|k| (k == axis).then_some(0)));
        let sources = select(x.equal(&y)?.try_bitor(x.isnan())?, &index, 0)?.cummax(axis)?;
        return Ok(Rule::of_one(move |g| {
            let stride = g.window().strides[axis];
            let places = positions(&g.window(), g.context())?
                .try_add(sources.try_sub(&index)?.try_mul(stride)?)?;
            let mut sums = zeros(g.size(), &g)?;
            sums.put_add(places, &g, 0)?;
            sums.reshape_to(g.shape())
        }));
    }
    Ok(Rule::of_one(move |g| {
        let (x, y) = (x.conj(), y.conj());
        if is_divisible(&y)? {
            return from_the_end(g.try_mul(y)?)?.try_div(x);
        }
        // From the end, each sum is its own cotangent plus the last sum times the last factor. Each turn
        // doubles the number of terms that the sums have.
        let (mut sums, mut factors) = (g.flip(axis)?, shifted(&x.flip(axis)?, axis, 1, 0)?);
        for count in (0..).map(|turn| 1 << turn).take_while(|&count| count < x.shape()[axis]) {
            sums = sums.try_add(factors.try_mul(shifted(&sums, axis, count, 0)?)?)?;
            factors = factors.try_mul(shifted(&factors, axis, count, 0)?)?;
        }
        sums.flip(axis)?.try_mul(shifted(&y, axis, 1, 1)?)
    }))
}

/// The adjoint of a transform goes the other way, at the same scale.
pub(super) fn fft(
    axis: usize,
    Transform { direction, len }: Transform,
    scale: f64,
    call: &Call<'_>,
) -> Rule {
    let given = call.input(0).shape()[axis];
    Rule::of_one(move |g| {
        let (back, operand) = match direction {
            Direction::Forward | Direction::FromReal => (Direction::Inverse, complex(g.dtype())),
            Direction::Inverse => (Direction::Forward, complex(g.dtype())),
            Direction::ToReal => (Direction::FromReal, g.dtype()),
        };
        let transform = Transform { direction: back, len };
        let all =
            g.apply(Primitive::Fft { axis, transform, scale, operand })?.range(axis, 0, given);
        if direction != Direction::ToReal {
            return Ok(all);
        }
        // A frequency stands for its negative too, unless it is its own.
        let mut counts = full(given, 1, &g)?;
        counts.set(crate::s![1..len.div_ceil(2)], 2)?;
        all.try_mul(counts.arrange((axis..all.ndim()).map(|k| (k == axis).then_some(0))))
    })
}
