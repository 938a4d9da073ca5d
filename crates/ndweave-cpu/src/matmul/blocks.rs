//! Cutting a batch of `[m, k, n]` products into blocks for threads to share.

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

/// Halves the longer side of a result, rounding up to whole vectors and groups of rows.
fn halve(m: usize, n: usize) -> [usize; 2] {
    if m >= n {
        [m.div_ceil(2).next_multiple_of(4), n]
    } else {
        [m, n.div_ceil(2).next_multiple_of(16)]
    }
}
