//! What all optimisers share: their state, and a step that is one pass in place.

use std::collections::BTreeMap;

use ndweave_core::dtype::{real, working};
use ndweave_core::{DType, Kind};
use ndweave_engine::overwrite_together;

use super::greatest;
use crate::array::{NdArray, trace, zeros};
use crate::error::{Result, ensure};
use crate::math::complex;
use crate::tree::{self, Arrays};
use crate::vocabulary::Context;

/// How an optimiser changes one real parameter.
pub(super) trait Rule {
    /// What each array is called that it keeps for a parameter. They start at zero.
    fn slots(&self) -> &'static [&'static str];

    /// Each option that must be at least 0 and finite, with its name.
    fn options(&self) -> Vec<(&'static str, f64)>;

    /// The new parameter and then its new slots, in update number `step`, counted from 1.
    fn next(
        &self,
        parameter: &NdArray,
        gradient: &NdArray,
        slots: &[NdArray],
        step: i64,
    ) -> Result<Vec<NdArray>>;
}

/// What an optimiser has learnt.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub steps: i64,
    /// The slots of the parameter with each name. For half floats they are `F32`.
    pub slots: BTreeMap<String, Vec<NdArray>>,
}

impl State {
    pub fn update<T: Arrays + ?Sized>(
        &mut self,
        rule: &dyn Rule,
        model: &mut T,
        gradients: &T,
    ) -> Result<()> {
        let gradients = tree::matching(("the gradient", gradients), ("the model", model))?;
        self.update_leaves(rule, tree::names(model), model.leaves_mut(), &gradients)
    }

    /// All that can fail comes before the first parameter changes.
    fn update_leaves(
        &mut self,
        rule: &dyn Rule,
        names: Vec<String>,
        mut parameters: Vec<&mut NdArray>,
        gradients: &[&NdArray],
    ) -> Result<()> {
        let is_first = self.slots.is_empty();
        if is_first {
            tree::check_distinct("the model", &names)?;
        }
        let mut fresh = BTreeMap::new();
        let all = if is_first { &mut fresh } else { &mut self.slots };
        if !is_first
            && (all.len() != names.len() || !names.iter().all(|name| all.contains_key(name)))
        {
            let known: Vec<_> = all.keys().cloned().collect();
            tree::in_order(
                ("the optimiser's state", &known, vec![(); known.len()]),
                ("the model", &names),
            )?;
        }
        let mut news = Vec::new();
        for ((name, parameter), gradient) in names.iter().zip(&mut parameters).zip(gradients) {
            check(rule, name, parameter, gradient)?;
            // A pending gradient may read the parameter, which would then have to be copied.
            gradient.eval()?;
        }
        for ((name, parameter), gradient) in names.iter().zip(&mut parameters).zip(gradients) {
            if is_first {
                all.insert(name.clone(), Vec::new());
            }
            let slots = all.get_mut(name).expect("the names were checked");
            prepare(rule, name, parameter, slots)?;
            news.push(next(rule, parameter, gradient, slots, self.steps.saturating_add(1))?);
        }
        for ((name, parameter), new) in names.iter().zip(parameters).zip(news) {
            let slots = all.get_mut(name).expect("the names were checked");
            replace([parameter].into_iter().chain(slots).collect(), new)?;
        }
        self.slots.append(&mut fresh);
        self.steps = self.steps.saturating_add(1);
        Ok(())
    }
}

fn check(rule: &dyn Rule, name: &str, parameter: &NdArray, gradient: &NdArray) -> Result<()> {
    let (dtype, what) = (parameter.dtype(), || tree::describe("the model", name));
    ensure!(
        Kind::of(dtype) >= Kind::Float,
        DType,
        "{} is {dtype}, but must be floats or complex numbers",
        what()
    );
    ensure!(
        Kind::of(gradient.dtype()) <= Kind::of(dtype),
        DType,
        "{} is {dtype}, but its gradient is {}",
        what(),
        gradient.dtype()
    );
    check_options(rule, dtype)
}

/// Fails unless each of the rule's options suits elements of `dtype`.
pub(super) fn check_options(rule: &dyn Rule, dtype: DType) -> Result<()> {
    for (name, value) in rule.options() {
        ensure!(
            (0.0..=greatest(real(dtype))).contains(&value),
            Value,
            "{name} must be at least 0 and finite in {dtype}, not {value:?}"
        );
    }
    Ok(())
}

/// Gives `parameter` its `slots`, and each of them memory that the step can overwrite.
fn prepare(
    rule: &dyn Rule,
    name: &str,
    parameter: &mut NdArray,
    slots: &mut Vec<NdArray>,
) -> Result<()> {
    let spec = parameter.spec(working(parameter.dtype()));
    slots.truncate(rule.slots().len());
    while slots.len() < rule.slots().len() {
        slots.push(zeros(parameter.shape(), spec)?);
    }
    for slot in slots.iter_mut() {
        ensure!(
            slot.shape() == parameter.shape(),
            Shape,
            "{} has shape {}, but the optimiser's state has {}. An optimiser serves one model: pass all \
             the parameters together, or make one for each",
            tree::describe("the model", name),
            parameter.shape(),
            slot.shape()
        );
        if (slot.dtype(), slot.context()) != (spec.dtype, spec.context) {
            *slot = slot.cast(spec.dtype).to(spec.context)?;
        }
    }
    [parameter].into_iter().chain(slots).try_for_each(|array| array.value.make_writable())
}

