//! Where an array keeps its elements: in a value, or in memory that another library can reach.

use std::sync::Arc;

use ndweave::{Context, DType, NdArray, Order, Result, Shape};

use crate::memory::Memory;
use crate::window::Window;

pub enum Cell {
    /// No write can change a clone of this, so work on it can be deferred.
    Value(NdArray),
    /// This may change at any time, so nothing that outlives a call may read it.
    Shared(Arc<Memory>),
}

/// An array's elements, where they lie.
pub struct Glance {
    pub values: NdArray,
    /// Whether they are in shared memory.
    pub is_volatile: bool,
}

impl Glance {
    /// What `compute` makes of the elements as they are now.
    #[inline]
    pub fn read(self, compute: impl FnOnce(NdArray) -> Result<NdArray>) -> Result<NdArray> {
        let result = compute(self.values)?;
        if !self.is_volatile {
            return Ok(result);
        }
        // It may be pending, or a view. A copy is neither.
        let copy = result.copy();
        copy.eval().map(|()| copy)
    }
}

/// All that a cell holds at one moment.
///
/// Elements are chosen from it as they are stored. Making `bool`s of shared bytes, and taking a complex
/// part, come afterwards, or else they might be done for every element.
pub struct Contents {
    pub stored: Glance,
    dtype: DType,
}

impl Contents {
    #[inline]
    pub fn whole(mut self) -> Glance {
        if self.stored.is_volatile {
            self.stored.values = self.stored.values.cast(self.dtype);
        }
        self.stored
    }

    /// What `window` shows.
    #[inline]
    pub fn within(self, window: &Window) -> Result<Glance> {
        self.chosen(window, Ok)
    }

    /// What `choose` picks from the elements in `window`.
    #[inline]
    pub fn chosen(
        mut self,
        window: &Window,
        choose: impl FnOnce(NdArray) -> Result<NdArray>,
    ) -> Result<Glance> {
        let base = self.stored.values;
        let elements = if window.is_whole(base.shape()) { base } else { window.elements(&base)? };
        self.stored.values = choose(elements)?;
        let Glance { values, is_volatile } = self.whole();
        Ok(Glance { values: window.part_of(values), is_volatile })
    }
}

impl Cell {
    #[inline]
    pub fn shape(&self) -> &Shape {
        match self {
            Cell::Value(values) => values.shape(),
            Cell::Shared(memory) => &memory.shape,
        }
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        match self {
            Cell::Value(values) => values.dtype(),
            Cell::Shared(memory) => memory.dtype,
        }
    }

    #[inline]
    pub fn context(&self) -> Context {
        match self {
            Cell::Value(values) => values.context(),
            Cell::Shared(_) => Context::cpu(),
        }
    }

    /// Goes back to being a value, if the last export is gone.
    #[inline]
    fn reclaim(&mut self) {
        if let Cell::Shared(memory) = self
            && let Some(values) = Arc::get_mut(memory).and_then(Memory::take_back)
        {
            *self = Cell::Value(values);
        }
    }

    #[inline]
    pub fn contents(&mut self) -> Result<Contents> {
        self.reclaim();
        let stored = match self {
            Cell::Value(values) => Glance { values: values.clone(), is_volatile: false },
            Cell::Shared(memory) => Glance { values: memory.to_read()?, is_volatile: true },
        };
        Ok(Contents { stored, dtype: self.dtype() })
    }

    /// Has `change` write to the elements. It must keep their shape and dtype.
    #[inline]
    pub fn modify(&mut self, change: impl FnOnce(&mut NdArray) -> Result<()>) -> Result<()> {
        self.reclaim();
        match self {
            Cell::Value(values) => change(values),
            Cell::Shared(memory) => memory.modify(change),
        }
    }

    /// Stores the elements in row-major order, as shared ones always are.
    pub fn compact(&mut self) -> Result<()> {
        if let Cell::Value(values) = self {
            *values = values.to_order(Order::C)?;
        }
        Ok(())
    }

    /// Gives the elements another shape of the same size. Windows count them in row-major order, so those stay right.
    pub fn reshape(&mut self, shape: &Shape) -> Result<()> {
        self.reclaim();
        match self {
            Cell::Value(values) => *values = values.reshape(shape)?,
            Cell::Shared(memory) => *memory = Arc::new(memory.reshaped(shape.clone())),
        }
        Ok(())
    }

    /// Memory through which the elements can be read and written from now on.
    pub fn share(&mut self) -> Result<Arc<Memory>> {
        let memory = match self {
            Cell::Value(values) => Arc::new(Memory::take(values)?),
            Cell::Shared(memory) => Arc::clone(memory),
        };
        *self = Cell::Shared(Arc::clone(&memory));
        Ok(memory)
    }
}
