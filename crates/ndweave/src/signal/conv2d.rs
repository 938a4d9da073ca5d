//! The convolution layer of a neural network.

use ndweave_core::Kind;
use ndweave_core::dtype::promote;
use ndweave_core::kernel::Slide;

use super::{by_parts, summed_as};
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, failure, named};
use crate::math::in_blocks;
use crate::vocabulary::Shape;
use ndweave_engine::Primitive;

/// A convolution layer over images with channels, with the meaning of PyTorch's `conv2d`.
///
/// As in every neural network, the filters are not flipped. The stride, the padding and the
/// dilation are each one number, or `[rows, columns]`. [`apply`](Conv2d::apply) checks them.
///
/// ```
/// use ndweave::{DType::F32, ones, signal::Conv2d};
///
/// let (images, weights) = (ones([8, 3, 32, 32], F32)?, ones([16, 3, 5, 5], F32)?);
/// let features = Conv2d::new().stride(2).padding(2).apply(&images, &weights)?;
/// assert_eq!(features.shape(), [8, 16, 16, 16]);
/// assert_eq!(features.get::<f32>([0, 0, 1, 1])?, 75.0);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Conv2d {
    stride: Shape,
    padding: Shape,
    dilation: Shape,
    groups: usize,
}

/// The same as [`Conv2d::new`].
impl Default for Conv2d {
    fn default() -> Conv2d {
        Conv2d::new()
    }
}

impl Conv2d {
    /// A layer with a stride and a dilation of 1, no padding, and one group.
    ///
    /// ```
    /// use ndweave::{array, signal::Conv2d};
    ///
    /// assert_eq!(Conv2d::new().apply(array![[[1, 2, 3]]], array![[[[10, 1]]]])?, array![[[12, 23]]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn new() -> Conv2d {
        Conv2d { stride: 1.into(), padding: 0.into(), dilation: 1.into(), groups: 1 }
    }

    /// Sets how far the filters move from one output to the next.
    ///
    /// ```
    /// use ndweave::{array, signal::Conv2d};
    ///
    /// let layer = Conv2d::new().stride(2);
    /// assert_eq!(layer.apply(array![[[1, 2, 3, 4]]], array![[[[10, 1]]]])?, array![[[12, 34]]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn stride(self, stride: impl Into<Shape>) -> Conv2d {
        Conv2d { stride: stride.into(), ..self }
    }

    /// Sets how many zeros are added at both ends of each axis of an image.
    ///
    /// ```
    /// use ndweave::{array, signal::Conv2d};
    ///
    /// let layer = Conv2d::new().padding([0, 1]);
    /// assert_eq!(layer.apply(array![[[1, 2]]], array![[[[10, 1]]]])?, array![[[1, 12, 20]]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn padding(self, padding: impl Into<Shape>) -> Conv2d {
        Conv2d { padding: padding.into(), ..self }
    }

    /// Sets how far apart the samples are that neighbouring weights meet.
    ///
    /// ```
    /// use ndweave::{array, signal::Conv2d};
    ///
    /// let layer = Conv2d::new().dilation(2);
    /// assert_eq!(layer.apply(array![[[1, 2, 3, 4]]], array![[[[10, 1]]]])?, array![[[13, 24]]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn dilation(self, dilation: impl Into<Shape>) -> Conv2d {
        Conv2d { dilation: dilation.into(), ..self }
    }

    /// Splits the channels and the filters into so many groups, each filter seeing only the
    /// channels of its own. With a group for each channel, the layer is depthwise.
    ///
    /// ```
    /// use ndweave::{array, signal::Conv2d};
    ///
    /// let (image, weights) = (array![[[1, 2]], [[3, 4]]], array![[[[10]]], [[[-1]]]]);
    /// assert_eq!(Conv2d::new().groups(2).apply(image, weights)?, array![[[10, 20]], [[-3, -4]]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn groups(self, groups: usize) -> Conv2d {
        Conv2d { groups, ..self }
    }

    /// Slides `weights`, of shape `[filters, channels / groups, rows, columns]`, over `images`, of
    /// shape `[batch, channels, height, width]` or `[channels, height, width]`.
    ///
    /// The result has filters in place of channels, and along each axis of the image
    /// `(len + 2 * padding - dilation * (taps - 1) - 1) / stride + 1` outputs. Its dtype is that of
    /// [`matmul`](NdArray::matmul): the operands promote, half floats accumulate in `f32`, and
    /// integers wrap. A NaN or an infinity in an image reaches only the outputs whose filter meets
    /// it. With no channels the result is zeros.
    ///
    /// # Errors
    ///
    /// Fails if a rank is wrong, if the channels or the filters don't suit the groups, if a filter
    /// is empty or spans more than the padded image, or if a stride, a dilation or the number of
    /// groups is 0.
    ///
    /// ```
    /// use ndweave::{array, signal::Conv2d};
    ///
    /// let (image, weights) = (array![[[1.0, 2.0], [3.0, 4.0]]], array![[[[1, -1]]], [[[1, 1]]]]);
    /// let bias = array![0.5, -5.0].reshape([-1, 1, 1])?;
    /// let features = (Conv2d::new().apply(image, weights)? + bias).relu();
    /// assert_eq!(features, array![[[0], [0]], [[0], [2]]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "conv2d")]
    pub fn apply(
        &self,
        images: impl AsRef<NdArray>,
        weights: impl AsRef<NdArray>,
    ) -> Result<NdArray> {
        named("Conv2d::apply", || self.run(images.as_ref(), weights.as_ref()))
    }

    fn run(&self, images: &NdArray, weights: &NdArray) -> Result<NdArray> {
        let (given, bank) = (images.shape(), weights.shape());
        let (&[channels, height, width] | &[_, channels, height, width]) = &given[..] else {
            return Err(failure!(
                Shape,
                "the images have shape {given}, but must be (batch,channels,height,width) or \
                 (channels,height,width)"
            ));
        };
        let &[filters, depth, rows, columns] = &bank[..] else {
            return Err(failure!(
                Shape,
                "the weights have shape {bank}, but must be (filters,channels,rows,columns)"
            ));
        };
        let groups = self.groups;
        ensure!(groups > 0, Value, "the number of groups cannot be 0");
        ensure!(
            depth.checked_mul(groups) == Some(channels),
            Shape,
            "images of shape {given} have {channels} channels, but weights of shape {bank} take \
             {}{depth}: images are (batch,channels,height,width)",
            if groups == 1 { String::new() } else { format!("{groups} groups of ") }
        );
        ensure!(
            filters.is_multiple_of(groups),
            Shape,
            "weights of shape {bank} have {filters} filters, which don't make {groups} equal groups"
        );

        let slides = [self.slide(0, height, rows)?, self.slide(1, width, columns)?];
        let shape = given.slice(0, -3).concat([filters, slides[0].outputs, slides[1].outputs]);
        let (shape, dtype) = (shape.checked()?, promote(images.dtype(), weights.dtype()));
        if images.size() == 0 || weights.size() == 0 {
            return zeros(shape, (dtype, images.context_with(weights)?));
        }
        let (images, weights) = (images.with_rank(4).cast(dtype), weights.cast(dtype));
        if given.rank() == 3 || summed_as(dtype).itemsize() <= dtype.itemsize() {
            return correlate(&images, &weights, slides, &shape);
        }
        let each = (images.size() + shape.product()) / shape[0] * summed_as(dtype).itemsize();
        in_blocks(&shape, images.spec(dtype), &|lengths| lengths[0] * each, &|block| {
            let images = block.of(&images, |_| false);
            correlate(&images, &weights, slides, &images.shape().slice(0, 1).concat(shape.drop(1)))
        })
    }

    /// How a filter of so many `taps` moves along `axis` of an image, which has `len` samples.
    fn slide(&self, axis: usize, len: usize, taps: usize) -> Result<Slide> {
        let stride = positive("stride", &self.stride)?[axis];
        let dilation = positive("dilation", &self.dilation)?[axis];
        let padding = pair("padding", &self.padding)?[axis];
        let (name, padded) = (AXIS_NAMES[axis], len.saturating_add(padding.saturating_mul(2)));
        ensure!(
            Shape::from(padded).checked().is_ok(),
            Value,
            "a padding of {padding} is too large"
        );
        ensure!(taps > 0, Shape, "the filters have 0 {name}, but must have at least 1");
        let span = (taps - 1).saturating_mul(dilation).saturating_add(1);
        ensure!(
            span <= padded,
            Shape,
            "filters of {taps} {name} with a dilation of {dilation} don't fit images of {len} {name} \
             with a padding of {padding}"
        );
        // A step that is never taken may be huge: shorten it, so that positions cannot overflow.
        let (stride, dilation) = (stride.min(padded), dilation.min(padded));
        Ok(Slide { outputs: (padded - span) / stride + 1, stride, dilation, padding })
    }
}

