//! The kernels that have been deferred, which must not cost more memory than if they had run.
//!
//! A pending reduction holds an input far larger than its result. So outstanding kernels run when they alone
//! keep much memory alive, and before a write would have to copy what they read. A thread looks at another's
//! kernels only if they read what it drops or writes, so unrelated threads never wait for each other.

use std::any::Any;
use std::slice;
use std::sync::Arc;

use super::graph::Graph;
use super::grouping;
use crate::value::register::{self, Entry, this_thread};
use crate::value::{Expr, Held, Node, State, Value};

/// Notes a new pending `kernel`, and says whether it may stay so.
pub(super) fn add(kernel: &Value) -> bool {
    let thread = this_thread();
    let own = register::select(|entry| (entry.thread == thread).then_some(entry.bytes));
    if !grouping::has_room_for(kernel, own.iter().sum(), register::count()) {
        return false;
    }
    if own.len() >= grouping::MAX_OUTSTANDING
        && kernels(|entry| entry.thread == thread).first().is_some_and(|old| old.eval().is_err())
    {
        return false;
    }
    let (node, under) = (kernel.node().expect("it is pending"), Graph::of(slice::from_ref(kernel)));
    // It could never run, and its call must say so.
    if under.has_failure() {
        return false;
    }
    let entry = Entry {
        node: Arc::<Node>::downgrade(node),
        bytes: kernel.bytes(),
        under: under.references(),
        thread,
    };
    matches!(&*node.read(), State::Pending(Expr::Kernel(_, ticket), _) if ticket.register(entry))
}

/// Runs the kernels that this thread has deferred.
pub fn run_outstanding() {
    let thread = this_thread();
    run(&kernels(|entry| entry.thread == thread));
}

/// Runs the kernels that read `target`, if that is better than for a write to copy it.
#[inline(always)]
pub(crate) fn make_way_for(target: &Value) {
    #[inline(never)]
    fn run_readers(target: &Value) {
        let addresses = [Some(target.address()), buffer_address(target)];
        let readers =
            kernels(|entry| addresses.iter().flatten().any(|&at| entry.references_to(at) > 0));
        if grouping::run_before_write(&readers, target) {
            run(&readers);
        }
    }
    if register::count() > 0 && grouping::is_worth_unsharing(target) {
        run_readers(target);
    }
}

impl Value {
    /// Lets go of what the user held, and leaves a value that can only be dropped.
    #[inline(always)]
    pub fn let_go(&mut self) {
        #[inline(never)]
        fn let_go_and_check(value: &mut Value) {
            if !grouping::may_free_much(value) {
                return;
            }
            let (others, thread) = (value.holders() - 1, this_thread());
            // The last holder of a node lets go of all that is under it too.
            let frees_a_formula = others == 0 && value.is_pending();
            let buffer = (others == 0).then(|| buffer_address(value)).flatten();
            let address = buffer.unwrap_or(value.address());
            drop(value.take());
            let known: usize =
                register::select(|entry| Some(entry.references_to(address))).iter().sum();
            if frees_a_formula || known >= others.max(1) {
                let suspects =
                    kernels(|entry| entry.thread == thread || entry.references_to(address) > 0);
                if grouping::kernels_hoard(&suspects) {
                    run(&suspects);
                }
            }
        }
        if register::count() > 0 {
            let_go_and_check(self);
        }
    }
}

/// The address of the buffer that has the elements of `value`, if they are stored.
fn buffer_address(value: &Value) -> Option<usize> {
    value.ready().map(|own| Value(Held::Whole(own.storage)).address())
}

/// The outstanding kernels that are chosen, the oldest first.
fn kernels(is_chosen: impl Fn(&Entry) -> bool) -> Vec<Value> {
    let nodes = register::select(|entry| is_chosen(entry).then(|| entry.node.upgrade())?);
    let value = |node| {
        Value::from(Arc::<dyn Any + Send + Sync>::downcast::<Node>(node).expect("it is a node"))
    };
    nodes.into_iter().map(value).collect()
}

/// A kernel that fails stays pending, and tells whoever reads it.
fn run(kernels: &[Value]) {
    // A newer one may take older ones into its group.
    kernels.iter().rev().for_each(|kernel| _ = kernel.eval());
}
