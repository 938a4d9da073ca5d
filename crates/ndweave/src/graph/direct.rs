//! Running one small operation at once, with no graph and no program.

use std::sync::Arc;

use ndweave_core::{Layout, Op, Signature};
use ndweave_cpu::{Buffer, Operand, TILE};

use super::node::{Node, State};
use super::record::{Arg, fit};
use super::storage::Storage;
use super::{Stored, Tally};
use crate::vocabulary::Shape;

/// Calls `op`'s loop once, if the arrays are small, stored on the CPU, contiguous and alike.
///
/// At this size moving a struct costs as much as the arithmetic, so each is built where it stays.
#[inline]
pub(super) fn apply(op: Op, signature: Signature, args: &[Arg<'_>]) -> Option<Arc<Node>> {
    let node =
        |k: usize| if let Some(Arg::Node(node)) = args.get(k) { Some(&***node) } else { None };
    let first = node(0).or(node(1))?;
    let size = first.size();
    if size > TILE || !first.context.is_cpu() {
        return None;
    }
    // Only tried, because these locks are in no particular order.
    let lock = |k: usize| node(k)?.state.try_read().ok();
    let states = [lock(0), lock(1), lock(2)];
    let mut scalars = [None; 3];
    let mut operands = [None; 3];
    for (k, ((arg, scalar), operand)) in
        args.iter().zip(&mut scalars).zip(&mut operands).enumerate()
    {
        *operand = Some(match (arg, states[k].as_deref()) {
            (Arg::Node(node), Some(State::Ready(stored)))
                if node.shape.iter().eq(&first.shape)
                    && node.context.is_cpu()
                    && stored.layout.is_row_major() =>
            {
                Operand::Run(stored.buffer().host(), stored.layout.offset)
            }
            (Arg::Node(_), _) => return None,
            (Arg::Number(number, _), _) => {
                let dtype = op.operand_dtype(k, signature.operand);
                Operand::Scalar(scalar.insert(fit(*number, dtype).ok()?))
            }
        });
    }

    let call = ndweave_cpu::Call::new(op, signature, size, &operands)?;
    let mut storage = Storage::new(Buffer::blank(signature.result, size).ok()?.into());
    call.run(Arc::get_mut(&mut storage)?.buffer.host_mut());
    let bytes_allocated = size * signature.result.size();
    Tally { operations: size, bytes_allocated, ..Tally::KERNEL }.count();
    let stored = Stored { storage, layout: Layout::row_major(&first.shape) };
    super::events::note(&stored.storage, Some(&stored.layout));
    Some(Node::new(
        Shape::from(&first.shape),
        signature.result,
        first.context,
        State::Ready(stored),
    ))
}
