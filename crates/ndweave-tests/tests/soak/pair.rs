//! An array beside its model, and the deferred operations on both at once.
//!
//! Elements are whole numbers, and between operations none passes [`LARGEST`]. So every sum is exact
//! in `f32`, in any order, and the model's answer is the only right one. A result's dtype is taken
//! from ndweave: other tests check promotion.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use ndweave::DType::{self, *};
use ndweave::{Error, ErrorKind, NdArray, Result};
use ndweave_tests::model::{Naive, Value, random};

pub const DTYPES: [DType; 10] = [Bool, U8, I32, I32, I64, BF16, F32, F32, F32, F64];
pub const LARGEST: i128 = 100;
/// The most elements in an array.
pub const MAX_SIZE: usize = (1 << f32::MANTISSA_DIGITS) / LARGEST as usize;

#[derive(Clone)]
pub struct Pair {
    pub array: NdArray,
    pub model: Arc<Naive>,
}

pub fn whole(value: Value) -> i128 {
    match value {
        Value::Int(x) => x,
        Value::Float(z) => (z.re as i64).into(),
    }
}

#[track_caller]
pub fn assert_out_of_memory(error: &Error) {
    assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
}

/// Tries until there is room, which the moving limit soon gives.
pub fn patiently<T>(mut attempt: impl FnMut() -> Result<T>) -> T {
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(error) => assert_out_of_memory(&error),
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The elements of `model`, broadcast to `shape`.
pub fn spread<'a>(model: &'a Naive, shape: &[usize]) -> Cow<'a, [Value]> {
    match model.shape == shape {
        true => Cow::Borrowed(&model.values),
        false => ndweave_tests::model::indices(shape).map(|index| model.at(&index)).collect(),
    }
}

impl Pair {
    pub fn new(array: NdArray, model: Naive) -> Pair {
        assert_eq!((&array.shape()[..], array.dtype()), (&model.shape[..], model.dtype));
        Pair { array, model: Arc::new(model) }
    }

    /// Pairs `array` with row-major `values`, which are converted to its dtype.
    pub fn of(array: NdArray, shape: &[usize], values: impl IntoIterator<Item = Value>) -> Pair {
        let dtype = array.dtype();
        let values = values.into_iter().map(|value| value.cast(dtype)).collect();
        Pair::new(array, Naive { shape: shape.to_vec(), dtype, values })
    }

    /// A stored array of random elements.
    pub fn random(rng: &mut Rng, shape: &[usize], dtype: DType) -> Result<Pair> {
        let least = if matches!(dtype, Bool | U8) { 0 } else { -9 };
        let most = if dtype == Bool { 1 } else { 9 };
        let values: Vec<i8> = (0..shape.iter().product()).map(|_| rng.i8(least..=most)).collect();
        let array = NdArray::from_slice(&values, shape)?.cast(dtype);
        array.eval()?;
        Ok(Pair::of(array, shape, values.into_iter().map(|x| Value::Int(x.into()))))
    }

    pub fn shape(&self) -> &[usize] {
        &self.model.shape
    }

    /// Whether it comes of an infallible call that ran out of memory, and so has no values.
    pub fn is_lost(&self) -> bool {
        self.array.explain().contains("failed:")
    }

    /// Compares the array with the model, if there is room to, and leaves it pending if it is.
    pub fn check(&self) -> Result<()> {
        let found = self.array.to_vec::<f64>().inspect_err(|error| {
            assert!(!self.is_lost(), "an array had values, and has lost them: {error}");
        })?;
        self.assert_holds(&found);
        Ok(())
    }

    /// Panics unless the model's elements are these. Zero's sign doesn't count.
    pub fn assert_holds<T: Copy + Into<f64>>(&self, found: &[T]) {
        assert_eq!(found.len(), self.model.values.len());
        for (i, (&found, expected)) in found.iter().zip(&self.model.values).enumerate() {
            let (found, expected) = (found.into(), expected.complex().re);
            assert!(
                found == expected,
                "element {i} is {found}, not {expected}, in {}",
                self.array.explain()
            );
        }
    }

    /// Brings the elements within [`LARGEST`].
    pub fn tamed(self) -> Result<Pair> {
        if self.model.values.iter().all(|&value| whole(value).abs() <= LARGEST) {
            return Ok(self);
        }
        self.map(|a| a.try_rem(97), |x| x.rem_euclid(97))
    }

    pub fn map(self, op: fn(NdArray) -> Result<NdArray>, naive: fn(i128) -> i128) -> Result<Pair> {
        let values = self.model.values.iter().map(|&x| Value::Int(naive(whole(x))));
        Ok(Pair::of(op(self.array)?, &self.model.shape, values))
    }

    /// Combines `operands`, which broadcast to `shape`, element by element.
    pub fn zip<const N: usize>(
        operands: [Pair; N],
        shape: &[usize],
        op: impl FnOnce([NdArray; N]) -> Result<NdArray>,
        naive: impl Fn([i128; N]) -> i128,
    ) -> Result<Pair> {
        let models = operands.each_ref().map(|operand| Arc::clone(&operand.model));
        let array = op(operands.map(|operand| operand.array))?;
        let columns = models.each_ref().map(|model| spread(model, shape));
        let value = |i| Value::Int(naive(columns.each_ref().map(|column| whole(column[i]))));
        Ok(Pair::of(array, shape, (0..shape.iter().product()).map(value)))
    }

    pub fn cast(self, dtype: DType) -> Pair {
        if dtype == self.model.dtype {
            return self;
        }
        Pair::of(self.array.cast(dtype), self.shape(), self.model.values.iter().copied())
    }

    pub fn slice(self, rng: &mut Rng) -> Result<Pair> {
        let (region, positions) = random::region(rng, self.shape());
        Ok(Pair::new(self.array.slice(region)?, random::take(&self.model, &positions)))
    }

    pub fn flip(self, axis: usize) -> Result<Pair> {
        let mut positions = every_position(self.shape());
        positions[axis].reverse();
        Ok(Pair::new(self.array.flip(axis)?, random::take(&self.model, &positions)))
    }

    pub fn t(self) -> Pair {
        let reversed = |list: &[usize]| -> Vec<usize> { list.iter().rev().copied().collect() };
        let at = |index: &[usize]| self.model.at(&reversed(index));
        Pair::new(self.array.t(), Naive::from_fn(&reversed(self.shape()), self.model.dtype, at))
    }
}

/// The positions along each axis of `shape`.
pub fn every_position(shape: &[usize]) -> Vec<Vec<usize>> {
    shape.iter().map(|&len| (0..len).collect()).collect()
}
