//! Many partial results side by side, with each field in a plane of its own.

use std::ops::Range;

use super::folds::{Acc, Fold, Join};

/// Borrowed partial results. The three planes have one length.
pub(super) struct Planes<'a, F: Fold>(pub &'a mut [F::A], pub &'a mut [F::B], pub &'a mut [F::C]);

impl<F: Fold> Planes<'_, F> {
    #[inline(always)]
    pub fn slice(&mut self, range: Range<usize>) -> Planes<'_, F> {
        Planes(&mut self.0[range.clone()], &mut self.1[range.clone()], &mut self.2[range])
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = Acc<F>> {
        self.0.iter().zip(&*self.1).zip(&*self.2).map(|((&a, &b), &c)| (a, b, c))
    }

    #[inline(always)]
    fn update<T>(&mut self, with: impl Iterator<Item = T>, f: impl Fn(Acc<F>, T) -> Acc<F>) {
        for (((a, b), c), x) in self.0.iter_mut().zip(&mut *self.1).zip(&mut *self.2).zip(with) {
            (*a, *b, *c) = f((*a, *b, *c), x);
        }
    }

    /// Adds an item to each partial result. Those hold `count` items, `spacing` apart in the lane.
    #[inline(always)]
    pub fn push(&mut self, items: &[F::Item], count: usize, spacing: usize) {
        if count == 0 {
            self.update(items.iter(), |_, &item| F::single(item));
        } else {
            let join = Join { left: count, right: 1, gap: count * spacing };
            self.update(items.iter(), |acc, &item| F::push(acc, item, join));
        }
    }

    /// As four calls of [`Planes::push`].
    #[inline(always)]
    pub fn push_four(&mut self, [a, b, c, d]: [&[F::Item]; 4], count: usize, spacing: usize) {
        let [first, second, third, fourth] =
            [0, 1, 2, 3].map(|k| Join { left: count + k, right: 1, gap: (count + k) * spacing });
        let items = a.iter().zip(b).zip(c).zip(d);
        self.update(
            items,
            #[inline(always)]
            |acc, (((&a, &b), &c), &d)| {
                let acc = if count == 0 { F::single(a) } else { F::push(acc, a, first) };
                F::push(F::push(F::push(acc, b, second), c, third), d, fourth)
            },
        );
    }

    #[inline(always)]
    pub fn merge(&mut self, right: &Planes<'_, F>, join: Join) {
        self.update(right.iter(), |left, right| F::merge(left, right, join));
    }

    /// Merges the second `len` partial results into the first `len`.
    #[inline(always)]
    pub fn halve(&mut self, len: usize, join: Join) {
        let (a, b, c) =
            (self.0.split_at_mut(len), self.1.split_at_mut(len), self.2.split_at_mut(len));
        Planes::<F>(a.0, b.0, c.0).merge(&Planes(a.1, b.1, c.1), join);
    }
}

/// Owned partial results.
pub(super) struct Row<F: Fold>(Vec<F::A>, Vec<F::B>, Vec<F::C>);

impl<F: Fold> Row<F> {
    pub fn new() -> Row<F> {
        Row(Vec::new(), Vec::new(), Vec::new())
    }

    #[inline(always)]
    pub fn planes(&mut self) -> Planes<'_, F> {
        Planes(&mut self.0, &mut self.1, &mut self.2)
    }

    /// The first `len` partial results, adding blank ones if there are fewer.
    #[inline]
    pub fn first(&mut self, len: usize) -> Planes<'_, F> {
        if self.0.len() < len {
            self.0.resize(len, Default::default());
            self.1.resize(len, Default::default());
            self.2.resize(len, Default::default());
        }
        Planes(&mut self.0[..len], &mut self.1[..len], &mut self.2[..len])
    }
}

impl<F: Fold> From<Planes<'_, F>> for Row<F> {
    fn from(planes: Planes<'_, F>) -> Row<F> {
        Row(planes.0.to_vec(), planes.1.to_vec(), planes.2.to_vec())
    }
}
