//! The shapes of a matrix product.

use ndweave_core::Layout;

use crate::error::{Result, ensure};
use crate::shape::Shape;

/// The lengths in a product of `[batch.., m, k]` by `[batch.., k, n]`. A vector counts as one row on the
/// left, and as one column on the right.
#[expect(missing_docs, reason = "the struct describes them")]
pub struct Sides {
    pub batch: Shape,
    pub m: usize,
    pub k: usize,
    pub n: usize,
    /// The shape of the product, which has no axis for a vector.
    pub result: Shape,
}

impl Sides {
    /// Checks that arrays of these shapes can be multiplied.
    pub fn of(left: &Shape, right: &Shape) -> Result<Sides> {
        ensure!(
            left.rank() > 0 && right.rank() > 0,
            Shape,
            "cannot multiply {left} by {right}: use `*` for rank 0"
        );
        let k = Sides::inner(left, right)?;
        let batch = left.slice(0, -2).broadcast(&right.slice(0, -2))?;
        let m = left.iter().copied().nth_back(1);
        let n = right.last().copied().filter(|_| right.rank() > 1);
        let result = batch.iter().copied().chain(m).chain(n).collect::<Shape>().checked()?;
        Ok(Sides { batch, m: m.unwrap_or(1), k, n: n.unwrap_or(1), result })
    }

    /// Checks `k` alone. Neither shape has rank 0.
    pub fn inner(left: &Shape, right: &Shape) -> Result<usize> {
        let (k, rows) = (left[left.rank() - 1], right[right.rank().saturating_sub(2)]);
        ensure!(
            k == rows,
            Shape,
            "cannot multiply {left} by {right}: inner lengths {k} and {rows} must match"
        );
        Ok(k)
    }

    /// The layouts of the factors and of the result, as the kernel wants them: of one rank and batch.
    pub(crate) fn layouts(&self, a: &Layout, b: &Layout, out: &Layout) -> Result<[Layout; 3]> {
        let Sides { m, k, n, .. } = *self;
        let stretch = |layout: &Layout, matrix: [usize; 2]| {
            Ok(layout.broadcast(&self.batch.concat(matrix).checked()?))
        };
        let reshape = |layout: &Layout, shape: &[usize]| {
            layout.reshape(shape).expect("only axes of length 1 are added")
        };
        let b = if b.shape.len() == 1 { &reshape(b, &[k, 1]) } else { b };
        // A batch times one matrix is one tall product.
        let rows = self.batch.product() * m;
        if b.shape.len() == 2
            && let (Some(a), Some(out)) = (a.reshape(&[rows, k]), out.reshape(&[rows, n]))
        {
            return Ok([a, b.clone(), out]);
        }
        let [a, b]: [Result<_>; 2] = [stretch(a, [m, k]), stretch(b, [k, n])];
        Ok([a?, b?, reshape(out, &self.batch.concat([m, n]))])
    }
}
