//! What changes all the arrays of a model together.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use ndweave::io::Bundle;
use ndweave::{Context, DType, Result, learn};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::array::Array;
use crate::cell::Cell;
use crate::gil::released;
use crate::tree::Tree;
use crate::window::Window;

/// A tree whose arrays are to be written.
pub struct Model {
    names: Vec<String>,
    arrays: Vec<(Py<Array>, Window)>,
}

impl<'py> FromPyObject<'_, 'py> for Model {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Model> {
        let (names, leaves): (Vec<String>, Vec<Bound<'_, PyAny>>) = object.extract()?;
        let writable = |(name, leaf): (&String, Bound<'_, PyAny>)| match leaf.cast_exact::<Array>()
        {
            Ok(array) if array.get().is_writable() => {
                Ok((array.clone().unbind(), array.get().window(leaf.py())))
            }
            Ok(_) => Err(PyValueError::new_err(format!("{name:?} is read-only: copy it"))),
            Err(_) => Err(PyTypeError::new_err(format!(
                "{name:?} is a {}, which cannot be changed in place: make it an array with `ndweave.asarray`",
                leaf.get_type()
            ))),
        };
        let arrays = names.iter().zip(leaves).map(writable).collect::<PyResult<_>>()?;
        Ok(Model { names, arrays })
    }
}

impl Model {
    /// The places of the arrays that have each owner. Owners come in the one order in which all threads lock them.
    fn by_owner(&self, py: Python<'_>) -> PyResult<Vec<Vec<usize>>> {
        let owner = |&k: &usize| ptr::from_ref(self.arrays[k].0.get().mutex());
        let mut places = Vec::from_iter(0..self.arrays.len());
        places.sort_by_key(owner);
        let groups: Vec<_> =
            places.chunk_by(|a, b| owner(a) == owner(b)).map(<[_]>::to_vec).collect();
        for group in groups.iter().filter(|group| group.len() > 1) {
            let size = self.arrays[group[0]]
                .0
                .get()
                .with_owner_shape(py, |shape| shape.iter().product::<usize>());
            if let Some(k) = released(py, || self.first_overlap(group, size))? {
                return Err(PyValueError::new_err(format!(
                    "{:?} and another array share their elements, so one change would undo the other",
                    self.names[k]
                )));
            }
        }
        Ok(groups)
    }

    /// The first of a `group` that shows an element of their owner, which has this `size`, that an earlier one does.
    fn first_overlap(&self, group: &[usize], size: usize) -> Result<Option<usize>> {
        // A bit for each part of each element.
        let mut shown = ndweave::zeros(size, (DType::U8, Context::cpu()))?;
        for &k in group {
            let Window { layout, part } = &self.arrays[k].1;
            let (places, bits) = (
                Window { layout: layout.clone(), part: None },
                part.map_or(3, |part| 1 << part as u8),
            );
            let old = places.read(&shown)?.copy();
            if old.try_bitand(bits)?.any(..)?.item()? {
                return Ok(Some(k));
            }
            places.write(&mut shown, old.try_bitor(bits)?)?;
        }
        Ok(None)
    }

    /// Has `change` write to all the arrays, or fail and write to none.
    ///
    /// An owner's value is taken out meanwhile, so that it can be overwritten. Others are copied, and written back.
    fn modify<T: Send>(
        self,
        py: Python<'_>,
        change: impl FnOnce(&mut Tree) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (groups, Model { names, arrays }) = (self.by_owner(py)?, self);
        released(py, || {
            let mut cells: Vec<_> =
                groups.iter().map(|group| arrays[group[0]].0.get().wait_for_cell()).collect();
            let mut tree = Tree { names, leaves: vec![Default::default(); arrays.len()] };
            let (mut owners, mut others) = (Vec::new(), Vec::new());
            for (cell, group) in cells.iter_mut().zip(&groups) {
                if arrays[group[0]].0.get().is_owner() && matches!(**cell, Cell::Value(_)) {
                    owners.push((cell, group[0]));
                    continue;
                }
                for &k in group {
                    tree.leaves[k] = cell.contents()?.within(&arrays[k].1)?.read(Ok)?;
                }
                others.push((cell, group));
            }
            let mut swap = |tree: &mut Tree| {
                for (cell, k) in &mut owners {
                    if let Cell::Value(values) = &mut ***cell {
                        mem::swap(values, &mut tree.leaves[*k]);
                    }
                }
            };
            swap(&mut tree);
            let outcome = change(&mut tree);
            swap(&mut tree);
            let outcome = outcome?;
            for (cell, group) in others {
                for &k in group {
                    cell.modify(|base| arrays[k].1.write(base, mem::take(&mut tree.leaves[k])))?;
                }
            }
            Ok(outcome)
        })
    }
}

#[pyfunction]
pub fn clip_norm(py: Python<'_>, gradients: Model, most: f64) -> PyResult<f64> {
    gradients.modify(py, |gradients| learn::clip_norm(gradients, most))
}

#[pyfunction]
pub fn fill(py: Python<'_>, model: Model, saved: Tree) -> PyResult<()> {
    model.modify(py, |model| saved.bundle().fill(model))
}

enum Kind {
    Sgd(learn::Sgd),
    Adam(learn::Adam),
    AdaGrad(learn::AdaGrad),
}

/// Evaluates `$body` with `$optimiser` as whichever one `$this` holds.
macro_rules! with {
    ($this:expr, $optimiser:ident => $body:expr) => {
        match &mut *$this.lock() {
            Kind::Sgd($optimiser) => $body,
            Kind::Adam($optimiser) => $body,
            Kind::AdaGrad($optimiser) => $body,
        }
    };
}

#[pyclass(frozen, module = "ndweave._native")]
pub struct Optimiser(Mutex<Kind>);

impl Optimiser {
    fn lock(&self) -> MutexGuard<'_, Kind> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Optimiser {
    #[staticmethod]
    fn sgd(rate: f64, momentum: f64, weight_decay: f64) -> Optimiser {
        Optimiser(
            Kind::Sgd(learn::Sgd::new(rate).momentum(momentum).weight_decay(weight_decay)).into(),
        )
    }

    #[staticmethod]
    fn adam(rate: f64, betas: [f64; 2], epsilon: f64, weight_decay: f64) -> Optimiser {
        let adam = learn::Adam::new(rate).betas(betas[0], betas[1]).epsilon(epsilon);
        Optimiser(Kind::Adam(adam.weight_decay(weight_decay)).into())
    }

    #[staticmethod]
    fn adagrad(rate: f64, epsilon: f64) -> Optimiser {
        Optimiser(Kind::AdaGrad(learn::AdaGrad::new(rate).epsilon(epsilon)).into())
    }

    fn update(&self, py: Python<'_>, rate: f64, model: Model, gradients: Tree) -> PyResult<()> {
        model.modify(py, |model| {
            with!(self, optimiser => {
                optimiser.set_rate(rate);
                optimiser.update(model, &gradients)
            })
        })
    }

    fn state(&self, py: Python<'_>) -> PyResult<Vec<(String, Array)>> {
        let state: Bundle = released(py, || Ok(with!(self, optimiser => optimiser.state())))?;
        Ok(state
            .iter()
            .map(|(name, array)| (name.unwrap_or_default().to_owned(), array.clone().into()))
            .collect())
    }

    fn set_state(&self, py: Python<'_>, state: Tree) -> PyResult<()> {
        released(py, || with!(self, optimiser => optimiser.set_state(&state.bundle())))
    }
}
