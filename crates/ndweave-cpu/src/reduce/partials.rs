//! Many partial results side by side, with each field in an array of its own.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::fold::{Field, Fold, Join};

/// The three fields of a partial result, whichever fold it belongs to.
pub(super) trait Partial: Copy + 'static {
    type A: Field;
    type B: Field;
    type C: Field;

    fn from_fields(fields: (Self::A, Self::B, Self::C)) -> Self;
    fn fields(self) -> (Self::A, Self::B, Self::C);
}

impl<A: Field, B: Field, C: Field> Partial for (A, B, C) {
    type A = A;
    type B = B;
    type C = C;

    #[inline(always)]
    fn from_fields(fields: Self) -> Self {
        fields
    }

    #[inline(always)]
    fn fields(self) -> Self {
        self
    }
}

/// Borrowed partial results. The three slices have one length.
pub(super) struct Partials<'a, P: Partial>(
    pub &'a mut [P::A],
    pub &'a mut [P::B],
    pub &'a mut [P::C],
);

impl<P: Partial> Partials<'_, P> {
    #[inline(always)]
    pub fn slice(&mut self, range: Range<usize>) -> Partials<'_, P> {
        Partials(&mut self.0[range.clone()], &mut self.1[range.clone()], &mut self.2[range])
    }

    #[inline(always)]
    pub fn split_at(&mut self, mid: usize) -> (Partials<'_, P>, Partials<'_, P>) {
        let (a, b, c) =
            (self.0.split_at_mut(mid), self.1.split_at_mut(mid), self.2.split_at_mut(mid));
        (Partials(a.0, b.0, c.0), Partials(a.1, b.1, c.1))
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = P> {
        self.0.iter().zip(&*self.1).zip(&*self.2).map(|((&a, &b), &c)| P::from_fields((a, b, c)))
    }
}

impl<A: Field, B: Field, C: Field> Partials<'_, (A, B, C)> {
    #[inline(always)]
    fn update<T>(&mut self, with: impl Iterator<Item = T>, f: impl Fn((A, B, C), T) -> (A, B, C)) {
        for (((a, b), c), x) in self.0.iter_mut().zip(&mut *self.1).zip(&mut *self.2).zip(with) {
            (*a, *b, *c) = f((*a, *b, *c), x);
        }
    }

    /// Adds an item to each partial result. Those hold `count` items, `spacing` apart in the lane.
    #[inline(always)]
    pub fn push<F: Fold<A = A, B = B, C = C>>(
        &mut self,
        fold: F,
        items: &[F::Item],
        count: usize,
        spacing: usize,
    ) {
        if count == 0 {
            self.update(items.iter(), |_, &item| fold.single(item));
        } else {
            let join = Join::of_item(count, spacing);
            self.update(items.iter(), |acc, &item| fold.push(acc, item, join));
        }
    }

    /// As four calls of [`Partials::push`].
    #[inline(always)]
    pub fn push_four<F: Fold<A = A, B = B, C = C>>(
        &mut self,
        fold: F,
        [a, b, c, d]: [&[F::Item]; 4],
        count: usize,
        spacing: usize,
    ) {
        let join = |k| Join::of_item(count + k, spacing);
        let [first, second, third, fourth] = [join(0), join(1), join(2), join(3)];
        let items = a.iter().zip(b).zip(c).zip(d);
        self.update(
            items,
            #[inline(always)]
            |acc, (((&a, &b), &c), &d)| {
                let acc = if count == 0 { fold.single(a) } else { fold.push(acc, a, first) };
                fold.push(fold.push(fold.push(acc, b, second), c, third), d, fourth)
            },
        );
    }

    #[inline(always)]
    pub fn merge<F: Fold<A = A, B = B, C = C>>(
        &mut self,
        right: &Partials<'_, (A, B, C)>,
        join: Join,
    ) {
        self.update(right.iter(), |left, right| F::merge(left, right, join));
    }
}

/// Owned partial results.
pub(super) struct Row<P: Partial>(Short<P::A>, Short<P::B>, Short<P::C>);

/// A reduction to a few values allocates nothing.
type Short<T> = SmallVec<[T; 4]>;

impl<P: Partial> Row<P> {
    pub fn new() -> Row<P> {
        Row(Short::new(), Short::new(), Short::new())
    }

    #[inline(always)]
    pub fn partials(&mut self) -> Partials<'_, P> {
        Partials(&mut self.0, &mut self.1, &mut self.2)
    }

    /// The first `len` partial results, or as many blank ones if there are fewer.
    #[inline]
    pub fn first(&mut self, len: usize) -> Partials<'_, P> {
        if self.0.len() < len {
            *self = Row(
                smallvec![P::A::default(); len],
                smallvec![P::B::default(); len],
                smallvec![P::C::default(); len],
            );
        }
        Partials(&mut self.0[..len], &mut self.1[..len], &mut self.2[..len])
    }
}

impl<P: Partial> From<Partials<'_, P>> for Row<P> {
    fn from(partials: Partials<'_, P>) -> Row<P> {
        let Partials(a, b, c) = partials;
        Row(Short::from_slice(a), Short::from_slice(b), Short::from_slice(c))
    }
}
