//! The arrays of a file.

use std::collections::BTreeMap;
use std::iter::FusedIterator;
use std::sync::Arc;
use std::{fmt, slice, vec};

use ndweave_formats::{Metadata, NameIndex};

use super::names::find;
use crate::NdArray;
use crate::assemble::collect;
use crate::error::{Result, named};

/// Arrays in order, of which all have names or none has, and notes about them.
///
/// ```
/// use ndweave::{array, io::Bundle};
///
/// let bundle = Bundle::named([("w", array![1, 2]), ("b", array![3])]);
/// assert_eq!(*bundle.get("b")?, bundle.arrays()[1]);
/// # Ok::<(), ndweave::Error>(())
/// ```
///
/// It collects from arrays, from pairs of a name and an array, and from its own items:
///
/// ```
/// use std::collections::BTreeMap;
///
/// use ndweave::{NdArray, array, io::Bundle};
///
/// let bundle: Bundle = [("b", array![3]), ("w", array![1, 2])].into_iter().collect();
/// let weights: Bundle = bundle.iter().filter(|(name, _)| *name == Some("w")).collect();
/// assert_eq!(weights, Bundle::named([("w", array![1, 2])]));
///
/// let map: BTreeMap<String, NdArray> =
///     bundle.clone().into_iter().filter_map(|(name, array)| Some((name?, array))).collect();
/// assert_eq!(Bundle::named(&map), bundle);
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Bundle {
    pub(super) arrays: Vec<NdArray>,
    /// One for each array, or none.
    pub(super) names: Vec<String>,
    index: NameIndex,
    pub(super) metadata: Arc<Metadata>,
}

impl Bundle {
    pub(super) fn from_parts(
        arrays: Vec<NdArray>,
        names: Vec<String>,
        metadata: Arc<Metadata>,
    ) -> Bundle {
        Bundle { arrays, names, index: NameIndex::default(), metadata }
    }

    /// Arrays with names, which need not be distinct.
    ///
    /// ```
    /// let bundle = ndweave::io::Bundle::named([("w", ndweave::array![1])]);
    /// assert_eq!(bundle.names().unwrap(), ["w"]);
    /// ```
    pub fn named(
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<NdArray>)>,
    ) -> Bundle {
        let owned = pairs
            .into_iter()
            .map(|(name, array)| (name.as_ref().to_owned(), array.as_ref().clone()));
        let (names, arrays) = owned.unzip();
        Bundle::from_parts(arrays, names, Arc::default())
    }

    /// Arrays without names.
    ///
    /// ```
    /// assert!(ndweave::io::Bundle::unnamed([ndweave::array![1]]).names().is_none());
    /// ```
    pub fn unnamed(arrays: impl IntoIterator<Item: AsRef<NdArray>>) -> Bundle {
        Bundle { arrays: collect(arrays), ..Bundle::default() }
    }

    /// Adds notes, in place of any with the same keys. Only safetensors can be saved with them.
    ///
    /// ```
    /// let bundle = ndweave::io::Bundle::default().with_metadata([("format", "pt")]);
    /// assert_eq!(bundle.metadata()["format"], "pt");
    /// ```
    pub fn with_metadata(
        mut self,
        notes: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Bundle {
        let metadata = Arc::make_mut(&mut self.metadata);
        notes.into_iter().for_each(|(key, value)| metadata.insert(key.as_ref(), value.as_ref()));
        self
    }

    /// The number of arrays.
    ///
    /// ```
    /// assert_eq!(ndweave::io::Bundle::unnamed([ndweave::array![1, 2]]).len(), 1);
    /// ```
    pub fn len(&self) -> usize {
        self.arrays.len()
    }

    /// Whether there are no arrays.
    ///
    /// ```
    /// assert!(ndweave::io::Bundle::default().is_empty());
    /// ```
    pub fn is_empty(&self) -> bool {
        self.arrays.is_empty()
    }

    /// The arrays, in order.
    ///
    /// ```
    /// assert_eq!(ndweave::io::Bundle::unnamed([ndweave::array![1, 2]]).arrays()[0].size(), 2);
    /// ```
    pub fn arrays(&self) -> &[NdArray] {
        &self.arrays
    }

    /// The name of each array, unless there are arrays without.
    ///
    /// ```
    /// assert_eq!(ndweave::io::Bundle::named([("", ndweave::array![1])]).names().unwrap(), [""]);
    /// ```
    pub fn names(&self) -> Option<&[String]> {
        (self.names.len() == self.arrays.len()).then_some(&self.names)
    }

    /// Each array in order, with its name if it has one.
    ///
    /// ```
    /// let w = ndweave::array![1];
    /// assert!(ndweave::io::Bundle::named([("w", &w)]).iter().eq([(Some("w"), &w)]));
    /// ```
    pub fn iter(&self) -> Iter<'_> {
        Iter { names: self.names.iter(), arrays: self.arrays.iter() }
    }

    /// The notes.
    ///
    /// ```
    /// assert!(ndweave::io::Bundle::default().metadata().is_empty());
    /// ```
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        self.metadata.as_map()
    }

    /// The last array of this name. As in NumPy, `"w.npy"` finds `w` too.
    ///
    /// # Errors
    ///
    /// Fails if there is none, and suggests the nearest names.
    ///
    /// ```
    /// let bundle = ndweave::io::Bundle::named([("w", ndweave::array![1])]);
    /// assert_eq!(bundle.get("b").unwrap_err().to_string(), r#"get: no array is called "b", only "w""#);
    /// ```
    pub fn get(&self, name: &str) -> Result<&NdArray> {
        let name_at = |position: usize| self.names[position].as_str();
        named("get", || Ok(&self.arrays[find(&self.index, (self.names.len(), &name_at), name)?]))
    }
}

