//! Recycling each thread's nodes, so that a view or a recorded operation allocates nothing.
//!
//! A node is filled in where it stays. Building it elsewhere and moving it would cost as much again.

use std::cell::RefCell;
use std::mem;
use std::sync::{Arc, PoisonError};
use std::thread::LocalKey;

use ndweave_core::{DType, Layout, Op, same};

use super::node::{Expr, Held, Node, State, Term, Value};
use super::storage::{self, Header, Share};
use super::stored::Stored;
use super::unread::Watch;
use super::weight::Weight;
use crate::context::Context;
use crate::shape::Shape;

/// Enough of each kind for all but the longest formulas.
const MAX_SPARE: usize = 64;

type Spare = RefCell<Vec<Arc<Node>>>;

// A spare node holds no other value, and nothing else refers to it.
thread_local! {
    static OPERATIONS: Spare = const { RefCell::new(Vec::new()) };
    static VIEWS: Spare = const { RefCell::new(Vec::new()) };
}

/// Frees what this thread keeps to make its calls cheap: spare nodes and storage, and cached plans.
pub fn release_thread() {
    let _ = [&OPERATIONS, &VIEWS].map(|spare| spare.try_with(RefCell::take));
    storage::release_spare();
    ndweave_cpu::forget_plans();
}

#[inline(always)]
fn take(spare: &'static LocalKey<Spare>, blank: fn() -> State) -> Arc<Node> {
    #[cold]
    fn new(blank: fn() -> State) -> Arc<Node> {
        let header = Header { shape: Shape::default(), dtype: DType::U8, context: Context::cpu() };
        Node::new(header, blank(), Watch::default())
    }
    spare.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_else(|| new(blank))
}

/// Gives a spare `node` its new header, and lends out its state.
#[inline(always)]
fn renew<'a>(
    node: &'a mut Arc<Node>,
    shape: &[usize],
    dtype: DType,
    context: Context,
    watch: Watch,
) -> &'a mut State {
    let node = Arc::get_mut(node).expect("nothing else refers to a spare node");
    if !same(&node.header.shape, shape) {
        node.header.shape = shape.into();
    }
    (node.header.dtype, node.header.context, *node.computed.get_mut()) = (dtype, context, 0);
    node.watch = watch;
    node.leaves.take();
    node.state.get_mut().unwrap_or_else(PoisonError::into_inner)
}

impl Node {
    /// A pending node of this `shape`, result `dtype` and `context`. `fill` gives the operation's terms.
    #[inline(always)]
    pub fn operation(
        (shape, dtype, context): (&[usize], DType, Context),
        (op, working, weight): (Op, DType, Weight),
        fill: impl FnOnce(&mut [Term; 3]),
    ) -> Arc<Node> {
        let blank = || {
            State::Pending(
                Expr::Apply(Op::Add, DType::U8, [const { Term::Absent }; 3]),
                Weight::default(),
            )
        };
        let mut node = take(&OPERATIONS, blank);
        let State::Pending(Expr::Apply(a, b, terms), c) =
            renew(&mut node, shape, dtype, context, Watch::default())
        else {
            unreachable!("spare nodes are sorted by their state")
        };
        (*a, *b, *c) = (op, working, weight);
        fill(terms);
        node
    }

    /// A node for the elements that `window` shows of those from `start` on in `storage`.
    pub fn view(storage: &Share, start: usize, window: &Layout) -> Arc<Node> {
        let blank =
            || State::from(Stored { storage: Share::default(), layout: Layout::row_major(&[]) });
        let (mut node, Header { dtype, context, .. }) = (take(&VIEWS, blank), &storage.header);
        let State::Ready(listed) =
            renew(&mut node, &window.shape, *dtype, *context, Watch::of_view())
        else {
            unreachable!("spare nodes are sorted by their state")
        };
        listed.stored.storage = storage.clone();
        listed.stored.layout = window.placed(start, 1);
        if let Some(bytes) = listed.stored.bytes_if_small()
            // Once it is listed, another thread may try to move it.
            && let State::Ready(listed) = &mut *node.write()
        {
            listed.list(&node, bytes);
        }
        node
    }
}

impl Drop for Value {
    #[inline]
    fn drop(&mut self) {
        if matches!(&self.0, Held::Node(node) if Arc::strong_count(node) == 1) {
            recycle(self);
        }
    }
}

fn recycle(value: &mut Value) {
    let Held::Node(mut shared) = mem::replace(&mut value.0, Held::Whole(Share::default())) else {
        return;
    };
    if shared.pinned.get().is_some() || shared.watch.is_written() {
        return;
    }
    if Arc::weak_count(&shared) > 0
        && let State::Ready(listed) = &mut *shared.write()
    {
        listed.unlist();
    }
    let Some(node) = Arc::get_mut(&mut shared) else { return };
    let spare = match node.state.get_mut().unwrap_or_else(PoisonError::into_inner) {
        State::Ready(listed) => {
            listed.stored.storage = Share::default();
            &VIEWS
        }
        State::Pending(Expr::Apply(_, _, terms), _) => {
            terms.iter_mut().for_each(|term| *term = Term::Absent);
            &OPERATIONS
        }
        _ => return,
    };
    let _ = spare.try_with(|spare| {
        let mut spare = spare.borrow_mut();
        if spare.len() < MAX_SPARE {
            spare.push(shared);
        }
    });
}
