//! Storing a program whose operands are each a grid: evenly spaced rows of evenly spaced elements.
//!
//! Vectors, scalars, gapless arrays and slices of matrices are all grids. Their addresses need no
//! walks or cursors, which would take longer to set up than a small kernel takes to run.

use std::ops::Range;

use ndweave_core::{Input, Instr, Layout, Program};
use smallvec::SmallVec;

use crate::memory::{Buffer, LINE};
use crate::simd::Level;
use crate::tile::{self, Frame, Grid, Hints, Leaf, Lowered, TILE, Variant};
use crate::{threads, tuning};

/// Which axes of a shape make the rows and columns of its grids.
#[derive(Clone, Copy)]
struct Axes<'a> {
    shape: &'a [usize],
    /// The axis along a row, and the innermost of those that count the rows. Their lengths exceed 1.
    inner: Option<usize>,
    outer: Option<usize>,
    /// Whether there are further such axes, all before `outer`.
    is_deep: bool,
    rows: usize,
    columns: usize,
}

impl<'a> Axes<'a> {
    #[inline]
    fn of(out: &'a Layout) -> Axes<'a> {
        let shape = &out.shape[..];
        let mut long = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1);
        let (mut inner, mut outer) = (long.next(), long.next());
        let further: usize = long.map(|axis| shape[axis]).product();
        if further == 1 && outer.is_some_and(|axis| out.strides[axis] == 1) {
            (inner, outer) = (outer, inner);
        }
        let len = |axis: Option<usize>| axis.map_or(1, |axis| shape[axis]);
        let (rows, columns) = (further * len(outer), len(inner));
        Axes { shape, inner, outer, is_deep: further > 1, rows, columns }
    }

    /// The elements of `buffer` that `layout` names, if they are a grid. The buffer starts at `base`.
    #[inline(always)]
    fn grid(&self, base: *const u8, buffer: &Buffer, layout: &Layout) -> Option<Grid> {
        let strides = &layout.strides[..];
        let column = self.inner.map_or(1, |axis| strides[axis]);
        let (mut row, mut down) = (0, 0);
        if let Some(outer) = self.outer {
            row = strides[outer];
            // Rows that are not read in place are better packed, or transposed through a panel.
            if !matches!(column, 0 | 1) || self.is_deep && !self.rows_are_even(strides, outer) {
                return None;
            }
            down = (self.rows - 1) as isize * row;
        }
        let (first, across) = (layout.offset as isize, (self.columns - 1) as isize * column);
        let (least, most) =
            (first + down.min(0) + across.min(0), first + down.max(0) + across.max(0));
        assert!(least >= 0 && (most as usize) < buffer.size());
        let width = buffer.dtype().itemsize() as isize;
        let ptr = base.cast_mut().wrapping_offset(first * width);
        Some(Grid { ptr, row: row * width, column: column * width })
    }

    fn rows_are_even(&self, strides: &[isize], outer: usize) -> bool {
        let nest = |wanted, axis: usize| {
            (self.shape[axis] == 1 || strides[axis] == wanted)
                .then(|| wanted * self.shape[axis] as isize)
        };
        (0..=outer).rev().try_fold(strides[outer], nest).is_some()
    }
}

/// How the rows are computed.
#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    /// As one run, since there is one row or each follows the last in every operand.
    OneRun,
    /// As one run that includes the gaps, this many elements long, that every operand has between
    /// its rows. The result's gaps are saved first and restored afterwards. This suits a stencil,
    /// whose rows would each end in a part of a vector.
    ThroughGaps(usize),
    /// One at a time.
    RowByRow,
}

