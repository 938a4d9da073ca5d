//! The loops of a scan, each over items that are in cache.

use std::convert::identity;

use ndweave_core::number::Complex;

use crate::arithmetic::Arithmetic;
use crate::order::Ordered;
use crate::scaled::Scaled;
use crate::simd::{Level, vectorize};

pub(super) const BLOCK: usize = 256;

/// A number, and the form that a running product of such numbers takes.
pub(super) trait Factor: Arithmetic + Ordered {
    type Product: Copy + Default;

    fn after(self, before: Option<Self::Product>) -> Self::Product;
    fn value(product: Self::Product) -> Self;
}

macro_rules! factors {
    ($Product:ty, $new:expr, $value:expr => $($T:ty),*) => {$(
        impl Factor for $T {
            type Product = $Product;

            #[inline(always)]
            fn after(self, before: Option<$Product>) -> $Product {
                before.map_or($new(self), |before| before.times($new(self)))
            }

            #[inline(always)]
            fn value(product: $Product) -> Self {
                $value(product)
            }
        }
    )*};
}

factors!(Self, identity, identity => i64, u64);
factors!(Scaled<Self>, Scaled::new, Scaled::value => f32, f64, Complex<f32>, Complex<f64>);

/// Takes `row` of a strip into the sums within its block, and those of the blocks before.
#[inline(always)]
pub(super) fn sum_row<T: Arithmetic>(
    row: usize,
    items: &[T],
    [partial, carry]: [&mut [T]; 2],
    out: &mut [T],
) {
    let (block, place) = (row / BLOCK, row % BLOCK);
    match (place, block) {
        (0, 0) => {}
        (0, 1) => carry.copy_from_slice(partial),
        (0, _) => add(carry, partial),
        _ => add(partial, items),
    }
    if place == 0 {
        partial.copy_from_slice(items);
    }
    out.copy_from_slice(partial);
    if block > 0 {
        add(out, carry);
    }
}

/// Takes `row` of a strip into its running `products`.
#[inline(always)]
pub(super) fn multiply_row<T: Factor>(
    row: usize,
    items: &[T],
    products: &mut [T::Product],
    out: &mut [T],
) {
    for ((product, out), item) in products.iter_mut().zip(out).zip(items) {
        *product = item.after((row > 0).then_some(*product));
        *out = T::value(*product);
    }
}

#[inline(always)]
fn add<T: Arithmetic>(left: &mut [T], right: &[T]) {
    left.iter_mut().zip(right).for_each(|(left, &right)| *left = left.plus(right));
}

/// Replaces `items`, which are not empty, by their running product, and gives the last.
#[inline]
pub(super) fn multiply<T: Factor>(items: &mut [T], before: Option<T::Product>) -> T::Product {
    let mut product = items[0].after(before);
    items[0] = T::value(product);
    for item in &mut items[1..] {
        product = item.after(Some(product));
        *item = T::value(product);
    }
    product
}

#[inline(always)]
fn furthest<T: Ordered>(is_max: bool, before: T, item: T) -> T {
    if is_max { before.furthest::<true>(item) } else { before.furthest::<false>(item) }
}

/// Takes `row` of a strip into its running maxima, or else minima, which `extremes` holds.
#[inline(always)]
pub(super) fn extreme_row<T: Ordered>(
    is_max: bool,
    row: usize,
    items: &[T],
    [extremes, out]: [&mut [T]; 2],
) {
    for (extreme, &item) in extremes.iter_mut().zip(items) {
        *extreme = if row == 0 { item } else { furthest(is_max, *extreme, item) };
    }
    out.copy_from_slice(extremes);
}

/// Replaces `items`, which are not empty, by their running maximum, or else minimum.
#[inline]
pub(super) fn extreme<T: Ordered>(is_max: bool, items: &mut [T], before: Option<T>) {
    let mut extreme = before.unwrap_or(items[0]);
    for item in items {
        extreme = furthest(is_max, extreme, *item);
        *item = extreme;
    }
}

/// Sums `items`, which are not empty, one after another.
#[inline(always)]
fn chain<T: Arithmetic>(items: &mut [T]) {
    let mut total = items[0];
    for item in &mut items[1..] {
        total = total.plus(*item);
        *item = total;
    }
}

/// [`chain`] on each `len` items. A length that the compiler knows lets it unroll the loop.
pub(super) fn chain_each<T: Arithmetic>(items: &mut [T], len: usize) {
    fn short<T: Arithmetic, const N: usize>(items: &mut [T]) {
        items.as_chunks_mut::<N>().0.iter_mut().for_each(|lane| chain(lane));
    }
    match len {
        2 => short::<T, 2>(items),
        3 => short::<T, 3>(items),
        4 => short::<T, 4>(items),
        _ => items.chunks_exact_mut(len).for_each(chain),
    }
}

/// Sums each block from zero, four at a time to hide the latency of an addition.
#[inline]
pub(super) fn sum_blocks<T: Arithmetic>(items: &mut [T]) {
    let (fours, rest) = items.as_chunks_mut::<{ 4 * BLOCK }>();
    for four in fours {
        let mut totals: [T; 4] = std::array::from_fn(|block| four[block * BLOCK]);
        for i in 1..BLOCK {
            for (block, total) in totals.iter_mut().enumerate() {
                *total = total.plus(four[block * BLOCK + i]);
                four[block * BLOCK + i] = *total;
            }
        }
    }
    rest.chunks_mut(BLOCK).for_each(chain);
}

/// Adds to each block the last sum before it.
#[inline]
pub(super) fn add_carries<T: Arithmetic>(items: &mut [T], mut carry: Option<T>) {
    if carry.is_some() || items.len() > BLOCK {
        vectorize!(
            Level::current(),
            for block in items.chunks_mut(BLOCK) {
                if let Some(carry) = carry {
                    block.iter_mut().for_each(|sum| *sum = carry.plus(*sum));
                }
                carry = block.last().copied();
            }
        );
    }
}
