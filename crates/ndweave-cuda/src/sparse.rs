//! A sparse matrix times a dense one.

use ndweave_core::{DType, Layout};

use crate::kernel::{Kernel, type_name};
use crate::{Buffer, Card, Result};

/// The threads of a warp, which can exchange their sums.
const WARP: usize = 32;

impl Card {
    /// Multiplies a matrix that is compressed by rows, as its values, indices and pointers, by a vector or a matrix
    /// that has some columns. All are row-major, and the indices are within `dense`.
    pub fn sparse_times_dense(
        self,
        matrix: [(&Buffer, &Layout); 3],
        dense: (&Buffer, &Layout),
    ) -> Result<Buffer> {
        let [values, indices, pointers] = matrix;
        let (dtype, index) = (values.0.dtype(), indices.0.dtype());
        assert!(dtype == dense.0.dtype() && index == pointers.0.dtype());
        let (rows, width) = (pointers.1.size() - 1, dense.1.shape.get(1).copied().unwrap_or(1));
        // Neighbouring threads read neighbouring elements: of a wide dense row, or else of a sparse one.
        let team = (values.1.size() / rows).clamp(1, WARP.div_ceil(width)).next_power_of_two();

        let (out, mut kernel) = (self.allocate(dtype, rows * width)?, Kernel::new(self, "sparse"));
        for (buffer, layout) in [values, indices, pointers, dense] {
            assert!(layout.is_row_major());
            kernel.pointer(buffer, layout);
        }
        kernel.buffer(&out);
        kernel.counts([rows * width, team]);
        kernel.divisor(width);
        // Signed integers may not wrap in C++.
        let dtype = if dtype == DType::I64 { DType::U64 } else { dtype };
        kernel.launch(
            &format!("SparseTimesDense<{}, {}>", type_name(dtype), type_name(index)),
            rows * width * team,
        )?;
        Ok(out)
    }
}
