//! Saving and restoring a tree of arrays, by way of a [`Bundle`].

use super::Bundle;
use crate::array::NdArray;
use crate::error::{Result, ensure, named};
use crate::tree::{self, Arrays, Name};

impl Bundle {
    /// The arrays of `tree`, under their names.
    ///
    /// ```
    /// use ndweave::{array, io::Bundle};
    ///
    /// let bundle = Bundle::of(&(array![1.0], [array![2.0], array![3.0]]));
    /// assert_eq!(bundle.names().unwrap(), ["0", "1.0", "1.1"]);
    /// ```
    #[doc(alias("state_dict", "save_parameters"))]
    pub fn of(tree: &(impl Arrays + ?Sized)) -> Bundle {
        Bundle::named(tree::names(tree).into_iter().zip(tree.leaves()))
    }

    /// Replaces each array of `tree` by the one with its name, moved to its context.
    ///
    /// # Errors
    ///
    /// Fails, changing nothing, unless the two have just the same names, each with one shape and dtype.
    ///
    /// ```
    /// use ndweave::{array, io::Bundle};
    ///
    /// let mut pair = (array![0.0], array![0.0]);
    /// Bundle::named([("1", array![5.0]), ("0", array![4.0])]).fill(&mut pair)?;
    /// assert_eq!(pair, (array![4.0], array![5.0]));
    ///
    /// // NumPy's names for arrays without any stand for their places.
    /// Bundle::named([("arr_0", array![6.0]), ("arr_1", array![7.0])]).fill(&mut pair)?;
    /// assert_eq!(pair, (array![6.0], array![7.0]));
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("load_state_dict", "load_parameters"))]
    pub fn fill(&self, tree: &mut (impl Arrays + ?Sized)) -> Result<()> {
        let names = tree::names(tree);
        named("Bundle::fill", || self.fill_leaves(&names, tree.leaves_mut()))
    }

    fn fill_leaves(&self, names: &[String], leaves: Vec<&mut NdArray>) -> Result<()> {
        let [ours, theirs] = ["the bundle", "the tree"];
        tree::check_distinct(theirs, names)?;
        let mut given = tree::names(self);
        // An `.npz` gives these names to arrays that had none.
        if given.iter().enumerate().all(|(k, name)| *name == format!("arr_{k}"))
            && !names.contains(&"arr_0".to_owned())
        {
            given = (0..given.len()).map(|k| k.to_string()).collect();
        }
        let saved = tree::in_order((ours, &given, self.leaves()), (theirs, names))?;
        let mut moved = Vec::new();
        for ((array, leaf), name) in saved.into_iter().zip(&leaves).zip(names) {
            tree::check_shape((ours, array), (theirs, leaf), name)?;
            ensure!(
                array.dtype() == leaf.dtype(),
                DType,
                "{} is {}, but {} is {}",
                tree::describe(ours, name),
                array.dtype(),
                tree::describe(theirs, name),
                leaf.dtype()
            );
            moved.push(array.to(leaf.context())?);
        }
        leaves.into_iter().zip(moved).for_each(|(leaf, array)| *leaf = array);
        Ok(())
    }
}

/// Its arrays go by their names, or else by their places.
impl Arrays for Bundle {
    fn visit<'a>(&'a self, name: Name<'_>, visit: &mut dyn FnMut(Name<'_>, &'a NdArray)) {
        for (k, (own, array)) in self.iter().enumerate() {
            visit(own.map_or(name.index(k), |own| name.field(own)), array);
        }
    }

    fn visit_mut<'a>(
        &'a mut self,
        name: Name<'_>,
        visit: &mut dyn FnMut(Name<'_>, &'a mut NdArray),
    ) {
        for (k, array) in self.arrays.iter_mut().enumerate() {
            visit(self.names.get(k).map_or(name.index(k), |own| name.field(own)), array);
        }
    }
}
