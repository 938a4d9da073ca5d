//! Nested dicts, lists and tuples of arrays, which `_trees.py` has flattened.

use ndweave::io::Bundle;
use ndweave::{Arrays, Name, NdArray};
use pyo3::prelude::*;

use crate::argument::Values;
use crate::array::Array;

/// The leaves of a tree, and their names. In Python it is a pair of lists.
#[derive(Clone)]
pub struct Tree {
    pub names: Vec<String>,
    pub leaves: Vec<NdArray>,
}

impl Tree {
    /// The leaves, as arrays of their own.
    pub fn arrays(&self) -> Vec<Array> {
        self.leaves.iter().cloned().map(Array::from).collect()
    }

    pub fn bundle(&self) -> Bundle {
        Bundle::of(self)
    }
}

impl<'py> FromPyObject<'_, 'py> for Tree {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Tree> {
        let (names, leaves): (_, Vec<Values>) = object.extract()?;
        Ok(Tree { names, leaves: leaves.into_iter().map(|leaf| leaf.0).collect() })
    }
}

impl Arrays for Tree {
    fn visit<'a>(&'a self, name: Name<'_>, visit: &mut dyn FnMut(Name<'_>, &'a NdArray)) {
        self.names.iter().zip(&self.leaves).for_each(|(own, leaf)| visit(name.field(own), leaf));
    }

    fn visit_mut<'a>(
        &'a mut self,
        name: Name<'_>,
        visit: &mut dyn FnMut(Name<'_>, &'a mut NdArray),
    ) {
        self.names
            .iter()
            .zip(&mut self.leaves)
            .for_each(|(own, leaf)| visit(name.field(own), leaf));
    }
}
