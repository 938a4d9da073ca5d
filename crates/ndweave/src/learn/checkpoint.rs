//! An optimiser's state as named arrays, which can be saved.

use std::collections::BTreeSet;

use ndweave_core::Kind;

use super::optimiser::{Rule, State};
use crate::array::NdArray;
use crate::error::{Result, ensure, failure};
use crate::io::Bundle;
use crate::vocabulary::Context;

/// The name of the number of updates.
const STEPS: &str = "steps";

impl State {
    /// The number of updates, and each slot under its own name and its parameter's.
    pub fn bundle(&self, rule: &dyn Rule) -> Bundle {
        let slots = self.slots.iter().flat_map(|(parameter, arrays)| {
            let name = move |slot: &&str| {
                if parameter.is_empty() { slot.to_string() } else { format!("{slot}.{parameter}") }
            };
            rule.slots().iter().map(name).zip(arrays.iter().cloned())
        });
        let steps = Context::cpu().scope(|| NdArray::from(vec![self.steps]));
        Bundle::named([(STEPS.to_owned(), steps)].into_iter().chain(slots))
    }

    /// Undoes [`State::bundle`].
    pub fn restored(rule: &dyn Rule, bundle: &Bundle) -> Result<State> {
        let steps = bundle
            .get(STEPS)
            .map_err(|_| failure!(Value, "this is no optimiser's state: it lacks {STEPS:?}"))?;
        ensure!(
            steps.size() == 1 && Kind::of(steps.dtype()).is_integer() && steps.item::<i64>()? >= 0,
            Value,
            "{STEPS:?} must be one integer from 0 up"
        );
        let mut parameters = BTreeSet::new();
        for name in bundle.names().unwrap_or_default().iter().filter(|&name| name != STEPS) {
            let (slot, parameter) = name.split_once('.').unwrap_or((name, ""));
            ensure!(
                rule.slots().contains(&slot),
                Value,
                "{name:?} is not part of this optimiser's state"
            );
            parameters.insert(parameter);
        }
        let slots_of = |parameter: &str| {
            let get = |slot| match parameter {
                "" => bundle.get(slot).cloned(),
                _ => bundle.get(&format!("{slot}.{parameter}")).cloned(),
            };
            Ok((
                parameter.to_owned(),
                rule.slots().iter().copied().map(get).collect::<Result<_>>()?,
            ))
        };
        Ok(State {
            steps: steps.item()?,
            slots: parameters.into_iter().map(slots_of).collect::<Result<_>>()?,
        })
    }
}