/// The new parameter and slots. A complex parameter is two real ones.
fn next(
    rule: &dyn Rule,
    parameter: &NdArray,
    gradient: &NdArray,
    slots: &[NdArray],
    step: i64,
) -> Result<Vec<NdArray>> {
    let dtype = parameter.dtype();
    let (wide, gradient) = (parameter.cast(working(dtype)), gradient.cast(working(dtype)));
    let of_part = |part: fn(&NdArray) -> NdArray| {
        rule.next(&part(&wide), &part(&gradient), &Vec::from_iter(slots.iter().map(part)), step)
    };
    let mut new = match Kind::of(dtype) {
        Kind::Complex => {
            let parts = of_part(NdArray::real)?.into_iter().zip(of_part(NdArray::imag)?);
            parts.map(|(re, im)| complex(re, im)).collect::<Result<_>>()?
        }
        _ => rule.next(&wide, &gradient, slots, step)?,
    };
    new[0] = new[0].cast(dtype);
    // Only the CPU overwrites several arrays in one pass. Elsewhere the pass needs memory, and so can fail.
    if new.iter().any(|array| !array.is_pending() || array.context() != Context::cpu()) {
        crate::eval(&new)?;
    }
    Ok(new)
}

fn replace(targets: Vec<&mut NdArray>, new: Vec<NdArray>) -> Result<()> {
    if new.iter().any(|array| array.is_traced() || !array.is_pending()) {
        targets.into_iter().zip(new).for_each(|(target, array)| *target = array);
        return Ok(());
    }
    let mut values: Vec<_> = targets.into_iter().map(|target| &mut target.value).collect();
    overwrite_together(&mut values, new.into_iter().map(NdArray::into_value).collect())
}

/// The root of a sum of squared gradients. When updates are themselves differentiated, its slope at 0 is 0.
pub(super) fn root(squares: &NdArray) -> Result<NdArray> {
    squares.with_rule(
        |squares| Ok(squares.sqrt()),
        |_, root| {
            let twice = root.try_mul(2)?.as_divisor()?;
            Ok(trace::Rule::of_one(move |g| g.try_div(&twice)))
        },
    )
}

/// Defines the methods that every optimiser has. It has the fields `rule`, with a `rate`, and `state`.
macro_rules! optimiser {
    ($Type:ident) => {
        impl $Type {
            /// Takes one step: changes each array of `model` in place, by its gradient in `gradients`.
            ///
            /// An optimiser serves one model, since it remembers earlier gradients. Pass all the parameters
            /// together, as in `update(&mut (w, b), &(dw, db))`, or make an optimiser for each.
            ///
            /// A parameter and what the optimiser keeps for it change in one pass. Half floats are updated in
            /// `F32`, and the two parts of a complex number apart.
            ///
            /// # Errors
            ///
            /// Fails, changing nothing, unless the two trees and any earlier steps have the same names and shapes,
            /// if a parameter holds integers, if an option is out of range, or if there is no room.
            ///
            /// ```
            #[doc = concat!("let mut optimiser = ndweave::learn::", stringify!($Type), "::new(0.5);")]
            /// let mut w = ndweave::array![3.0, 3.0];
            /// optimiser.update(&mut w, &ndweave::array![1.0, -1.0])?;
            /// assert!(w.allclose(ndweave::array![2.5, 3.5], 1e-4, 0.0)?);
            /// # Ok::<(), ndweave::Error>(())
            /// ```
            pub fn update<T: crate::tree::Arrays + ?Sized>(&mut self, model: &mut T, gradients: &T) -> Result<()> {
                named(concat!(stringify!($Type), "::update"), || self.state.update(&self.rule, model, gradients))
            }

            /// The learning rate.
            pub fn rate(&self) -> f64 {
                self.rule.rate
            }

            /// Sets the learning rate for the updates to come.
            #[doc(alias = "set_learning_rate")]
            pub fn set_rate(&mut self, rate: f64) {
                self.rule.rate = rate;
            }

            /// All that it has learnt, to be saved. The rate and the other options are not part of that.
            #[doc(alias("state_dict", "save_states"))]
            #[cfg(feature = "io")]
            pub fn state(&self) -> crate::io::Bundle {
                self.state.bundle(&self.rule)
            }

            /// Goes on from a [`state`](Self::state), with the same bits as if it had never stopped.
            ///
            /// # Errors
            ///
            /// Fails, changing nothing, unless an optimiser of this kind made the state.
            #[doc(alias("load_state_dict", "load_states"))]
            #[cfg(feature = "io")]
            pub fn set_state(&mut self, state: &crate::io::Bundle) -> Result<()> {
                self.state = named(concat!(stringify!($Type), "::set_state"), || State::restored(&self.rule, state))?;
                Ok(())
            }
        }
    };
}

pub(super) use optimiser;
