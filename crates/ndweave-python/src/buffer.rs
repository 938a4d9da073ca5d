//! The buffer protocol, both ways.

use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use ndweave::{Context, DType, NdArray};
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyMemoryView;

use crate::array::Array;
use crate::dtype::{self, Kind};
use crate::foreign::{Borrowed, Lent};
use crate::gil::{SMALL, released_unless};

pub fn is_exported_by(object: &Bound<'_, PyAny>) -> bool {
    // SAFETY: the object is alive, and this thread has the GIL.
    unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) != 0 }
}

/// Has `read` look at the buffer that `object` gives for these `flags`.
pub fn with_buffer<T>(
    object: &Bound<'_, PyAny>,
    flags: c_int,
    read: impl FnOnce(&ffi::Py_buffer) -> PyResult<T>,
) -> PyResult<T> {
    let mut view = MaybeUninit::uninit();
    // SAFETY: the object is alive, and `view` has room for what is written to it.
    if unsafe { ffi::PyObject_GetBuffer(object.as_ptr(), view.as_mut_ptr(), flags) } != 0 {
        return Err(PyErr::fetch(object.py()));
    }
    // SAFETY: the call succeeded, so it filled `view`.
    let result = read(unsafe { view.assume_init_ref() });
    // SAFETY: the view is released once, where it was filled.
    unsafe { ffi::PyBuffer_Release(view.as_mut_ptr()) };
    result
}

/// A copy of the array that `object` exports, or the reason why it exports none.
pub fn import(object: &Bound<'_, PyAny>) -> PyResult<PyResult<NdArray>> {
    let imported = with_buffer(object, ffi::PyBUF_RECORDS_RO, |view| {
        // SAFETY: that is the layout that the exporter gave, and `with_buffer` holds the buffer.
        Ok(describe(view).and_then(|borrowed| unsafe { copy(object.py(), borrowed) }))
    });
    imported.map_or_else(|refusal| Ok(Err(refusal)), |values| values.map(Ok))
}

/// An array of the very memory that `object` exports, unless ours cannot be laid out so.
pub fn share(object: &Bound<'_, PyAny>) -> PyResult<Option<Array>> {
    let holder = PyMemoryView::from(object)?;
    with_buffer(&holder, ffi::PyBUF_RECORDS_RO, |view| {
        // SAFETY: the exporter keeps its memory in place until `holder` goes, which nobody else has.
        unsafe { describe(view)?.share(&holder, view.readonly == 0) }
    })
}

fn describe(view: &ffi::Py_buffer) -> PyResult<Borrowed> {
    let list = |items: *mut isize| match items.is_null() {
        true => None,
        // SAFETY: an exporter gives `ndim` lengths and strides, if any.
        false => Some(unsafe { slice::from_raw_parts(items, view.ndim as usize) }),
    };
    let format = match view.format.is_null() {
        true => c"B",
        // SAFETY: a format is a C string, if there is one.
        false => unsafe { CStr::from_ptr(view.format) },
    };
    let (dtype, is_swapped) =
        parse(format.to_bytes(), view.itemsize as usize).ok_or_else(|| {
            PyTypeError::new_err(format!("ndweave has no dtype for elements of format {format:?}"))
        })?;
    let shape: Vec<_> = list(view.shape).unwrap_or(&[]).iter().map(|&len| len as usize).collect();
    let strides =
        list(view.strides).map_or_else(|| Borrowed::row_major(&shape, dtype), <[_]>::to_vec);
    Ok(Borrowed { address: view.buf as usize, dtype, shape: shape.into(), strides, is_swapped })
}

/// Copies `borrowed`.
///
/// # Safety
///
/// It must lie within a buffer that the caller holds.
pub unsafe fn copy(py: Python<'_>, borrowed: Borrowed) -> PyResult<NdArray> {
    // SAFETY: the caller holds the buffer, and until it is released its exporter keeps it in place.
    released_unless(py, borrowed.shape.product() <= SMALL, || unsafe { borrowed.copy() })
}

/// The dtype of one of the `struct` module's formats, and whether its bytes need swapping.
fn parse(format: &[u8], size: usize) -> Option<(DType, bool)> {
    let (order, code) = match format {
        [order @ (b'@' | b'=' | b'<' | b'>' | b'!' | b'^'), code @ ..] => (*order, code),
        code => (b'@', code),
    };
    let kind = match code {
        b"?" => Kind::Bool,
        b"b" | b"h" | b"i" | b"l" | b"q" | b"n" => Kind::Signed,
        b"B" | b"H" | b"I" | b"L" | b"Q" | b"N" => Kind::Unsigned,
        b"e" | b"f" | b"d" => Kind::Float,
        b"Zf" | b"Zd" | b"F" | b"D" => Kind::Complex,
        _ => return None,
    };
    let foreign_orders: &[u8] = if cfg!(target_endian = "little") { b">!" } else { b"<" };
    Some((dtype::find(kind, size)?, foreign_orders.contains(&order)))
}

