//! Learns to read handwritten digits, or the labels in the last column of your own CSV file.

mod model;
mod plot;
mod table;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use ndweave::{Context, DType, Error, Result, runtime};

use crate::model::Model;
use crate::table::{DIGITS, Table};

const USAGE: &str = "usage: digits [--gpu] [FILE.csv]

The file's last column is the label. Without one, it learns handwritten digits.
--gpu runs on the first GPU, in a build with `--features cuda`.";

fn main() -> ExitCode {
    let (gpu, rest): (Vec<_>, Vec<_>) =
        std::env::args_os().skip(1).map(PathBuf::from).partition(|word| word == Path::new("--gpu"));
    let context = || if gpu.is_empty() { Ok(Context::cpu()) } else { Context::gpu(0) };
    let run = |path: &Path| context()?.scope(|| run(path));
    let outcome = match &rest[..] {
        [] => run(DIGITS.as_ref()),
        [flag] if flag == Path::new("--help") || flag == Path::new("-h") => {
            println!("{USAGE}");
            Ok(())
        }
        [path] => run(path),
        _ => Err(Error::other(USAGE)),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(path: &Path) -> Result<()> {
    let start = Instant::now();
    let table = Table::load(path)?;
    let [(x, y), (test_x, test_y)] = table.split()?;
    let classes = table.classes.len();
    let model = Model::fit(&x, &y, classes)?;
    let (trained, tested) = (model.correct(&x, &y)?, model.correct(&test_x, &test_y)?);
    let elapsed = start.elapsed();

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let ratios = model.pca.explained_variance_ratio();
    let percent = |part: usize, whole: usize| {
        format!("{part}/{whole} ({:.2}%)", 100.0 * part as f64 / whole as f64)
    };
    println!(
        "data:           {name}, {} rows, {} features, {classes} classes",
        table.labels.size(),
        x.dim(1)?
    );
    println!(
        "components:     {}, with {:.2}% of the variance",
        ratios.size(),
        100.0 * ratios.sum(..)?.item::<f64>()?
    );
    println!("final loss:     {:.6}", model.losses[model.losses.len() - 1]);
    println!("train accuracy: {}", percent(trained, y.size()));
    println!("test accuracy:  {}", percent(tested, test_y.size()));
    println!("time:           {elapsed:.1?}");
    println!("context:        {}", x.context());
    println!("SIMD level:     {}", runtime::simd_level());
    println!("threads:        {}", runtime::num_threads());

    let [in_train, in_test] =
        [&y, &test_y].map(|labels| labels.one_hot(classes, DType::Bool)?.any(0));
    if (!in_train? & in_test?).any(..)?.item()? {
        eprintln!(
            "warning: some labels occur only in the last 20% of the rows, which are the test: shuffle the file"
        );
    }

    let counts = table.labels.one_hot(classes, DType::Bool)?.sum(0)?.to_vec::<usize>()?;
    if let Some(class) = counts.iter().position(|&count| count == 1) {
        eprintln!(
            "warning: only one row has the label {:?}: is it misspelt?",
            table.classes[class]
        );
    }

    let picture = std::path::absolute("digits.svg")?;
    let svg = plot::draw(&name, &model.project(&x)?, &y, &table.classes, &model.losses)?;
    std::fs::write(&picture, svg)
        .map_err(|error| Error::other(format!("cannot write {}: {error}", picture.display())))?;
    println!("plot:           {}", picture.display());
    Ok(())
}

#[cfg(test)]
mod tests {
    use ndweave::{
        self as nd,
        DType::{F32, F64},
    };

    use super::*;

    /// The figures are NumPy 2.4's, with every step in the same dtype.
    #[test]
    fn the_digits_give_numpys_figures() -> Result<()> {
        let table = Table::load(DIGITS.as_ref())?;
        assert_eq!(table.features.sum(..)?.item::<i64>()?, 561_718);
        let [(x, y), (test_x, test_y)] = table.split()?;
        for dtype in [F32, F64] {
            let (x, test_x) = (x.cast(dtype), test_x.cast(dtype));
            let model = Model::fit(&x, &y, 10)?;
            assert_eq!(model.weights.dtype(), dtype);

            let ratios = model.pca.explained_variance_ratio();
            let first = nd::array![0.120463, 0.097309, 0.084341, 0.065770, 0.049887];
            assert!(ratios.slice(..5)?.allclose(first, 0.0, 1e-5)?, "{ratios:?}");
            assert!(ratios.sum(..)?.allclose(0.909570, 0.0, 1e-5)?);
            let losses = [
                (0, 2.302586, 2e-6),
                (1, 0.653549, 1e-4),
                (10, 0.092055, 2e-6),
                (100, 0.036769, 2e-6),
                (200, 0.025867, 2e-6),
            ];
            for (step, loss, tolerance) in losses {
                let found = model.losses[step];
                assert!((found - loss).abs() <= tolerance, "{dtype}, step {step}: {found}");
            }
            assert_eq!((model.correct(&x, &y)?, model.correct(&test_x, &test_y)?), (1435, 318));
        }
        Ok(())
    }
}
