//! PageRank, after Page, Brin, Motwani and Winograd ("The PageRank citation ranking", 1999).

use ndweave::sparse::Matrix;
use ndweave::{self as nd, DType, NdArray, Result};

/// The chance that a reader follows a link, rather than jump to any page.
const DAMPING: f64 = 0.85;
/// Each step shrinks the error by `DAMPING` at least, so this is reached in under 150.
const TOLERANCE: f64 = 1e-10;

/// The pages that `links` names, in order, and the share of a reader's time that is spent on each. A row of `links`
/// has the numbers of the pages that a link is from and to.
pub fn rank(links: &NdArray) -> Result<[NdArray; 2]> {
    let pages = links.unique_values()?;
    let (links, count) = (pages.searchsorted(links, nd::Side::Left)?, pages.size());
    let (from, to) = (links.column(0)?, links.column(1)?);
    let degrees = from.bincount(count)?;
    let steps = Matrix::from_coo(
        DAMPING / degrees.take(&from, 0)?.cast(DType::F64),
        &to,
        &from,
        [count, count],
    )?;

    let mut ranks = nd::ones(count, DType::F64)? / count;
    loop {
        // Whoever follows no link, by choice or because the page has none, jumps.
        let followed = steps.matmul(&ranks)?;
        let next = &followed + (1.0 - followed.sum(..)?) / count;
        if (&next - &ranks).abs().sum(..)?.item::<f64>()? < TOLERANCE {
            return Ok([pages, next]);
        }
        ranks = next;
    }
}
