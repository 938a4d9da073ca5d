//! Factorising a batch of matrices.

use ndweave_cpu::factor::{Failure, Task};

use super::kernel::wrap;
use crate::backend::{Fault, Kernel, making};
use crate::error::{Error, Result, failure};
use crate::shape::Shape;
use crate::value::{Arg, Stored, Value, common_context, run};

/// What to do with matrices of a [`working_dtype`](ndweave_cpu::factor::working_dtype).
#[derive(Clone)]
pub struct Factorisation<'a> {
    /// The routine, and the sizes of its matrices.
    pub task: Task,
    /// What an error calls one of them.
    pub name: &'a str,
    /// The shape of each result, whose matrices come out transposed.
    pub shapes: &'a [Shape; 3],
}

pub(crate) fn factor(
    Factorisation { task, name, shapes }: Factorisation<'_>,
    inputs: &[Arg<'_>],
) -> Result<[Value; 3]> {
    let (context, a) = (common_context(inputs)?, inputs[0].array().expect("matrices"));
    let stored = inputs.iter().filter_map(|input| input.array()).map(Value::row_major);
    let stored: Vec<_> = stored.collect::<Result<_>>()?;
    let kernel = Kernel::Factor { task, count: a.shape.slice(0, -2).product() };
    let outputs =
        run(context, kernel, &[], &stored.iter().map(Stored::array).collect::<Vec<_>>(), None);
    let mut outputs = outputs
        .map_err(|fault| match fault {
            Fault::Matrix(number, why) => unfactorisable(name, &a.shape, number, why),
            fault => making(&a.shape, a.dtype)(fault),
        })?
        .into_iter();
    Ok(shapes.each_ref().map(|shape| wrap(outputs.next().expect("three results"), shape, context)))
}

#[cold]
fn unfactorisable(name: &str, shape: &Shape, mut number: usize, why: Failure) -> Error {
    let mut index = shape.slice(0, -2).to_vec();
    for at in index.iter_mut().rev() {
        (*at, number) = (number % *at, number / *at);
    }
    let which = match &index[..] {
        [] => format!("the {name} of shape {shape}"),
        _ => format!("the {name} at {index:?} in shape {shape}"),
    };
    match why {
        Failure::NotFinite => failure!(LinAlg, "{which} holds NaN or infinity"),
        Failure::Singular => failure!(LinAlg, "{which} is singular"),
        Failure::Indefinite { order } => failure!(
            LinAlg,
            "{which} is not positive definite: its leading minor of order {order} is not positive"
        ),
        Failure::NoConvergence => failure!(LinAlg, "the iteration did not converge for {which}"),
    }
}
