//! Keeping the elements, or the positions, that a mask chooses.

use ndweave_core::{DType, Layout, Reduction};

use crate::driver::THREADS;
use crate::kernel::Kernel;
use crate::store::pack_for;
use crate::{Buffer, Card, Result, Values};

/// The elements that a thread of `Compress` looks at.
const FLAGS: usize = 4;

impl Card {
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
        kernel.fill(&name, (&[len], DType::I64), pack_for(DType::I64.itemsize()))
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
