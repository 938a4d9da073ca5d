//! Replacing several arrays by formulas on them, in one pass over their own memory.

use ndweave_core::{Instr, Value as Register};

use super::target::{claim, writable};
use crate::error::Result;
use crate::launch::launch_overwrite;
use crate::schedule::{eval_all, fuse_all};
use crate::value::{Job, Value};

impl Value {
    /// Gives it row-major memory that no other value reads, so that the next write needs no more.
    pub fn make_writable(&mut self) -> Result<()> {
        self.note_read();
        writable(self, true).map(drop)
    }
}

/// Replaces each of `targets` by the one of `values` at its place, which has its shape, dtype and context.
///
/// On the CPU, formulas that read the targets element by element take one pass and no new memory, if
/// nothing else holds them or the targets. If it fails, no target changes.
pub fn overwrite_together(targets: &mut [&mut Value], values: Vec<Value>) -> Result<()> {
    let Some((mut job, results)) = plan(targets, &values)? else {
        eval_all(&values)?;
        targets.iter_mut().zip(values).for_each(|(target, value)| **target = value);
        return Ok(());
    };
    drop(values);
    let (layout, mut owners) = (targets[0].whole(), vec![0; job.inputs.len()]);
    for (number, target) in targets.iter().enumerate() {
        let released = job.release(&target.stored()?.storage, &layout);
        released.into_iter().flatten().for_each(|input| owners[input] = number);
    }
    for target in targets.iter_mut() {
        // A copy has the same elements, so inputs that were released may as well read that.
        if claim(target).is_none() {
            **target = target.stored()?.copied()?.into();
        }
    }
    let claims = targets.iter_mut().map(|target| claim(target).expect("claimed already, or new"));
    let inputs = job.inputs.iter().map(|input| input.as_ref().map(|storage| &storage.buffer));
    launch_overwrite(&job.program, &results, (inputs, &owners), claims.map(|claim| claim.buffer));
    Ok(())
}

/// The job that gives `values`, and its register for each, if it can run over `targets`.
fn plan(targets: &[&mut Value], values: &[Value]) -> Result<Option<(Job, Vec<Register>)>> {
    let suits = |(target, value): (&&mut Value, &Value)| {
        let is_dense = |layout: ndweave_core::Layout| layout.offset == 0 && layout.is_row_major();
        value.is_pending()
            && target.context.device().is_none()
            && target.shape == targets[0].shape
            && target.ready().is_some_and(|stored| is_dense(stored.layout))
    };
    if values.is_empty() || !targets.iter().zip(values).all(suits) {
        return Ok(None);
    }
    let (job, results) = fuse_all(values)?;
    // A result that is only read could be overwritten before it is copied.
    let is_read = |&result: &Register| matches!(job.program.instrs()[result].0, Instr::Load(_));
    Ok((!results.iter().any(is_read)).then_some((job, results)))
}