fn format(dtype: DType) -> Option<&'static CStr> {
    use DType::*;
    // NumPy's `int64` is a C `long` where that has 64 bits, and it tells the two apart.
    let has_long_longs = size_of::<std::ffi::c_long>() == 8;
    Some(match dtype {
        Bool => c"?",
        I8 => c"b",
        I16 => c"h",
        I32 => c"i",
        I64 if has_long_longs => c"l",
        I64 => c"q",
        U8 => c"B",
        U16 => c"H",
        U32 => c"I",
        U64 if has_long_longs => c"L",
        U64 => c"Q",
        F16 => c"e",
        F32 => c"f",
        F64 => c"d",
        C64 => c"Zf",
        C128 => c"Zd",
        _ => return None,
    })
}

/// What an exported buffer points into.
struct Export {
    lent: Lent,
    shape: Vec<isize>,
    strides: Vec<isize>,
}

/// The elements of `array`, laid out as `flags` ask. If that takes a copy, it is read-only.
fn lend(array: &Bound<'_, Array>, flags: c_int) -> PyResult<Export> {
    array.get().check_untraced(array.py(), "NumPy or another library")?;
    let (py, asks) = (array.py(), |wanted| flags & wanted == wanted);
    if array.get().context(py) != Context::cpu() {
        return Err(PyBufferError::new_err("an array on a GPU has no buffer"));
    }
    let window = array.get().window(py);
    let (is_c, is_f) = (window.is_contiguous(), window.transposed().is_contiguous());
    let lent = if asks(ffi::PyBUF_F_CONTIGUOUS) && !is_f {
        Lent::copied(py, array.get().values(py)?.t(), false)?.transposed()
    } else if (asks(ffi::PyBUF_C_CONTIGUOUS) || !asks(ffi::PyBUF_STRIDES)) && !is_c
        || asks(ffi::PyBUF_ANY_CONTIGUOUS) && !is_c && !is_f
    {
        Lent::copied(py, array.get().values(py)?, false)?
    } else {
        Lent::shared(array)?
    };
    if asks(ffi::PyBUF_WRITABLE) && (!lent.is_writable || Array::is_scalar(array)) {
        return Err(PyBufferError::new_err("the array is read-only, or is not contiguous"));
    }
    let size = lent.dtype().itemsize() as isize;
    let shape = lent.shape().iter().map(|&len| len as isize).collect();
    Ok(Export { shape, strides: lent.strides().iter().map(|stride| stride * size).collect(), lent })
}

#[pymethods]
impl Array {
    /// # Safety
    ///
    /// The contract is that of Python's `bf_getbuffer`.
    unsafe fn __getbuffer__(
        slf: Bound<'_, Array>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        // SAFETY: Python passes a view to be filled.
        let view = unsafe { &mut *view };
        view.obj = ptr::null_mut();
        let (dtype, size) = (slf.get().dtype(slf.py()).0, slf.get().size(slf.py()));
        let format =
            format(dtype).ok_or_else(|| PyBufferError::new_err("a buffer cannot hold bfloat16"))?;
        let mut export = Box::new(lend(&slf, flags)?);

        let asks = |wanted| flags & wanted == wanted;
        let list = |items: &mut Vec<isize>, wanted| {
            if asks(wanted) && !items.is_empty() { items.as_mut_ptr() } else { ptr::null_mut() }
        };
        view.buf = export.lent.address() as *mut _;
        (view.len, view.itemsize) = ((size * dtype.itemsize()) as isize, dtype.itemsize() as isize);
        view.readonly = c_int::from(!export.lent.is_writable);
        view.ndim = if asks(ffi::PyBUF_ND) { export.shape.len() as c_int } else { 1 };
        view.format =
            if asks(ffi::PyBUF_FORMAT) { format.as_ptr().cast_mut() } else { ptr::null_mut() };
        view.shape = list(&mut export.shape, ffi::PyBUF_ND);
        view.strides = list(&mut export.strides, ffi::PyBUF_STRIDES);
        view.suboffsets = ptr::null_mut();
        view.internal = Box::into_raw(export).cast();
        view.obj = slf.into_ptr();
        Ok(())
    }

    /// # Safety
    ///
    /// The contract is that of Python's `bf_releasebuffer`.
    unsafe fn __releasebuffer__(&self, view: *mut ffi::Py_buffer) {
        // SAFETY: `__getbuffer__` put the box there, and Python releases a view once.
        drop(unsafe { Box::from_raw((*view).internal.cast::<Export>()) });
    }
}
