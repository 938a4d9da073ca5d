//! Calls the kernels as the interpreter does, at every level that this CPU has.

mod accuracy;
mod compiled;
mod complex;
mod forms;
mod precise;
mod reference;

use std::ptr;

use ndweave_core::number::Complex;
use ndweave_core::{DType, Kind, Native, Number, Scalar};

use super::Kernel;

/// Elements of one dtype, aligned for it.
#[derive(Clone)]
struct Column {
    words: Vec<u64>,
    dtype: DType,
    len: usize,
}

impl Column {
    fn new(dtype: DType, numbers: impl IntoIterator<Item = Number>) -> Column {
        let mut bytes = Vec::new();
        for number in numbers {
            bytes.extend_from_slice(Scalar::new(number, dtype).bytes());
        }
        let mut words = vec![0u64; bytes.len().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(&bytes);
        Column { words, dtype, len: bytes.len() / dtype.itemsize() }
    }

    /// The bytes from element `index` on.
    fn from(&self, index: usize) -> &[u8] {
        &bytemuck::cast_slice(&self.words)
            [index * self.dtype.itemsize()..self.len * self.dtype.itemsize()]
    }

    /// Panics on a `Bool` that is not 0 or 1.
    fn get(&self, index: usize) -> Number {
        let bytes = &self.from(index)[..self.dtype.itemsize()];
        ndweave_core::with_native!(self.dtype, T => {
            bytemuck::checked::from_bytes::<T>(bytes).to_number()
        })
    }
}

/// Runs `kernel`, and checks that it writes nothing past its results.
///
/// The operands must be those that the kernel was looked up for.
fn run(kernel: Kernel, len: usize, dtype: DType, operands: &[&[u8]]) -> Column {
    const JUNK: u8 = 0xa5;
    let size = len * dtype.itemsize();
    let mut words = vec![u64::from_ne_bytes([JUNK; 8]); size / 8 + 16];
    let [a, b, c] = [0, 1, 2].map(|k| operands.get(k).map_or(ptr::null(), |bytes| bytes.as_ptr()));
    // SAFETY: `words` is fresh and large enough, and each test passes operands of the right dtypes
    // and lengths, from aligned storage.
    unsafe { kernel(len, words.as_mut_ptr().cast(), a, b, c) };
    assert!(bytemuck::cast_slice::<_, u8>(&words)[size..].iter().all(|&byte| byte == JUNK));
    Column { words, dtype, len }
}

/// Whether the bits are equal, counting all NaNs as one.
fn same(a: Number, b: Number) -> bool {
    let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    match (a, b) {
        (Number::Float(a), Number::Float(b)) => same(a, b),
        (Number::Complex(a), Number::Complex(b)) => same(a.re, b.re) && same(a.im, b.im),
        _ => a == b,
    }
}

/// What `number` becomes in `dtype`.
fn rounded(number: Number, dtype: DType) -> Number {
    Scalar::new(number, dtype).number()
}

/// Ordinary values of `dtype`, and those at which its operations change behaviour.
fn edges(dtype: DType) -> Vec<Number> {
    let signs = |x: &f64| [*x, -x];
    let numbers: Vec<_> = match Kind::of(dtype) {
        Kind::Bool => vec![Number::Bool(false), Number::Bool(true)],
        Kind::Signed | Kind::Unsigned => {
            let top = 1 << (8 * dtype.itemsize() - 1);
            let values = [0, 1, -1, 2, -2, 3, 7, -7, 63, 100, top, top - 1, top + 1, top / 3];
            values.map(Number::Int).into()
        }
        Kind::Float => {
            let (tiny, huge) = match dtype {
                DType::F64 => (5e-324, f64::MAX),
                _ => (1e-45, f32::MAX.into()),
            };
            let sizes = [0.0, tiny, 0.1, 1.0, 2.5, 7.0, 95.0, 720.0, huge, f64::INFINITY];
            sizes.iter().flat_map(signs).chain([f64::NAN]).map(Number::Float).collect()
        }
        Kind::Complex => {
            let parts = [0.0, -0.0, 0.75, -3.0, f64::INFINITY, f64::NAN];
            let with = |re| parts.map(|im| Number::Complex(Complex::new(re, im)));
            parts.into_iter().flat_map(with).collect()
        }
    };
    numbers.into_iter().map(|number| rounded(number, dtype)).collect()
}

/// A seeded stream of random bits: Knuth's MMIX generator, with the good bits folded down.
fn random_bits() -> impl Iterator<Item = u64> {
    let next =
        |x: &u64| Some(x.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    std::iter::successors(Some(1), next).map(|x| x ^ (x >> 32))
}
