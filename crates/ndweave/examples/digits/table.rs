//! A table of examples, from a file whose last column is the label.

use std::path::Path;

use ndweave::io::{Csv, Labeled};
use ndweave::{self as nd, Error, ErrorKind, NdArray, Result, s};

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
        let (features, labels) = read(path)?;
        let refuse = |why: String| Err(Error::other(format!("{}: {why}", path.display())));
        let [rows, columns] = features.dims()?;
        if rows < 3 || columns == 0 {
            return refuse("it takes at least 3 rows, each with a feature and a label".into());
        }
        if !features.isfinite().all(..)?.item::<bool>()? {
            let cell = features.isfinite().argmin(..)?.item::<usize>()?;
            let (row, column) = (cell / columns + 1, cell % columns + 1);
            return refuse(format!("data row {row}, column {column} is empty or not finite"));
        }
        if let Some(row) = labels.iter().position(String::is_empty) {
            return refuse(format!("data row {} has no label", row + 1));
        }

        // Numbers go by value, and names by spelling.
        let order = |a: &String, b: &String| match (a.parse::<f64>(), b.parse::<f64>()) {
            (Ok(a), Ok(b)) => a.total_cmp(&b),
            _ => a.cmp(b),
        };
        let mut classes = labels.clone();
        classes.sort_by(order);
        classes.dedup();
        if !(2..=MAX_CLASSES).contains(&classes.len()) {
            return refuse(format!(
                "the last column must hold 2 to {MAX_CLASSES} distinct labels, not {}",
                classes.len()
            ));
        }
        let class_of = |label| classes.partition_point(|class| order(class, label).is_lt());
        Ok(Table { features, labels: labels.iter().map(class_of).collect(), classes })
    }

    /// The features and labels of the first 80% of the rows, and of the rest.
    pub fn split(&self) -> Result<[(NdArray, NdArray); 2]> {
        let cut = self.labels.size() * 4 / 5;
        let (x, y) = (&self.features, &self.labels);
        Ok([(x.slice(..cut)?, y.slice(..cut)?), (x.slice(cut..)?, y.slice(cut..)?)])
    }
}

/// The features, and the labels: all numbers or all names, and empty where one is missing.
fn read(path: &Path) -> Result<(NdArray, Vec<String>)> {
    match nd::io::load(path) {
        Ok(table) => {
            // Adding zero turns -0 into 0.
            let text = |x: f64| if x.is_finite() { (x + 0.0).to_string() } else { String::new() };
            let labels = table.column(-1)?.to_vec()?.into_iter().map(text).collect();
            Ok((table.slice(s![.., ..-1])?, labels))
        }
        Err(error) if error.kind() == ErrorKind::Format => {
            let Labeled { values, labels, .. } = Csv::new().load_labeled(path)?;
            let mixed = labels.iter().any(|label| label.parse::<f64>().is_ok());
            if mixed { Err(error) } else { Ok((values, labels)) }
        }
        Err(error) => Err(error),
    }
}
