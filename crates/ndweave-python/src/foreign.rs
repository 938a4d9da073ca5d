//! Raw memory that another library lends us, or that we lend it.

use std::slice;
use std::sync::Arc;

use ndweave::__private::Layout;
use ndweave::{Context, DType, NdArray, Result, Shape};
use pyo3::prelude::*;

use crate::array::Array;
use crate::dtype::{self, Kind, with_element};
use crate::gil::{is_small, released_unless};
use crate::memory::Memory;
use crate::window::Window;

/// Another library's array.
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
        let strides = Layout::row_major(shape).strides;
        strides.iter().map(|stride| stride.wrapping_mul(dtype.itemsize() as isize)).collect()
    }

    /// Whether the elements are aligned, and in this machine's byte order.
    fn is_native(&self) -> bool {
        let (size, is_complex) = (self.dtype.itemsize(), dtype::kind(self.dtype) == Kind::Complex);
        !self.is_swapped
            && self.address.is_multiple_of(if is_complex { size / 2 } else { size })
            && self.strides.iter().all(|stride| stride % size as isize == 0)
    }

    /// An array of the very same memory, unless ours cannot be laid out so.
    ///
    /// # Safety
    ///
    /// The memory from its lowest element to its highest must stay in place for as long as `owner`
    /// lives, and be writable if it is said to be.
    pub unsafe fn share(
        &self,
        owner: &Bound<'_, PyAny>,
        is_writable: bool,
    ) -> PyResult<Option<Array>> {
        let (py, size) = (owner.py(), self.dtype.itemsize());
        if self.shape.contains(&0) {
            let empty = released_unless(py, true, || ndweave::empty(&self.shape, self.dtype))?;
            return Ok(Some(empty.into()));
        } else if !self.is_native() {
            return Ok(None);
        }
        let (layout, len) = span(&self.shape, &self.strides, size);
        let shape = if layout.is_row_major() { self.shape.clone() } else { len.into() };
        let start = self.address - layout.offset * size;
        // SAFETY: the caller's promise, and the alignment was checked.
        let memory = unsafe { Memory::adopt(start, shape, self.dtype, owner.clone().unbind()) };
        let window = Window { layout, part: None };
        let owner = Bound::new(py, Array::from(memory))?;
        owner.get().set_writable(is_writable);
        Array::view(&owner, window, is_writable).map(Some)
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
        if dtype == DType::Bool {
            // Other libraries let any byte but 0 be true, and Rust does not.
            // SAFETY: the caller's promise.
            return unsafe { self.gather::<u8>(&self.shape, &self.strides) }
                .map(|bytes| bytes.cast(dtype).copy());
        } else if self.is_native() {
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
        let (Layout { strides, offset, .. }, len) = span(shape, strides, size_of::<T>());
        // SAFETY: that is the range of the elements. Only the copy outlives this call.
        let memory = unsafe { slice::from_raw_parts((self.address as *const T).sub(offset), len) };
        let copy =
            NdArray::from_owner(Raw(memory), len)?.as_strided(shape, strides, offset)?.copy();
        copy.eval().map(|()| copy)
    }
}

/// The layout of elements of `size` that lie `strides` bytes apart, counted from the lowest of them, and
/// how many elements span that and the highest.
fn span(shape: &[usize], strides: &[isize], size: usize) -> (Layout, usize) {
    let mut layout = Layout::row_major(&[]);
    shape.iter().zip(strides).for_each(|(&len, stride)| layout.push(len, stride / size as isize));
    let extent = layout.extent();
    (Layout { offset: extent.start.unsigned_abs(), ..layout }, extent.len())
}

/// Our elements, which stay where they are for as long as this lives.
pub struct Lent {
    memory: Arc<Memory>,
    window: Window,
    pub is_writable: bool,
}

impl Lent {
    /// The elements of an array on the CPU, where they lie. A scalar is immutable, so it lends a copy.
    pub fn shared(array: &Bound<'_, Array>) -> PyResult<Lent> {
        let (py, is_scalar, array) = (array.py(), Array::is_scalar(array), array.get());
        if is_scalar {
            return Lent::copied(py, array.values(py)?, true);
        }
        let (memory, window) = (array.share(py)?, array.window(py));
        Ok(Lent { memory, window, is_writable: array.is_writable() })
    }

    /// A row-major copy in main memory. Unless it was asked for, it should not be writable, since a
    /// write that was meant for the array would be lost.
    pub fn copied(py: Python<'_>, values: NdArray, is_writable: bool) -> PyResult<Lent> {
        let memory = released_unless(py, is_small(&values), || {
            Memory::take(&mut values.to(Context::cpu())?)
        })?;
        Ok(Lent { window: Window::whole(&memory.shape), memory: Arc::new(memory), is_writable })
    }

    pub fn transposed(self) -> Lent {
        Lent { window: self.window.transposed(), ..self }
    }

    pub fn shape(&self) -> &[usize] {
        self.window.shape()
    }

    pub fn dtype(&self) -> DType {
        self.window.dtype(self.memory.dtype)
    }

    /// The address of the first element.
    pub fn address(&self) -> usize {
        let offset = if self.window.size() == 0 { 0 } else { self.window.layout.offset };
        let within = self.window.part.map_or(0, |part| part as usize * self.dtype().itemsize());
        self.memory.address + offset * self.memory.dtype.itemsize() + within
    }

    /// In elements.
    pub fn strides(&self) -> Vec<isize> {
        self.window.strides()
    }
}
