//! `Serialize` and `Deserialize` for arrays.

use ::serde::de::{self, Deserializer, Visitor};
use ::serde::ser::{self, Serializer};
use ::serde::{Deserialize, Serialize};
use ndweave_core::Native;

use crate::array::NdArray;
use crate::error::Result;
use crate::vocabulary::Shape;
use crate::{Complex, DType, bf16, f16};

/// The shape, and the row-major elements under the name of their dtype.
///
/// Half floats are written as `f32`, and a complex number as a pair. Formats for people, which may
/// have no such numbers, get the strings `"NaN"`, `"inf"` and `"-inf"`.
///
/// ```
/// let a = ndweave::array![[0.5f32, f32::INFINITY]];
/// let json = serde_json::to_string(&a)?;
/// assert_eq!(json, r#"{"shape":[1,2],"data":{"F32":[0.5,"inf"]}}"#);
/// assert_eq!(serde_json::from_str::<ndweave::NdArray>(&json)?, a);
/// # Ok::<(), serde_json::Error>(())
/// ```
impl Serialize for NdArray {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let here = self.to(crate::Context::cpu()).map_err(ser::Error::custom)?;
        let data = Borrowed::of(&here).map_err(ser::Error::custom)?;
        Record { shape: self.shape().clone(), data }.serialize(serializer)
    }
}

/// Fails unless the elements fill the shape.
impl<'de> Deserialize<'de> for NdArray {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<NdArray, D::Error> {
        let Record::<Owned> { shape, data } = Record::deserialize(deserializer)?;
        data.into_array(shape).map_err(de::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "NdArray")]
struct Record<Data> {
    shape: Shape,
    data: Data,
}

/// An element, and the form in which it is written.
trait Written: Copy {
    type Form: Serialize + de::DeserializeOwned;

    fn to_form(self) -> Self::Form;
    fn from_form(form: Self::Form) -> Self;
}

macro_rules! data {
    ($($dtype:ident: $T:ty as $Form:ty, |$x:ident| $to:expr, $from:expr;)*) => {
        // Binary formats number the variants, so a new one goes last.
        #[derive(Serialize)]
        #[serde(rename = "Data")]
        enum Borrowed<'a> {
            $($dtype(#[serde(serialize_with = "write")] &'a [$T]),)*
        }

        #[derive(Deserialize)]
        #[serde(rename = "Data")]
        enum Owned {
            $($dtype(Vec<$Form>),)*
        }

        impl Borrowed<'_> {
            fn of(array: &NdArray) -> Result<Borrowed<'_>> {
                match array.dtype() {
                    $(DType::$dtype => array.as_slice().map(Borrowed::$dtype),)*
                    other => unreachable!("{other} has no written form"),
                }
            }
        }

        impl Owned {
            fn into_array(self, shape: Shape) -> Result<NdArray> {
                match self {
                    $(Owned::$dtype(forms) => {
                        NdArray::from_vec(forms.into_iter().map(<$T>::from_form).collect(), shape)
                    })*
                }
            }
        }

        $(impl Written for $T {
            type Form = $Form;

            fn to_form(self) -> $Form {
                let $x = self;
                $to
            }

            fn from_form($x: $Form) -> $T {
                $from
            }
        })*
    };
}

data! {
    Bool: bool as bool, |x| x, x;
    I8: i8 as i8, |x| x, x;
    I16: i16 as i16, |x| x, x;
    I32: i32 as i32, |x| x, x;
    I64: i64 as i64, |x| x, x;
    U8: u8 as u8, |x| x, x;
    U16: u16 as u16, |x| x, x;
    U32: u32 as u32, |x| x, x;
    U64: u64 as u64, |x| x, x;
    F16: f16 as Float<f32>, |x| Float(x.into()), f16::from_f32(x.0);
    BF16: bf16 as Float<f32>, |x| Float(x.into()), bf16::from_f32(x.0);
    F32: f32 as Float<f32>, |x| Float(x), x.0;
    F64: f64 as Float<f64>, |x| Float(x), x.0;
    C64: Complex<f32> as [Float<f32>; 2], |z| [Float(z.re), Float(z.im)], Complex::new(z[0].0, z[1].0);
    C128: Complex<f64> as [Float<f64>; 2], |z| [Float(z.re), Float(z.im)], Complex::new(z[0].0, z[1].0);
}

fn write<T: Written, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(values.iter().map(|value| value.to_form()))
}

/// A float that survives formats without NaN or infinity.
struct Float<T>(T);

impl<T: Copy + Into<f64> + Serialize> Serialize for Float<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.into() {
            x if x.is_finite() || !serializer.is_human_readable() => self.0.serialize(serializer),
            x => serializer.collect_str(&x),
        }
    }
}

impl<'de, T: Native + Deserialize<'de>> Deserialize<'de> for Float<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Float<T>, D::Error> {
        if !deserializer.is_human_readable() {
            return T::deserialize(deserializer).map(Float);
        }
        deserializer.deserialize_any(AnyFloat).map(|x| Float(T::from_number(x.to_number())))
    }
}

struct AnyFloat;

impl Visitor<'_> for AnyFloat {
    type Value = f64;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(r#"a number, "NaN", "inf" or "-inf""#)
    }

    fn visit_f64<E>(self, x: f64) -> Result<f64, E> {
        Ok(x)
    }

    fn visit_i64<E>(self, x: i64) -> Result<f64, E> {
        Ok(x as f64)
    }

    fn visit_u64<E>(self, x: u64) -> Result<f64, E> {
        Ok(x as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        text.parse().map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}
