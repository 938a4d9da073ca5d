//! A snapshot of the graph under some values: what is in it, and who else holds it.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use crate::value::{Expr, Held, Node, State, Value};

/// A node or a buffer.
pub(super) struct Vertex {
    pub value: Value,
    /// The vertices that it holds, once for each time that it does.
    pub sources: SmallVec<[usize; 3]>,
    pub is_pending: bool,
    /// Whether it is a pending element-wise operation.
    pub computes: bool,
    /// Whether something outside the graph holds this very vertex.
    pub is_held_elsewhere: bool,
}

pub(super) struct Graph {
    /// Each vertex once, after all those that it holds.
    pub vertices: Vec<Vertex>,
    /// Those of their values, side by side to be searched.
    addresses: Vec<usize>,
}

impl Graph {
    fn new() -> Graph {
        Graph { vertices: Vec::with_capacity(32), addresses: Vec::with_capacity(32) }
    }

    /// The graph of `roots`, as if nothing else held them.
    pub fn of(roots: &[Value]) -> Graph {
        let mut graph = Graph::new();
        let roots: SmallVec<[usize; 4]> = roots.iter().map(|root| graph.visit(root)).collect();
        graph.count_holders(&[]);
        roots.into_iter().for_each(|root| graph.vertices[root].is_held_elsewhere = false);
        graph
    }

    /// The graph of what `expr` holds.
    pub fn under(expr: &Expr) -> Graph {
        let mut graph = Graph::new();
        let sources: SmallVec<[usize; 4]> =
            expr.sources().map(|source| graph.visit(source)).collect();
        graph.count_holders(&sources);
        graph
    }

    /// Finds the vertices that are held by more than each other, and once for each of `edges`.
    fn count_holders(&mut self, edges: &[usize]) {
        // The snapshot itself holds each vertex once.
        let mut references = vec![1; self.vertices.len()];
        let inner = self.vertices.iter().flat_map(|vertex| &vertex.sources);
        inner.chain(edges).for_each(|&source| references[source] += 1);
        for (vertex, references) in self.vertices.iter_mut().zip(references) {
            vertex.is_held_elsewhere = vertex.value.holders() > references;
        }
    }

    fn visit(&mut self, value: &Value) -> usize {
        let address = value.address();
        if let Some(known) = self.addresses.iter().rposition(|&other| other == address) {
            return known;
        }
        let (mut is_pending, mut computes) = (false, false);
        let sources = match value.node().map(|node| node.read()).as_deref() {
            Some(State::Ready(listed)) => {
                smallvec![self.visit(&Value(Held::Whole(listed.stored.storage.clone())))]
            }
            Some(state @ State::Pending(expr, _)) => {
                (is_pending, computes) = (true, state.computes());
                expr.sources().map(|source| self.visit(source)).collect()
            }
            _ => SmallVec::new(),
        };
        self.addresses.push(address);
        self.vertices.push(Vertex {
            value: value.clone(),
            sources,
            is_pending,
            computes,
            is_held_elsewhere: false,
        });
        self.vertices.len() - 1
    }

    /// The values, each with whether it would outlive the roots' formulas.
    fn fates(&self) -> impl Iterator<Item = (&Value, bool)> {
        let mut survives: Vec<_> =
            self.vertices.iter().map(|vertex| vertex.is_held_elsewhere).collect();
        for (number, vertex) in self.vertices.iter().enumerate().rev() {
            if survives[number] {
                vertex.sources.iter().for_each(|&source| survives[source] = true);
            }
        }
        self.vertices.iter().map(|vertex| &vertex.value).zip(survives)
    }

    /// The nodes that would outlive the roots' formulas.
    pub fn survivors(&self) -> Vec<*const Node> {
        self.fates()
            .filter_map(|(value, survives)| value.node().filter(|_| survives))
            .map(Arc::as_ptr)
            .collect()
    }

    /// The size of the buffers that would be freed if the roots let go of their formulas.
    pub fn exclusive_bytes(&self) -> usize {
        let freed = |(value, survives): (&Value, bool)| match &value.0 {
            Held::Whole(storage) if !survives => storage.buffer.bytes(),
            _ => 0,
        };
        self.fates().map(freed).sum()
    }

    /// Whether one of the values has been lost.
    pub fn has_failure(&self) -> bool {
        let mut nodes = self.vertices.iter().filter_map(|vertex| vertex.value.node());
        nodes.any(|node| matches!(*node.read(), State::Failed(_)))
    }

    /// The size of the results of the deferred kernels.
    pub fn kernel_bytes(&self) -> usize {
        let is_kernel = |value: &&Value| {
            value
                .node()
                .is_some_and(|node| matches!(*node.read(), State::Pending(Expr::Kernel(..), _)))
        };
        let values = self.vertices.iter().map(|vertex| &vertex.value);
        values.filter(is_kernel).map(|kernel| kernel.bytes()).fold(0, usize::saturating_add)
    }

    /// The address of each value, and how often the others hold it.
    pub fn references(&self) -> Vec<(usize, usize)> {
        let mut all = Vec::from_iter(self.addresses.iter().map(|&address| (address, 0)));
        self.vertices
            .iter()
            .flat_map(|vertex| &vertex.sources)
            .for_each(|&source| all[source].1 += 1);
        all
    }

    /// Whether the two read any of the same buffers.
    pub fn overlaps(&self, other: &Graph) -> bool {
        let mut buffers = self.vertices.iter().filter(|vertex| vertex.value.node().is_none());
        buffers.any(|mine| other.addresses.contains(&mine.value.address()))
    }
}
