//! One array value: stored, waiting to be computed, or lost.

use std::ops::Deref;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ndweave_core::{DType, Layout, Op, Scalar};

use super::deferred::Deferred;
use super::job::Job;
use super::register::Ticket;
use super::storage::{Eviction, Header, Movable, Share, Storage};
use super::stored::Stored;
use super::unread::Watch;
use super::weight::{Leaf, Weight};
use crate::error::Error;
use crate::shape::Shape;

/// An immutable array. Only how it is held ever changes, unless a writer has it all to itself.
#[derive(Clone)]
pub struct Value(pub(crate) Held);

#[derive(Clone)]
pub(crate) enum Held {
    /// All of a buffer, in row-major order. It takes one allocation, and no lock to read.
    Whole(Share),
    /// Anything else.
    Node(Arc<Node>),
}

/// A view, a pending formula, or the stored result of one.
#[repr(C)]
pub(crate) struct Node {
    pub header: Header,
    pub state: RwLock<State>,
    pub pinned: OnceLock<Box<Pinned>>,
    /// How many of its elements kernels have computed without storing them.
    pub computed: AtomicUsize,
    /// The inputs of its formula, if they were looked for when it was recorded.
    pub leaves: OnceLock<Box<[Leaf]>>,
    pub watch: Watch,
}

/// The memory that a node has lent out.
pub(crate) struct Pinned {
    pub first: Stored,
    /// A row-major copy, if `first` is not that and a later borrower needs it.
    pub compact: OnceLock<Stored>,
}

pub(crate) enum State {
    Ready(Listed),
    Pending(Expr, Weight),
    /// A call that cannot return an error ran out of memory, or met a fault of its device.
    Failed(Error),
}

/// A node's elements, and its slot among the small views of their buffer if it has one.
pub(crate) struct Listed {
    pub stored: Stored,
    slot: Option<usize>,
}

/// How to compute a value. It holds values rather than buffers, so that small views can be moved.
pub(crate) enum Expr {
    /// An operation, the dtype that it works in, and operands that broadcast to the node's shape.
    Apply(Op, DType, [Term; 3]),
    Cast(Value),
    /// A window on a node that was pending when the window was made, and was no view itself.
    View(Value, Layout),
    /// A kernel that is not element-wise.
    Kernel(Box<Deferred<Value>>, Ticket),
    /// A formula that has been flattened to be run. It stays so only if that fails.
    Fused(Box<Job>),
}

pub(crate) enum Term {
    Array(Value),
    Const(Scalar),
    /// The operation has fewer operands.
    Absent,
}

impl Deref for Value {
    type Target = Header;

    #[inline]
    fn deref(&self) -> &Header {
        match &self.0 {
            Held::Whole(storage) => &storage.header,
            Held::Node(node) => &node.header,
        }
    }
}

impl Value {
    /// A value that gives `error` to whoever reads its elements.
    pub fn failed(header: Header, error: Error) -> Value {
        Node::new(header, State::Failed(error), Watch::default()).into()
    }

    /// Whether its elements are still to be computed.
    #[inline]
    pub fn is_pending(&self) -> bool {
        self.node().is_some_and(|node| node.is_pending())
    }

    #[inline]
    pub(crate) fn node(&self) -> Option<&Arc<Node>> {
        if let Held::Node(node) = &self.0 { Some(node) } else { None }
    }

    /// What tells its node or its buffer from any other.
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref::<Header>(self).addr()
    }

    /// The number of values that share its node or its buffer. Other threads may be changing it.
    pub(crate) fn holders(&self) -> usize {
        match &self.0 {
            Held::Whole(storage) => storage.holders(),
            Held::Node(node) => Arc::strong_count(node),
        }
    }

    /// Moves the value out, and leaves one that can only be dropped.
    #[inline(always)]
    pub fn take(&mut self) -> Value {
        Value(std::mem::replace(&mut self.0, Held::Whole(Share::default())))
    }

    /// Its elements, if they are stored.
    #[inline]
    pub(crate) fn ready(&self) -> Option<Stored> {
        match &self.0 {
            Held::Whole(storage) => Some(Stored { layout: self.whole(), storage: storage.clone() }),
            Held::Node(node) => node.read().stored().cloned(),
        }
    }

    #[inline(always)]
    pub(crate) fn weight(&self) -> Weight {
        match &self.0 {
            Held::Whole(storage) => Weight::of_input(storage.buffer.bytes()),
            Held::Node(node) => node.weight(),
        }
    }

    /// Notes that the user has used the elements.
    #[inline]
    pub(crate) fn note_read(&self) {
        if let Held::Node(node) = &self.0 {
            node.watch.note_read();
        }
    }
}

