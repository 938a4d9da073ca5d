//! One operation on small, contiguous operands, for which building a program would be most of the work.

use ndweave_core::{Op, Scalar, Signature, dtype};

use crate::kernels;
use crate::memory::Buffer;
use crate::simd::Level;

/// An operand of [`apply`].
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// A buffer's elements from this position on.
    Run(&'a Buffer, usize),
    /// One value for every element.
    Scalar(&'a Scalar),
}

/// Applies `op` to `len` elements. `None` means that a program must do it instead: an operand
/// needs a cast, there is no loop for this form, or memory has run out.
#[inline]
pub fn apply(op: Op, signature: Signature, len: usize, operands: &[Operand<'_>]) -> Option<Buffer> {
    assert!(operands.len() == op.arity() && op.signature(signature.operand) == Some(signature));
    let (mut pointers, mut scalars) = ([std::ptr::null(); 3], 0);
    for (k, operand) in operands.iter().enumerate() {
        let dtype;
        (dtype, pointers[k]) = match *operand {
            Operand::Run(buffer, start) => {
                assert!(start <= buffer.size() && len <= buffer.size() - start);
                (buffer.dtype(), buffer.as_ptr().wrapping_add(start * buffer.dtype().size()))
            }
            Operand::Scalar(scalar) => {
                scalars |= 1 << k;
                (scalar.dtype(), scalar.bytes().as_ptr())
            }
        };
        let wanted =
            if k < op.conditions() { ndweave_core::DType::Bool } else { signature.operand };
        if dtype != wanted || dtype != dtype::working(dtype) {
            return None;
        }
    }
    let kernel = kernels::apply(Level::current(), op, signature.operand, scalars)?;
    let mut out = Buffer::new(signature.result, len).ok()?;
    let [a, b, c] = pointers;
    // SAFETY: the operands' dtypes, forms and lengths were checked above, and `out` is new.
    unsafe { kernel(len, out.as_mut_ptr(), a, b, c) };
    Some(out)
}
