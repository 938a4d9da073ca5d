//! Single operations on a few elements of any layout and dtype. Awkward operands are first packed on the stack.

mod index;
mod sums;

use std::mem::MaybeUninit;
use std::{ptr, slice};

use ndweave_core::{DType, Native, Op, Scalar, Signature, Strides, dtype, per_axis, same, volume};

use crate::kernels::{self, Kernel};
use crate::memory::{Buffer, by_width};
use crate::simd::Level;
use crate::tile::TILE;

/// Room for a tile of any dtype.
type Scratch = MaybeUninit<[u128; TILE]>;

/// Where some elements are in a buffer.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The position of the first.
    pub start: usize,
    /// The length of each axis.
    pub shape: &'a [usize],
    /// The step along each axis, unless they are side by side in row-major order.
    pub strides: Option<&'a [isize]>,
}

impl Place<'_> {
    #[inline(always)]
    fn is_within(&self, len: usize) -> bool {
        let Some(strides) = self.strides else { return self.start + volume(self.shape) <= len };
        let (mut least, mut most) = (self.start as isize, self.start as isize);
        for (&len, &stride) in self.shape.iter().zip(strides) {
            let reach = (len as isize - 1).wrapping_mul(stride);
            (least, most) = (least.wrapping_add(reach.min(0)), most.wrapping_add(reach.max(0)));
        }
        strides.len() == self.shape.len()
            && volume(self.shape) > 0
            && least >= 0
            && (most as usize) < len
    }

    #[inline(always)]
    fn stride(&self, axis: usize) -> isize {
        self.strides
            .map_or_else(|| volume(&self.shape[axis + 1..]) as isize, |strides| strides[axis])
    }

    /// Its strides once it is broadcast to `shape`. Panics if it cannot be.
    #[inline(always)]
    fn stretched(&self, shape: &[usize]) -> Strides {
        let missing = shape.len().checked_sub(self.shape.len()).expect("it broadcasts");
        per_axis(shape.len(), |axis| match axis.checked_sub(missing) {
            Some(own) if self.shape[own] != 1 => {
                assert!(self.shape[own] == shape[axis]);
                self.stride(own)
            }
            _ => 0,
        })
    }
}

/// Valid elements of one dtype, which are borrowed.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    first: *const u8,
    dtype: DType,
    place: Place<'a>,
}

impl<'a> Piece<'a> {
    /// A truth value of rank 0, to be replaced where it stays. At this size moving a piece costs as much as the arithmetic.
    pub const BLANK: Piece<'static> = Piece {
        first: &0,
        dtype: DType::Bool,
        place: Place { start: 0, shape: &[], strides: None },
    };

    /// Becomes the elements at `place`, unless they are not all within `buffer`.
    #[inline(always)]
    pub fn show(&mut self, buffer: &'a Buffer, place: Place<'a>) -> Option<()> {
        place.is_within(buffer.size()).then(
            #[inline(always)]
            || {
                self.first = buffer.as_ptr().wrapping_add(place.start * buffer.dtype().itemsize());
                (self.dtype, self.place.shape, self.place.strides) =
                    (buffer.dtype(), place.shape, place.strides);
            },
        )
    }

    /// Becomes one element, of rank 0.
    #[inline(always)]
    pub fn show_one(&mut self, scalar: &'a Scalar) {
        (self.first, self.dtype) = (scalar.bytes().as_ptr(), scalar.dtype());
        (self.place.shape, self.place.strides) = (&[], None);
    }

    /// The length of each axis.
    #[inline(always)]
    pub fn shape(&self) -> &'a [usize] {
        self.place.shape
    }

    #[inline(always)]
    fn is_packed(&self, shape: &[usize], dtype: DType) -> bool {
        self.dtype == dtype && self.place.strides.is_none() && same(self.place.shape, shape)
    }

    /// The address of its elements as `dtype`, broadcast to `shape` and side by side. That may be in `scratch`.
    #[inline(always)]
    fn packed(&self, shape: &[usize], dtype: DType, scratch: &mut Scratch) -> *const u8 {
        if self.is_packed(shape, dtype) {
            return self.first;
        }
        assert!(volume(shape) <= TILE);
        // SAFETY: the scratch has room for a tile.
        unsafe { self.pack(shape, dtype, scratch.as_mut_ptr().cast()) };
        scratch.as_ptr().cast()
    }

    /// # Safety
    ///
    /// `out` is aligned, has room for `shape` elements of `dtype`, which are at most a tile, and is not the piece's.
    #[inline(never)]
    unsafe fn pack(&self, shape: &[usize], dtype: DType, out: *mut u8) {
        // SAFETY: `show` checked the source.
        unsafe {
            if self.dtype == dtype {
                return copy_between(
                    dtype,
                    (self.first, &self.place),
                    (out, &Place { start: 0, shape, strides: None }),
                );
            }
            let mut scratch = Scratch::uninit();
            let from = self.packed(shape, self.dtype, &mut scratch);
            kernels::cast(Level::current(), self.dtype, dtype)(
                volume(shape),
                out,
                from,
                from,
                from,
            );
        }
    }

    /// Its elements as `T`s, broadcast to `shape` and side by side.
    #[inline(always)]
    fn as_slice<'s, T: Native>(&'s self, shape: &[usize], scratch: &'s mut Scratch) -> &'s [T] {
        // SAFETY: that is a run of so many, in the piece or the scratch, and both are borrowed.
        unsafe {
            slice::from_raw_parts(self.packed(shape, T::STORED_AS, scratch).cast(), volume(shape))
        }
    }

    /// Fills `out` with its elements, broadcast to `shape`.
    pub fn copy_to(&self, shape: &[usize], out: &mut Buffer) {
        assert!(out.size() == volume(shape) && out.size() <= TILE);
        // SAFETY: that is the room, and `out` is borrowed mutably.
        unsafe { self.pack(shape, out.dtype(), out.as_mut_ptr()) }
    }
}

