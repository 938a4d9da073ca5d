//! Times the parser alone: `load FILE [THREADS]`. A small table is printed too.

use std::error::Error;
use std::fs::File;
use std::time::Instant;
use std::{env, thread};

use ndweave_csv::{Options, Resources, read};

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = env::args().skip(1);
    let path = args.next().ok_or("usage: load FILE [THREADS]")?;
    let threads = args.next().map_or(Ok(thread::available_parallelism()?.get()), |n| n.parse())?;
    let resources = Resources { threads, ..Resources::default() };

    let start = Instant::now();
    let parsed = read(&mut File::open(path)?, &Options::default(), &resources)?;
    let [rows, columns] = parsed.shape;
    if rows * columns > 1000 {
        println!("{rows} by {columns} in {:.3?}", start.elapsed());
    } else {
        parsed.into_values::<f64>().chunks(columns).for_each(|row| println!("{row:?}"));
    }
    Ok(())
}