/// A value for elements that no larger array has.
impl From<Stored> for Value {
    #[inline]
    fn from(stored: Stored) -> Value {
        if stored.is_whole() {
            Value(Held::Whole(stored.storage))
        } else {
            Node::unlisted(stored).into()
        }
    }
}

impl From<Arc<Node>> for Value {
    #[inline]
    fn from(node: Arc<Node>) -> Value {
        Value(Held::Node(node))
    }
}

impl Node {
    pub fn new(header: Header, state: State, watch: Watch) -> Arc<Node> {
        Arc::new(Node {
            header,
            state: RwLock::new(state),
            pinned: OnceLock::new(),
            computed: 0.into(),
            leaves: OnceLock::new(),
            watch,
        })
    }

    /// A node that nothing else knows of, so that nobody can move its elements.
    pub fn unlisted(stored: Stored) -> Arc<Node> {
        Node::new(header_of(&stored), State::from(stored), Watch::default())
    }

    // A state is replaced whole, so a panic under the lock leaves nothing half done.
    #[inline]
    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn is_pending(&self) -> bool {
        matches!(*self.read(), State::Pending(..))
    }

    #[inline(always)]
    pub fn weight(&self) -> Weight {
        match &*self.read() {
            State::Ready(listed) => Weight::of_input(listed.bytes_kept(&self.header)),
            State::Pending(_, weight) => *weight,
            State::Failed(_) => Weight::default(),
        }
    }
}

#[inline(always)]
fn header_of(stored: &Stored) -> Header {
    Header {
        shape: Shape::from(&stored.layout.shape[..]),
        dtype: stored.dtype(),
        context: stored.context(),
    }
}

impl Movable for Node {
    fn move_out_of(&self, storage: &Storage, cause: Eviction) -> bool {
        let _old;
        let Ok(mut state) = self.state.try_write() else { return false };
        let Some(stored) = state.stored().filter(|stored| stored.storage.is(storage)) else {
            return true;
        };
        let Some(copy) = self.pinned.get().is_none().then(|| stored.detached(cause)).flatten()
        else {
            return false;
        };
        _old = std::mem::replace(&mut *state, State::from(copy));
        true
    }
}

impl State {
    #[inline]
    pub fn stored(&self) -> Option<&Stored> {
        if let State::Ready(listed) = self { Some(&listed.stored) } else { None }
    }

    /// Whether the value is a pending element-wise operation.
    pub fn computes(&self) -> bool {
        matches!(self, State::Pending(expr, _) if !matches!(expr, Expr::View(..) | Expr::Kernel(..)))
    }
}

impl From<Stored> for State {
    #[inline(always)]
    fn from(stored: Stored) -> State {
        State::Ready(Listed { stored, slot: None })
    }
}

impl Listed {
    /// Lists `node`, whose elements these are, as a small view of so many `bytes`.
    #[inline]
    pub fn list(&mut self, node: &Arc<Node>, bytes: usize) {
        self.slot = self.stored.storage.list(Arc::<Node>::downgrade(node), bytes);
    }

    #[inline]
    pub(super) fn unlist(&mut self) {
        if let Some(slot) = self.slot.take() {
            self.stored.storage.unlist(slot);
        }
    }

    /// The bytes that these elements, which are an array of `header`, keep alive when nothing else does.
    #[inline(always)]
    pub fn bytes_kept(&self, header: &Header) -> usize {
        let (own, all) = (header.bytes(), self.stored.buffer().bytes());
        if self.slot.is_some() && own <= all / Storage::SLIVER { own } else { all }
    }

    /// Whether anything that these elements could have been taken from shares their buffer.
    pub fn has_parent(&self) -> bool {
        let storage = &self.stored.storage;
        storage.holders() > 1 + if self.slot.is_some() { 0 } else { storage.listed() }
    }
}

impl Drop for Listed {
    #[inline]
    fn drop(&mut self) {
        self.unlist();
    }
}

impl Expr {
    /// The values that it reads, once for each use.
    #[inline]
    pub fn sources(&self) -> impl Iterator<Item = &Value> + Clone {
        let (terms, source) = match self {
            Expr::Apply(_, _, terms) => (&terms[..], None),
            Expr::Cast(source) | Expr::View(source, _) => (&[][..], Some(source)),
            Expr::Kernel(..) | Expr::Fused(_) => (&[][..], None),
        };
        let kernel = if let Expr::Kernel(kernel, _) = self { Some(kernel) } else { None };
        terms
            .iter()
            .filter_map(|term| if let Term::Array(value) = term { Some(value) } else { None })
            .chain(source)
            .chain(kernel.into_iter().flat_map(|kernel| kernel.sources()))
    }
}
