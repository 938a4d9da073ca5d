//! One operation on small, contiguous operands, for which building a program would be most of the work.

use std::marker::PhantomData;

use ndweave_core::{DType, Op, Scalar, Signature, dtype};

use crate::kernels::{self, Kernel};
use crate::memory::Buffer;
use crate::simd::Level;

/// An operand of a [`Call`].
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// A buffer's elements from this position on.
    Run(&'a Buffer, usize),
    /// One value for every element.
    Scalar(&'a Scalar),
}

/// An operation's loop, with its operands.
pub struct Call<'a> {
    kernel: Kernel,
    operands: [*const u8; 3],
    len: usize,
    result: DType,
    borrowed: PhantomData<Operand<'a>>,
}

impl<'a> Call<'a> {
    /// The call that applies `op` to `len` elements. `None` means that a program must do it instead:
    /// an operand needs a cast, or there is no loop for this form.
    #[inline(always)]
    pub fn new(
        op: Op,
        signature: Signature,
        len: usize,
        operands: &[Option<Operand<'a>>; 3],
    ) -> Option<Call<'a>> {
        assert!(op.signature(signature.operand) == Some(signature));
        let (mut pointers, mut scalars) = ([std::ptr::null(); 3], 0);
        for k in 0..op.arity() {
            let dtype;
            (dtype, pointers[k]) = match operands[k]? {
                Operand::Run(buffer, start) => {
                    assert!(start <= buffer.size() && len <= buffer.size() - start);
                    (
                        buffer.dtype(),
                        buffer.as_ptr().wrapping_add(start * buffer.dtype().itemsize()),
                    )
                }
                Operand::Scalar(scalar) => {
                    scalars |= 1 << k;
                    (scalar.dtype(), scalar.bytes().as_ptr())
                }
            };
            let wanted = op.operand_dtype(k, signature.operand);
            if dtype != wanted || dtype != dtype::working(dtype) {
                return None;
            }
        }
        // A unary loop prefetches from its unused operands, which is slow at an unmapped address.
        let first = pointers[0];
        pointers[op.arity()..].fill(first);
        let kernel = kernels::apply(Level::current(), op, signature.operand, scalars)?;
        Some(Call {
            kernel,
            operands: pointers,
            len,
            result: signature.result,
            borrowed: PhantomData,
        })
    }

    /// Fills `out`, which has the result's dtype and length.
    #[inline(always)]
    pub fn run(self, out: &mut Buffer) {
        assert!(out.dtype() == self.result && out.size() == self.len);
        let [a, b, c] = self.operands;
        // SAFETY: `new` checked the operands, which are still borrowed and so are not `out`.
        unsafe { (self.kernel)(self.len, out.as_mut_ptr(), a, b, c) }
    }
}
