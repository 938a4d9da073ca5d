//! Cutting a batch of `[m, k, n]` products into blocks for threads to share.

use super::{few_rows, tiled};

/// Multiply-adds that take about as long as one streamed addition.
pub(super) const PRODUCTS_PER_ADDITION: usize = 8;
/// With a longer inner axis, the arithmetic hides whatever memory the result passes through.
pub(super) const SHALLOW: usize = 512;
/// The cost of a block that is not worth halving to get a second task.
const SMALLEST: usize = 1 << 19;

/// The time for a product, in multiply-adds. A thin one spends it on reading and writing.
#[inline]
pub(super) fn cost([m, k, n]: [usize; 3]) -> usize {
    let moved = (m * k).max(k * n).max(m * n);
    (m * n).saturating_mul(k).max(moved * PRODUCTS_PER_ADDITION)
}

/// Whether [`fixed`] leaves a lone product whole, whatever its layout.
#[inline]
pub(super) fn is_one(sides: [usize; 3]) -> bool {
    cost(sides) <= SMALLEST
}

/// Halves one of `m`, `k` and `n` for as long as another task is worth the packing it repeats.
///
/// The thread count has no say, so it cannot change a result's bits. `k` is cut only if the result
/// is small, and then if `k` is much the longest or if `inner_first`.
pub(super) fn fixed(matrices: usize, sides: [usize; 3], inner_first: bool) -> [usize; 3] {
    /// The most elements of a result that is small enough to compute in several partial sums.
    const SMALL_RESULT: usize = 1 << 14;
    /// A right factor of up to so many elements is quick to pack. The left one and the result then go in
    /// bands of rows that stay in cache for a [group](crate::group)'s other stages.
    const SMALL_FACTOR: usize = 1 << 16;
    const BAND: usize = 1 << 15;
    const SHORTEST_BAND: usize = 128;

    if matrices == 1 && is_one(sides) {
        return sides;
    }
    let is_small = matrices * sides[0] * sides[2] <= SMALL_RESULT;
    let [mut m, mut k, mut n] = sides;
    if !is_small && n > 1 && k <= SHALLOW && k * n <= SMALL_FACTOR {
        m = m.min((BAND / (k + n)).next_power_of_two().max(SHORTEST_BAND));
    }
    let mut tasks = matrices * sides[0].div_ceil(m);
    // Each halving asks for four times the work in a block, as there are ever fewer idle threads.
    while cost([m, k, n]) / tasks.saturating_mul(tasks).min(1 << 10) > SMALLEST {
        match m.max(n) {
            longer if is_small && k >= 64 && (inner_first || k > 4 * longer) => {
                k = k.div_ceil(2).next_multiple_of(16);
            }
            ..64 => break,
            _ => [m, n] = halve(m, n),
        }
        tasks = tasks.saturating_mul(2);
    }
    [m, k, n]
}

/// As few blocks as keep `threads` busy, for a kernel whose bits don't depend on the blocks.
pub(super) fn for_threads(matrices: usize, sides: [usize; 3], threads: usize) -> [usize; 3] {
    /// A longer side saves next to no packing, and needs more scratch.
    const LONGEST: usize = 1056;

    let ([mut m, k, mut n], mut tasks) = (sides, matrices);
    // With four tasks to a thread, an uneven share matters little.
    while m.max(n) > LONGEST
        || (m.max(n) >= 64 && !tasks.is_multiple_of(threads) && tasks < 4 * threads)
    {
        [m, n] = halve(m, n);
        tasks *= 2;
    }
    [m, k, n]
}

/// How much of a block's inner axis is converted at a time. That is whole pieces for `tiled`, whose bits then
/// don't depend on the blocks, and all of a product that [`is_one`] block.
pub(super) fn piece([m, k, n]: [usize; 3]) -> usize {
    (2 * SMALLEST / PRODUCTS_PER_ADDITION).div_ceil(m + n).next_multiple_of(tiled::DEPTH).min(k)
}

/// The blocks for [`few_rows`], about so many `tasks` if they can be. Only their depth changes any bits.
pub(super) fn for_few_rows([m, k, n]: [usize; 3], by_columns: bool, tasks: usize) -> [usize; 3] {
    /// This bounds the tables.
    const DEEPEST: usize = 8192;
    /// The sums of gapless rows stay in the L2 cache.
    const MOST_SUMS: usize = 1 << 15;
    const LEAST: usize = few_rows::LEAST_COLUMNS;

    // Gapless rows are read quickest whole, so threads share the inner axis before the columns.
    let layers =
        k.div_ceil(DEEPEST).max(if by_columns { 1 } else { 1 << (k / 128).clamp(1, 4).ilog2() });
    let depth = k.div_ceil(layers).next_multiple_of(LEAST).min(k);
    let strips = tasks.div_ceil(layers).min(n);
    let strips = match by_columns {
        // Many evenly share the work, if each repays copying the rows.
        true => strips * (n / strips / (LEAST * 4 * m)).clamp(1, 8),
        false => strips * (m * n).div_ceil(strips * MOST_SUMS),
    };
    let mut widths = (n.div_ceil(strips).next_multiple_of(LEAST)..).step_by(LEAST);
    let width = widths.find(|width| by_columns || !(1..LEAST).contains(&(n % width)));
    [m, depth, width.map_or(n, |width| width.min(n))]
}

/// Halves the longer side of a result, rounding up to whole vectors and groups of rows.
fn halve(m: usize, n: usize) -> [usize; 2] {
    if m >= n {
        [m.div_ceil(2).next_multiple_of(4), n]
    } else {
        [m, n.div_ceil(2).next_multiple_of(16)]
    }
}
