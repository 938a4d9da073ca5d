//! Examples and their labels, kept in step.

use std::ops::Range;

use crate::array::{NdArray, numbered_iterator};
use crate::assemble::concat;
use crate::error::{Result, ensure, named};
use crate::random::Rng;

/// Features and labels with one row of each per example. Rows are the first axis, at any rank.
///
/// It is a value, as an array is: clones, splits and batches share memory and take constant time.
///
/// ```
/// use ndweave::{array, learn::DataSet, random::Rng};
///
/// let mut all = DataSet::new(array![[1], [2], [3], [4], [5]], array![10, 20, 30, 40, 50])?;
/// all.shuffle(&mut Rng::new(0))?;
/// let (train, test) = all.split(4)?;
/// for batch in train.batches(2)?.chain([test]) {
///     assert_eq!(batch.features().ravel() * 10, *batch.labels());
/// }
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct DataSet {
    features: NdArray,
    labels: NdArray,
}

impl DataSet {
    /// Pairs each row of `features` with that row of `labels`.
    ///
    /// # Errors
    ///
    /// Fails unless both have a first axis, of the same length.
    ///
    /// ```
    /// use ndweave::{array, learn::DataSet};
    ///
    /// assert!(DataSet::new(array![[1, 2], [3, 4]], array![0, 1]).is_ok());
    /// assert!(DataSet::new(array![[1, 2], [3, 4]], array![0]).is_err());
    /// ```
    pub fn new(features: impl AsRef<NdArray>, labels: impl AsRef<NdArray>) -> Result<DataSet> {
        named("DataSet::new", || DataSet::paired(features.as_ref(), labels.as_ref()))
    }

