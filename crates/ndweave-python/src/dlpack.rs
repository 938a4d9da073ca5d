//! DLPack 1.0 and its unversioned predecessor, both ways, in main memory.

use std::ffi::{CStr, c_void};
use std::{ptr, slice};

use ndweave::{Context, DType, NdArray};
use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;

use crate::array::Array;
use crate::dtype::{self, Kind};
use crate::foreign::{Borrowed, Lent};
use crate::gil::released;

const CPU: i32 = 1;
/// Main memory that CUDA has pinned.
const CUDA_HOST: i32 = 3;
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;
const BFLOAT: u8 = 4;
const CODES: [(Kind, u8); 5] =
    [(Kind::Signed, 0), (Kind::Unsigned, 1), (Kind::Float, 2), (Kind::Complex, 5), (Kind::Bool, 6)];

/// `DLTensor`.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device: [i32; 2],
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensor`.
#[repr(C)]
struct Unversioned {
    tensor: Tensor,
    context: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Unversioned),
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Versioned),
    flags: u64,
    tensor: Tensor,
}

trait Managed {
    /// The name of a capsule that holds one, until a consumer takes it over.
    const NAME: &CStr;
}

impl Managed for Unversioned {
    const NAME: &CStr = c"dltensor";
}

impl Managed for Versioned {
    const NAME: &CStr = c"dltensor_versioned";
}

/// A managed tensor, followed by all that it points to.
#[repr(C)]
struct Export<M> {
    managed: M,
    lent: Lent,
    shape_and_strides: Vec<i64>,
}

/// It needs no GIL, so a consumer may call it on any thread.
///
/// # Safety
///
/// `managed` must have come from [`export`], and must not be used again.
unsafe extern "C" fn delete<M>(managed: *mut M) {
    // SAFETY: `export` boxed it as the first field of an `Export`, and the caller gives it up.
    drop(unsafe { Box::from_raw(managed.cast::<Export<M>>()) });
}

/// The managed tensor in `capsule`, unless it has another or that was taken.
///
/// # Safety
///
/// `capsule` must point to a Python object, and this thread must have the GIL.
unsafe fn contents<M: Managed>(capsule: *mut ffi::PyObject) -> Option<*mut M> {
    // SAFETY: the caller's promise. Neither call fails, once the first has said yes.
    unsafe {
        (ffi::PyCapsule_IsValid(capsule, M::NAME.as_ptr()) != 0)
            .then(|| ffi::PyCapsule_GetPointer(capsule, M::NAME.as_ptr()).cast())
    }
}

/// # Safety
///
/// Only Python may call this, as the destructor of a capsule that [`export`] made.
unsafe extern "C" fn drop_capsule<M: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: Python has the GIL, and frees the capsule only after its destructor.
    if let Some(managed) = unsafe { contents::<M>(capsule) } {
        // SAFETY: it still has its name, so no consumer has taken on deleting it.
        unsafe { delete(managed) };
    }
}

fn export<M: Managed>(
    py: Python<'_>,
    lent: Lent,
    manage: impl FnOnce(Tensor) -> M,
) -> PyResult<Bound<'_, PyAny>> {
    let (dtype, ndim) = (lent.dtype(), lent.shape().len());
    let shape = lent.shape().iter().map(|&len| len as i64);
    let shape_and_strides: Vec<_> =
        shape.chain(lent.strides().into_iter().map(|stride| stride as i64)).collect();
    let standard =
        CODES.iter().find(|(kind, _)| *kind == dtype::kind(dtype) && dtype != DType::BF16);
    let managed = manage(Tensor {
        data: lent.address() as *mut _,
        device: [CPU, 0],
        ndim: ndim as i32,
        code: standard.map_or(BFLOAT, |&(_, code)| code),
        bits: 8 * dtype.itemsize() as u8,
        lanes: 1,
        shape: shape_and_strides.as_ptr(),
        strides: shape_and_strides[ndim..].as_ptr(),
        byte_offset: 0,
    });
    let export = Box::into_raw(Box::new(Export { managed, lent, shape_and_strides }));
    // SAFETY: the name is static, and the destructor is for this type. If no capsule is made, nothing
    // else has the box.
    unsafe {
        let capsule = ffi::PyCapsule_New(export.cast(), M::NAME.as_ptr(), Some(drop_capsule::<M>));
        Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| delete(export.cast::<M>()))
    }
}

/// A capsule of `array` in main memory.
///
/// Negative strides are copied away if that is allowed, since PyTorch aborts on them. So is a read-only
/// array, unless the capsule can say that it is one.
#[pyfunction]
pub fn to_capsule<'py>(
    array: &Bound<'py, Array>,
    versioned: bool,
    copy: Option<bool>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, own) = (array.py(), array.get());
    own.check_untraced(py, "another library")?;
    let can_share = own.context(py) == Context::cpu() && (versioned || own.is_writable());
    let is_shared = match copy {
        Some(false) if !can_share => {
            return Err(PyBufferError::new_err(
                "an array on a GPU must be copied, and so must a read-only one before DLPack 1.0",
            ));
        }
        Some(copy) => !copy,
        None => can_share && own.window(py).layout.strides.iter().all(|&stride| stride >= 0),
    };
    let lent = match is_shared {
        true => Lent::shared(array)?,
        false => Lent::copied(py, own.values(py)?, copy.is_some())?,
    };
    let flags =
        if is_shared { 0 } else { IS_COPIED } | if lent.is_writable { 0 } else { READ_ONLY };
    let context = ptr::null_mut();
    if versioned {
        export(py, lent, |tensor| Versioned {
            version: [1, 0],
            context,
            deleter: delete,
            flags,
            tensor,
        })
    } else {
        export(py, lent, |tensor| Unversioned { tensor, context, deleter: delete })
    }
}

/// The tensor in `capsule`, which is left to delete it: a `copy`, or else its very memory.
#[pyfunction]
pub fn from_capsule(capsule: &Bound<'_, PyAny>, copy: bool) -> PyResult<Array> {
    let refuse = |cause: &str| PyBufferError::new_err(format!("from_dlpack: {cause}"));
    // SAFETY: `capsule` is bound, so it is alive and the GIL is held. One of either name holds that
    // struct for as long as it lives. Only the version is common to all versions.
    let (tensor, flags) = unsafe {
        match (contents::<Versioned>(capsule.as_ptr()), contents::<Unversioned>(capsule.as_ptr())) {
            (Some(managed), _) if (*managed).version[0] == 1 => {
                (&(*managed).tensor, (*managed).flags)
            }
            (_, Some(managed)) => (&(*managed).tensor, 0),
            _ => return Err(refuse("the object did not give an unused capsule of DLPack 0 or 1")),
        }
    };
    if ![CPU, CUDA_HOST].contains(&tensor.device[0]) {
        return Err(refuse("the tensor is not in main memory"));
    }
    let dtype = match (tensor.code, tensor.bits, tensor.lanes) {
        (BFLOAT, 16, 1) => Some(DType::BF16),
        (code, bits, 1) if bits % 8 == 0 => {
            let known = CODES.iter().find(|known| known.1 == code);
            known.and_then(|&(kind, _)| dtype::find(kind, usize::from(bits / 8)))
        }
        _ => None,
    };
    let dtype = dtype.ok_or_else(|| refuse("ndweave lacks the tensor's dtype"))?;
    let list = |items: *const i64| match items.is_null() {
        true => None,
        // SAFETY: a tensor has `ndim` lengths and strides, if any.
        false => Some(unsafe { slice::from_raw_parts(items, tensor.ndim as usize) }),
    };
    let shape: Vec<_> = list(tensor.shape).unwrap_or(&[]).iter().map(|&len| len as usize).collect();
    let in_bytes = |strides: &[i64]| {
        strides.iter().map(|&n| (n as isize).wrapping_mul(dtype.itemsize() as isize)).collect()
    };
    let borrowed = Borrowed {
        address: tensor.data as usize + tensor.byte_offset as usize,
        dtype,
        strides: list(tensor.strides).map_or_else(|| Borrowed::row_major(&shape, dtype), in_bytes),
        shape: shape.into(),
        is_swapped: false,
    };
    if !copy {
        // SAFETY: the producer keeps the memory in place until the capsule is dropped.
        let shared = unsafe { borrowed.share(capsule, flags & READ_ONLY == 0) }?;
        return shared.ok_or_else(|| refuse("the tensor is not aligned, so it must be copied"));
    }
    // SAFETY: as above.
    let values: NdArray = released(capsule.py(), || unsafe { borrowed.copy() })?;
    Ok(values.into())
}
