//! The raw row-major files in which arrays pass between processes.

use std::{fmt, fs, io::Read, str::FromStr};

use bytemuck::Pod;

use crate::Result;

/// An element type, with NumPy's name for it.
pub trait Scalar: Pod {
    const NAME: &str;
}

impl Scalar for f32 {
    const NAME: &str = "float32";
}

impl Scalar for f64 {
    const NAME: &str = "float64";
}

impl Scalar for i64 {
    const NAME: &str = "int64";
}

/// A mask's bytes.
impl Scalar for u8 {
    const NAME: &str = "bool";
}

/// Written as `dtype:shape:path`, such as `float32:2x3:input0`.
pub struct ArrayFile {
    pub dtype: String,
    pub shape: Vec<usize>,
    path: String,
}

impl ArrayFile {
    pub fn write<T: Scalar>(path: String, shape: &[usize], data: &[T]) -> Result<Self> {
        fs::write(&path, bytemuck::cast_slice(data))?;
        Ok(Self { dtype: T::NAME.to_owned(), shape: shape.to_vec(), path })
    }

    /// Fills memory that the contender allocated. A copy on the way would count in its peak.
    pub fn read_into<T: Scalar>(&self, data: &mut [T]) -> Result<()> {
        if self.dtype != T::NAME {
            return Err(format!("expected {}, found {self}", T::NAME).into());
        }
        Ok(fs::File::open(&self.path)?.read_exact(bytemuck::cast_slice_mut(data))?)
    }
}

impl FromStr for ArrayFile {
    type Err = Box<dyn std::error::Error>;

    fn from_str(text: &str) -> Result<Self> {
        let [dtype, shape, path] = text.splitn(3, ':').collect::<Vec<_>>()[..] else {
            return Err(format!("expected dtype:shape:path, found {text:?}").into());
        };
        let shape = shape.split_terminator('x').map(|n| Ok(n.parse()?)).collect::<Result<_>>()?;
        Ok(Self { dtype: dtype.to_owned(), shape, path: path.to_owned() })
    }
}

impl fmt::Display for ArrayFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        write!(f, "{}:{}:{}", self.dtype, shape.join("x"), self.path)
    }
}

/// Reads exactly `N` inputs.
pub fn read_all<A, const N: usize>(
    files: &[ArrayFile],
    read: fn(&ArrayFile) -> Result<A>,
) -> Result<[A; N]> {
    let arrays = files.iter().map(read).collect::<Result<Vec<_>>>()?;
    arrays.try_into().map_err(|_| format!("expected {N} inputs, found {}", files.len()).into())
}
