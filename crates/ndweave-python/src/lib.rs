//! `ndweave._native`: the array type, and the calls that `python/ndweave` gives the standard's signatures.
//!
//! It uses the public API of `ndweave`, its `Layout` and its small operations. What it adds is Python's habits: views that
//! write through, NumPy's keys, and the ways in which memory is exchanged.

mod argument;
mod array;
mod attributes;
mod autodiff;
mod buffer;
mod bytes;
mod cell;
mod classes;
mod convert;
mod creation;
mod device;
mod dispatch;
mod dlpack;
mod dtype;
mod element;
mod error;
mod files;
mod foreign;
mod functions;
mod gather;
mod gil;
mod indexing;
mod keys;
mod learn;
mod lists;
mod memory;
mod nested;
mod operand;
mod operators;
mod ordering;
mod points;
mod random;
mod reductions;
mod runtime;
mod scalar;
mod scatter;
mod slots;
mod small;
mod sparse;
mod statistics;
mod tree;
mod views;
mod window;
mod word;

use pyo3::prelude::*;

// What makes `fork` safe counts on the GIL.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    #[cfg(unix)]
    gil::guard_forks(module.py())?;
    // Here a view writes through by way of its base, so no write to a value is a mistake.
    ndweave::__private::allow_unread_writes();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("bfloat16", dtype::Dtype(ndweave::DType::BF16))?;
    module.add_class::<array::Array>()?;
    module.add_class::<autodiff::Pullback>()?;
    module.add_class::<bytes::Bytes>()?;
    module.add_class::<dispatch::Function>()?;
    module.add_class::<dtype::BFloat16>()?;
    module.add_class::<files::Reader>()?;
    module.add_class::<learn::Optimiser>()?;
    module.add_class::<operators::Operation>()?;
    module.add_class::<random::Rng>()?;
    module.add_class::<scalar::Scalar>()?;
    module.add_class::<sparse::Pattern>()?;
    module.add_function(wrap_pyfunction!(autodiff::checkpoint, module)?)?;
    module.add_function(wrap_pyfunction!(autodiff::custom, module)?)?;
    module.add_function(wrap_pyfunction!(autodiff::jacobian, module)?)?;
    module.add_function(wrap_pyfunction!(autodiff::jvp, module)?)?;
    module.add_function(wrap_pyfunction!(autodiff::value_and_grad, module)?)?;
    module.add_function(wrap_pyfunction!(autodiff::vjp, module)?)?;
    module.add_function(wrap_pyfunction!(convert::convert, module)?)?;
    module.add_function(wrap_pyfunction!(convert::share, module)?)?;
    module.add_function(wrap_pyfunction!(creation::array, module)?)?;
    module.add_function(wrap_pyfunction!(creation::asarray, module)?)?;
    module.add_function(wrap_pyfunction!(creation::copy, module)?)?;
    module.add_function(wrap_pyfunction!(creation::empty, module)?)?;
    module.add_function(wrap_pyfunction!(creation::join, module)?)?;
    module.add_function(wrap_pyfunction!(creation::number, module)?)?;
    module.add_function(wrap_pyfunction!(files::names_format, module)?)?;
    module.add_function(wrap_pyfunction!(creation::ones, module)?)?;
    module.add_function(wrap_pyfunction!(creation::zeros, module)?)?;
    module.add_function(wrap_pyfunction!(dispatch::is_foreign, module)?)?;
    module.add_function(wrap_pyfunction!(operators::dot, module)?)?;
    module.add_function(wrap_pyfunction!(operators::select, module)?)?;
    module.add_function(wrap_pyfunction!(bytes::from_bytes, module)?)?;
    module.add_function(wrap_pyfunction!(dlpack::from_capsule, module)?)?;
    module.add_function(wrap_pyfunction!(dlpack::to_capsule, module)?)?;
    module.add_function(wrap_pyfunction!(dtype::promote, module)?)?;
    module.add_function(wrap_pyfunction!(files::load_csv, module)?)?;
    module.add_function(wrap_pyfunction!(files::save, module)?)?;
    module.add_function(wrap_pyfunction!(files::save_csv, module)?)?;
    module.add_function(wrap_pyfunction!(learn::clip_norm, module)?)?;
    module.add_function(wrap_pyfunction!(learn::fill, module)?)?;
    module.add_function(wrap_pyfunction!(runtime::bytes_in_use, module)?)?;
    module.add_function(wrap_pyfunction!(runtime::bytes_moved, module)?)?;
    module.add_function(wrap_pyfunction!(runtime::eval, module)?)?;
    module.add_function(wrap_pyfunction!(classes::pose_in, module)?)?;
    module.add_function(wrap_pyfunction!(scalar::register, module)?)?;
    module.add_function(wrap_pyfunction!(sparse::sparse_load, module)?)?;
    module.add_function(wrap_pyfunction!(sparse::sparse_save, module)?)?;
    classes::prepare(module.py());
    scalar::prepare(module.py())?;
    ordering::add_to(module)?;
    reductions::add_to(module)?;
    sparse::add_to(module)?;
    statistics::add_to(module)?;
    functions::add_to(module)
}