/// Runs the layer on operands of rank 4 and one dtype, which are not empty.
fn correlate(x: &NdArray, w: &NdArray, slides: [Slide; 2], shape: &Shape) -> Result<NdArray> {
    let dtype = x.dtype();
    if Kind::of(dtype) == Kind::Complex {
        let parts = [x, w].map(|z| (z.real(), Some(z.imag())));
        return by_parts(parts, |x, w| correlate(x, w, slides, shape));
    }
    let (mut x, w) = (x.cast(summed_as(dtype)), w.cast(summed_as(dtype)));
    // A group reads its channels alone, which is slow if they are interleaved with the others'.
    let (layout, grouped) = (x.0.layout()?, w.shape()[1] < x.shape()[1]);
    if grouped && layout.strides[1] == 1 && !layout.may_overlap() {
        x = x.row_major()?;
    }
    Ok(NdArray::call(Primitive::Conv2d { slides, shape }, &[x.arg(), w.arg()])?.cast(dtype))
}

/// What the entries of an image's two axes are called.
pub(super) const AXIS_NAMES: [&str; 2] = ["rows", "columns"];

/// An option's values for the rows and the columns.
pub(super) fn pair(name: &str, option: &Shape) -> Result<[usize; 2]> {
    match option[..] {
        [both] => Ok([both; 2]),
        [rows, columns] => Ok([rows, columns]),
        _ => Err(failure!(Value, "the {name} is {option}, but must be 1 or 2 numbers")),
    }
}

/// As [`pair`], for an option that cannot be 0.
pub(super) fn positive(name: &str, option: &Shape) -> Result<[usize; 2]> {
    ensure!(!option.contains(&0), Value, "the {name} is {option}, but must be at least 1");
    pair(name, option)
}
