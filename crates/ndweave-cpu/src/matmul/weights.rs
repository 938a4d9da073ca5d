//! Factors that stand for `f32`s, but may be held in fewer bytes and have a scale.

use std::slice;

use fearless_simd::prelude::*;
use ndweave_core::DType;
use ndweave_core::number::{bf16, f16};

use super::Matrix;
use crate::simd::{Level, vectorize};

/// A matrix whose elements are converted to `f32`, and then multiplied by their scales.
#[derive(Clone, Copy)]
pub(super) struct Weights {
    /// `F32`, `F16`, `BF16` or `I8`.
    pub dtype: DType,
    /// Its strides count bytes.
    pub elements: Matrix<u8>,
    /// One stride is 0, and the other is 0 or 1. For `F32` they are all 1.
    pub scales: Matrix<f32>,
    /// Whether its columns are more nearly gapless than its rows, in the whole that this is part of.
    pub by_columns: bool,
}

/// Evaluates `$body` with `$W` as the [`Weight`] of this dtype.
macro_rules! with_weight {
    ($dtype:expr, $W:ident => $body:expr) => {
        ndweave_core::with_native!(@match $dtype, $W, $body,
            F32 f32, F16 ndweave_core::number::f16, BF16 ndweave_core::number::bf16, I8 i8)
    };
}

pub(super) use with_weight;

impl Weights {
    /// The scales of a matrix that has none.
    pub const UNSCALED: Matrix<f32> =
        Matrix { ptr: std::ptr::from_ref(&1.0).cast_mut(), shape: [1, 1], strides: [0, 0] };

    pub fn part(&self, corner: [usize; 2], shape: [usize; 2]) -> Weights {
        let (elements, scales) =
            (self.elements.part(corner, shape), self.scales.part(corner, shape));
        Weights { elements, scales, ..*self }
    }

    pub fn t(&self) -> Weights {
        let (elements, scales) = (self.elements.t(), self.scales.t());
        Weights { dtype: self.dtype, elements, scales, by_columns: !self.by_columns }
    }

    /// Whether its rows, or else its columns, have no gaps.
    pub fn is_gapless(&self) -> bool {
        self.elements.strides[usize::from(!self.by_columns)] == self.dtype.itemsize() as isize
    }

    /// The elements, which are `F32`.
    pub fn floats(&self) -> Matrix<f32> {
        let Matrix { ptr, shape, strides } = self.elements;
        Matrix {
            ptr: ptr.cast(),
            shape,
            strides: strides.map(|bytes| bytes / size_of::<f32>() as isize),
        }
    }

    /// The values as `F32`: where they are, or else in `room`, which has [`room_for`] them.
    ///
    /// # Safety
    ///
    /// The elements and the scales are initialised, and nothing writes them meanwhile.
    pub unsafe fn widened(&self, room: &mut [f32]) -> Weights {
        if self.dtype == DType::F32 {
            return *self;
        }
        let rows = if self.by_columns { self.t() } else { *self };
        // Kernels go by which strides are 1, so a lone column at an edge must not look gapless.
        let (shape, pitch) = (rows.elements.shape, rows.elements.shape[1].max(2));
        // SAFETY: passed on to the caller.
        unsafe { rows.copy_to(room, pitch) };
        let strides = [pitch, 1].map(|step| (step * size_of::<f32>()) as isize);
        let elements = Matrix { ptr: room.as_mut_ptr().cast(), shape, strides };
        let wide =
            Weights { dtype: DType::F32, elements, scales: Weights::UNSCALED, by_columns: false };
        if self.by_columns { wide.t() } else { wide }
    }

    /// Writes the values as rows that are `pitch` apart.
    ///
    /// # Safety
    ///
    /// As for [`Weights::widened`].
    pub unsafe fn copy_to(&self, out: &mut [f32], pitch: usize) {
        // SAFETY: passed on to the caller.
        with_weight!(self.dtype, W => vectorize!(Level::current(), simd => unsafe {
            copy_rows::<_, W>(simd, self, out, pitch)
        }))
    }
}

