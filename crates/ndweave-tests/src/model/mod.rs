//! A naive array, which shares no code with ndweave, and random arrays to compare it on.

pub mod random;

use ndweave::DType::{self, *};
use ndweave::{Complex, NdArray};

pub const DTYPES: [DType; 15] =
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128];

pub type C = Complex<f64>;

/// One element. `Bool` is an integer, and a real float has no imaginary part.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Int(i128),
    Float(C),
}

pub fn is_exact(dtype: DType) -> bool {
    precision(dtype).is_none()
}

pub fn is_complex(dtype: DType) -> bool {
    matches!(dtype, C64 | C128)
}

/// A float's significant bits and greatest exponent.
fn precision(dtype: DType) -> Option<(i32, i32)> {
    match dtype {
        F16 => Some((11, 15)),
        BF16 => Some((8, 127)),
        F32 | C64 => Some((24, 127)),
        F64 | C128 => Some((53, 1023)),
        _ => None,
    }
}

/// The gap between 1 and the next value of `dtype`.
pub fn epsilon(dtype: DType) -> f64 {
    precision(dtype).map_or(0.0, |(bits, _)| 2f64.powi(1 - bits))
}

/// The least positive normal value of `dtype`.
pub fn tiny(dtype: DType) -> f64 {
    precision(dtype).map_or(0.0, |(_, top)| 2f64.powi(1 - top))
}

fn round(x: f64, dtype: DType) -> f64 {
    let Some((bits @ ..53, top)) = precision(dtype) else { return x };
    let exponent = ((x.to_bits() >> 52) as i32 & 0x7ff) - 1023;
    let unit = 2f64.powi(exponent.clamp(1 - top, top + 1) + 1 - bits);
    let rounded = (x / unit).round_ties_even() * unit;
    if rounded.abs() >= 2f64.powi(top + 1) { f64::INFINITY.copysign(x) } else { rounded }
}

impl Value {
    pub fn real(x: f64) -> Value {
        Value::Float(x.into())
    }

    pub fn complex(self) -> C {
        match self {
            Value::Int(x) => (x as f64).into(),
            Value::Float(z) => z,
        }
    }

    pub fn is_true(self) -> bool {
        self.complex() != C::ZERO
    }

    pub fn cast(self, dtype: DType) -> Value {
        let bits = 8 * dtype.itemsize() as u32;
        let low = if matches!(dtype, I8 | I16 | I32 | I64) { -1 << (bits - 1) } else { 0 };
        match (self, precision(dtype)) {
            _ if dtype == Bool => Value::Int(self.is_true().into()),
            (Value::Int(x), None) => Value::Int((x - low).rem_euclid(1 << bits) + low),
            (Value::Float(z), None) => Value::Int((z.re as i128).clamp(low, low + (1 << bits) - 1)),
            (Value::Int(x), Some((..53, _))) if x.abs() >= 1 << 53 => {
                // Keep the low bits as one sticky bit, so that the value is rounded only once.
                let sticky = x.abs() >> 12 << 12 | i128::from(x & 0xfff != 0) << 12;
                Value::real((sticky * x.signum()) as f64).cast(dtype)
            }
            _ => {
                let z = self.complex();
                Value::Float(C::new(
                    round(z.re, dtype),
                    if is_complex(dtype) { round(z.im, dtype) } else { 0.0 },
                ))
            }
        }
    }

    /// Whether the bits are the same, taking all NaNs for one.
    pub fn is(self, other: Value) -> bool {
        let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => same(a.re, b.re) && same(a.im, b.im),
            _ => false,
        }
    }
}

/// Row-major elements.
#[derive(Clone, Debug)]
pub struct Naive {
    pub shape: Vec<usize>,
    pub dtype: DType,
    pub values: Vec<Value>,
}

/// Every index of `shape`, in row-major order.
pub fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(move |mut number: usize| {
        let mut index = vec![0; shape.len()];
        for (i, len) in index.iter_mut().zip(shape).rev() {
            (number, *i) = (number / len, number % len);
        }
        index
    })
}

impl Naive {
    pub fn of(array: &NdArray) -> Naive {
        let values = match array.dtype() {
            U64 => {
                array.to_vec::<u64>().unwrap().into_iter().map(|x| Value::Int(x.into())).collect()
            }
            dtype if is_exact(dtype) => {
                array.to_vec::<i64>().unwrap().into_iter().map(|x| Value::Int(x.into())).collect()
            }
            _ => array.to_vec::<C>().unwrap().into_iter().map(Value::Float).collect(),
        };
        Naive { shape: array.shape().to_vec(), dtype: array.dtype(), values }
    }

    pub fn from_fn(
        shape: &[usize],
        dtype: DType,
        mut value: impl FnMut(&[usize]) -> Value,
    ) -> Naive {
        Naive {
            shape: shape.to_vec(),
            dtype,
            values: indices(shape).map(|index| value(&index).cast(dtype)).collect(),
        }
    }

    /// A stored, row-major array of these elements.
    pub fn array(&self) -> NdArray {
        let bits = |value: &Value| if let Value::Int(x) = *value { x as u64 } else { 0 };
        let wide: NdArray = match is_exact(self.dtype) {
            true => self.values.iter().map(bits).collect(),
            false => self.values.iter().map(|value| value.complex()).collect(),
        };
        wide.cast(self.dtype).reshape(&self.shape).unwrap().copy()
    }

    /// The element at `index`, which may be of a shape that this broadcasts to.
    pub fn at(&self, index: &[usize]) -> Value {
        let index = &index[index.len() - self.shape.len()..];
        self.values
            [index.iter().zip(&self.shape).fold(0, |position, (i, len)| position * len + i % len)]
    }

    /// The shape left by reducing `axes`, and each lane's elements in row-major order.
    pub fn lanes(&self, axes: &[usize]) -> (Vec<usize>, Vec<Vec<Value>>) {
        let kept = |list: &[usize]| -> Vec<usize> {
            (0..list.len()).filter(|k| !axes.contains(k)).map(|k| list[k]).collect()
        };
        let shape = kept(&self.shape);
        let mut lanes = vec![Vec::new(); shape.iter().product()];
        for (index, &value) in indices(&self.shape).zip(&self.values) {
            lanes[kept(&index).iter().zip(&shape).fold(0, |position, (i, len)| position * len + i)]
                .push(value);
        }
        (shape, lanes)
    }

    /// Panics, with `what`, unless `array` has exactly this shape, dtype and bits.
    #[track_caller]
    pub fn assert_is(&self, array: &NdArray, what: &dyn std::fmt::Debug) {
        let found = Naive::of(array);
        assert_eq!((&found.shape, found.dtype), (&self.shape, self.dtype), "{what:?}");
        for (i, (found, expected)) in found.values.iter().zip(&self.values).enumerate() {
            assert!(
                found.is(*expected),
                "{what:?}: element {i} of {:?} is {found:?}, not {expected:?}",
                self.shape
            );
        }
    }
}
