//! Which elements of an array a view shows.

use ndweave::__private::Layout;
use ndweave::{Context, DType, NdArray, Operand, Result};

#[derive(Clone)]
pub struct Window {
    /// Its positions count the base's elements in row-major order. That doesn't depend on how, or
    /// whether, the base is stored.
    pub layout: Layout,
    /// Which half of each complex element it shows, unless it shows both.
    pub part: Option<Part>,
}

/// In the order that they have in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Real,
    Imaginary,
}

impl Part {
    /// `elements`, with `values` for this half of each. They broadcast and convert as in any write.
    pub fn replaced(self, elements: &NdArray, values: impl Operand) -> Result<NdArray> {
        let spec = (dtype_of_parts(elements.dtype()), elements.context());
        let mut parts = ndweave::empty(elements.shape(), spec)?;
        parts.set(.., values)?;
        match self {
            Part::Real => ndweave::complex(parts, elements.imag()),
            Part::Imaginary => ndweave::complex(elements.real(), parts),
        }
    }
}

fn dtype_of_parts(complex: DType) -> DType {
    if complex == DType::C64 { DType::F32 } else { DType::F64 }
}

impl Window {
    #[inline]
    pub fn whole(shape: &[usize]) -> Window {
        Window { layout: Layout::row_major(shape), part: None }
    }

    /// The same part of other elements.
    #[inline]
    pub fn with_layout(&self, layout: Layout) -> Window {
        Window { layout, part: self.part }
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// The dtype that it shows of a base of `dtype`.
    pub fn dtype(&self, dtype: DType) -> DType {
        if self.part.is_some() { dtype_of_parts(dtype) } else { dtype }
    }

    /// Whether its elements follow one another in its base, in row-major order.
    pub fn is_contiguous(&self) -> bool {
        self.size() == 0 || self.part.is_none() && self.layout.is_row_major()
    }

    /// Whether it shows a base of `shape` just as that is.
    pub fn is_whole(&self, shape: &[usize]) -> bool {
        self.shape() == shape && self.part.is_none() && self.layout.is_row_major()
    }

    /// Whether `other` shows the same elements at the same indices.
    pub fn coincides(&self, other: &Window) -> bool {
        self.part == other.part
            && self.shape() == other.shape()
            && self.layout.coincides(&other.layout)
    }

    /// Its strides, in elements of its own dtype. An axis of length 1 has the stride that it would have in a contiguous array.
    pub fn strides(&self) -> Vec<isize> {
        let parts = if self.part.is_some() { 2 } else { 1 };
        let (mut strides, mut gapless) = (self.layout.strides.to_vec(), 1);
        for (stride, &len) in strides.iter_mut().zip(self.shape()).rev() {
            *stride = if len > 1 { *stride * parts } else { gapless };
            gapless = gapless.saturating_mul(len as isize);
        }
        strides
    }

    pub fn transposed(&self) -> Window {
        self.with_layout(self.layout.arranged((0..self.shape().len()).rev().map(Some)))
    }

    pub fn read(&self, base: &NdArray) -> Result<NdArray> {
        self.elements(base).map(|elements| self.part_of(elements))
    }

    /// Its elements, with both of their parts.
    pub fn elements(&self, base: &NdArray) -> Result<NdArray> {
        base.as_strided(self.shape(), &self.layout.strides, self.layout.offset)
    }

    /// What it shows of whole `elements`.
    pub fn part_of(&self, elements: NdArray) -> NdArray {
        match self.part {
            None => elements,
            Some(Part::Real) => elements.real(),
            Some(Part::Imaginary) => elements.imag(),
        }
    }

    pub fn write(&self, base: &mut NdArray, values: impl Operand) -> Result<()> {
        let Layout { shape, strides, offset } = &self.layout;
        let Some(part) = self.part else {
            return base.set_strided(&shape[..], strides, *offset, values);
        };
        let elements = part.replaced(&self.elements(base)?, values)?;
        base.set_strided(&shape[..], strides, *offset, elements)
    }
}

/// An array of `shape` that takes no memory. An operation on it checks its arguments and gives the
/// result's shape.
pub fn phantom(shape: &[usize], context: Context) -> Result<NdArray> {
    context.scope(|| ndweave::scalar(false)).broadcast_to(shape)
}
