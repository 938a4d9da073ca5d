//! Raw memory that another library lends us, or that we lend it.

use std::slice;

use ndweave::{DType, NdArray, Result, Shape};

use crate::dtype::with_element;

/// Another library's array. It is always copied, since that library may write to it at any time.
pub struct Borrowed {
    /// The address of the first element.
    pub address: usize,
    pub dtype: DType,
    pub shape: Shape,
    /// In bytes.
    pub strides: Vec<isize>,
    /// Whether its byte order is not this machine's.
    pub is_swapped: bool,
}

/// Elements that stay where they are for as long as this lives.
struct Raw<T: 'static>(&'static [T]);

impl<T> AsRef<[T]> for Raw<T> {
    fn as_ref(&self) -> &[T] {
        self.0
    }
}

impl Borrowed {
    /// The strides of a gapless array in row-major order.
    pub fn row_major(shape: &[usize], dtype: DType) -> Vec<isize> {
        let strides = crate::window::Window::whole(shape).strides;
        strides.iter().map(|stride| stride.wrapping_mul(dtype.itemsize() as isize)).collect()
    }

    /// Copies the elements.
    ///
    /// # Safety
    ///
    /// The memory from its lowest element to its highest must be readable during the call.
    pub unsafe fn copy(&self) -> Result<NdArray> {
        let (dtype, size) = (self.dtype, self.dtype.itemsize());
        if self.shape.contains(&0) {
            return ndweave::empty(&self.shape, dtype);
        }
        let is_aligned = self.address.is_multiple_of(size.min(8))
            && self.strides.iter().all(|stride| stride % size as isize == 0);
        if dtype == DType::Bool {
            // Other libraries let any byte but 0 be true, and Rust does not.
            // SAFETY: the caller's promise.
            return unsafe { self.gather::<u8>(&self.shape, &self.strides) }
                .map(|bytes| bytes.cast(dtype).copy());
        } else if is_aligned && !self.is_swapped {
            // SAFETY: the caller's promise, and any aligned bytes are a valid number.
            return with_element!(dtype, T => unsafe { self.gather::<T>(&self.shape, &self.strides) });
        }

        let parts = if matches!(dtype, DType::C64 | DType::C128) { 2 } else { 1 };
        let shape = self.shape.concat([parts, size / parts]);
        let strides = [&self.strides[..], &[(size / parts) as isize, 1]].concat();
        // SAFETY: the caller's promise. These are the bytes of the same elements.
        let bytes = unsafe { self.gather::<u8>(&shape, &strides) }?;
        let bytes = if self.is_swapped { bytes.flip(-1)? } else { bytes };
        let bytes = bytes.as_slice::<u8>()?;
        let mut values = ndweave::empty(&self.shape, dtype)?;
        with_element!(dtype, T => {
            let target = values.as_mut_slice::<T>()?;
            // SAFETY: both have the size of the elements, and `Bool` was dealt with above.
            unsafe { target.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
        });
        Ok(values)
    }

    /// # Safety
    ///
    /// There must be some elements, all of them valid and aligned `T`s within readable memory.
    unsafe fn gather<T: ndweave::Element>(
        &self,
        shape: &Shape,
        strides: &[isize],
    ) -> Result<NdArray> {
        let strides: Vec<_> =
            strides.iter().map(|stride| stride / size_of::<T>() as isize).collect();
        let reaches =
            || shape.iter().zip(&strides).map(|(&len, stride)| (len as isize - 1) * stride);
        let before = reaches().filter(|&reach| reach < 0).sum::<isize>().unsigned_abs();
        let len = reaches().map(isize::unsigned_abs).sum::<usize>() + 1;
        // SAFETY: that is the range of the elements. Only the copy outlives this call.
        let memory = unsafe { slice::from_raw_parts((self.address as *const T).sub(before), len) };
        let copy =
            NdArray::from_owner(Raw(memory), len)?.as_strided(shape, strides, before)?.copy();
        copy.eval().map(|()| copy)
    }
}

/// Our elements, which stay where they are, and unchanged, for as long as this lives.
pub struct Lent {
    pub values: NdArray,
    /// The address of the first element.
    pub address: usize,
    /// In elements.
    pub strides: Vec<isize>,
}

impl Lent {
    /// The elements where they lie, to be read only.
    pub fn shared(values: NdArray) -> Result<Lent> {
        let (address, strides) = with_element!(values.dtype(), T => {
            let borrowed = values.as_raw_parts::<T>()?;
            (borrowed.values[borrowed.offset..].as_ptr() as usize, borrowed.strides.to_vec())
        });
        Ok(Lent { values, address, strides })
    }

    /// A row-major copy, which may be written.
    pub fn copied(values: &NdArray) -> Result<Lent> {
        let mut values = values.copy();
        let address =
            with_element!(values.dtype(), T => values.as_mut_slice::<T>()?.as_mut_ptr() as usize);
        let strides = crate::window::Window::whole(values.shape()).strides.to_vec();
        Ok(Lent { values, address, strides })
    }
}