/// The elements that [`Weights::widened`] may take.
pub(super) fn room_for(dtype: DType, [rows, columns]: [usize; 2]) -> usize {
    if dtype == DType::F32 { 0 } else { rows.max(2) * columns.max(2) }
}

/// As [`Weights::copy_to`].
#[inline(always)]
unsafe fn copy_rows<S: Simd, W: Weight>(simd: S, from: &Weights, out: &mut [f32], pitch: usize) {
    let (Weights { elements, scales, .. }, lanes) = (from, S::f32s::LEN);
    let [rows, columns] = elements.shape;
    let whole =
        if elements.strides[1] == size_of::<W>() as isize { columns / lanes * lanes } else { 0 };
    for i in 0..rows {
        let row = &mut out[i * pitch..][..columns];
        // SAFETY: passed on to the caller. Each vector is of neighbours in row `i`.
        unsafe {
            for j in (0..whole).step_by(lanes) {
                let scale = match scales.strides[1] {
                    0 => S::f32s::splat(simd, *scales.at(i, 0)),
                    _ => f32::load(simd, scales.at(i, j)),
                };
                (W::load(simd, elements.at(i, j).cast()) * scale)
                    .store_slice(&mut row[j..][..lanes]);
            }
            for (j, value) in row.iter_mut().enumerate().skip(whole) {
                *value = elements.at(i, j).cast::<W>().read().widen() * *scales.at(i, j);
            }
        }
    }
}

/// An element that converts to `f32` exactly.
pub(super) trait Weight: Copy {
    fn widen(self) -> f32;

    /// # Safety
    ///
    /// `from` has a vector's worth of initialised elements.
    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, from: *const Self) -> S::f32s {
        // SAFETY: passed on to the caller.
        unsafe { load_each(simd, from) }
    }
}

/// As [`Weight::load`], in a form that the compiler vectorises.
#[inline(always)]
unsafe fn load_each<S: Simd, W: Weight>(simd: S, from: *const W) -> S::f32s {
    // SAFETY: passed on to the caller.
    S::f32s::from_fn(
        simd,
        #[inline(always)]
        |lane| unsafe { from.add(lane).read() }.widen(),
    )
}

impl Weight for f32 {
    #[inline(always)]
    fn widen(self) -> f32 {
        self
    }

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, from: *const f32) -> S::f32s {
        // SAFETY: passed on to the caller.
        S::f32s::from_slice(simd, unsafe { slice::from_raw_parts(from, S::f32s::LEN) })
    }
}

impl Weight for i8 {
    #[inline(always)]
    fn widen(self) -> f32 {
        self.into()
    }
}

impl Weight for bf16 {
    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }
}

impl Weight for f16 {
    /// Without a branch or a call, unlike `to_f32`.
    #[inline(always)]
    fn widen(self) -> f32 {
        /// Two to the difference of the formats' exponent biases.
        const REBIAS: f32 = f32::from_bits((127 + 112) << 23);
        let bits = u32::from(self.to_bits());
        let size = f32::from_bits((bits & 0x7fff) << 13) * REBIAS;
        let special = if bits & 0x7c00 == 0x7c00 { f32::INFINITY.to_bits() } else { 0 };
        f32::from_bits(size.to_bits() | special | (bits & 0x8000) << 16)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, from: *const f16) -> S::f32s {
        use std::arch::x86_64::{_mm256_cvtph_ps, _mm512_cvtph_ps};

        // SAFETY: passed on to the caller. Only AVX2 and AVX-512 have vectors so long, and both imply F16C.
        unsafe {
            match S::f32s::LEN {
                8 => {
                    let wide = _mm256_cvtph_ps(std::ptr::read_unaligned(from.cast()));
                    f32::load(simd, (&raw const wide).cast())
                }
                16 => {
                    let wide = _mm512_cvtph_ps(std::ptr::read_unaligned(from.cast()));
                    f32::load(simd, (&raw const wide).cast())
                }
                _ => load_each(simd, from),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_float_widens_exactly() {
        for half in (0..=u16::MAX).map(f16::from_bits) {
            let (ours, theirs) = (half.widen(), half.to_f32());
            assert!(
                ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan(),
                "{half}"
            );
        }
    }
}