/// Copies the elements of one place, broadcast, to another. Each comes with the address of its first.
///
/// # Safety
///
/// As for [`copy`].
#[inline(always)]
unsafe fn copy_between(
    dtype: DType,
    (from, source): (*const u8, &Place<'_>),
    (to, target): (*mut u8, &Place<'_>),
) {
    let (copy, shape) = (by_width!(dtype.itemsize(), copy), target.shape);
    // SAFETY: the caller's promise, and stretching only repeats elements.
    unsafe {
        match (source.shape, shape) {
            ([], _) if target.strides.is_none() => copy(&[volume(shape)], [&[0], &[1]], from, to),
            (&[own], &[len]) if own == len => {
                copy(shape, [&[source.stride(0)], &[target.stride(0)]], from, to)
            }
            _ => copy(shape, [&source.stretched(shape), &target.stretched(shape)], from, to),
        }
    }
}

/// Copies an array of `shape` from one place to another, each with its strides.
///
/// # Safety
///
/// Both are valid for those elements of `W` bytes, and don't overlap.
unsafe fn copy<const W: usize>(
    shape: &[usize],
    strides: [&[isize]; 2],
    from: *const u8,
    to: *mut u8,
) {
    let (from, to) = (from.cast::<[u8; W]>(), to.cast::<[u8; W]>());
    // SAFETY: the caller's promise.
    unsafe {
        let row = |len: usize,
                   [step, out_step]: [isize; 2],
                   from: *const [u8; W],
                   to: *mut [u8; W]| match (step, out_step) {
            (1, 1) if len * W > 64 => to.copy_from_nonoverlapping(from, len),
            (0, 1) if len * W > 64 && *from == [0; W] => to.write_bytes(0, len),
            (0, 1) if len * W > 64 => (*ptr::slice_from_raw_parts_mut(to, len)).fill(*from),
            (1, 1) if len * W >= 32 => {
                // Two copies of a fixed size, which may overlap, take less time than a loop or a call.
                for at in [0, len * W - 32] {
                    to.byte_add(at)
                        .cast::<[u8; 32]>()
                        .write(from.byte_add(at).cast::<[u8; 32]>().read());
                }
            }
            _ => {
                let (mut from, mut to) = (from, to);
                // Four at a time, since the compiler doesn't unroll a loop whose steps it doesn't know.
                for _ in 0..len / 4 {
                    let four = [0, 1, 2, 3].map(|i| *from.offset(i * step));
                    (0..4).for_each(|i| *to.offset(i as isize * out_step) = four[i]);
                    (from, to) = (from.wrapping_offset(4 * step), to.wrapping_offset(4 * out_step));
                }
                (0..len as isize % 4)
                    .for_each(|i| *to.offset(i * out_step) = *from.offset(i * step));
            }
        };
        let steps = |axis: usize| strides.map(|strides| strides[axis]);
        let at = |i: usize| {
            (from.offset(i as isize * strides[0][0]), to.offset(i as isize * strides[1][0]))
        };
        match *shape {
            [] => *to = *from,
            [len] => row(len, steps(0), from, to),
            [rows, len] => (0..rows).map(at).for_each(|(from, to)| row(len, steps(1), from, to)),
            [count, ..] => (0..count).map(at).for_each(|(from, to)| {
                copy::<W>(&shape[1..], strides.map(|all| &all[1..]), from.cast(), to.cast())
            }),
        }
    }
}

/// Writes `op` of the `operands`, as its operand `dtype` and broadcast to `shape`, to `out`.
///
/// # Safety
///
/// `dtype` is an operand dtype of `op` and no half float. `out` is aligned, has room for the results, and is no operand.
#[inline(always)]
unsafe fn compute<const N: usize>(
    op: Op,
    dtype: DType,
    shape: &[usize],
    operands: &[Piece<'_>; N],
    out: *mut u8,
) {
    /// Only this has scratch memory, each page of which is touched on the way in.
    #[inline(never)]
    unsafe fn packing<const N: usize>(
        kernel: Kernel,
        forms: [(&[usize], DType); N],
        operands: &[Piece<'_>; N],
        len: usize,
        out: *mut u8,
    ) {
        let (mut scratch, mut runs) = ([const { Scratch::uninit() }; N], [ptr::null(); N]);
        for k in 0..N {
            runs[k] = operands[k].packed(forms[k].0, forms[k].1, &mut scratch[k]);
        }
        // SAFETY: the operands are now in the form that the loop is for.
        unsafe { kernel(len, out, runs[0], runs[1 % N], runs[2 % N]) }
    }
    let (level, mut scalars) = (Level::current(), 0);
    for (k, operand) in operands.iter().enumerate() {
        scalars |= u8::from(operand.shape().is_empty()) << k;
    }
    let (kernel, scalars) = match kernels::apply(level, op, dtype, scalars) {
        Some(kernel) => (kernel, scalars),
        None => (kernels::apply(level, op, dtype, 0).expect("there is always this form"), 0),
    };
    let (mut forms, mut are_packed) = ([(shape, dtype); N], true);
    for k in 0..N {
        forms[k] = (if scalars >> k & 1 == 0 { shape } else { &[] }, op.operand_dtype(k, dtype));
        are_packed &= operands[k].is_packed(forms[k].0, forms[k].1);
    }
    // SAFETY: the operands are, or will be, in the form that the loop is for. The rest is the caller's promise.
    unsafe {
        match are_packed {
            true => kernel(
                volume(shape),
                out,
                operands[0].first,
                operands[1 % N].first,
                operands[2 % N].first,
            ),
            false => packing(kernel, forms, operands, volume(shape), out),
        }
    }
}

impl Buffer {
    /// Becomes `op` of the `operands`, as its operand `dtype`, which is no half float. They broadcast to `shape`.
    #[inline(always)]
    pub fn compute<const N: usize>(
        &mut self,
        op: Op,
        dtype: DType,
        shape: &[usize],
        operands: &[Piece<'_>; N],
    ) {
        let signature = Signature { operand: dtype, result: self.dtype() };
        assert!(
            op.arity() == N
                && op.signature(dtype) == Some(signature)
                && dtype == dtype::working(dtype)
        );
        assert!(self.size() == volume(shape));
        // SAFETY: that was checked, and `self` is borrowed mutably.
        unsafe { compute(op, dtype, shape, operands, self.as_mut_ptr()) }
    }

    /// Replaces the elements at `place`, which are distinct and at most a tile, by the binary `op` of them and `operand`,
    /// or with no `op` by `operand`. False, with nothing changed, means that a program must do it instead.
    pub fn update_at(&mut self, place: Place<'_>, op: Option<Op>, operand: &Piece<'_>) -> bool {
        let (dtype, shape, mut scratch) = (self.dtype(), place.shape, Scratch::uninit());
        let is_closed = |op: Op| {
            op.arity() == 2
                && op.signature(dtype) == Some(Signature { operand: dtype, result: dtype })
        };
        if !place.is_within(self.size())
            || volume(shape) > TILE
            || op.is_some_and(|op| !is_closed(op) || dtype != dtype::working(dtype))
        {
            return false;
        }
        let first = self.as_mut_ptr().wrapping_add(place.start * dtype.itemsize());
        // SAFETY: the place is within `self`, which is borrowed mutably and so is not the operand's. The scratch has room for a tile.
        unsafe {
            let gapless = Place { start: 0, shape, strides: None };
            let (new, from) = match op {
                None if operand.dtype == dtype => (operand.first, operand.place),
                None => (operand.packed(shape, dtype, &mut scratch), gapless),
                Some(op) => {
                    compute(
                        op,
                        dtype,
                        shape,
                        &[Piece { first, dtype, place }, *operand],
                        scratch.as_mut_ptr().cast(),
                    );
                    (scratch.as_ptr().cast(), gapless)
                }
            };
            copy_between(dtype, (new, &from), (first, &place));
        }
        true
    }
}
