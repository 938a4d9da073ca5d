//! Memory that both we and another library read and write.
//!
//! As between two NumPy arrays, nothing keeps their threads' writes from our reads.

use std::marker::PhantomData;
use std::sync::Arc;
use std::{mem, slice};

use ndweave::{DType, Element, Error, ErrorKind, NdArray, Result, Shape};
use pyo3::prelude::*;

use crate::dtype::with_element;

/// Aligned elements in row-major order, which stay where they are for as long as this lives.
pub struct Memory {
    pub address: usize,
    pub shape: Shape,
    pub dtype: DType,
    owner: Owner,
}

enum Owner {
    /// No other array reads its memory, and it is not used while it is here.
    Ours(NdArray),
    Theirs {
        _holder: Py<PyAny>,
    },
    /// The same elements under the shape that they had before.
    Earlier(Arc<Memory>),
}

/// The elements, for an `NdArray` to be made of.
struct Elements<T>(Arc<Memory>, PhantomData<T>);

impl<T> AsRef<[T]> for Elements<T> {
    fn as_ref(&self) -> &[T] {
        // SAFETY: the memory holds so many elements of the size of `T`.
        unsafe { slice::from_raw_parts(self.0.address as *const T, self.0.shape.product()) }
    }
}

impl<T> AsMut<[T]> for Elements<T> {
    fn as_mut(&mut self) -> &mut [T] {
        // SAFETY: as above. Read-only memory is reached only through read-only views.
        unsafe { slice::from_raw_parts_mut(self.0.address as *mut T, self.0.shape.product()) }
    }
}

impl Memory {
    /// Takes the elements out of `values`. If another array or a pending result reads their memory,
    /// it keeps that, and this is a copy.
    pub fn take(values: &mut NdArray) -> Result<Memory> {
        let (shape, dtype) = (values.shape().clone(), values.dtype());
        let address = with_element!(dtype, T => values.as_mut_slice::<T>()?.as_mut_ptr() as usize);
        Ok(Memory { address, shape, dtype, owner: Owner::Ours(mem::take(values)) })
    }

    /// Another library's elements.
    ///
    /// # Safety
    ///
    /// They must be aligned, and stay in place for as long as `owner` lives.
    pub unsafe fn adopt(address: usize, shape: Shape, dtype: DType, owner: Py<PyAny>) -> Memory {
        Memory { address, shape, dtype, owner: Owner::Theirs { _holder: owner } }
    }

    pub fn reshaped(self: &Arc<Memory>, shape: Shape) -> Memory {
        assert_eq!(shape.product(), self.shape.product());
        let first = if let Owner::Earlier(first) = &self.owner { first } else { self };
        Memory {
            address: self.address,
            shape,
            dtype: self.dtype,
            owner: Owner::Earlier(Arc::clone(first)),
        }
    }

    pub fn is_foreign(&self) -> bool {
        match &self.owner {
            Owner::Earlier(first) => first.is_foreign(),
            owner => matches!(owner, Owner::Theirs { .. }),
        }
    }

    /// Undoes [`take`](Memory::take), unless it is another library's. It must then be dropped.
    pub fn take_back(&mut self) -> Option<NdArray> {
        let Owner::Ours(values) = &mut self.owner else { return None };
        if self.dtype == DType::Bool {
            // SAFETY: each element is a byte, and `&mut self` is now the only way to them.
            let bytes =
                unsafe { slice::from_raw_parts_mut(self.address as *mut u8, values.size()) };
            bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Some(mem::take(values))
    }

    fn elements<T: Element>(self: &Arc<Memory>) -> Elements<T> {
        assert_eq!(size_of::<T>(), self.dtype.itemsize());
        Elements(Arc::clone(self), PhantomData)
    }

    /// An array that reads the elements in place, and so is no value: it changes when they do.
    ///
    /// Those of `Bool` come as `U8`, to be cast. Other libraries let any byte but 0 be true, and Rust
    /// does not.
    pub fn to_read(self: &Arc<Memory>) -> Result<NdArray> {
        let dtype = if self.dtype == DType::Bool { DType::U8 } else { self.dtype };
        with_element!(dtype, T => NdArray::from_owner(self.elements::<T>(), &self.shape))
    }

    /// Has `change` write to the elements. What it writes must not come from [`to_read`](Memory::to_read).
    pub fn modify(
        self: &Arc<Memory>,
        change: impl FnOnce(&mut NdArray) -> Result<()>,
    ) -> Result<()> {
        with_element!(self.dtype, T => {
            let in_place = || NdArray::from_owner_mut(self.elements::<T>(), &self.shape);
            let mut values = in_place()?;
            change(&mut values)?;
            if values.is_traced() {
                return Err(Error::new(
                    ErrorKind::Gradient,
                    "values that are being differentiated would lose their gradient in memory that is shared with \
                     another library: write them to a copy",
                ));
            }
            // A change may also move an array to other memory.
            let has_moved = values.as_slice::<T>()?.as_ptr() as usize != self.address;
            if has_moved { in_place()?.set(.., values) } else { Ok(()) }
        })
    }
}
