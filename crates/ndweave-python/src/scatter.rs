//! Writing by indices or by a mask through a view, at a cost in proportion to what is written.
//!
//! `ndweave` puts points only into a whole array. So a few points of a view become points of its base,
//! and many are put into a copy of the view, which is then written back.

use ndweave::{NdArray, Result};

use crate::operand::Operand;
use crate::points::{Points, are_few, chooses_few};
use crate::window::Window;

/// Writes `values` to these `points` of the `window` on `base`.
pub fn put(base: &mut NdArray, window: &Window, points: &Points, values: &Operand) -> Result<()> {
    if !window.is_whole(base.shape()) && put_in_base(base, window, points, values) {
        return Ok(());
    }
    change_within(base, window, |view| view.put_points(&points.lists, values.get(), points.axis))
}

/// Writes `values` where `mask`, of the leading axes of the `window` on `base`, is true.
pub fn put_masked(
    base: &mut NdArray,
    window: &Window,
    mask: NdArray,
    values: &Operand,
) -> Result<()> {
    // Pending, as in `a[a > 0]`, it would keep the old values alive, and force a copy.
    mask.eval()?;
    if values.ndim() > 0 || mask.shape()[..] != *window.shape() {
        return put(base, window, &Points::of_mask(&mask)?, values);
    } else if !window.is_whole(base.shape())
        && (window.layout.may_overlap() || chooses_few(&mask, window.size())?)
        && put_in_base(base, window, &Points::of_mask(&mask)?, values)
    {
        return Ok(());
    }
    change_within(base, window, |view| view.set_where(mask, values.get()))
}

/// Writes straight to `base` if that is the better way, and says whether it did.
///
/// A write that fails here changes nothing and counts as not done. The caller's way then fails too,
/// with a message about the view's axes and the user's indices rather than the base's.
fn put_in_base(base: &mut NdArray, window: &Window, points: &Points, values: &Operand) -> bool {
    // A copy of a view that shows an element twice would write its old value back over the new one.
    let may_overlap = window.layout.may_overlap();
    let is_better = |count| may_overlap || are_few(count, window.size());
    let mut attempt = || -> Result<bool> {
        let chosen = points.chosen_shape(window.shape(), base.context())?;
        if !is_better(chosen.product()) {
            return Ok(false);
        }
        let lists = points.in_base(&window.layout, &chosen, base)?;
        match window.part {
            None => base.put_points(&lists, values.get(), 0)?,
            Some(part) => {
                let elements = part.replaced(&base.take_points(&lists, 0)?, values.get())?;
                base.put_points(&lists, elements, 0)?;
            }
        }
        Ok(true)
    };
    is_better(points.longest()) && attempt().unwrap_or(false)
}

/// Has `change` write to the elements in `window` of `base`: in place if they are all of it, and
/// otherwise to a copy.
pub fn change_within(
    base: &mut NdArray,
    window: &Window,
    change: impl FnOnce(&mut NdArray) -> Result<()>,
) -> Result<()> {
    if window.is_whole(base.shape()) {
        return change(base);
    }
    let mut view = window.read(base)?;
    change(&mut view)?;
    window.write(base, view)
}
