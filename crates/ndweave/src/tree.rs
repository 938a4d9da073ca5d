//! Trees of named arrays, such as a model's parameters.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use crate::array::NdArray;
use crate::error::{Result, ensure, failure};

/// A tree whose leaves are arrays, each with a name such as `layers.0.weight`.
///
/// It is what [`autodiff`](crate::autodiff) differentiates by, an optimiser updates, and a
/// [`Bundle`](crate::io::Bundle::of) saves. An array is one, and so are lists, tuples, options, boxes and maps
/// with string keys of them. A struct or an enum derives it. A field that holds no arrays, or none that should
/// be trained, is marked `#[arrays(skip)]`.
///
/// ```
/// use ndweave::{Arrays, NdArray, array, io::Bundle};
///
/// #[derive(Clone, Arrays)]
/// struct Dense { weight: NdArray, bias: Option<NdArray> }
///
/// #[derive(Clone, Arrays)]
/// struct Model { layers: Vec<Dense>, #[arrays(skip)] dropout: f64 }
///
/// let dense = Dense { weight: array![[1.0]], bias: Some(array![0.0]) };
/// let saved = Bundle::of(&Model { layers: vec![dense], dropout: 0.1 });
/// assert_eq!(saved.names().unwrap(), ["layers.0.weight", "layers.0.bias"]);
/// ```
///
/// To implement it yourself, hand each call on to the fields. Both methods must visit the same arrays, under the
/// same names and in the same order.
///
/// ```
/// use ndweave::{Arrays, Name, NdArray};
///
/// struct Gain(NdArray);
///
/// impl Arrays for Gain {
///     fn visit<'a>(&'a self, name: Name<'_>, visit: &mut dyn FnMut(Name<'_>, &'a NdArray)) {
///         self.0.visit(name.field("gain"), visit);
///     }
///
///     fn visit_mut<'a>(&'a mut self, name: Name<'_>, visit: &mut dyn FnMut(Name<'_>, &'a mut NdArray)) {
///         self.0.visit_mut(name.field("gain"), visit);
///     }
/// }
///
/// let mut names = Vec::new();
/// [Gain(ndweave::array![1.0])].visit(Name::ROOT, &mut |name, _| names.push(name.to_string()));
/// assert_eq!(names, ["0.gain"]);
/// ```
#[diagnostic::on_unimplemented(
    note = "derive `Arrays` for a type that holds arrays, and mark any other field `#[arrays(skip)]`"
)]
#[doc(alias("pytree", "parameters", "state_dict"))]
pub trait Arrays {
    /// Calls `visit` on each array. The tree itself has this `name`.
    fn visit<'a>(&'a self, name: Name<'_>, visit: &mut dyn FnMut(Name<'_>, &'a NdArray));

    /// As [`visit`](Arrays::visit), to change them.
    fn visit_mut<'a>(
        &'a mut self,
        name: Name<'_>,
        visit: &mut dyn FnMut(Name<'_>, &'a mut NdArray),
    );

    /// The arrays, in the order that they are visited. A tree and its gradient have one order.
    #[doc(alias("tree_leaves", "flatten"))]
    fn leaves(&self) -> Vec<&NdArray> {
        let mut leaves = Vec::new();
        self.visit(Name::ROOT, &mut |_, array| leaves.push(array));
        leaves
    }

    /// As [`leaves`](Arrays::leaves), to change them.
    ///
    /// ```
    /// use ndweave::{Arrays, array, autodiff::grad};
    ///
    /// let mut model = (array![3.0], array![4.0]);
    /// let gradients = grad(&model, |(a, b)| (a * b).sum(..))?;
    /// for (parameter, gradient) in model.leaves_mut().into_iter().zip(gradients.leaves()) {
    ///     *parameter -= gradient * 0.5;
    /// }
    /// assert_eq!(model, (array![1.0], array![2.5]));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    fn leaves_mut(&mut self) -> Vec<&mut NdArray> {
        let mut leaves = Vec::new();
        self.visit_mut(Name::ROOT, &mut |_, array| leaves.push(array));
        leaves
    }
}

