//! Moving elements to or from places that other values choose.

use ndweave_core::kernel::{Combine, Direction};
use ndweave_core::{DType, Dims, Kind, Layout, Reduction};

use crate::driver::THREADS;
use crate::kernel::{Kernel, type_name};
use crate::store::pack_for;
use crate::{Buffer, Card, Lanes, Result, Values};

/// The elements that a thread of `Compress` looks at.
const FLAGS: usize = 4;

/// The positions of a layout's elements in row-major order, each moved on by its shift.
pub struct Positions<'a> {
    /// It need not stay within any buffer: only the sums must.
    pub layout: &'a Layout,
    /// One `I64` for each element.
    pub shifts: Values<'a>,
    /// The number of consecutive elements that each position stands for.
    pub run: usize,
}

impl Positions<'_> {
    /// Adds the `Places` of the first `run` elements of each run, and gives its type and its shape.
    fn add_to(&self, kernel: &mut Kernel, run: usize) -> (String, Dims) {
        let mut layout = self.layout.clone();
        layout.shape.push(run);
        layout.strides.push(1);
        let shifts = kernel.values(&self.shifts);
        kernel.words([layout.offset as u64]);
        (format!("Places<{shifts}, {}>", kernel.column(&layout)), layout.shape)
    }
}

impl Card {
    /// Copies the run of `source` at each of `positions`.
    pub fn gather(self, source: &Buffer, positions: &Positions<'_>) -> Result<Buffer> {
        let (mut kernel, dtype) = (Kernel::new(self, "select"), source.dtype());
        let (places, shape) = positions.add_to(&mut kernel, positions.run);
        kernel.buffer(source);
        let name = format!("Gathered<{places}, {}>", type_name(dtype));
        kernel.fill(&name, (&shape, dtype), pack_for(dtype.size()))
    }

    /// Writes `values`, in row-major order, to the run of `target` at each of `positions`. Any two
    /// runs must be the same or have nothing in common.
    pub fn scatter(
        self,
        target: &mut Buffer,
        positions: &Positions<'_>,
        values: &Values<'_>,
        combine: Combine,
    ) -> Result<()> {
        let (dtype, runs) = (target.dtype(), positions.shifts.size());
        assert!(values.dtype() == dtype && values.size() == runs * positions.run);
        let mut kernel = Kernel::new(self, "select");
        let (name, shape) = positions.add_to(&mut kernel, 1);
        let places = kernel.fill(&name, (&shape, DType::I64), pack_for(DType::I64.size()))?;

        let has_atomics = Kind::of(dtype).is_integer() && dtype.size() >= 4;
        let lane = Lanes { buffer: &places, range: 0..runs, len: runs };
        let sorted = || self.argsort(&lane, Direction::Ascending, runs);
        let (combine, order) = match combine {
            Combine::Add if has_atomics => ("ADD_AT_ONCE", self.allocate(DType::I64, 0)?),
            Combine::Add => ("ADD", sorted()?),
            Combine::Replace => ("REPLACE", sorted()?),
        };
        let mut kernel = Kernel::new(self, "select");
        let program = kernel.values(values);
        [&*target, &places, &order].into_iter().for_each(|buffer| kernel.buffer(buffer));
        kernel.counts([runs]);
        kernel.divisor(positions.run);
        kernel.space(kernel.merge(values.shape(), 0..values.shape().len()));
        kernel.launch(&format!("Scatter<{program}, {combine}>"), values.size())
    }

    /// The `values`, in row-major order, for which `mask` is true. It waits to learn how many they are.
    pub fn compress(self, values: &Values<'_>, mask: (&Buffer, &Layout)) -> Result<Buffer> {
        assert_eq!(*values.shape(), *mask.1.shape);
        self.keep(values.dtype(), mask, &|kernel| kernel.values(values))
    }

    /// The row-major positions, as `I64`, at which `mask` is true. It waits, as `compress` does.
    pub fn positions_of(self, mask: (&Buffer, &Layout)) -> Result<Buffer> {
        self.keep(DType::I64, mask, &add_indices)
    }

    /// The `I64`s from 0 up to `len`.
    pub fn indices(self, len: usize) -> Result<Buffer> {
        let mut kernel = Kernel::new(self, "select");
        let name = add_indices(&mut kernel);
        kernel.fill(&name, (&[len], DType::I64), pack_for(DType::I64.size()))
    }

    /// Keeps the values of the source that `add` adds to a kernel.
    fn keep(
        self,
        dtype: DType,
        (mask, layout): (&Buffer, &Layout),
        add: &dyn Fn(&mut Kernel) -> String,
    ) -> Result<Buffer> {
        assert_eq!(mask.dtype(), DType::Bool);
        let (none, blocks) = (self.allocate(dtype, 0)?, layout.size().div_ceil(THREADS * FLAGS));
        if blocks == 0 {
            return Ok(none);
        }
        let (counts, all) = (self.allocate(DType::I64, blocks)?, Layout::row_major(&[blocks]));
        let pass = |out: &Buffer| {
            let mut kernel = Kernel::new(self, "select");
            let values = add(&mut kernel);
            let column = kernel.array(mask, layout);
            kernel.buffer(&counts);
            kernel.buffer(out);
            kernel.counts([layout.size()]);
            kernel.space(kernel.merge(&layout.shape, 0..layout.shape.len()));
            kernel.launch_blocks(&format!("Compress<{values}, {column}, {FLAGS}>"), blocks)
        };
        pass(&none)?;
        self.scan_into(&Values::reading(&counts, &all), Reduction::Sum, 0, (&counts, &all))?;
        let mut total = [0; 8];
        counts.read(blocks - 1, &mut total)?;
        let out = self.allocate(dtype, u64::from_ne_bytes(total) as usize)?;
        if out.size() > 0 {
            pass(&out)?;
        }
        Ok(out)
    }
}

fn add_indices(kernel: &mut Kernel) -> String {
    kernel.words([0]);
    "Indices".into()
}
