//! Running values into arrays.

use std::cmp::Reverse;

use ndweave_core::{DType, Dims, Instr, Layout, Program, Value};

use crate::kernel::{Axis, Kernel};
use crate::{Buffer, Card, Result, Values};

/// The bytes that one instruction can move.
const VECTOR_BYTES: usize = 16;
/// A thread's code grows with the elements that it takes.
const MAX_PACK: usize = 8;
/// `Tile::SIDE`
const TILE_SIDE: usize = 32;
/// The most words that travel as a kernel's argument.
const DELIVERED_WORDS: usize = 128;

/// How many elements of up to `widest` bytes a thread takes.
pub(crate) fn pack_for(widest: usize) -> usize {
    (VECTOR_BYTES / widest).min(MAX_PACK)
}

impl Card {
    /// Runs `program` into the elements of `out` that `layout` names.
    ///
    /// An input of `None` reads those same elements, as they were before.
    pub fn store<'a>(
        self,
        program: &Program,
        inputs: impl Iterator<Item = Option<&'a Buffer>>,
        out: &mut Buffer,
        layout: &Layout,
    ) -> Result<()> {
        let mut values = Values::new(program, std::iter::empty());
        for (buffer, input) in inputs.zip(program.inputs()) {
            values.inputs.push(buffer.map_or((out, layout), |buffer| (buffer, &input.layout)));
        }
        self.store_all(&[(&values, out)], layout)
    }

    /// Runs one kernel that stores each of `results` in a new buffer with this gapless layout.
    pub fn evaluate_together(
        self,
        values: &Values<'_>,
        results: &[Value],
        layout: &Layout,
    ) -> Result<Vec<Buffer>> {
        let all: Vec<_> = results.iter().map(|&result| values.part(result)).collect();
        let allocate = |values: &Values<'_>| self.allocate(values.dtype(), layout.size());
        let outs: Vec<_> = all.iter().map(allocate).collect::<Result<_>>()?;
        self.store_all(&all.iter().zip(&outs).collect::<Vec<_>>(), layout)?;
        Ok(outs)
    }

    /// Runs `values` into a new buffer with this gapless layout.
    pub fn evaluate(self, values: &Values<'_>, layout: &Layout) -> Result<Buffer> {
        let mut out = self.allocate(values.dtype(), layout.size())?;
        match values.program.instrs() {
            [(Instr::Const(scalar), _)] if scalar.bytes().iter().all(|&byte| byte == 0) => {
                out.clear()?
            }
            _ => self.store_all(&[(values, &out)], layout)?,
        }
        Ok(out)
    }

    /// Copies the elements that `bytes` holds from the host. Only many wait for the queued work.
    pub fn upload(self, dtype: DType, bytes: &[u8]) -> Result<Buffer> {
        let mut out = self.allocate(dtype, bytes.len() / dtype.itemsize())?;
        let words = bytes.len().div_ceil(8);
        if words > DELIVERED_WORDS {
            out.write(bytes)?;
            return Ok(out);
        }
        let mut kernel = Kernel::new(self, "store");
        kernel.buffer(&out);
        kernel.counts([words]);
        kernel.bytes(bytes);
        kernel.words((words..DELIVERED_WORDS).map(|_| 0));
        kernel.launch(&format!("Deliver<{DELIVERED_WORDS}>"), words)?;
        Ok(out)
    }

    /// Runs each of `outputs` into the elements of its buffer that `layout` names.
    pub(crate) fn store_all(
        self,
        outputs: &[(&Values<'_>, &Buffer)],
        layout: &Layout,
    ) -> Result<()> {
        if layout.size() == 0 {
            return Ok(());
        }
        let (mut kernel, mut names) = (Kernel::new(self, "store"), Vec::new());
        for (values, out) in outputs {
            assert!(values.dtype() == out.dtype() && *values.shape() == *layout.shape);
            let values = kernel.values(values);
            names.push(format!("Output<{values}, {}>", kernel.array(out, layout)));
        }
        let name = names.into_iter().reduce(|first, second| format!("Both<{first}, {second}>"));
        let name = name.expect("there is an output");
        let widest = outputs.iter().map(|(values, _)| values.widest()).fold(1, usize::max);

        let mut order: Dims = (0..layout.shape.len()).collect();
        order.sort_by_key(|&axis| Reverse(layout.strides[axis].unsigned_abs()));
        let mut axes = kernel.merge(&layout.shape, order.into_iter());
        let Some(crossing) = crossing(&axes) else {
            return kernel.store(&name, axes, pack_for(widest));
        };
        let (down, across) = (axes.remove(crossing), axes.remove(0));
        let tiles = [&across, &down].map(|axis| axis.len.div_ceil(TILE_SIDE));
        let blocks = axes.iter().map(|axis| axis.len).chain(tiles).product();
        tiles.into_iter().for_each(|count| kernel.divisor(count));
        kernel.space(vec![across, down]);
        kernel.space(axes);
        kernel.launch_blocks(&format!("Transpose<{name}, {widest}>"), blocks)
    }
}

/// The axis along which some array is gapless, if that is not the innermost and tiles would be well
/// filled. Across a shorter axis, neighbouring threads share cache lines anyway.
fn crossing(axes: &[Axis]) -> Option<usize> {
    let is_long = |axis: &&Axis| axis.len >= TILE_SIDE / 2;
    let inner = axes.first().filter(is_long)?;
    let crosses = |(inner, outer): (&isize, &isize)| inner.abs() > 1 && outer.abs() == 1;
    axes.iter()
        .position(|axis| is_long(&axis) && inner.strides.iter().zip(&axis.strides).any(crosses))
}

impl Kernel {
    /// Runs the source of values named `values`, whose fields are all that the kernel has so far,
    /// into a new row-major array. Each thread takes `pack` elements.
    pub fn fill(
        self,
        values: &str,
        (shape, dtype): (&[usize], DType),
        pack: usize,
    ) -> Result<Buffer> {
        let out = self.card.allocate(dtype, shape.iter().product())?;
        self.overwrite(values, (shape, &out), pack)?;
        Ok(out)
    }

    /// As `fill`, into the start of a buffer.
    pub fn overwrite(
        mut self,
        values: &str,
        (shape, out): (&[usize], &Buffer),
        pack: usize,
    ) -> Result<()> {
        let name = format!("Output<{values}, {}>", self.array(out, &Layout::row_major(shape)));
        let axes = self.merge(shape, 0..shape.len());
        self.store(&name, axes, pack)
    }

    fn store(mut self, outputs: &str, axes: Vec<Axis>, pack: usize) -> Result<()> {
        let size: usize = axes.iter().map(|axis| axis.len).product();
        self.counts([size]);
        self.space(axes);
        self.launch(&format!("Store<{outputs}, {pack}>"), size.div_ceil(pack))
    }
}