/// The way from the root of a tree of [`Arrays`](trait@Arrays) to a part of it. It prints with dots between
/// its steps.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a>(Option<(&'a Name<'a>, Step<'a>)>);

#[derive(Clone, Copy, Debug)]
enum Step<'a> {
    Field(&'a str),
    Index(usize),
}

impl Name<'_> {
    /// The name of a whole tree, which is empty.
    pub const ROOT: Name<'static> = Name(None);

    /// The name of a field or a key of this.
    pub fn field<'a>(&'a self, field: &'a str) -> Name<'a> {
        Name(Some((self, Step::Field(field))))
    }

    /// The name of an item of this.
    pub fn index(&self, index: usize) -> Name<'_> {
        Name(Some((self, Step::Index(index))))
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((parent, step)) = self.0 else { return Ok(()) };
        if parent.0.is_some() {
            write!(f, "{parent}.")?;
        }
        match step {
            Step::Field(field) => f.write_str(field),
            Step::Index(index) => write!(f, "{index}"),
        }
    }
}

/// Implements the trait from the bodies of its two methods.
macro_rules! arrays {
    ($([$($generics:tt)*] $T:ty, |$this:ident, $name:ident, $visit:ident| $shared:expr, $unique:expr;)*) => {$(
        impl<$($generics)*> Arrays for $T {
            fn visit<'a>(&'a self, $name: Name<'_>, $visit: &mut dyn FnMut(Name<'_>, &'a NdArray)) {
                let $this = self;
                $shared
            }

            fn visit_mut<'a>(&'a mut self, $name: Name<'_>, $visit: &mut dyn FnMut(Name<'_>, &'a mut NdArray)) {
                let $this = self;
                $unique
            }
        }
    )*};
}

arrays! {
    [] NdArray, |array, name, visit| visit(name, array), visit(name, array);
    [T: Arrays + ?Sized] Box<T>, |tree, name, visit| (**tree).visit(name, visit), (**tree).visit_mut(name, visit);
    [T: Arrays] Option<T>, |tree, name, visit|
        tree.iter().for_each(|tree| tree.visit(name, visit)),
        tree.iter_mut().for_each(|tree| tree.visit_mut(name, visit));
    [T: Arrays] [T], |list, name, visit|
        list.iter().enumerate().for_each(|(k, tree)| tree.visit(name.index(k), visit)),
        list.iter_mut().enumerate().for_each(|(k, tree)| tree.visit_mut(name.index(k), visit));
    [T: Arrays] Vec<T>, |list, name, visit| list[..].visit(name, visit), list[..].visit_mut(name, visit);
    [T: Arrays, const N: usize] [T; N], |list, name, visit|
        list[..].visit(name, visit), list[..].visit_mut(name, visit);
    [K: Borrow<str>, T: Arrays] BTreeMap<K, T>, |map, name, visit|
        map.iter().for_each(|(key, tree)| tree.visit(name.field(key.borrow()), visit)),
        map.iter_mut().for_each(|(key, tree)| tree.visit_mut(name.field(key.borrow()), visit));
    [K: Borrow<str>, T: Arrays, S] HashMap<K, T, S>, |map, name, visit|
        by_key(map).for_each(|(key, tree)| tree.visit(name.field(key), visit)),
        by_key(map).for_each(|(key, tree)| tree.visit_mut(name.field(key), visit));
}

