//! Softmax and its kin.

use ndweave_core::{Layout, Normalization};

use crate::driver::THREADS;
use crate::kernel::Kernel;
use crate::{Buffer, Card, Result, Values};

/// The values that a thread keeps in registers: `Share::V * Share::KEPT`.
const KEPT: usize = 16;

impl Card {
    /// Rescales each `lane` consecutive values, which are `F32` or `F64` and fill some last axes.
    ///
    /// The result is row-major.
    pub fn normalize(
        self,
        values: &Values<'_>,
        kind: Normalization,
        lane: usize,
    ) -> Result<Buffer> {
        let (shape, lanes) = (values.shape(), values.size() / lane);
        let fills = |&split: &usize| shape[split..].iter().product::<usize>() == lane;
        let split = (0..=shape.len()).find(fills).expect("a lane is whole axes");
        let (kind, eps) = match kind {
            Normalization::Softmax => ("SOFTMAX", 0.0),
            Normalization::LogSoftmax => ("LOG_SOFTMAX", 0.0),
            Normalization::Standardize(eps) => ("STANDARDIZE", eps),
        };
        // The order of the sums depends on this, so it must depend on nothing but the lane's length.
        let team = lane.div_ceil(KEPT).next_power_of_two().min(THREADS);

        let out = self.allocate(values.dtype(), values.size())?;
        let mut kernel = Kernel::new(self, "normalize");
        let program = kernel.values(values);
        let column = kernel.array(&out, &Layout::row_major(shape));
        kernel.counts([lanes, lane]);
        kernel.words([team.ilog2().into(), f64::to_bits(eps)]);
        kernel.space(kernel.merge(shape, 0..split));
        kernel.space(kernel.merge(shape, split..shape.len()));
        kernel.launch(&format!("Normalize<{program}, {kind}, {column}>"), lanes * team)?;
        Ok(out)
    }
}
