//! Max pooling by way of each window's winner, whose position its gradient needs.

use ndweave_core::kernel::Slide;
use ndweave_core::{Dims, Layout};

use super::layer::unfolded;
use crate::array::NdArray;
use crate::array::trace::positions;
use crate::error::Result;

/// The greatest value in each window on the last axes of `x`. Of equal ones, the first is taken.
pub(super) fn greatest_of_windows(
    x: &NdArray,
    slides: &[Slide],
    taps: &[usize],
) -> Result<NdArray> {
    let (rank, first) = (x.ndim(), x.ndim() - slides.len());
    let windows = unfolded(&x.stop_gradient(), first, slides, taps, f64::NEG_INFINITY)?;
    let mut rest = windows.argmax(&Dims::from_iter(rank..windows.ndim())[..])?;

    let (all, context) = (x.window(), x.context());
    let mut planes = Layout { shape: all.shape.clone(), ..all.clone() };
    planes.shape[first..].fill(1);
    let mut places = positions(&planes, context)?;
    for (axis, (slide, &taps)) in (first..rank).zip(slides.iter().zip(taps)).rev() {
        let outer = rest.floor_divide(taps)?;
        let mut along = Layout::row_major(&vec![1; rank - axis]);
        (along.shape[0], along.strides[0]) = (slide.outputs, slide.stride as isize);
        let index = rest
            .try_sub(outer.try_mul(taps)?)?
            .try_add(positions(&along, context)?)?
            .try_sub(slide.padding)?;
        // Padding wins only in a window whose elements all equal it.
        places = places.try_add(index.clip(0, x.shape()[axis] - 1)?.try_mul(all.strides[axis])?)?;
        rest = outer;
    }
    places.eval()?;
    x.ravel().take(places, 0)
}
