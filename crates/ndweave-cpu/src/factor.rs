//! Factorisations of batches of matrices.

use std::slice;
use std::sync::Mutex;

use ndweave_core::dtype::{promote, real};
use ndweave_core::number::Complex;
use ndweave_core::{DType, Native};
use ndweave_faer::factor::{Entry, Factor};
pub use ndweave_faer::factor::{Failure, Part, Routine, Task, Vectors};

use crate::memory::{Buffer, OutOfMemory, SharedPtr};
use crate::threads;

/// The least work in one matrix, in multiply-adds, for which faer gains from more threads.
const WORK_TO_SPLIT: usize = 1 << 26;

/// Why [`factor`] failed.
#[derive(Clone, Copy, Debug)]
pub enum Error {
    /// There was no room for a result or a workspace.
    OutOfMemory(OutOfMemory),
    /// The matrix with this number is the first that could not be factorised.
    Matrix(usize, Failure),
}

/// Runs `task` on `count` row-major matrices of `F32`, `F64`, `C64` or `C128`, and as many sets of
/// right-hand sides. Each input is a buffer and the position of its first element.
///
/// Each result holds column-major matrices, as [`Task::results`] describes them. Their sizes must
/// not overflow.
pub fn factor(
    task: Task,
    count: usize,
    inputs: [(&Buffer, usize); 2],
) -> Result<[Buffer; 3], Error> {
    let dtype = inputs[0].0.dtype();
    let [first, second, third] = task.results().map(|(entry, [rows, columns])| {
        let dtype = match entry {
            Entry::Same => dtype,
            Entry::Real => real(dtype),
            Entry::Complex => promote(dtype, DType::C64),
            Entry::Index => DType::I64,
        };
        Buffer::new(dtype, count * rows * columns).map_err(Error::OutOfMemory)
    });
    let mut results = [first?, second?, third?];
    if results.iter().any(|result| result.size() > 0) {
        let run = match dtype {
            DType::F32 => run::<f32>,
            DType::F64 => run::<f64>,
            DType::C64 => run::<Complex<f32>>,
            _ => run::<Complex<f64>>,
        };
        run(task, count, inputs, &mut results)?;
    }
    Ok(results)
}

fn run<T: Factor + Native>(
    task: Task,
    count: usize,
    inputs: [(&Buffer, usize); 2],
    results: &mut [Buffer; 3],
) -> Result<(), Error> {
    let [m, n] = task.shape;
    let [a, b] = inputs.map(|(buffer, first)| &buffer.as_slice::<T>()[first..]);
    let results = results.each_mut().map(|r| (SharedPtr::new(r.as_mut_ptr()), r.bytes() / count));
    let run_all = |numbers: &mut dyn Iterator<Item = usize>, threads| {
        let mut workspace =
            Buffer::new(DType::U8, T::workspace(task, threads)).map_err(Error::OutOfMemory)?;
        let failures = numbers.filter_map(|k| {
            let inputs = [(a, m * n), (b, m * task.sides)].map(|(x, len)| &x[k * len..][..len]);
            // SAFETY: each number below `count` is handed out once, and has its own part of each
            // result.
            let results = results.map(|(start, bytes)| unsafe {
                slice::from_raw_parts_mut(start.get::<u8>().add(k * bytes), bytes)
            });
            Some(k).zip(T::run(task, inputs, results, workspace.as_mut_bytes(), threads).err())
        });
        failures.min_by_key(|&(k, _)| k).map_or(Ok(()), |(k, why)| Err(Error::Matrix(k, why)))
    };

    let iterates = matches!(task.routine, Routine::Svd(_) | Routine::Eigh(_) | Routine::Eig(_));
    let work = (m * n).saturating_mul((m.min(n) + task.sides) * if iterates { 16 } else { 1 });
    if work >= WORK_TO_SPLIT && 2 * count <= threads::count() {
        return threads::with_rayon(|threads| run_all(&mut (0..count), threads));
    }
    // Starting on a matrix costs about as much as 256 additions.
    let work = work.saturating_add(256).saturating_mul(count);
    let (per_task, errors) = (threads::task_size(count, work, 1), Mutex::new(Vec::new()));
    threads::share(count.div_ceil(per_task), work, &|tasks| {
        let mut numbers = tasks.flat_map(|task| task * per_task..count.min((task + 1) * per_task));
        if let Err(error) = run_all(&mut numbers, 1) {
            errors.lock().expect("no panic under it").push(error);
        }
    });
    let first = |error: &Error| if let Error::Matrix(k, _) = *error { Some(k) } else { None };
    errors
        .into_inner()
        .expect("no panic under it")
        .into_iter()
        .min_by_key(first)
        .map_or(Ok(()), Err)
}