impl PartialEq for Bundle {
    fn eq(&self, other: &Bundle) -> bool {
        self.names == other.names
            && self.metadata.iter().eq(other.metadata.iter())
            && self.arrays == other.arrays
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Bundle").field("arrays", &self.arrays).field("names", &self.names))
            .field("metadata", self.metadata())
            .finish()
    }
}

/// The names and arrays of a borrowed [`Bundle`].
///
/// ```
/// assert_eq!(ndweave::io::Bundle::unnamed([ndweave::array![1]]).iter().len(), 1);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Iter<'a> {
    names: slice::Iter<'a, String>,
    arrays: slice::Iter<'a, NdArray>,
}

/// The names and arrays of a [`Bundle`], moved out of it.
///
/// ```
/// let mut arrays = ndweave::io::Bundle::unnamed([ndweave::array![1]]).into_iter();
/// assert_eq!(arrays.next(), Some((None, ndweave::array![1])));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct IntoIter {
    names: vec::IntoIter<String>,
    arrays: vec::IntoIter<NdArray>,
}

macro_rules! iterator {
    ($Iter:ty, $Item:ty, $name:path $(, $life:lifetime)?) => {
        impl<$($life)?> Iterator for $Iter {
            type Item = $Item;

            fn next(&mut self) -> Option<$Item> {
                Some((self.names.next().map($name), self.arrays.next()?))
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.arrays.size_hint()
            }
        }

        impl<$($life)?> DoubleEndedIterator for $Iter {
            fn next_back(&mut self) -> Option<$Item> {
                Some((self.names.next_back().map($name), self.arrays.next_back()?))
            }
        }

        impl<$($life)?> ExactSizeIterator for $Iter {}
        impl<$($life)?> FusedIterator for $Iter {}
    };
}

iterator!(Iter<'a>, (Option<&'a str>, &'a NdArray), String::as_str, 'a);
iterator!(IntoIter, (Option<String>, NdArray), std::convert::identity);

impl<'a> IntoIterator for &'a Bundle {
    type Item = (Option<&'a str>, &'a NdArray);
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

impl IntoIterator for Bundle {
    type Item = (Option<String>, NdArray);
    type IntoIter = IntoIter;

    fn into_iter(self) -> IntoIter {
        IntoIter { names: self.names.into_iter(), arrays: self.arrays.into_iter() }
    }
}

macro_rules! from_items {
    ($([$($generics:tt)*] $Item:ty, $make:ident;)*) => {$(
        impl<$($generics)*> FromIterator<$Item> for Bundle {
            fn from_iter<I: IntoIterator<Item = $Item>>(items: I) -> Bundle {
                Bundle::$make(items)
            }
        }
    )*};
}

// The names' types are listed, since any `AsRef<str>` would overlap with `Option`.
from_items! {
    [] NdArray, unnamed;
    ['a] &'a NdArray, unnamed;
    [A: AsRef<NdArray>] (String, A), named;
    ['a, A: AsRef<NdArray>] (&'a String, A), named;
    ['a, A: AsRef<NdArray>] (&'a str, A), named;
}

/// If some of the arrays have names, the others get the empty one. Items carry no metadata.
impl<S: AsRef<str>, A: AsRef<NdArray>> FromIterator<(Option<S>, A)> for Bundle {
    fn from_iter<I: IntoIterator<Item = (Option<S>, A)>>(items: I) -> Bundle {
        let (names, arrays): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        if names.iter().all(Option::is_none) {
            return Bundle::unnamed(arrays);
        }
        Bundle::named(names.iter().map(|name| name.as_ref().map_or("", S::as_ref)).zip(arrays))
    }
}
