//! Which elements meet in a convolution, and how it is cut up. Both depend on the shapes alone.

use std::ops::Range;

use ndweave_core::{Dims, Layout, Strides};
use smallvec::SmallVec;

use super::block::Block;
use super::sums::GRAIN;

/// The most taps that are summed one after another. Adding up such chunks loses fewer digits than
/// one long sum, and bounds the scratch.
const CHUNK: usize = 256;
/// A last axis that is shorter than this would leave most of the vector registers idle.
const MIN_ROW: usize = 16;

/// `result[i] = Σ kernel[t] * signal[i + t + shift]` over the `taps` that fall within the signal,
/// with the axes in the order that they are worked in. Rows run along the last.
pub(super) struct Geometry {
    pub signal: Layout,
    /// Reversed along the convolved axes.
    pub kernel: Layout,
    pub result: Layout,
    pub shift: Strides,
    pub taps: Block,
    /// How far the kernel moves with `i`, where a batch has a kernel for each signal.
    pub kernel_steps: Strides,
    /// The shape of a tile of the result.
    pub tile: Dims,
    /// The shape of a chunk of the taps.
    pub chunk: Dims,
}

/// One axis of a [`Geometry`], as an axis of each array.
#[derive(Clone, Copy)]
struct Axis {
    /// The axis of the arrays that it stands for, if any.
    source: Option<usize>,
    signal: Extent,
    kernel: Extent,
    result: Extent,
    shift: isize,
    kernel_step: isize,
}

/// A length, and how far each step moves along the array's own axis.
#[derive(Clone, Copy)]
struct Extent {
    len: usize,
    step: isize,
}

impl Axis {
    const UNIT: Axis = {
        let one = Extent { len: 1, step: 0 };
        Axis { source: None, signal: one, kernel: one, result: one, shift: 0, kernel_step: 0 }
    };
}

impl Geometry {
    pub fn new(signal: &Layout, kernel: &Layout, wanted: &[Option<Range<usize>>]) -> Geometry {
        let (rank, zeros) = (wanted.len(), Dims::from_elem(0, wanted.len()));
        let (mut axes, mut last_tap) = (SmallVec::<[Axis; 4]>::new(), zeros.clone());
        for (k, wanted) in wanted.iter().enumerate() {
            let (len, taps) = (signal.shape[k], kernel.shape[k]);
            let along = |len| Extent { len, step: 1 };
            axes.push(if let Some(wanted) = wanted {
                last_tap[k] = taps - 1;
                Axis {
                    source: Some(k),
                    signal: along(len),
                    kernel: Extent { len: taps, step: -1 },
                    result: along(wanted.len()),
                    shift: wanted.start as isize - last_tap[k] as isize,
                    kernel_step: 0,
                }
            } else {
                Axis {
                    source: Some(k),
                    signal: if len == 1 { Extent { len: taps, step: 0 } } else { along(len) },
                    result: along(len.max(taps)),
                    kernel_step: if taps == 1 { 0 } else { kernel.strides[k] },
                    ..Axis::UNIT
                }
            });
        }
        let result = Layout::row_major(&axes.iter().map(|axis| axis.result.len).collect::<Dims>());

        // A row shares one kernel. It is the last axis if that will do, or else the longest.
        let last = axes.iter().rposition(|axis| axis.result.len > 1).unwrap_or(rank);
        axes.push(Axis::UNIT);
        let merit = |&k: &usize| {
            let Axis { result, kernel, kernel_step, .. } = axes[k];
            (kernel_step == 0, k == last && result.len >= MIN_ROW, result.len, kernel.len)
        };
        let row = axes.remove((0..=rank).max_by_key(merit).expect("the unit axis"));
        axes.retain(|axis| axis.signal.len > 1 || axis.kernel.len > 1 || axis.result.len > 1);
        axes.push(row);

        let view = |layout: &Layout, origin: &Dims, part: fn(&Axis) -> Extent| {
            let mut view = Layout { offset: layout.position(origin), ..layout.origin() };
            for axis in &axes {
                view.push(
                    part(axis).len,
                    axis.source.map_or(0, |k| layout.strides[k] * part(axis).step),
                );
            }
            view
        };
        let kernel = view(kernel, &last_tap, |axis| axis.kernel);
        let result = view(&result, &zeros, |axis| axis.result);
        let chunk = fit(&kernel.shape, CHUNK);
        let sharing = |axis: &Axis| if axis.kernel_step == 0 { axis.result.len } else { 1 };
        Geometry {
            signal: view(signal, &zeros, |axis| axis.signal),
            shift: axes.iter().map(|axis| axis.shift).collect(),
            taps: Block::whole(&kernel.shape),
            kernel_steps: axes.iter().map(|axis| axis.kernel_step).collect(),
            tile: tile_shape(&axes.iter().map(sharing).collect::<Dims>(), &chunk, &result),
            chunk,
            kernel,
            result,
        }
    }

    /// The taps that fall within the signal for some element of `tile`.
    pub fn taps_for(&self, tile: &Block) -> Block {
        let mut taps = Block::whole(&self.taps.shape);
        for axis in 0..tile.shape.len() {
            let first = tile.corner[axis] as isize + self.shift[axis];
            let last = first + tile.shape[axis] as isize - 1;
            let end = (self.signal.shape[axis] as isize - first) as usize;
            taps.corner[axis] = (-last).max(0) as usize;
            taps.shape[axis] = end.min(taps.shape[axis]) - taps.corner[axis];
        }
        taps
    }

    /// Of the `len` places in the signal's row from `corner + index` on, those that exist, and the
    /// position of the first of them.
    #[inline]
    pub fn signal_row(
        &self,
        corner: &[isize],
        index: &[usize],
        len: usize,
    ) -> Option<(Range<usize>, usize)> {
        let Layout { shape, strides, offset } = &self.signal;
        let (row, mut position) = (shape.len() - 1, *offset as isize);
        for axis in 0..row {
            let place = corner[axis] + index[axis] as isize;
            (0..shape[axis] as isize).contains(&place).then_some(())?;
            position += place * strides[axis];
        }
        let first = corner[row] + index[row] as isize;
        let (start, end) = ((-first).max(0), (shape[row] as isize - first).min(len as isize));
        let position = position + (first + start) * strides[row];
        (start < end).then_some((start as usize..end as usize, position as usize))
    }
}

/// A tile within `largest`: small enough for L2 and to give each thread some, and several rows high,
/// so that most of what it copies is its own.
fn tile_shape(largest: &[usize], chunk: &[usize], result: &Layout) -> Dims {
    let row = largest.len() - 1;
    let room = (result.size() / 16).clamp(1 << 10, 16 << 10);
    // The rows that one row of sums reads stay in L1 for the next, and so do a strided row's lines.
    let width = (5 << 10) / chunk[..row].iter().product::<usize>();
    let widest = if result.strides[row] == 1 { 1024 } else { 256 };
    let width = (width / GRAIN * GRAIN).clamp(GRAIN, widest).min(largest[row]);
    let mut tile = fit(&largest[..row], room / width);
    let height: usize = tile.iter().product();
    tile.push(largest[row].min((room / height / width) * width));
    tile
}

/// Cuts `shape`, from the first axis on, until it has at most `room` elements.
fn fit(shape: &[usize], mut room: usize) -> Dims {
    let mut part = Dims::from_slice(shape);
    for len in part.iter_mut().rev() {
        *len = room.min(*len);
        room /= *len;
    }
    part
}
