//! The thresholds that choose how a program is stored, and how many threads do a kernel.
//!
//! None of them can change a result. Work is counted in additions of one element.

// Threads.

/// The least work that each thread must get, when a worker is still spinning.
pub(crate) const WORK_PER_THREAD: usize = 16 << 10;
/// A program that is stored or reduced gets a second thread only from this much work on.
///
/// Compiled additions cost a third of a lone one's, so light formulas need more work than other
/// kernels to repay a worker. In a tight loop on two Zen 3 cores, whose caller read each result, two
/// threads drew level with one at 50k to 70k.
pub const LEAST_PLANNED: usize = 80 << 10;
/// The least work worth waking a parked worker for, which takes tens of microseconds.
pub(crate) const WORK_TO_WAKE: usize = 256 << 10;
/// Enough tasks to even out the threads' speeds.
pub(crate) const TASKS_PER_THREAD: usize = 8;

/// The work of a program for [`threads`](crate::threads) to share: none, if one thread is quicker.
#[inline]
pub(crate) fn shareable(work: usize) -> usize {
    if work < LEAST_PLANNED { 0 } else { work }
}

// Compiling.

/// A program with more instructions is neither kept nor compiled, so that the cache's bytes have a bound.
pub(crate) const LONGEST_KEPT: usize = 1024;
/// The elements that are interpreted where compiled code has failed a guard.
pub(crate) const AROUND_GUARD: usize = 128;

/// What compiled code would save of one run, in passes of an element through one of the interpreter's
/// loops. The arithmetic takes as long either way.
#[inline]
pub(crate) fn saved_by_compiling(calls: usize, size: usize) -> usize {
    calls.saturating_mul(size.saturating_add(256))
}

/// The same for the time that it takes to compile a program of this `cost`. On two Xeon cores that was
/// 50 µs and 4.5 more for each addition, where a pass took 0.035 ns.
pub(crate) fn compiling(cost: usize) -> usize {
    (1500 << 10) + cost * (128 << 10)
}

// Rows.

/// Rows of this length get tiles of their own. Shorter ones are packed, many to a tile.
pub(crate) const LONG_ROW: usize = 256;
/// From about this length on, a row gets its own tile if that saves a copy and takes one call. From twice
/// this length, it may take as many calls as it saves copies.
const FAIR_ROW: usize = 32;
/// This many calls of kernels take less time than it takes to prepare for packing rows.
pub(crate) const FEW_CALLS: usize = 64;
/// Rows up to this length are not split between threads.
pub(crate) const WHOLE_ROW: usize = 4096;
/// The work that takes as long as stopping at the end of a row and starting on the next.
pub(crate) const ROW_OVERHEAD: usize = 128;
/// The work of saving and restoring an element that lies between two rows.
pub(crate) const GAP_COST: usize = 4;
/// The work of gathering an element from a strided row.
pub(crate) const GATHER_COST: usize = 2;

/// Whether rows of `len` elements are quicker one at a time, at `calls` calls of kernels each, than
/// packed into tiles, which takes a copy of `copies` operands.
#[inline]
pub(crate) fn rows_beat_packing(len: usize, copies: usize, calls: impl FnOnce() -> usize) -> bool {
    let is_fair = len >= FAIR_ROW && copies > 0 || len >= FAIR_ROW / 2 && copies >= 3;
    len >= LONG_ROW || is_fair && calls() <= if len < 2 * FAIR_ROW { 1 } else { copies }
}

/// Whether an input that is gathered in rows of `len` is first copied without gaps. It has so many
/// `distinct` bytes, and the program reads `all` counting repeats.
#[inline]
pub(crate) fn compacts(len: usize, distinct: usize, all: usize) -> bool {
    len >= FAIR_ROW && distinct <= (all / 8).min(256 << 10)
}

// Lanes.

/// The items of a longer lane would be gathered one at a time, which takes as long as adding them.
pub(crate) const SHORT_LANE: usize = 4;
/// Comparing them takes longer.
pub(crate) const SHORT_COMPARED_LANE: usize = 15;

/// Whether a reduction of `count` short lanes of a program with so many instructions is best unrolled.
#[inline]
pub(crate) fn unrolls(lane: usize, count: usize, instructions: usize) -> bool {
    count >= 1024 && lane * instructions <= 128
}

// Groups.

/// The bytes that one block reads and writes, which should fit the L2 cache. Each stage of a block takes
/// about a microsecond to set up.
pub(crate) const BLOCK_BYTES: usize = 512 << 10;
/// A stage whose slabs would have more bytes gains nothing from a group.
pub(crate) const LARGEST_SLAB: usize = 2 << 20;
/// This bounds the list of slabs.
pub(crate) const MOST_BLOCKS: usize = 1 << 17;

/// Whether blocks that overlap may compute so many elements in `all`, of a stage of this `size`.
pub(crate) fn repeats_little(all: usize, size: usize) -> bool {
    all <= size + size / 4
}

/// Whether a stage of this `cost` gains by fetching an array of so many `bytes` for others. Behind light
/// arithmetic, fetching what is in the L3 cache measured slower than waiting for it. Only x86-64's code fetches.
pub(crate) fn fetches_behind(cost: usize, bytes: usize) -> bool {
    cfg!(target_arch = "x86_64") && (cost >= 10 || bytes >= 12 << 20)
}

/// Whether so many `blocks` leave no thread idle for long. By itself a product would share evenly.
pub(crate) fn keeps_busy(threads: usize, blocks: usize, has_product: bool) -> bool {
    let turns = blocks.next_multiple_of(threads);
    if has_product { 8 * blocks >= 7 * turns } else { 2 * blocks > turns }
}

// Tiles.

/// From this many elements on, operands come from beyond the L2 cache.
pub(crate) const LARGE: usize = 1 << 19;
/// A program that costs less than this for each element waits for memory more than it computes.
pub(crate) const LIGHT: usize = 16;
/// A tile so short that the CPU overlaps one step's cache misses with the next step's.
pub(crate) const SHORT_TILE: usize = 512;
/// A row does not end in a tile shorter than this, which the loops would handle slowly.
pub(crate) const SLIVER: usize = 64;
/// A run this long repays a short first tile, after which its stores are aligned.
pub(crate) const ALIGNED_RUN: usize = 2048;
/// An operand of fewer bytes is likely to be in cache, and is not prefetched.
pub(crate) const MIN_PREFETCHED_BYTES: usize = 1 << 20;

// Transposed inputs.

/// With a shorter inner axis than this, a transposed input is gathered without a panel.
pub(crate) const MIN_PANEL_ROW: usize = 16;
/// Long rows of a transposed input are taken in bands of up to this many columns.
pub(crate) const BAND: usize = 4096;
