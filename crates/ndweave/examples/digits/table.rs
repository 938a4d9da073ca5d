//! A table of examples, from a file whose last column is the label.

use std::path::Path;

use ndweave::{self as nd, Error, NdArray, Result, s};

pub const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/digits/digits.csv");

/// With more distinct labels than this, the last column is probably a measurement.
const MAX_CLASSES: usize = 1000;

pub struct Table {
    pub features: NdArray,
    /// Each row's position in `classes`.
    pub labels: NdArray,
    pub classes: Vec<String>,
}

impl Table {
    pub fn load(path: &Path) -> Result<Table> {
        let refuse = |why: String| Err(Error::other(format!("{}: {why}", path.display())));
        let table = nd::io::load(path)?;
        let [rows, columns] = table.dims()?;
        if rows < 3 || columns < 2 {
            return refuse(format!(
                "{rows} rows of {columns} columns are too few: it takes 3 rows, a feature and a label"
            ));
        }
        if !table.isfinite().all(..)?.item::<bool>()? {
            let cell = table.isfinite().argmin(..)?.item::<usize>()?;
            let (row, column) = (cell / columns + 1, cell % columns + 1);
            return refuse(format!("data row {row}, column {column} is empty or not finite"));
        }

        let labels = table.column(-1)?.to_vec::<f64>()?;
        let mut classes = labels.clone();
        classes.sort_by(f64::total_cmp);
        classes.dedup();
        if !(2..=MAX_CLASSES).contains(&classes.len()) {
            return refuse(format!(
                "the last column must hold 2 to {MAX_CLASSES} distinct labels, not {}",
                classes.len()
            ));
        }
        Ok(Table {
            features: table.slice(s![.., ..-1])?,
            labels: labels
                .iter()
                .map(|label| classes.partition_point(|class| class < label))
                .collect(),
            classes: classes.iter().map(f64::to_string).collect(),
        })
    }

    /// The features and labels of the first 80% of the rows, and of the rest.
    pub fn split(&self) -> Result<[(NdArray, NdArray); 2]> {
        let cut = self.labels.size() * 4 / 5;
        let (x, y) = (&self.features, &self.labels);
        Ok([(x.slice(..cut)?, y.slice(..cut)?), (x.slice(cut..)?, y.slice(cut..)?)])
    }
}