/// Runs `program`, which has elements, as [`store`](super::store) does. Returns false, having done
/// nothing, if the operands are better walked.
#[inline(never)]
pub(super) fn store(
    program: &Program,
    inputs: &[Option<&Buffer>],
    out: &mut Buffer,
    layout: &Layout,
) -> bool {
    let axes = Axes::of(layout);
    let (Axes { rows, columns, .. }, width) = (axes, out.dtype().itemsize());
    let size = rows * columns;
    let Some(target) = axes.grid(out.as_mut_ptr(), out, layout) else { return false };
    if size >= tuning::LARGE || Hints::current().is_streamed {
        return false;
    }
    let overlaps = target.column == 0 || rows > 1 && target.row.unsigned_abs() < columns * width;
    assert!(!overlaps);

    // The elements from one row of the result to the next, while every input that varies agrees.
    let mut pitch = axes.outer.map(|axis| layout.strides[axis]);
    let (mut in_place, mut is_foreign) = (false, out.is_foreign());
    let mut sources = SmallVec::<[Grid; 16]>::new();
    for (buffer, input) in inputs.iter().zip(program.inputs()) {
        let Some(buffer) = buffer else {
            assert!(input.dtype == out.dtype());
            in_place = true;
            sources.push(target);
            continue;
        };
        assert!(input.dtype == buffer.dtype());
        let Some(grid) = axes.grid(buffer.as_ptr(), buffer, &input.layout) else { return false };
        pitch = pitch.filter(|&pitch| grid.row == pitch * grid.column);
        is_foreign |= buffer.is_foreign();
        sources.push(grid);
    }
    let is_one_run = rows == 1 || pitch == Some(columns as isize);

    if let [(instr, _)] = program.instrs()
        && threads::useful(tuning::shareable(size)) == 1
    {
        let source = match instr {
            Instr::Const(x) => Grid { ptr: x.bytes().as_ptr().cast_mut(), row: 0, column: 0 },
            Instr::Load(input) if inputs[*input].is_some() => sources[*input],
            _ => return true,
        };
        let shape = if is_one_run { [1, size] } else { [rows, columns] };
        // SAFETY: both grids were checked, and the source is not part of `out`, which is borrowed.
        unsafe { tile::copy_grid(width, target, source, shape) };
        return true;
    }

    // Memory that is not ours may be in use between the rows.
    let gap = pitch.filter(|_| !is_one_run && !is_foreign && columns <= tuning::WHOLE_ROW);
    let gap = gap.and_then(|pitch| usize::try_from(pitch - columns as isize).ok());
    let cost = || program.cost() as usize + tuning::GAP_COST;
    let strategy = match gap {
        _ if is_one_run => Strategy::OneRun,
        Some(gap) if gap <= columns && gap * cost() <= tuning::ROW_OVERHEAD => {
            Strategy::ThroughGaps(gap)
        }
        _ => Strategy::RowByRow,
    };
    let step = |((grid, buffer), input): ((&Grid, &Option<_>), &Input)| match buffer {
        Some(_) => grid.column >> input.dtype.itemsize().trailing_zeros(),
        None => 1,
    };
    let steps = sources.iter().zip(inputs).zip(program.inputs()).map(step);
    let row = if strategy == Strategy::RowByRow { columns } else { size };
    let variant = Variant::new(Level::current(), in_place, steps).in_rows(row, size);
    let code = tile::lowered(program, &[program.result()], variant);
    if code.prefetches(size) {
        return false;
    }

    let (mut cost, mut needs_registers) = (code.cost, code.needs_registers);
    for load in code.loads.iter().filter(|load| !load.is_scalar()) {
        let column = sources[load.source].column;
        if column != load.stride() {
            needs_registers = true;
            cost += if column == 0 { 0 } else { tuning::GATHER_COST };
        }
    }
    let is_direct = target.column == width as isize && (!in_place || code.may_overwrite());
    let tile = if is_direct && !needs_registers { usize::MAX } else { TILE };
    let (code, sources, work) = (&*code, &sources[..], tuning::shareable(size * cost));
    let pass = Pass { program, code, sources, target, width, columns, strategy, is_direct, tile };
    if strategy == Strategy::RowByRow && !pass.suits_rows(rows, work) {
        return false;
    }
    match strategy {
        Strategy::OneRun => pass.run(size, work, TILE),
        _ => pass.run(rows, work, 1),
    }
    true
}

/// One run of a program on grids that were checked against their buffers.
struct Pass<'a> {
    program: &'a Program,
    code: &'a Lowered,
    sources: &'a [Grid],
    target: Grid,
    /// The size of an element of the result.
    width: usize,
    columns: usize,
    strategy: Strategy,
    /// Whether the last step may write to the result itself.
    is_direct: bool,
    /// The most elements that are computed at once.
    tile: usize,
}

// SAFETY: the grids are only used by `compute`, whose callers keep threads to their own elements.
unsafe impl Sync for Pass<'_> {}

