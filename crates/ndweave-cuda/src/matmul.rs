//! Matrix products: putting strided arrays in cuBLAS's terms.

use ndweave_core::dtype::working;
use ndweave_core::{Dims, Layout, Number, Scalar};

use crate::driver::cublas::{Gemm, Matrices};
use crate::kernel::{Axis, merge};
use crate::{Buffer, Card, Result, Values};

/// Whether the rows of a layout's matrices are gapless, rather than the columns, and the step from
/// one to the next. `None` if cuBLAS cannot address them.
fn form(layout: &Layout) -> Option<(bool, usize)> {
    let ([rows, columns], [down, across]) =
        (*layout.shape.last_chunk()?, *layout.strides.last_chunk()?);
    let leading = |(len, step): (usize, isize), (count, between): (usize, isize)| {
        let leading = if count == 1 { len as isize } else { between };
        ((len == 1 || step == 1) && leading >= len as isize).then_some(leading as usize)
    };
    let batch = layout.shape.iter().zip(&layout.strides).rev().skip(2);
    batch.clone().all(|(&len, &stride)| len == 1 || stride >= 0).then_some(())?;
    let by_rows = leading((columns, across), (rows, down)).map(|leading| (true, leading));
    by_rows.or(leading((rows, down), (columns, across)).map(|leading| (false, leading)))
}

impl Card {
    /// Multiplies `[batch.., m, k]` by `[batch.., k, n]`, in any float or complex dtype. Half floats
    /// are summed in `f32`.
    ///
    /// `k` must not be zero. The result is row-major.
    pub fn matmul(self, a: (&Buffer, &Layout), b: (&Buffer, &Layout)) -> Result<Buffer> {
        let (dtype, last, mut shape) = (a.0.dtype(), a.1.shape.len() - 1, a.1.shape.clone());
        shape[last] = b.1.shape[last];
        let layout = Layout::row_major(&shape);
        let mut out = self.allocate(dtype, layout.size())?;
        let [zero, one] =
            [false, true].map(|value| Scalar::new(Number::Bool(value), working(dtype)));
        self.gemm(one, a, b, zero, (&mut out, &layout))?;
        Ok(out)
    }

    /// Overwrites `out` with `alpha` times what [`Card::matmul`] gives, plus `beta` times `out`, which
    /// is not read if `beta` is zero. The scalars are in the working dtype.
    pub fn gemm(
        self,
        alpha: Scalar,
        a: (&Buffer, &Layout),
        b: (&Buffer, &Layout),
        beta: Scalar,
        out: (&mut Buffer, &Layout),
    ) -> Result<()> {
        let arrays = [a, b, (&*out.0, out.1)];
        assert!(
            arrays.iter().all(|(buffer, _)| buffer.dtype() == a.0.dtype()) && !out.1.may_overlap()
        );
        if out.1.size() == 0 {
            return Ok(());
        }
        let [a, b, c] = arrays.map(|array| self.copy_if_awkward(array));
        let copies = [a?, b?, c?];
        let usable =
            [0, 1, 2].map(|k| copies[k].as_ref().map_or(arrays[k], |copy| (&copy.0, &copy.1)));
        self.multiply_all([alpha, beta], usable)?;
        match &copies[2] {
            Some((buffer, layout)) => {
                self.store_all(&[(&Values::reading(buffer, layout), out.0)], out.1)
            }
            None => Ok(()),
        }
    }

    /// A copy that cuBLAS can address, unless it can the array. What repeats is copied once.
    fn copy_if_awkward(
        self,
        (buffer, layout): (&Buffer, &Layout),
    ) -> Result<Option<(Buffer, Layout)>> {
        if form(layout).is_some() {
            return Ok(None);
        }
        let (mut distinct, batch) = (layout.clone(), layout.shape.len() - 2);
        (0..batch)
            .filter(|&axis| layout.strides[axis] == 0)
            .for_each(|axis| distinct.shape[axis] = 1);
        let dense = Layout::row_major(&distinct.shape);
        let copy = self.evaluate(&Values::reading(buffer, &distinct), &dense)?;
        Ok(Some((copy, dense.broadcast(&layout.shape))))
    }

    /// One call of cuBLAS takes the longest evenly spaced run of the batch.
    fn multiply_all(self, scalars: [Scalar; 2], arrays: [(&Buffer, &Layout); 3]) -> Result<()> {
        let (dtype, [a, _, out]) = (arrays[0].0.dtype(), arrays.map(|(_, layout)| layout));
        let (batch, &[m, n]) = out.shape.split_last_chunk().expect("a product takes matrices");
        let k = a.shape[batch.len() + 1];
        let mut axes =
            merge(batch, 0..batch.len(), &arrays.map(|(_, layout)| layout.strides.clone()));
        axes.sort_by_key(|axis| axis.len);
        let run = axes.pop().unwrap_or(Axis { len: 1, strides: [0; 3][..].into() });

        for number in 0..axes.iter().map(|axis| axis.len).product() {
            let digit = |rest: &mut usize, axis: &Axis| {
                Some(std::mem::replace(rest, *rest / axis.len) % axis.len)
            };
            let index: Dims = axes.iter().scan(number, digit).collect();
            let [a, b, out] = [0, 1, 2].map(|which| {
                let (buffer, layout) = arrays[which];
                let (transposed, leading) = form(layout).expect("awkward arrays were copied");
                let shift: usize =
                    axes.iter().zip(&index).map(|(axis, i)| i * axis.strides[which] as usize).sum();
                let address = buffer.origin(self, layout) + (shift * dtype.itemsize()) as u64;
                Matrices { address, transposed, leading, stride: run.strides[which] as usize }
            });
            // cuBLAS cannot transpose its result, but (a b)ᵀ is bᵀ aᵀ.
            let flipped = |x: Matrices| Matrices { transposed: !x.transposed, ..x };
            let (sides, matrices) = match out.transposed {
                true => ([n, k, m], [b, a, out].map(flipped)),
                false => ([m, k, n], [a, b, out]),
            };
            self.multiply(&Gemm { dtype, scalars, sides, count: run.len, matrices })?;
        }
        Ok(())
    }
}
