//! Python's operators and subscripts as slots of the array type.
//!
//! A loop over elements spends a few nanoseconds on each, which is less than PyO3 takes to enter a method. So a slot
//! first tries what can neither fail nor run Python code, and only then enters in PyO3's way. The slots are
//! registered as PyO3's macros register theirs. That is not among its stable interfaces, so its version is pinned.

use std::ffi::c_int;

use ndweave::__private::{Op, Scalar};
use ndweave::DType;
use pyo3::ffi;
use pyo3::impl_::pyclass::{PyClassImpl, PyClassItems};
use pyo3::impl_::trampoline::get_trampoline_function;
use pyo3::prelude::*;

use crate::array::Array;
use crate::{classes, dtype, indexing, keys, operators, scalar, small};

type Object = *mut ffi::PyObject;

/// An argument of a slot, as the slot's body sees it.
trait Argument {
    type Seen<'py>;

    /// # Safety
    ///
    /// An object must outlive `'py`.
    unsafe fn seen(self, py: Python<'_>) -> Self::Seen<'_>;
}

impl Argument for Object {
    type Seen<'py> = Option<Borrowed<'py, 'py, PyAny>>;

    #[inline(always)]
    unsafe fn seen(self, py: Python<'_>) -> Self::Seen<'_> {
        // SAFETY: the caller's promise.
        unsafe { Borrowed::from_ptr_or_opt(py, self) }
    }
}

impl Argument for c_int {
    type Seen<'py> = c_int;

    #[inline(always)]
    unsafe fn seen(self, _: Python<'_>) -> c_int {
        self
    }
}

/// The slot of this `$kind` that gives what `$quick` does, or if that is `None` what `$general` does.
macro_rules! slot {
    ($slot:ident: $kind:ident($($object:ident),* $(; $last:ident: $Last:ty)?) -> $Out:ty = $quick:expr, $general:expr) => {{
        unsafe fn general(py: Python<'_>, $($object: Object,)* $($last: $Last)?) -> PyResult<$Out> {
            // SAFETY: Python passes objects that outlive the call.
            let ($($object,)* $($last)?) = unsafe { ($(&*Borrowed::from_ptr(py, $object),)* $($last.seen(py))?) };
            $general
        }
        unsafe extern "C" fn function($($object: Object,)* $($last: $Last)?) -> $Out {
            // SAFETY: Python calls a slot with the GIL, and with objects that outlive the call.
            unsafe {
                let py = Python::assume_attached();
                let quick = {
                    let ($($object,)* $($last)?) = ($(&*Borrowed::from_ptr(py, $object),)* $($last.seen(py))?);
                    $quick
                };
                quick.unwrap_or_else(|| get_trampoline_function!($kind, general)($($object,)* $($last)?))
            }
        }
        ffi::PyType_Slot { slot: ffi::$slot, pfunc: function as ffi::$kind as _ }
    }};
}

#[inline(always)]
fn object(py: Python<'_>, value: Option<Scalar>) -> Option<Object> {
    let (dtype, [first, second]) = value.map(|value| (value.dtype(), value.words()))?;
    scalar::recycled(py, first, second, dtype).map(Bound::into_ptr)
}

/// The slot of an operator. That of a power has a third argument, which must be `None`.
macro_rules! operator {
    ($slot:ident, Pow, $general:path) => {
        slot!($slot: ternaryfunc(a, b; modulus: Object) -> Object =
            object(a.py(), modulus.filter(|modulus| modulus.is_none()).and_then(|_| small::on_words(Op::Pow, [a, b]))),
            match modulus.is_none_or(|modulus| modulus.is_none()) {
                true => $general(Op::Pow, a, b).map(Bound::into_ptr),
                false => Ok(a.py().NotImplemented().into_ptr()),
            }
        )
    };
    ($slot:ident, $op:ident, $general:path) => {
        slot!($slot: binaryfunc(a, b) -> Object =
            object(a.py(), small::on_words(Op::$op, [a, b])),
            $general(Op::$op, a, b).map(Bound::into_ptr)
        )
    };
}

#[inline(always)]
fn comparison(code: c_int) -> Op {
    match code {
        ffi::Py_LT => Op::Less,
        ffi::Py_LE => Op::LessEqual,
        ffi::Py_EQ => Op::Equal,
        ffi::Py_NE => Op::NotEqual,
        ffi::Py_GT => Op::Greater,
        _ => Op::GreaterEqual,
    }
}

#[inline(always)]
fn truth(object: &Bound<'_, PyAny>) -> Option<c_int> {
    let element = classes::element(object)?.get();
    (element.dtype() == DType::Bool || dtype::is_integer(element.dtype()))
        .then(|| (element.words()[0] != 0).into())
}

macro_rules! register {
    ($($op:ident: $plain:ident $in_place:ident;)* @others $($other:expr,)*) => {
        pyo3::inventory::submit! {
            type Inventory = <Array as PyClassImpl>::Inventory;
            Inventory::new(PyClassItems {
                methods: &[],
                slots: &[$(operator!($plain, $op, operators::binary), operator!($in_place, $op, operators::in_place),)* $($other),*],
            })
        }
    };
}

register! {
    Add: Py_nb_add Py_nb_inplace_add;
    Subtract: Py_nb_subtract Py_nb_inplace_subtract;
    Multiply: Py_nb_multiply Py_nb_inplace_multiply;
    Divide: Py_nb_true_divide Py_nb_inplace_true_divide;
    FloorDivide: Py_nb_floor_divide Py_nb_inplace_floor_divide;
    Remainder: Py_nb_remainder Py_nb_inplace_remainder;
    Pow: Py_nb_power Py_nb_inplace_power;
    BitAnd: Py_nb_and Py_nb_inplace_and;
    BitOr: Py_nb_or Py_nb_inplace_or;
    BitXor: Py_nb_xor Py_nb_inplace_xor;
    ShiftLeft: Py_nb_lshift Py_nb_inplace_lshift;
    ShiftRight: Py_nb_rshift Py_nb_inplace_rshift;
    @others
    slot!(Py_nb_matrix_multiply: binaryfunc(a, b) -> Object = { let _ = (a, b); None }, operators::product(a, b).map(Bound::into_ptr)),
    slot!(Py_tp_richcompare: richcmpfunc(a, b; code: c_int) -> Object =
        object(a.py(), small::on_words(comparison(code), [a, b])),
        operators::compare(comparison(code), a, b).map(Bound::into_ptr)
    ),
    slot!(Py_nb_bool: inquiry(a) -> c_int = truth(a), a.cast::<Array>()?.get().truth(a.py()).map(c_int::from)),
    slot!(Py_mp_subscript: binaryfunc(a, key) -> Object =
        object(a.py(), classes::array(a).and_then(|array| keys::element(array, key))),
        indexing::get_item(a.cast()?, key).map(Bound::into_ptr)
    ),
    slot!(Py_mp_ass_subscript: setattrofunc(a, key; value: Object) -> c_int =
        classes::array(a).zip(value).and_then(|(array, value)| keys::set_element(array, key, &value)).map(|()| 0),
        indexing::set_item(a.cast()?, key, value.as_deref()).map(|()| 0)
    ),
}