impl Pass<'_> {
    /// Whether to go row by row, rather than pack short rows or share out parts of long ones.
    fn suits_rows(&self, rows: usize, work: usize) -> bool {
        let calls = self.code.calls().max(1);
        let is_apart =
            |grid: &&Grid| grid.row != 0 && grid.row != self.columns as isize * grid.column;
        let copies = self.sources.iter().chain([&self.target]).filter(is_apart).count();
        (self.columns <= tuning::WHOLE_ROW || threads::useful(work) == 1)
            && (rows * calls <= tuning::FEW_CALLS
                || tuning::rows_beat_packing(self.columns, copies, || calls))
    }

    /// Whether each row is one call, with nothing copied.
    fn takes_whole_rows(&self) -> bool {
        self.tile == usize::MAX && self.code.calls() > 0 && self.columns < tuning::ALIGNED_RUN
    }

    /// Computes `count` elements if they are one run, or else rows, in tasks of whole `grain`s.
    #[inline]
    fn run(&self, count: usize, work: usize, grain: usize) {
        let (longest, extra) = match self.strategy {
            Strategy::OneRun => (count, 0),
            Strategy::ThroughGaps(gap) => (count * (self.columns + gap), count * gap * self.width),
            Strategy::RowByRow => (self.columns, 0),
        };
        let frame = || Frame::new(self.code, self.program, longest, extra);
        if threads::useful(work) == 1 {
            // SAFETY: this is the only thread.
            return unsafe { self.compute(&mut frame(), 0..count) };
        }
        let task = threads::task_size(count, work, grain);
        threads::share(count.div_ceil(task), work, &|tasks| {
            let mut frame = frame();
            for start in tasks.map(|number| number * task) {
                // SAFETY: tasks are disjoint ranges.
                unsafe { self.compute(&mut frame, start..count.min(start + task)) };
            }
        });
    }

    /// # Safety
    ///
    /// `frame` is from [`Pass::run`], and `task` is a part of its count that no other thread has.
    #[inline]
    unsafe fn compute(&self, frame: &mut Frame<'_>, task: Range<usize>) {
        // SAFETY: each run is the task's own. One through gaps lies between the first and last
        // elements of every grid that varies, and so within its buffer, all of which is initialised.
        // The gaps between this task's rows are no other's, and the frame has extra room for them.
        unsafe {
            match self.strategy {
                Strategy::OneRun => self.compute_run(frame, 0, task),
                Strategy::RowByRow if self.takes_whole_rows() => {
                    let rows =
                        |load: &Leaf| (load.slot, self.sources[load.source].from(task.start, 0));
                    let sources: SmallVec<[_; 16]> = self.code.loads.iter().map(rows).collect();
                    frame.run_rows(
                        &sources,
                        self.target.from(task.start, 0),
                        [task.len(), self.columns],
                    );
                }
                Strategy::RowByRow => {
                    task.for_each(|row| self.compute_run(frame, row, 0..self.columns))
                }
                Strategy::ThroughGaps(gap) => {
                    let gaps = self.target.from(task.start, self.columns);
                    let saved = Grid::dense(frame.extra(), gap, self.width);
                    let shape = [task.len() - 1, gap];
                    tile::copy_grid(self.width, saved, gaps, shape);
                    self.compute_run(frame, task.start, 0..task.len() * (self.columns + gap) - gap);
                    tile::copy_grid(self.width, gaps, saved, shape);
                }
            }
        }
    }

    /// Computes the elements in `run`, counting from the start of `row`.
    ///
    /// # Safety
    ///
    /// Every grid has those elements, no other thread touches the result's, and `frame` is from
    /// [`Pass::run`].
    unsafe fn compute_run(&self, frame: &mut Frame<'_>, row: usize, run: Range<usize>) {
        let Range { mut start, end } = run;
        while start < end {
            let to = self.target.from(row, start);
            let mut len = end - start;
            // The first tile is cut short, so that the others' stores are aligned.
            let misalignment = (to.ptr.addr() % LINE) >> self.width.ilog2();
            if len > self.tile {
                len = TILE - misalignment;
                len -= if end - start - len < tuning::SLIVER { tuning::SLIVER } else { 0 };
            } else if len >= tuning::ALIGNED_RUN && misalignment > 0 {
                len = 2 * tuning::SLIVER - misalignment;
            }
            // SAFETY: the caller vouches for the tile, and it fits a register if one is used. The
            // code gets the result's memory only if it may write there.
            unsafe {
                for load in &self.code.loads {
                    let from = self.sources[load.source].from(row, start);
                    frame.bind_row(load, from, len, load.stride());
                }
                let values = frame.run(len, self.is_direct.then_some(to.ptr), |_| None).cast_mut();
                if values != to.ptr {
                    tile::copy_grid(self.width, to, Grid::dense(values, len, self.width), [1, len]);
                }
            }
            start += len;
        }
    }
}
