//! A snapshot of the graph under some values: what is in it, and who else holds it.

use smallvec::SmallVec;

use crate::value::{Held, State, Value};

/// A node or a buffer.
pub(super) struct Vertex {
    pub value: Value,
    /// The vertices that it holds, once for each time that it does.
    pub sources: SmallVec<[usize; 3]>,
    pub is_pending: bool,
    /// Whether it is pending, and more than a view.
    pub computes: bool,
    /// Whether something outside the graph holds this very vertex.
    pub is_held_elsewhere: bool,
}

pub(super) struct Graph {
    /// Each vertex once, after all those that it holds.
    pub vertices: Vec<Vertex>,
}

impl Graph {
    /// The graph of `roots`, as if nothing else held them.
    pub fn of(roots: &[Value]) -> Graph {
        let mut graph = Graph { vertices: Vec::with_capacity(16) };
        let roots: SmallVec<[usize; 4]> = roots.iter().map(|root| graph.visit(root)).collect();
        // The snapshot itself holds each vertex once.
        let mut references = vec![1; graph.vertices.len()];
        let edges = graph.vertices.iter().flat_map(|vertex| &vertex.sources);
        edges.for_each(|&source| references[source] += 1);
        for (vertex, references) in graph.vertices.iter_mut().zip(references) {
            let holders = match &vertex.value.0 {
                Held::Whole(storage) => storage.holders(),
                Held::Node(node) => std::sync::Arc::strong_count(node),
            };
            vertex.is_held_elsewhere = holders > references;
        }
        roots.into_iter().for_each(|root| graph.vertices[root].is_held_elsewhere = false);
        graph
    }

    fn visit(&mut self, value: &Value) -> usize {
        if let Some(known) = self.vertices.iter().rposition(|vertex| is_same(&vertex.value, value))
        {
            return known;
        }
        let (mut is_pending, mut computes) = (false, false);
        let held: SmallVec<[Value; 3]> = match value.node().map(|node| node.read()).as_deref() {
            Some(State::Ready(listed)) => {
                SmallVec::from_iter([Value(Held::Whole(listed.stored.storage.clone()))])
            }
            Some(state @ State::Pending(expr, _)) => {
                (is_pending, computes) = (true, state.computes());
                expr.sources().cloned().collect()
            }
            _ => SmallVec::new(),
        };
        let sources = held.iter().map(|source| self.visit(source)).collect();
        self.vertices.push(Vertex {
            value: value.clone(),
            sources,
            is_pending,
            computes,
            is_held_elsewhere: false,
        });
        self.vertices.len() - 1
    }

    /// The size of the buffers that would be freed if the roots let go of their formulas.
    pub fn exclusive_bytes(&self) -> usize {
        let mut survives: Vec<_> =
            self.vertices.iter().map(|vertex| vertex.is_held_elsewhere).collect();
        let mut bytes = 0;
        for (number, vertex) in self.vertices.iter().enumerate().rev() {
            match &vertex.value.0 {
                _ if survives[number] => {
                    vertex.sources.iter().for_each(|&source| survives[source] = true)
                }
                Held::Whole(storage) => bytes += storage.buffer.bytes(),
                Held::Node(_) => {}
            }
        }
        bytes
    }

    /// Whether the two read any of the same buffers.
    pub fn overlaps(&self, other: &Graph) -> bool {
        let mut buffers = self.vertices.iter().filter(|vertex| vertex.value.node().is_none());
        buffers.any(|mine| other.vertices.iter().any(|theirs| is_same(&mine.value, &theirs.value)))
    }
}

fn is_same(a: &Value, b: &Value) -> bool {
    std::ptr::eq(&**a, &**b)
}
