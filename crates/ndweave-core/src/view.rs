//! Slices, permutations and broadcasts, as maps from new indices to old ones.

use smallvec::{SmallVec, smallvec};

use crate::Dims;

/// One axis of a [`View`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ViewAxis {
    /// The axis's length.
    pub len: usize,
    /// The source axis that it moves along; `None` if it repeats one position.
    pub source: Option<usize>,
    /// How far it moves per index.
    pub step: isize,
}

impl ViewAxis {
    /// An axis that takes `len` steps along `source`.
    #[inline]
    pub fn along(source: usize, len: usize, step: isize) -> ViewAxis {
        // A step that is never taken may be huge: forget it, so that strides cannot overflow.
        if len > 1 { ViewAxis { len, source: Some(source), step } } else { ViewAxis::repeat(len) }
    }

    /// An axis that repeats one position `len` times.
    #[inline]
    pub fn repeat(len: usize) -> ViewAxis {
        ViewAxis { len, source: None, step: 0 }
    }
}

/// A selection of elements that doesn't depend on how, or whether, the source is stored.
///
/// That lets a slice of a pending expression move down to the expression's inputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// The source index of the first element.
    pub origin: Dims,
    /// The axes of the result.
    pub axes: SmallVec<[ViewAxis; 4]>,
}

impl View {
    /// Lists the axes of `source` in a new order. `None` adds an axis of length 1, and an axis
    /// that is left out stays at index 0.
    pub fn arrange(source: &[usize], order: impl IntoIterator<Item = Option<usize>>) -> View {
        let axis =
            |k: Option<usize>| k.map_or(ViewAxis::repeat(1), |k| ViewAxis::along(k, source[k], 1));
        View { origin: smallvec![0; source.len()], axes: order.into_iter().map(axis).collect() }
    }

    /// Every element of `source`, where it is.
    pub fn identity(source: &[usize]) -> View {
        View::arrange(source, (0..source.len()).map(Some))
    }

    /// Stretches `source` to `target`, to which it must broadcast.
    pub fn broadcast(source: &[usize], target: &[usize]) -> View {
        let axis = |(k, &len): (usize, &usize)| match (k + source.len()).checked_sub(target.len()) {
            Some(k) if source[k] == len => ViewAxis::along(k, len, 1),
            _ => ViewAxis::repeat(len),
        };
        View {
            origin: smallvec![0; source.len()],
            axes: target.iter().enumerate().map(axis).collect(),
        }
    }

    /// The shape of the result.
    pub fn shape(&self) -> Dims {
        self.axes.iter().map(|axis| axis.len).collect()
    }

    /// The view that applies this one, then `next`.
    pub fn then(&self, next: &View) -> View {
        let mut origin = self.origin.clone();
        for (axis, &index) in self.axes.iter().zip(&next.origin) {
            if let Some(k) = axis.source {
                origin[k] = origin[k].wrapping_add_signed(index as isize * axis.step);
            }
        }
        let through = |outer: &ViewAxis| match outer.source.map(|k| self.axes[k]) {
            Some(ViewAxis { source: Some(k), step, .. }) => {
                ViewAxis::along(k, outer.len, step * outer.step)
            }
            _ => ViewAxis::repeat(outer.len),
        };
        View { origin, axes: next.axes.iter().map(through).collect() }
    }
}
