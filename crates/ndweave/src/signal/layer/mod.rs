//! The convolution layer of a neural network.

mod correlate;
mod transposed;

pub(crate) use correlate::filter_gradient;
pub(super) use correlate::unfolded;
pub(crate) use transposed::transpose;

use ndweave_core::dtype::promote;
use ndweave_core::kernel::Slide;
use smallvec::SmallVec;

use self::correlate::correlate;
use super::options::{axis_name, per_axis, positive};
use super::summed_as;
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, named};
use crate::math::in_blocks;
use crate::vocabulary::Shape;

/// A [`Conv`] over sequences: `[batch, channels, length]`.
pub type Conv1d = Conv<1>;

/// A [`Conv`] over images: `[batch, channels, height, width]`.
pub type Conv2d = Conv<2>;

/// A [`Conv`] over volumes: `[batch, channels, depth, height, width]`.
pub type Conv3d = Conv<3>;

/// A convolution layer over `N` axes, from 1 to 3, with the meaning of PyTorch's `conv2d` and its kin.
///
/// As in every neural network, the filters are not flipped. The stride, the padding and the
/// dilation are each one number, or one for each axis. [`apply`](Conv::apply) checks them.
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
pub struct Conv<const N: usize> {
    stride: Shape,
    padding: Shape,
    dilation: Shape,
    groups: usize,
    output_padding: Shape,
}

/// The same as [`Conv::new`].
impl<const N: usize> Default for Conv<N> {
    fn default() -> Self {
        Conv::new()
    }
}

impl<const N: usize> Conv<N> {
    /// A layer with a stride and a dilation of 1, no padding, and one group.
    ///
    /// ```
    /// use ndweave::{array, signal::Conv2d};
    ///
    /// assert_eq!(Conv2d::new().apply(array![[[1, 2, 3]]], array![[[[10, 1]]]])?, array![[[12, 23]]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn new() -> Self {
        const { assert!(1 <= N && N <= 3, "a layer has 1, 2 or 3 axes") };
        Conv {
            stride: 1.into(),
            padding: 0.into(),
            dilation: 1.into(),
            groups: 1,
            output_padding: 0.into(),
        }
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
    pub fn stride(self, stride: impl Into<Shape>) -> Self {
        Conv { stride: stride.into(), ..self }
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
    pub fn padding(self, padding: impl Into<Shape>) -> Self {
        Conv { padding: padding.into(), ..self }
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
    pub fn dilation(self, dilation: impl Into<Shape>) -> Self {
        Conv { dilation: dilation.into(), ..self }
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
    pub fn groups(self, groups: usize) -> Self {
        Conv { groups, ..self }
    }

    /// Slides `weights`, of shape `[filters, channels / groups, rows, columns]`, over `images`, of
    /// shape `[batch, channels, height, width]` or `[channels, height, width]`. Over one axis or three, both
    /// have one axis fewer or more.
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
        let name = ["Conv1d::apply", "Conv2d::apply", "Conv3d::apply"][N - 1];
        named(name, || self.run(images.as_ref(), weights.as_ref()))
    }

    fn run(&self, images: &NdArray, weights: &NdArray) -> Result<NdArray> {
        let (given, bank) = (images.shape(), weights.shape());
        let (channels, lengths) = self.check_ranks(given, bank, "filters,channels")?;
        let (filters, depth, groups) = (bank[0], bank[1], self.groups);
        ensure!(
            depth.checked_mul(groups) == Some(channels),
            Shape,
            "images of shape {given} have {channels} channels, but weights of shape {bank} take \
             {}{depth}: images are (batch,channels,{})",
            if groups == 1 { String::new() } else { format!("{groups} groups of ") },
            SIDES[N - 1]
        );
        ensure!(
            filters.is_multiple_of(groups),
            Shape,
            "weights of shape {bank} have {filters} filters, which don't make {groups} equal groups"
        );
        let slide = |axis: usize| self.slide(axis, lengths[axis], bank[2 + axis]);
        let slides: SmallVec<[_; 3]> = (0..N).map(slide).collect::<Result<_>>()?;
        let outputs: Shape = slides.iter().map(|slide| slide.outputs).collect();
        let shape = given.slice(0, given.rank() - N - 1).concat(filters).concat(outputs);
        let (shape, dtype) = (shape.checked()?, promote(images.dtype(), weights.dtype()));
        if images.size() == 0 || weights.size() == 0 {
            return zeros(shape, (dtype, images.context_with(weights)?));
        }

        let (images, weights) = (images.with_rank(N + 2).cast(dtype), weights.cast(dtype));
        if given.rank() == N + 1 || summed_as(dtype).itemsize() <= dtype.itemsize() {
            return correlate(&images, &weights, &slides, &shape);
        }
        let each = (images.size() + shape.product()) / shape[0] * summed_as(dtype).itemsize();
        in_blocks(&shape, images.spec(dtype), &|lengths| lengths[0] * each, &|block| {
            let images = block.of(&images, |_| false);
            correlate(&images, &weights, &slides, &images.shape().slice(0, 1).concat(shape.drop(1)))
        })
    }

    /// The channels and the sides of images of the `given` shape, if that and the weights' have ranks that suit.
    /// `leading` names the weights' first two axes.
    fn check_ranks<'a>(
        &self,
        given: &'a Shape,
        bank: &Shape,
        leading: &str,
    ) -> Result<(usize, &'a [usize])> {
        let sides = SIDES[N - 1];
        ensure!(
            (N + 1..=N + 2).contains(&given.rank()),
            Shape,
            "the images have shape {given}, but must be (batch,channels,{sides}) or (channels,{sides})"
        );
        ensure!(
            bank.rank() == N + 2,
            Shape,
            "the weights have shape {bank}, but must be ({leading},{})",
            Vec::from_iter((0..N).map(|axis| axis_name(axis, N))).join(",")
        );
        ensure!(self.groups > 0, Value, "the number of groups cannot be 0");
        Ok((given[given.rank() - N - 1], &given[given.rank() - N..]))
    }

    /// The stride, the dilation and the padding along `axis`, for a filter of so many `taps`.
    fn options(&self, axis: usize, taps: usize) -> Result<[usize; 3]> {
        let stride = positive("stride", &self.stride, N)?[axis];
        let dilation = positive("dilation", &self.dilation, N)?[axis];
        let padding = per_axis("padding", &self.padding, N)?[axis];
        ensure!(
            taps > 0,
            Shape,
            "the filters have 0 {}, but must have at least 1",
            axis_name(axis, N)
        );
        Ok([stride, dilation, padding])
    }

    /// How a filter of so many `taps` moves along `axis` of an image, which has `len` samples.
    fn slide(&self, axis: usize, len: usize, taps: usize) -> Result<Slide> {
        let [stride, dilation, padding] = self.options(axis, taps)?;
        let (name, padded) = (axis_name(axis, N), len.saturating_add(padding.saturating_mul(2)));
        ensure!(
            Shape::from(padded).checked().is_ok(),
            Value,
            "a padding of {padding} is too large"
        );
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

/// What messages call the sides of an image that has one, two or three.
const SIDES: [&str; 3] = ["length", "height,width", "depth,height,width"];
