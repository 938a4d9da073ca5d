//! The transposed convolution, which is also the gradient of a layer by its images.
//!
//! With a stride of `s`, every `s`th output meets the same taps. Each such *phase* is an ordinary layer with
//! a stride of 1, so no zeros are inserted and none are multiplied.

use ndweave_core::dtype::promote;
use ndweave_core::kernel::Slide;

use super::Conv;
use super::correlate::correlate;
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, named};
use crate::s;
use crate::signal::options::{axis_name, per_axis};
use crate::vocabulary::{Index, Shape};

impl<const N: usize> Conv<N> {
    /// Sets how many outputs [`transposed`](Conv::transposed) adds at the end of each axis. With a stride, several
    /// sizes of image give results of one size, and this chooses among them.
    ///
    /// ```
    /// use ndweave::{array, signal::Conv1d};
    ///
    /// let layer = Conv1d::new().stride(2).output_padding(1);
    /// assert_eq!(layer.transposed(array![[1, 2]], array![[[5]]])?, array![[5, 0, 10, 0]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn output_padding(self, output_padding: impl Into<Shape>) -> Self {
        Conv { output_padding: output_padding.into(), ..self }
    }

    /// The transpose of [`apply`](Conv::apply), as PyTorch's `conv_transpose2d`: each sample adds its multiple of
    /// the `weights` to the result. Those have shape `[channels, filters / groups, rows, columns]`.
    ///
    /// Along each axis there are `(len - 1) * stride - 2 * padding + dilation * (taps - 1) + 1 + output_padding`
    /// outputs.
    ///
    /// # Errors
    ///
    /// Fails as `apply` does, if an axis of the images is empty or would have no outputs, or unless the output
    /// padding is less than the stride or the dilation.
    ///
    /// ```
    /// use ndweave::{array, signal::Conv1d};
    ///
    /// let layer = Conv1d::new().stride(2);
    /// assert_eq!(layer.transposed(array![[1, 10]], array![[[1, 2, 3]]])?, array![[1, 2, 13, 20, 30]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("conv_transpose2d", "Deconvolution", "deconv2d"))]
    pub fn transposed(
        &self,
        images: impl AsRef<NdArray>,
        weights: impl AsRef<NdArray>,
    ) -> Result<NdArray> {
        let name = ["Conv1d::transposed", "Conv2d::transposed", "Conv3d::transposed"][N - 1];
        named(name, || self.spread(images.as_ref(), weights.as_ref()))
    }

    fn spread(&self, images: &NdArray, weights: &NdArray) -> Result<NdArray> {
        let (given, bank, groups) = (images.shape(), weights.shape(), self.groups);
        let (channels, sides) = self.check_ranks(given, bank, "channels,filters")?;
        ensure!(
            channels == bank[0],
            Shape,
            "images of shape {given} have {channels} channels, but weights of shape {bank} take {}",
            bank[0]
        );
        ensure!(
            channels.is_multiple_of(groups),
            Shape,
            "{channels} channels don't make {groups} equal groups"
        );
        let (mut slides, mut lengths) = (Vec::new(), Shape::default());
        for (axis, (&len, &taps)) in sides.iter().zip(&bank[2..]).enumerate() {
            let ([stride, dilation, padding], name) =
                (self.options(axis, taps)?, axis_name(axis, N));
            let extra = per_axis("output padding", &self.output_padding, N)?[axis];
            ensure!(
                extra < stride.max(dilation),
                Value,
                "an output padding of {extra} must be less than the stride or the dilation"
            );
            ensure!(len > 0, Shape, "shape {given} has no {name}");
            let spans =
                [(len - 1).saturating_mul(stride), (taps - 1).saturating_mul(dilation), extra];
            let full = Shape::from(spans.into_iter().fold(1, usize::saturating_add)).checked()?[0];
            ensure!(
                padding < full.div_ceil(2),
                Shape,
                "a padding of {padding} leaves none of {full} {name}"
            );
            slides.push(Slide {
                outputs: len,
                stride: stride.min(full),
                dilation: dilation.min(full),
                padding,
            });
            lengths.0.push(full - 2 * padding);
        }
        let shape = given
            .slice(0, given.rank() - N - 1)
            .concat(bank[1].saturating_mul(groups))
            .concat(&lengths);
        let (shape, dtype) = (shape.checked()?, promote(images.dtype(), weights.dtype()));
        if images.size() == 0 || weights.size() == 0 {
            return zeros(shape, (dtype, images.context_with(weights)?));
        }
        let (images, weights) = (images.with_rank(N + 2).cast(dtype), weights.cast(dtype));
        transpose(&images, &weights, &slides, groups, &lengths)?.reshape_to(&shape)
    }
}

