//! One operation on small, contiguous operands, for which building a program would be most of the work.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::Pod;
use ndweave_core::{DType, Op, Scalar, Signature, dtype};
use num_traits::Float;

use crate::kernels::{self, Kernel};
use crate::memory::Buffer;
use crate::simd::{Level, vectorize};

/// An operand of a [`Call`].
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// A buffer's elements from this position on.
    Run(&'a Buffer, usize),
    /// One value for every element.
    Scalar(&'a Scalar),
    /// A buffer's element at this position, for every element.
    Element(&'a Buffer, usize),
}

impl Operand<'_> {
    /// Its dtype, its address, and whether it is one element. Panics unless a run has `len` elements.
    #[inline(always)]
    fn locate(self, len: usize) -> (DType, *const u8, bool) {
        let (buffer, start, is_one) = match self {
            Operand::Scalar(scalar) => return (scalar.dtype(), scalar.bytes().as_ptr(), true),
            Operand::Run(buffer, start) => (buffer, start, false),
            Operand::Element(buffer, position) => (buffer, position, true),
        };
        assert!(start <= buffer.size() && (if is_one { 1 } else { len }) <= buffer.size() - start);
        (buffer.dtype(), buffer.as_ptr().wrapping_add(start * buffer.dtype().itemsize()), is_one)
    }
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
    /// The call that applies `op` in `dtype` to `len` elements. `None` means that a program must do it instead:
    /// an operand needs a cast, or there is no loop for this form.
    #[inline(always)]
    pub fn new(op: Op, dtype: DType, len: usize, operands: &[Operand<'a>]) -> Option<Call<'a>> {
        let signature = op.signature(dtype).filter(|signature| signature.operand == dtype)?;
        assert!(operands.len() == op.arity());
        let (mut pointers, mut scalars) = ([std::ptr::null(); 3], 0);
        for (k, operand) in operands.iter().enumerate() {
            let (dtype, pointer, is_one) = operand.locate(len);
            pointers[k] = pointer;
            scalars |= u8::from(is_one) << k;
            let wanted = op.operand_dtype(k, signature.operand);
            if dtype != wanted || dtype != dtype::working(dtype) {
                return None;
            }
        }
        // A unary loop prefetches from its unused operands, which is slow at an unmapped address.
        let first = pointers[0];
        pointers[operands.len()..].fill(first);
        let kernel = kernels::apply(Level::current(), op, signature.operand, scalars)?;
        Some(Call {
            kernel,
            operands: pointers,
            len,
            result: signature.result,
            borrowed: PhantomData,
        })
    }

    /// The dtype of the result.
    #[inline(always)]
    pub fn dtype(&self) -> DType {
        self.result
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

/// `op` of single elements of its operand dtype, by the loop that arrays have. Half floats have none.
#[inline]
pub fn on_scalars<const N: usize>(op: Op, operands: [&Scalar; N]) -> Option<Scalar> {
    let dtype = operands[0].dtype();
    let signature = op.signature(dtype).filter(|signature| signature.operand == dtype)?;
    let are_alike = operands.iter().all(|operand| operand.dtype() == dtype);
    if N != op.arity() || op.conditions() > 0 || !are_alike || dtype != dtype::working(dtype) {
        return None;
    }
    let kernel = kernels::apply(Level::current(), op, dtype, 0)?;
    let ([a, b], mut words) = ([0, N - 1].map(|k| operands[k].bytes().as_ptr()), [0; 2]);
    // SAFETY: the loop is for this dtype, and the words have room for any element.
    unsafe { kernel(1, words.as_mut_ptr().cast(), a, b, a) };
    Some(Scalar::from_words(words, signature.result))
}

/// The most bytes that an operation in place computes at once.
const SCRATCH_BYTES: usize = 4096;

/// Adds or subtracts the first of `terms`. These are the commonest updates, and so have loops that need no
/// scratch memory.
fn accumulate<T: Float + Pod>(totals: &mut [u8], op: Op, terms: &[T]) {
    let pairs = bytemuck::cast_slice_mut::<u8, T>(totals).iter_mut().zip(terms);
    match op {
        Op::Add => vectorize!(
            Level::current(),
            for (total, &term) in pairs {
                *total = *total + term
            }
        ),
        _ => vectorize!(
            Level::current(),
            for (total, &term) in pairs {
                *total = *total - term
            }
        ),
    }
}

impl Buffer {
    /// Replaces the elements in `range` by the binary `op` of them and `operand`, or with no `op` by
    /// `operand`. False, with nothing changed, means that a program must do it instead.
    #[inline]
    pub fn update(&mut self, range: Range<usize>, op: Option<Op>, operand: Operand<'_>) -> bool {
        let (dtype, (given, mut from, is_one)) = (self.dtype(), operand.locate(range.len()));
        let width = dtype.itemsize();
        if given != dtype {
            return false;
        }
        let target = &mut self.as_mut_bytes()[range.start * width..range.end * width];
        let Some(op) = op else {
            if is_one && range.len() > 1 {
                return false;
            }
            // SAFETY: the operand has as many valid elements of this dtype, and is not in `self`, which
            // is borrowed mutably.
            unsafe { target.as_mut_ptr().copy_from_nonoverlapping(from, target.len()) };
            return true;
        };
        if let (Op::Add | Op::Subtract, DType::F32 | DType::F64, Operand::Run(terms, start)) =
            (op, dtype, operand)
        {
            match dtype {
                DType::F32 => accumulate::<f32>(target, op, &terms.as_slice()[start..]),
                _ => accumulate::<f64>(target, op, &terms.as_slice()[start..]),
            }
            return true;
        }
        let is_closed = op.signature(dtype) == Some(Signature { operand: dtype, result: dtype });
        if op.arity() != 2 || !is_closed || dtype != dtype::working(dtype) {
            return false;
        }
        let Some(kernel) = kernels::apply(Level::current(), op, dtype, u8::from(is_one) << 1)
        else {
            return false;
        };
        // A loop's result may not be one of its operands.
        let mut scratch = MaybeUninit::<[u128; SCRATCH_BYTES / 16]>::uninit();
        let scratch = scratch.as_mut_ptr().cast::<u8>();
        for part in target.chunks_mut(SCRATCH_BYTES) {
            let (own, bytes) = (part.as_mut_ptr(), part.len());
            // SAFETY: the loop is for this dtype and form. The scratch is aligned, has room for the part,
            // and holds valid elements once the loop has run.
            unsafe {
                kernel(bytes >> width.trailing_zeros(), scratch, own, from, own);
                own.copy_from_nonoverlapping(scratch, bytes);
            }
            from = from.wrapping_add(if is_one { 0 } else { bytes });
        }
        true
    }
}
