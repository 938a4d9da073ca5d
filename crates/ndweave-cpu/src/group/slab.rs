//! A *slab* is a part of a row-major array that is both a range of positions and a range on each axis.
//!
//! So it has one index on some first axes, a range on the next, and all of the rest.

use std::ops::Range;

use ndweave_core::{Ranges, volume};

/// The least slab of an array of `shape` that has these `positions`, and cuts only its first `axes`.
pub(super) fn around(shape: &[usize], axes: usize, positions: &Range<usize>) -> Range<usize> {
    let mut step = volume(shape);
    let mut slab = 0..step;
    for &len in shape[..axes].iter().filter(|&&len| len > 1) {
        step /= len;
        let (first, last) = (positions.start / step, (positions.end - 1) / step);
        slab = first * step..(last + 1) * step;
        if first != last {
            break;
        }
    }
    slab
}

/// The range that `slab` has on each axis.
pub(super) fn ranges(shape: &[usize], slab: &Range<usize>) -> Ranges {
    let (mut first, mut last) = (slab.start, slab.end - 1);
    let mut ranges = Ranges::from_elem(0..1, shape.len());
    for (range, &len) in ranges.iter_mut().zip(shape).rev().filter(|(_, len)| **len > 1) {
        *range = first % len..last % len + 1;
        (first, last) = (first / len, last / len);
    }
    ranges
}

/// Cuts an array of `shape` along its first `axes`, into slabs of at most `size` elements if there are any.
pub(super) fn cut(shape: &[usize], axes: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    let axis = (0..axes).find(|&axis| volume(&shape[axis + 1..]) <= size).unwrap_or(axes - 1);
    let (step, period) = (volume(&shape[axis + 1..]), volume(&shape[axis..]));
    let size = (size / step).max(1) * step;
    (0..volume(shape)).step_by(period).flat_map(move |first| {
        let end = first + period;
        (first..end).step_by(size).map(move |start| start..end.min(start + size))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slab_around_some_positions_is_the_least_box_with_no_gaps() {
        let shape = [3, 1, 4, 5];
        let is_slab = |range: &Range<usize>| {
            ranges(&shape, range).iter().map(Range::len).product::<usize>() == range.len()
                && around(&shape, 4, range) == *range
        };
        let all = || (0..60).flat_map(|start| (start + 1..=60).map(move |end| start..end));
        assert_eq!(all().filter(is_slab).count(), 12 * 15 + 3 * 6 + 3);
        for wanted in all() {
            let holds = |slab: &Range<usize>| slab.start <= wanted.start && wanted.end <= slab.end;
            let least = all().filter(holds).filter(is_slab).min_by_key(Range::len);
            assert_eq!(Some(around(&shape, 4, &wanted)), least);
        }
        assert_eq!(around(&shape, 3, &(26..28)), 25..30);
    }

    #[test]
    fn cuts_hold_each_element_once() {
        let cuts = |axes, size| Vec::from_iter(cut(&[2, 3, 4], axes, size));
        assert_eq!(cuts(3, 9), [0..8, 8..12, 12..20, 20..24]);
        assert_eq!(cuts(3, 23), [0..12, 12..24]);
        assert_eq!(cuts(3, 3)[..3], [0..3, 3..4, 4..7]);
        assert_eq!(cuts(2, 3), cuts(3, 4));
    }
}
