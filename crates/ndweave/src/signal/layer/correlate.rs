//! Sliding filters over one, two or three axes, all by way of the kernel for two.

use ndweave_core::Kind;
use ndweave_core::kernel::Slide;
use ndweave_engine::Primitive;

use crate::array::{NdArray, Operand};
use crate::error::Result;
use crate::signal::{by_parts, summed_as};
use crate::vocabulary::Shape;

/// Runs a layer on a batch `x` and weights `w`, which have one dtype and are not empty. The result has this
/// `shape`, which may lack a batch of one. Beyond the end of an axis are as many zeros as its outputs need.
pub(super) fn correlate(
    x: &NdArray,
    w: &NdArray,
    slides: &[Slide],
    shape: &Shape,
) -> Result<NdArray> {
    match *slides {
        [along] => {
            let still = Slide { outputs: 1, stride: 1, dilation: 1, padding: 0 };
            over_two(&x.expand_dims(2)?, &w.expand_dims(2)?, [still, along], shape)
        }
        [down, across] => over_two(x, w, [down, across], shape),
        _ => {
            // Each plane of the result is an image, whose channels are those of all the planes that it meets.
            let ([images, channels, _, height, width], [filters, depth, planes, rows, columns]) =
                (x.dims()?, w.dims()?);
            let x = unfolded(x, 2, &slides[..1], &[planes], false)?.permute([0, 2, 1, 5, 3, 4])?;
            let x = x.reshape_to(
                &[images * slides[0].outputs, channels * planes, height, width].into(),
            )?;
            let w = w.reshape_to(&[filters, depth * planes, rows, columns].into())?;
            let flat = [images, slides[0].outputs, filters, slides[1].outputs, slides[2].outputs];
            over_two(&x, &w, [slides[1], slides[2]], &flat.into())?
                .swap_axes(1, 2)?
                .reshape_to(shape)
        }
    }
}

fn over_two(x: &NdArray, w: &NdArray, slides: [Slide; 2], shape: &Shape) -> Result<NdArray> {
    let dtype = x.dtype();
    if Kind::of(dtype) == Kind::Complex {
        let parts = [x, w].map(|z| (z.real(), Some(z.imag())));
        return by_parts(parts, |x, w| over_two(x, w, slides, shape));
    }
    let (mut x, w) = (x.cast(summed_as(dtype)), w.cast(summed_as(dtype)));
    // A group reads its channels alone, which is slow if they are interleaved with the others'.
    let (layout, grouped) = (x.value.layout()?, w.shape()[1] < x.shape()[1]);
    if grouped && layout.strides[1] == 1 && !layout.may_overlap() {
        x = x.row_major()?;
    }
    Ok(NdArray::call(Primitive::Conv2d { slides, shape }, &[x.arg(), w.arg()])?.cast(dtype))
}

/// The samples that a filter of so many `taps` meets along the axes of `x` from `first` on, with `padding`
/// beyond their ends. Those axes then count outputs, and a new last one for each counts taps.
pub(in crate::signal) fn unfolded(
    x: &NdArray,
    first: usize,
    slides: &[Slide],
    taps: &[usize],
    padding: impl Operand,
) -> Result<NdArray> {
    let mut widths = vec![(0, 0); x.ndim()];
    for (axis, (slide, taps)) in (first..).zip(slides.iter().zip(taps)) {
        let reach = (slide.outputs - 1) * slide.stride + (taps - 1) * slide.dilation + 1;
        widths[axis] = (slide.padding, reach.saturating_sub(slide.padding + x.shape()[axis]));
    }
    let padded = if widths.iter().all(|&width| width == (0, 0)) {
        x.clone()
    } else {
        x.pad(widths, padding)?
    };
    let mut window = padded.window();
    for (axis, (slide, &taps)) in (first..).zip(slides.iter().zip(taps)) {
        let step = window.strides[axis];
        (window.shape[axis], window.strides[axis]) =
            (slide.outputs, step.wrapping_mul(slide.stride as isize));
        window.push(taps, step.wrapping_mul(slide.dilation as isize));
    }
    Shape(window.shape.clone()).checked()?;
    Ok(padded.view(&window))
}

/// The gradient by weights of this `shape`, from the images `x` and the gradient `g` by the result.
///
/// It is the product of `g` and the unfolded images, which are copied a few at a time.
pub(crate) fn filter_gradient(
    x: &NdArray,
    g: &NdArray,
    slides: [Slide; 2],
    shape: &[usize],
) -> Result<NdArray> {
    let (images, taps, pixels) =
        (x.shape()[0], shape[1..].iter().product::<usize>(), slides[0].outputs * slides[1].outputs);
    let groups = x.shape()[1] / shape[1];
    let at_once = (x.context().traits().saturation / 8 / (groups * taps * pixels)).max(1);
    crate::eval([x, g])?;
    let part = |start: usize| {
        let count = at_once.min(images - start);
        let samples = unfolded(&x.range(0, start, count), 2, &slides, &shape[2..], false)?;
        let samples = samples
            .permute([1, 4, 5, 0, 2, 3])?
            .reshape_to(&[groups, taps, count * pixels].into())?;
        let g = g
            .range(0, start, count)
            .swap_axes(0, 1)?
            .reshape_to(&[groups, shape[0] / groups, count * pixels].into())?;
        g.matmul(samples.matrix_transpose()?)
    };
    let add = |mut sum: NdArray, start| sum.try_add_assign(part(start)?).map(|()| sum);
    (at_once..images).step_by(at_once).try_fold(part(0)?, add)?.reshape_to(&shape.into())
}