/// The outputs along one axis that meet the same taps.
struct Phase {
    outputs: Index,
    /// In reverse order.
    taps: Index,
    samples: Index,
    slide: Slide,
}

/// The phases that meet any sample, along an axis of `len` outputs. The `slide` is that of the layer that is
/// transposed, so its outputs are our samples.
fn phases(
    Slide { outputs: samples, stride, dilation, padding }: Slide,
    taps: usize,
    len: usize,
) -> Vec<Phase> {
    let period = (1..taps).find(|apart| (apart * dilation).is_multiple_of(stride)).unwrap_or(taps);
    let phase = |first: usize| {
        let last = first + (taps - 1 - first) / period * period;
        let output =
            ((first * dilation) as isize - padding as isize).rem_euclid(stride as isize) as usize;
        let sample = ((output + padding) as isize - (last * dilation) as isize) / stride as isize;
        (output < len && sample < samples as isize).then(|| Phase {
            outputs: s![output..;stride],
            taps: s![last..;-(period as isize)],
            samples: s![sample.max(0)..],
            slide: Slide {
                outputs: (len - output).div_ceil(stride),
                stride: 1,
                dilation: if last > first { period * dilation / stride } else { 1 },
                padding: sample.min(0).unsigned_abs(),
            },
        })
    };
    (0..period).filter_map(phase).collect()
}

/// The batch with sides of these `lengths` that the transpose of a layer makes of the batch `x`. That and the
/// weights `w` have one dtype, and are not empty.
pub(crate) fn transpose(
    x: &NdArray,
    w: &NdArray,
    slides: &[Slide],
    groups: usize,
    lengths: &[usize],
) -> Result<NdArray> {
    let (channels, filters, taps) = (w.shape()[0] / groups, w.shape()[1], w.shape().drop(2));
    let w =
        w.reshape_to(&Shape::from([groups, channels, filters]).concat(&taps))?.swap_axes(1, 2)?;
    let w = w.reshape_to(&Shape::from([groups * filters, channels]).concat(&taps))?;
    let leading = Shape::from([x.shape()[0], groups * filters]);
    let phases: Vec<_> =
        (0..slides.len()).map(|axis| phases(slides[axis], taps[axis], lengths[axis])).collect();

    let mut result = None;
    for mut number in 0..phases.iter().map(Vec::len).product() {
        let pick = |all: &Vec<Phase>| {
            let (rest, k) = (number / all.len(), number % all.len());
            number = rest;
            k
        };
        let picks: Vec<_> = phases.iter().map(pick).collect();
        let phase = || phases.iter().zip(&picks).map(|(all, &k)| &all[k]);
        let index = |part: fn(&Phase) -> &Index| -> Index {
            [s![.., ..]].into_iter().chain(phase().map(part).cloned()).collect()
        };
        let slides: Vec<_> = phase().map(|phase| phase.slide).collect();
        let outputs: Shape = slides.iter().map(|slide| slide.outputs).collect();
        let (x, w) =
            (x.slice(index(|phase| &phase.samples))?, w.slice(index(|phase| &phase.taps))?);
        let part = correlate(&x, &w, &slides, &leading.concat(&outputs))?;
        if outputs == lengths {
            return Ok(part);
        }
        let whole = match &mut result {
            Some(whole) => whole,
            none => none.insert(zeros(leading.concat(lengths), &part)?),
        };
        whole.set(index(|phase| &phase.outputs), part)?;
    }
    result.map_or_else(|| zeros(leading.concat(lengths), x), Ok)
}
