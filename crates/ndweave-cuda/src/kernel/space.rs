//! The host's side of `device/space.cuh`.

use ndweave_core::{Dims, Layout, Strides};

use super::Values;

/// An axis of a space.
pub(crate) struct Axis {
    pub len: usize,
    /// The step of each column along it.
    pub strides: Strides,
}

/// Lists `axes` innermost first, leaves out those of length 1, and joins those that every column
/// steps through evenly. That changes no element's index.
pub(crate) fn merge(
    shape: &[usize],
    axes: impl DoubleEndedIterator<Item = usize>,
    columns: &[Strides],
) -> Vec<Axis> {
    let mut merged: Vec<Axis> = Vec::new();
    for axis in axes.rev().filter(|&axis| shape[axis] != 1) {
        let strides: Strides =
            columns.iter().map(|column| column.get(axis).copied().unwrap_or(0)).collect();
        let continues = |inner: &Axis| {
            let after = inner.strides.iter().map(|stride| stride.wrapping_mul(inner.len as isize));
            after.eq(strides.iter().copied())
        };
        match merged.last_mut() {
            Some(inner) if continues(inner) => inner.len *= shape[axis],
            _ => merged.push(Axis { len: shape[axis], strides }),
        }
    }
    merged
}

/// Appends a `Space` with room for `rank` axes and so many `columns`.
pub(super) fn encode(axes: &[Axis], rank: usize, columns: usize, words: &mut Vec<u64>) {
    words.push(axes.len().max(1) as u64);
    for axis in 0..rank {
        let len = axes.get(axis).map_or(1, |axis| axis.len);
        words.extend([len as u64, reciprocal(len)]);
    }
    for axis in 0..rank {
        let stride = |column: usize| Some(*axes.get(axis)?.strides.get(column)? as u64);
        words.extend((0..columns).map(|column| stride(column).unwrap_or(0)));
    }
}

/// The magic number and the shift of a `Divisor`. Kernels with 64-bit indices don't use them.
pub(super) fn reciprocal(value: usize) -> u64 {
    let value = value.clamp(1, 1 << 31) as u64;
    let shift = value.next_power_of_two().ilog2();
    let magic = (((1 << shift) - value) << 32) / value + 1;
    magic | u64::from(shift) << 32
}

/// The axes of some values, as those that lanes run along and those that go across them.
pub(crate) struct Split {
    /// All axes, outermost first, in the order that walks most of the inputs' memory.
    pub order: Dims,
    /// Whether that order goes from lane to lane sooner than along one.
    pub sideways: bool,
    /// The axes that tell lanes apart, in that order.
    pub across: Dims,
    /// The others, in row-major order.
    pub along: Dims,
    pub count: usize,
    pub len: usize,
}

impl Split {
    pub fn new(values: &Values<'_>, is_along: impl Fn(usize) -> bool) -> Split {
        let shape = values.shape();
        let order = values.program.natural_order();
        let innermost = order.iter().rfind(|&&axis| shape[axis] > 1);
        let across: Dims = order.iter().copied().filter(|&axis| !is_along(axis)).collect();
        let along: Dims = (0..shape.len()).filter(|&axis| is_along(axis)).collect();
        let [count, len] = [&across, &along].map(|axes| axes.iter().map(|&k| shape[k]).product());
        let sideways = innermost.is_some_and(|&axis| !is_along(axis));
        Split { order, sideways, across, along, count, len }
    }

    /// The gapless layout of an array of `shape` in which lanes come in the order of their indices.
    pub fn layout(&self, shape: &[usize]) -> Layout {
        Layout::dense(shape, self.order.iter().copied())
    }

    /// Adds the spaces `across` and `along`.
    pub fn add_to(&self, kernel: &mut super::Kernel, shape: &[usize]) {
        for axes in [&self.across, &self.along] {
            kernel.space(kernel.merge(shape, axes.iter().copied()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reciprocal_divides_every_narrow_number() {
        let edges =
            || (0..31).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1, 3 << bit >> 1]);
        for value in edges().chain(1..200).filter(|&value: &u64| value > 0) {
            let word = reciprocal(value as usize);
            let (magic, shift) = (word & 0xffff_ffff, word >> 32);
            let last = (1 << 31) - 1;
            for n in edges().chain([last, last / value * value, (last / value * value).max(1) - 1])
            {
                let sum = u32::try_from(((n * magic) >> 32) + n).unwrap();
                assert_eq!(u64::from(sum >> shift), n / value, "{n} / {value}");
            }
        }
    }
}
