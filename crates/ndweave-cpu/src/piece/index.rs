//! Reading and writing a few elements by their indices.

use std::mem::MaybeUninit;
use std::{ptr, slice};

use ndweave_core::{DType, Scalar, Strides, per_axis, volume};

use super::{Piece, Place, Scratch, copy};
use crate::memory::{Buffer, by_width};
use crate::tile::TILE;

impl Piece<'_> {
    /// Fills `out` with the slices that the `lists` of indices, broadcast to `points`, choose on its leading axes.
    /// False means that an index is out of range.
    #[inline(always)]
    pub fn take(&self, lists: &[Piece<'_>], points: &[usize], out: &mut Buffer) -> bool {
        let slice = &self.shape()[lists.len()..];
        assert!(out.dtype() == self.dtype && out.size() == volume(points) * volume(slice));
        match lists {
            [list] if slice.is_empty() && list.is_packed(points, DType::I64) => {
                // SAFETY: the list is a run of so many indices, and `out` has room for an element for each.
                unsafe {
                    let indices = slice::from_raw_parts(list.first.cast(), out.size());
                    by_width!(self.dtype.itemsize(), gather)(self, indices, out.as_mut_ptr())
                }
            }
            _ => self.take_slices(lists, points, out),
        }
    }

    #[inline(never)]
    fn take_slices(&self, lists: &[Piece<'_>], points: &[usize], out: &mut Buffer) -> bool {
        let (width, first, out) = (self.dtype.itemsize(), self.first, out.as_mut_ptr());
        with_offsets(&self.place, lists, points, |offsets| {
            // SAFETY: each offset is that of a slice, and `out` has room for them all.
            unsafe {
                by_width!(width, copy_slices)(
                    &self.place,
                    lists.len(),
                    offsets,
                    first.cast_mut(),
                    out,
                    false,
                )
            }
        })
    }
}

impl Buffer {
    /// Writes `values`, broadcast to `chosen`, where [`Piece::take`] would read. The last of several writes stays.
    pub fn put(
        &mut self,
        place: Place<'_>,
        (lists, points): (&[Piece<'_>], &[usize]),
        values: &Piece<'_>,
        chosen: &[usize],
    ) -> bool {
        assert!(volume(chosen) == volume(points) * volume(&place.shape[lists.len()..]));
        let (width, mut scratch) = (self.dtype().itemsize(), Scratch::uninit());
        let (new, first) = (
            values.packed(chosen, self.dtype(), &mut scratch),
            self.as_mut_ptr().wrapping_add(place.start * width),
        );
        place.is_within(self.size())
            && with_offsets(&place, lists, points, |offsets| {
                // SAFETY: each offset is that of a slice of the place, and there are values for them all, which are only read.
                unsafe {
                    by_width!(width, copy_slices)(
                        &place,
                        lists.len(),
                        offsets,
                        first,
                        new.cast_mut(),
                        true,
                    )
                }
            })
    }

    /// The element at `position`, if there is one.
    #[inline(always)]
    pub fn element(&self, position: usize) -> Option<Scalar> {
        fn read<const W: usize>(bytes: &[u8], position: usize) -> Option<[u64; 2]> {
            let mut words = [0; 2];
            bytemuck::bytes_of_mut(&mut words)[..W]
                .copy_from_slice(bytes.as_chunks::<W>().0.get(position)?);
            Some(words)
        }
        let words = match self.dtype().itemsize() {
            8 => read::<8>(self.as_bytes(), position),
            width => by_width!(width, read)(self.as_bytes(), position),
        };
        Some(Scalar::from_words(words?, self.dtype()))
    }

    /// Overwrites the element at `position`. Says whether there is one, of that dtype.
    #[inline(always)]
    pub fn set_element(&mut self, position: usize, scalar: Scalar) -> bool {
        fn write<const W: usize>(bytes: &mut [u8], position: usize, words: [u64; 2]) -> bool {
            let slot = bytes.as_chunks_mut::<W>().0.get_mut(position);
            slot.map(|slot| slot.copy_from_slice(&bytemuck::bytes_of(&words)[..W])).is_some()
        }
        match self.dtype().itemsize() {
            _ if scalar.dtype() != self.dtype() => false,
            8 => write::<8>(self.as_mut_bytes(), position, scalar.words()),
            width => by_width!(width, write)(self.as_mut_bytes(), position, scalar.words()),
        }
    }
}

/// Copies the elements of a `vector` at `indices` to `out`. False means that one is out of range.
///
/// # Safety
///
/// The elements have `W` bytes, and `out` has room for one for each index.
unsafe fn gather<const W: usize>(vector: &Piece<'_>, indices: &[i64], out: *mut u8) -> bool {
    let (first, out) = (vector.first.cast::<[u8; W]>(), out.cast::<[u8; W]>());
    let (len, stride) = (vector.shape()[0] as u64, vector.place.stride(0));
    indices.iter().enumerate().all(|(k, &index)| {
        let index =
            if (index as u64) < len { index as u64 } else { len.wrapping_add_signed(index) };
        // SAFETY: the caller's promise, and the index is in range.
        (index < len)
            .then(|| unsafe { *out.add(k) = *first.offset(index as isize * stride) })
            .is_some()
    })
}

/// Copies the slices of `place` after its first `listed` axes, which are at `offsets` from `array`, to the gapless
/// `packed`, or if `writes` from it.
///
/// # Safety
///
/// As for [`copy`].
unsafe fn copy_slices<const W: usize>(
    place: &Place<'_>,
    listed: usize,
    offsets: &[isize],
    array: *mut u8,
    packed: *mut u8,
    writes: bool,
) {
    let (array, packed, shape) =
        (array.cast::<[u8; W]>(), packed.cast::<[u8; W]>(), &place.shape[listed..]);
    let pairs = offsets.iter().enumerate();
    // SAFETY: the caller's promise.
    unsafe {
        match (shape, writes) {
            ([], false) => pairs.for_each(|(k, &offset)| *packed.add(k) = *array.offset(offset)),
            ([], true) => pairs.for_each(|(k, &offset)| *array.offset(offset) = *packed.add(k)),
            _ => {
                let own: Strides = per_axis(shape.len(), |axis| place.stride(listed + axis));
                let gapless = Place { start: 0, shape, strides: None }.stretched(shape);
                for (k, &offset) in pairs {
                    let (slice, part) =
                        (array.offset(offset).cast(), packed.add(k * volume(shape)).cast());
                    if writes {
                        copy::<W>(shape, [&gapless, &own], part, slice)
                    } else {
                        copy::<W>(shape, [&own, &gapless], slice, part)
                    }
                }
            }
        }
    }
}

/// Lends `body` the offsets from the first element of `place` that the `lists` choose. False means that an
/// index is out of range.
#[inline(always)]
fn with_offsets(
    place: &Place<'_>,
    lists: &[Piece<'_>],
    points: &[usize],
    body: impl FnOnce(&[isize]),
) -> bool {
    let (count, mut offsets, mut scratch) =
        (volume(points), [MaybeUninit::<isize>::uninit(); TILE], Scratch::uninit());
    let offsets = &mut offsets[..count];
    offsets.fill(MaybeUninit::new(0));
    // SAFETY: they have just been written.
    let offsets = unsafe { &mut *(ptr::from_mut(offsets) as *mut [isize]) };
    for (axis, list) in lists.iter().enumerate() {
        let (len, stride, mut are_valid) = (place.shape[axis] as isize, place.stride(axis), true);
        let indices: &[i64] = list.as_slice(points, &mut scratch);
        for (offset, &index) in offsets.iter_mut().zip(indices) {
            let index = if index < 0 { index + len as i64 } else { index };
            are_valid &= (index as u64) < len as u64;
            *offset = offset.wrapping_add((index as isize).wrapping_mul(stride));
        }
        if !are_valid {
            return false;
        }
    }
    body(offsets);
    true
}
