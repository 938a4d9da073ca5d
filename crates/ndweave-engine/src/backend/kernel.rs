//! The kernels that a back end can be asked for, and their operands.

use std::ops::Range;

use ndweave_core::fft::Transform;
use ndweave_core::kernel::{Combine, Direction, Distribution, Query, Slide};
use ndweave_core::{AxisSet, DType, Layout, Program, Reduction, Scalar, Value};
use ndweave_cpu::OutOfMemory;
#[cfg(feature = "linalg")]
use ndweave_cpu::factor::Task;
use ndweave_cpu::random::Stream;
use smallvec::SmallVec;

use super::buffer::Buffer;

/// A program and the buffers that it reads. A kernel computes the values as it needs them.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    /// What gives the values.
    pub program: &'a Program,
    /// The buffer of each input. In a [`Kernel::Store`], `None` reads the elements being written, as
    /// they were before.
    pub inputs: &'a [Option<&'a Buffer>],
}

/// Stored elements.
pub type Array<'a> = (&'a Buffer, &'a Layout);

/// Elements to be written.
pub type Target<'a> = (&'a mut Buffer, &'a Layout);

/// A function of the user's, as a kernel of the CPU.
pub type Custom<'a> =
    &'a dyn Fn(&[ndweave_cpu::Values<'_>]) -> Result<ndweave_cpu::Buffer, OutOfMemory>;

/// A kernel and its operands.
pub struct Launch<'a> {
    /// What to run.
    pub kernel: Kernel<'a>,
    /// The operands that it computes as it goes.
    pub programs: &'a [Values<'a>],
    /// The operands that it needs stored.
    pub arrays: &'a [Array<'a>],
    /// What it writes to, if it makes no new buffer. A failure leaves that as it was.
    pub target: Option<Target<'a>>,
}

/// A buffer that a kernel has made.
pub struct Output {
    /// The elements.
    pub buffer: Buffer,
    /// Where they are, if the kernel chose that. Otherwise they are row-major, or as it was told.
    pub layout: Option<Layout>,
}

/// The buffers that a kernel has made.
pub type Outputs = SmallVec<[Output; 1]>;

impl Output {
    /// A buffer in the layout that the caller expects.
    #[inline(always)]
    pub fn new(buffer: impl Into<Buffer>) -> Output {
        Output { buffer: buffer.into(), layout: None }
    }

    /// A buffer in a layout of the kernel's choice.
    #[inline(always)]
    pub fn laid((buffer, layout): (impl Into<Buffer>, Layout)) -> Output {
        Output { buffer: buffer.into(), layout: Some(layout) }
    }
}

/// One pass over data. A *lane* is the elements along the axes that a kernel works on.
///
/// Unless it says otherwise, a kernel takes one program and makes one buffer.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Kernel<'a> {
    /// Writes the program's values to the target.
    Store,
    /// Stores each of the program's `results` in a new buffer with this gapless `layout`.
    Evaluate { results: &'a [Value], layout: &'a Layout },
    /// The `I64`s from 0 up to `len`, from no operand.
    Iota { len: usize },
    /// Folds lanes that are not empty, and keeps `axes` at length 1. It chooses the layout.
    Reduce { reduction: Reduction, axes: AxisSet },
    /// The running sum or product along `axis`, cast to `dtype`. It chooses the layout.
    Scan { reduction: Reduction, axis: usize, dtype: DType },
    /// Transforms each lane along `axis`, padded with zeros, and multiplies by `scale`. It may choose
    /// the layout.
    Fft { axis: usize, transform: Transform, scale: f64 },
    /// The sum of the products of two arrays, which are vectors and not empty.
    Dot,
    /// Multiplies the arrays `[batch.., m, k]` and `[batch.., k, n]`, where `k` is not zero.
    MatMul,
    /// What `MatMul` gives for `F32` copies of two arrays, which may be `F16`, `BF16` or `I8`. For each that
    /// `is_scaled`, a further array has the `F32`s that multiply it. Only the CPU is asked for it.
    NarrowMatMul { is_scaled: [bool; 2] },
    /// Overwrites the target with `alpha` times what `MatMul` gives, plus `beta` times itself unless `beta` is 0.
    Gemm { alpha: Scalar, beta: Scalar },
    /// Multiplies a sparse matrix, or its transpose, by a vector or a matrix that has some columns, for a result with
    /// so many `rows`. The arrays are row-major: its values, indices and pointers, and then the dense one.
    SparseTimesDense { rows: usize, is_transposed: bool },
    /// Multiplies two sparse matrices, which are three such arrays each, and makes the three of the result.
    SparseTimesSparse { columns: usize },
    /// Orders entries, given vectors of their rows and columns that are not empty. It makes a pair of the column and
    /// the old position for each, and the pointers to so many `rows` of those.
    SortEntries { rows: usize },
    /// The wanted range, on each axis that has one, of the full convolution of two arrays.
    Convolve(&'a [Option<Range<usize>>]),
    /// Correlates an array of images with a row-major array of filters.
    Conv2d([Slide; 2]),
    /// Copies a `run` of consecutive elements from each position of `layout` in the array's buffer,
    /// after moving that position on by the program's `I64` value.
    Gather { layout: &'a Layout, run: usize },
    /// Writes the second program's values to the runs of the target's buffer that `Gather` would read
    /// given the first. Any two runs are the same or have nothing in common.
    Scatter { layout: &'a Layout, run: usize, combine: Combine },
    /// The program's values for which the array, a row-major mask, is true.
    Compress,
    /// The positions, as `I64`, at which the array, a row-major mask, is true.
    NonZero,
    /// Sorts each `lane` consecutive elements of a row-major array that is not empty.
    Sort { lane: usize, direction: Direction },
    /// The positions, as `I64`, of the first `count` elements that `Sort` would give of each lane.
    ArgSort { lane: usize, direction: Direction, count: usize },
    /// The elements that an ascending `Sort` would put at `ranks` of each lane.
    Select { lane: usize, ranks: &'a [i64] },
    /// Looks up each element of the second row-major array in the first, which ascends.
    Search(Query),
    /// Runs `task` on `count` row-major matrices, and as many right-hand sides from a second array. It
    /// makes three buffers.
    #[cfg(feature = "linalg")]
    Factor { task: Task, count: usize },
    /// Overwrites the target's buffer with draws, whose two parameters are programs.
    Draw { stream: Stream, distribution: Distribution },
    /// Calls a function on the programs.
    Custom(Custom<'a>),
}