    /// The number of examples.
    ///
    /// ```
    /// use ndweave::{array, learn::DataSet};
    ///
    /// assert_eq!(DataSet::new(array![[1, 2, 3]], array![0])?.len(), 1);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn len(&self) -> usize {
        self.features.shape()[0]
    }

    /// Whether there are no examples.
    ///
    /// ```
    /// use ndweave::{array, learn::DataSet};
    ///
    /// assert!(DataSet::new(array![[1, 2, 3]], array![0])?.split(1)?.1.is_empty());
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The features.
    ///
    /// ```
    /// use ndweave::{array, learn::DataSet};
    ///
    /// let data = DataSet::new(array![[1, 2], [3, 4]], array![0, 1])?;
    /// assert_eq!(data.features().sum(1)?, array![3, 7]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("getFeatures", "getFeatureMatrix", "exampleSums", "exampleMeans", "exampleMaxs"))]
    pub fn features(&self) -> &NdArray {
        &self.features
    }

    /// The labels.
    ///
    /// ```
    /// use ndweave::{array, learn::DataSet};
    ///
    /// assert_eq!(*DataSet::new(array![[1, 2]], array![7])?.labels(), array![7]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "getLabels")]
    pub fn labels(&self) -> &NdArray {
        &self.labels
    }

    /// Replaces the features.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, unless they have a row for each example.
    ///
    /// ```
    /// use ndweave::{array, learn::DataSet};
    ///
    /// let mut data = DataSet::new(array![[1, 2]], array![7])?;
    /// data.set_features(data.features() * 2)?;
    /// assert_eq!(*data.features(), array![[2, 4]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "setFeatures")]
    pub fn set_features(&mut self, features: impl AsRef<NdArray>) -> Result<()> {
        *self =
            named("DataSet::set_features", || DataSet::paired(features.as_ref(), &self.labels))?;
        Ok(())
    }

    /// Replaces the labels.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, unless they have a row for each example.
    ///
    /// ```
    /// use ndweave::{DType::F32, array, learn::DataSet};
    ///
    /// let mut data = DataSet::new(array![[1, 2]], array![2])?;
    /// data.set_labels(data.labels().one_hot(3, F32)?)?;
    /// assert_eq!(*data.labels(), array![[0, 0, 1]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "setLabels")]
    pub fn set_labels(&mut self, labels: impl AsRef<NdArray>) -> Result<()> {
        *self = named("DataSet::set_labels", || DataSet::paired(&self.features, labels.as_ref()))?;
        Ok(())
    }

    /// Joins `columns` to the features along axis 1, in the dtype in which they meet. A vector, on
    /// either side, is one column.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, if the shapes differ on another axis.
    ///
    /// ```
    /// use ndweave::{array, learn::DataSet};
    ///
    /// let mut data = DataSet::new(array![[1, 2], [3, 4]], array![0, 1])?;
    /// data.append_features(array![8, 9])?;
    /// assert_eq!(*data.features(), array![[1, 2, 8], [3, 4, 9]]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "addFeatureVector")]
    pub fn append_features(&mut self, columns: impl AsRef<NdArray>) -> Result<()> {
        let table = |x: &NdArray| if x.ndim() == 1 { x.expand_dims(1) } else { Ok(x.clone()) };
        self.features = named("DataSet::append_features", || {
            concat([table(&self.features)?, table(columns.as_ref())?], 1)
        })?;
        Ok(())
    }

    /// Puts the examples in the order of the generator's next [`permutation`](Rng::permutation).
    ///
    /// # Errors
    ///
    /// Fails if there is no room for a copy. Neither the examples nor the generator then change.
    ///
    /// ```
    /// use ndweave::{array, learn::DataSet, random::Rng};
    ///
    /// let mut data = DataSet::new(array![5, 6, 7, 8], array![0, 1, 2, 3])?;
    /// data.shuffle(&mut Rng::new(3))?;
    /// assert_eq!(*data.labels(), Rng::new(3).permutation(4)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn shuffle(&mut self, rng: &mut Rng) -> Result<()> {
        *self = rng.attempt("DataSet::shuffle", |rng| {
            let order = self.features.context().scope(|| rng.permutation(self.len()))?;
            DataSet::paired(&self.features.take(&order, 0)?, &self.labels.take(&order, 0)?)
        })?;
        Ok(())
    }

    /// The first `count` examples, and the rest. For a random split, shuffle first.
    ///
    /// # Errors
    ///
    /// Fails if there are fewer than `count`.
    ///
    /// ```
    /// use ndweave::{array, learn::DataSet};
    ///
    /// let (train, test) = DataSet::new(array![5, 6, 7], array![0, 1, 2])?.split(2)?;
    /// assert_eq!((train.features(), test.features()), (&array![5, 6], &array![7]));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("splitTestAndTrain", "train_test_split"))]
    pub fn split(&self, count: usize) -> Result<(DataSet, DataSet)> {
        let len = self.len();
        named("DataSet::split", || {
            ensure!(count <= len, Value, "cannot take {count} of {len} examples");
            Ok((self.rows(0, count), self.rows(count, len - count)))
        })
    }

    /// The examples in order, `size` at a time. The last batch has those that are left.
    ///
    /// # Errors
    ///
    /// Fails if `size` is 0.
    ///
    /// ```
    /// use ndweave::{array, learn::DataSet};
    ///
    /// let data = DataSet::new(array![5, 6, 7], array![0, 1, 2])?;
    /// assert!(data.batches(2)?.map(|batch| batch.len()).eq([2, 1]));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "batchBy")]
    pub fn batches(&self, size: usize) -> Result<Batches> {
        named("DataSet::batches", || {
            ensure!(size > 0, Value, "the size of a batch cannot be 0");
            Ok(Batches { data: self.clone(), size, remaining: 0..self.len().div_ceil(size) })
        })
    }

    fn paired(features: &NdArray, labels: &NdArray) -> Result<DataSet> {
        let (x, y) = (features.shape(), labels.shape());
        ensure!(
            x.rank() > 0 && x.head() == y.head(),
            Shape,
            "features of shape {x} and labels of shape {y} must have as many rows"
        );
        Ok(DataSet { features: features.clone(), labels: labels.clone() })
    }

    fn rows(&self, start: usize, len: usize) -> DataSet {
        let [features, labels] = [&self.features, &self.labels].map(|x| x.range(0, start, len));
        DataSet { features, labels }
    }
}

/// The iterator that [`DataSet::batches`] returns. It owns its examples.
///
/// ```
/// use ndweave::{array, learn::DataSet};
///
/// let mut batches = DataSet::new(array![5, 6, 7], array![0, 1, 2])?.batches(2)?;
/// assert_eq!(batches.len(), 2);
/// assert_eq!(batches.next_back(), DataSet::new(array![7], array![2]).ok());
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Batches {
    data: DataSet,
    size: usize,
    remaining: Range<usize>,
}

impl Batches {
    fn at(&self, number: usize) -> DataSet {
        let start = number * self.size;
        self.data.rows(start, self.size.min(self.data.len() - start))
    }
}

numbered_iterator!(Batches, DataSet);
