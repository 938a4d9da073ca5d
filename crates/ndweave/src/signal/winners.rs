//! Max pooling by way of each window's winner, whose position its gradient needs.

use ndweave_core::kernel::Slide;
use ndweave_core::{DType, Dims};

use super::layer::unfolded;
use crate::array::{NdArray, arange};
use crate::error::Result;

/// The greatest value in each window on the last axes of `x`. Of equal ones, the first is taken.
pub(super) fn greatest_of_windows(
    x: &NdArray,
    slides: &[Slide],
    taps: &[usize],
) -> Result<NdArray> {
    let (rank, first) = (x.ndim(), x.ndim() - slides.len());
    x.eval()?;
    let windows = unfolded(&x.stop_gradient(), first, slides, taps, f64::NEG_INFINITY)?;
    // Narrow integers are several times as quick.
    let dtype = if x.size().max(windows.size()) < 1 << 30 { DType::I32 } else { DType::I64 };
    let mut rest = windows.argmax(&Dims::from_iter(rank..windows.ndim())[..])?.cast(dtype);

    let (strides, spec) = (x.window().strides, x.spec(dtype));
    let along = |axis: usize, len: usize, step: usize| -> Result<NdArray> {
        let counts = arange(0, len, 1, spec)?.try_mul(if len > 1 { step } else { 0 })?;
        Ok(counts.arrange((axis..rank).map(|k| (k == axis).then_some(0))))
    };
    let planes = x.shape().slice(0, first);
    let count = planes.product();
    let mut places = along(first, count, x.size() / count)?;
    places = places.reshape_to(&planes.concat(vec![1; slides.len()]))?;
    for (axis, (slide, &taps)) in (first..rank).zip(slides.iter().zip(taps)).rev() {
        let mut index = along(axis, slide.outputs, slide.stride)?.try_add(&rest)?;
        if axis > first {
            rest = rest.floor_divide(taps)?;
            index = index.try_sub(rest.try_mul(taps)?)?;
        }
        // Padding wins only in a window whose elements all equal it. That beyond the end never comes first.
        if slide.padding > 0 {
            index = index.try_sub(slide.padding)?.maximum(0)?;
        }
        places = places.try_add(index.try_mul(strides[axis])?)?;
    }
    places.eval()?;
    x.ravel().take(places, 0)
}