/// The entries of a hash map in an order that another with its keys has too.
fn by_key<'a, K: Borrow<str> + 'a, T>(
    map: impl IntoIterator<Item = (&'a K, T)>,
) -> impl Iterator<Item = (&'a str, T)> {
    map.into_iter().map(|(key, tree)| (key.borrow(), tree)).collect::<BTreeMap<_, _>>().into_iter()
}

macro_rules! tuples {
    ($(($($T:ident $k:tt),*))*) => {$(
        arrays! {
            [$($T: Arrays),*] ($($T,)*), |tuple, name, visit|
                { $(tuple.$k.visit(name.index($k), visit);)* },
                { $(tuple.$k.visit_mut(name.index($k), visit);)* };
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

pub(crate) fn names(tree: &(impl Arrays + ?Sized)) -> Vec<String> {
    let mut names = Vec::new();
    tree.visit(Name::ROOT, &mut |name, _| names.push(name.to_string()));
    names
}

/// A tree like this one, with these `arrays` for its leaves.
pub(crate) fn rebuilt<T: Arrays + Clone>(like: &T, arrays: impl IntoIterator<Item = NdArray>) -> T {
    let mut tree = like.clone();
    tree.leaves_mut().into_iter().zip(arrays).for_each(|(leaf, array)| *leaf = array);
    tree
}

/// What a message calls the leaf with this `name`, of the tree that it calls `tree`.
pub(crate) fn describe(tree: &str, name: &str) -> String {
    if name.is_empty() { tree.to_owned() } else { format!("{name:?} in {tree}") }
}

/// Passes if no two of the `names` in `tree` are the same, as a key with a dot can make them.
pub(crate) fn check_distinct(tree: &str, names: &[String]) -> Result<()> {
    let mut seen = HashSet::with_capacity(names.len());
    let repeated = names.iter().find(|&name| !seen.insert(name));
    repeated
        .map_or(Ok(()), |name| Err(failure!(Value, "two arrays in {tree} have the name {name:?}")))
}

/// The leaves of one tree in the order of another's, which must have the same names, shapes and contexts.
/// Each tree comes with what a message calls it.
pub(crate) fn matching<'a>(
    (ours, tree): (&str, &'a (impl Arrays + ?Sized)),
    (theirs, like): (&str, &(impl Arrays + ?Sized)),
) -> Result<Vec<&'a NdArray>> {
    let (wanted, arrays) = (names(like), tree.leaves());
    let arrays = in_order((ours, &names(tree), arrays), (theirs, &wanted))?;
    for ((array, other), name) in arrays.iter().zip(like.leaves()).zip(&wanted) {
        check_shape((ours, array), (theirs, other), name)?;
        array.context_with(other)?;
    }
    Ok(arrays)
}

/// `items`, which have the names `given`, in the order of those `wanted`.
pub(crate) fn in_order<T: Copy>(
    (ours, given, items): (&str, &[String], Vec<T>),
    (theirs, wanted): (&str, &[String]),
) -> Result<Vec<T>> {
    if given == wanted {
        return Ok(items);
    }
    check_distinct(ours, given)?;
    check_distinct(theirs, wanted)?;
    let mut by_name: HashMap<_, _> = given.iter().zip(items).collect();
    let mut take = |name| {
        by_name.remove(name).ok_or_else(|| {
            let known: HashSet<_> = wanted.iter().collect();
            let stray = given.iter().find(|name| !known.contains(name));
            let instead =
                stray.map_or(String::new(), |stray| format!(", where {stray:?} is left over"));
            failure!(Value, "{name:?} is in {theirs}, but not in {ours}{instead}")
        })
    };
    let ordered = wanted.iter().map(&mut take).collect::<Result<_>>()?;
    match given.iter().find(|name| by_name.contains_key(name)) {
        Some(name) => Err(failure!(Value, "{name:?} is in {ours}, but not in {theirs}")),
        None => Ok(ordered),
    }
}

/// Passes if the leaves with this `name` in two trees have one shape.
pub(crate) fn check_shape(
    (ours, array): (&str, &NdArray),
    (theirs, other): (&str, &NdArray),
    name: &str,
) -> Result<()> {
    ensure!(
        array.shape() == other.shape(),
        Shape,
        "{} has shape {}, but {} has {}",
        describe(ours, name),
        array.shape(),
        describe(theirs, name),
        other.shape()
    );
    Ok(())
}
