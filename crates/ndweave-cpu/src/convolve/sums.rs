//! The hot loop: weighted sums of shifted copies of a row.

use fearless_simd::prelude::*;

use crate::simd::{Level, vectorize};
use crate::term::Term;

/// The loops read whole multiples of this many elements: four of the widest vectors.
pub(super) const GRAIN: usize = 64;

/// An element of the kernel, and how far ahead of a sum's own place it reads.
#[derive(Clone, Copy, Default)]
pub(super) struct Tap<T> {
    pub offset: usize,
    pub weight: T,
}

/// The taps of two neighbouring rows of sums, by which of them reads each place. Loads set the
/// loop's pace, and most serve both rows.
#[derive(Default)]
pub(super) struct Pairs<T> {
    upper: Vec<Tap<T>>,
    /// With the lower row's weight.
    both: Vec<(Tap<T>, T)>,
    lower: Vec<Tap<T>>,
}

impl<T: Term> Pairs<T> {
    /// Pairs `taps`, which are planes of `height` by `width`, in rows that are `pitch` apart.
    pub fn set(&mut self, taps: &[Tap<T>], [height, width]: [usize; 2], pitch: usize) {
        self.upper.clear();
        self.both.clear();
        self.lower.clear();
        for plane in taps.chunks_exact(height * width) {
            let lowered = |tap: &Tap<T>| Tap { offset: tap.offset + pitch, ..*tap };
            self.upper.extend(&plane[..width]);
            self.both.extend(plane[width..].iter().zip(plane).map(|(&tap, up)| (tap, up.weight)));
            self.lower.extend(plane[(height - 1) * width..].iter().map(lowered));
        }
    }
}

/// Adds `Σ tap.weight * row[i + tap.offset]` to each `sums[i]`, or if they are `fresh` stores it there.
///
/// `row` has room for as many sums again as make a whole [`GRAIN`].
pub(super) fn accumulate<T: Term>(
    level: Level,
    sums: &mut [T],
    fresh: bool,
    row: &[T],
    taps: &[Tap<T>],
) {
    vectorize!(level, simd => one_row(simd, sums, fresh, row, taps));
}

/// As [`accumulate`] for two rows of sums. `row` is the upper one's.
pub(super) fn accumulate_pair<T: Term>(
    level: Level,
    sums: [&mut [T]; 2],
    fresh: bool,
    row: &[T],
    taps: &Pairs<T>,
) {
    vectorize!(level, simd => two_rows(simd, sums, fresh, row, taps));
}

#[inline(always)]
fn one_row<S: Simd, T: Term>(simd: S, sums: &mut [T], fresh: bool, row: &[T], taps: &[Tap<T>]) {
    // Eight sums at once hide the latency of a multiply-add, and fewer than four take no less time.
    let (lanes, mut at) = (T::Vector::<S>::LEN, 0);
    while at + 4 * lanes < sums.len() {
        Totals::<S, T, 8>::of(simd, &row[at..], taps).deposit(&mut sums[at..], fresh);
        at += 8 * lanes;
    }
    if at < sums.len() {
        Totals::<S, T, 4>::of(simd, &row[at..], taps).deposit(&mut sums[at..], fresh);
    }
}

#[inline(always)]
fn two_rows<S: Simd, T: Term>(
    simd: S,
    sums: [&mut [T]; 2],
    fresh: bool,
    row: &[T],
    taps: &Pairs<T>,
) {
    for at in (0..sums[0].len()).step_by(4 * T::Vector::<S>::LEN) {
        let row = &row[at..];
        let mut upper = Totals::<S, T, 4>::of(simd, row, &taps.upper);
        let mut lower = Totals::<S, T, 4>::of(simd, row, &taps.lower);
        for &(tap, weight) in &taps.both {
            upper.add(row, tap);
            lower.add(row, Tap { weight, ..tap });
        }
        upper.deposit(&mut sums[0][at..], fresh);
        lower.deposit(&mut sums[1][at..], fresh);
    }
}

/// `N` vectors of neighbouring sums, which stay in registers through all the taps.
struct Totals<S: Simd, T: Term, const N: usize> {
    simd: S,
    vectors: [T::Vector<S>; N],
}

impl<S: Simd, T: Term, const N: usize> Totals<S, T, N> {
    const LANES: usize = T::Vector::<S>::LEN;

    #[inline(always)]
    fn of(simd: S, row: &[T], taps: &[Tap<T>]) -> Self {
        let mut totals = Self { simd, vectors: [T::Vector::splat(simd, T::default()); N] };
        for &tap in taps {
            totals.add(row, tap);
        }
        totals
    }

    #[inline(always)]
    fn add(&mut self, row: &[T], tap: Tap<T>) {
        let (weight, row) =
            (T::Vector::splat(self.simd, tap.weight), &row[tap.offset..][..N * Self::LANES]);
        for (k, total) in self.vectors.iter_mut().enumerate() {
            let x = T::Vector::from_slice(self.simd, &row[k * Self::LANES..][..Self::LANES]);
            *total = T::add_product(*total, x, weight);
        }
    }

    /// Stores or adds as many as `sums` has room for.
    #[inline(always)]
    fn deposit(self, sums: &mut [T], fresh: bool) {
        if sums.len() >= N * Self::LANES {
            return self.deposit_all(sums, fresh);
        }
        let mut spare = [T::default(); 2 * GRAIN];
        spare[..sums.len()].copy_from_slice(sums);
        self.deposit_all(&mut spare, fresh);
        sums.copy_from_slice(&spare[..sums.len()]);
    }

    #[inline(always)]
    fn deposit_all(self, sums: &mut [T], fresh: bool) {
        let sums = &mut sums[..N * Self::LANES];
        for (k, &total) in self.vectors.iter().enumerate() {
            let sums = &mut sums[k * Self::LANES..][..Self::LANES];
            let total = if fresh { total } else { T::Vector::from_slice(self.simd, sums) + total };
            total.store_slice(sums);
        }
    }
}
