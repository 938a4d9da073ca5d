//! Orders and samples, composed from independent draws.

use ndweave_core::DType::{F64, I64, U64};
use ndweave_core::Kind;

use super::Rng;
use crate::array::{NdArray, zeros};
use crate::error::{Result, ensure, failure};
use crate::math::select;
use crate::order::Side;
use crate::vocabulary::{Context, Order, Shape};
use ndweave_engine::common_context;

/// What [`Rng::choice`] picks from, and how. It converts from a count, for the positions below it,
/// or from an array, for its rows.
///
/// ```
/// use ndweave::array;
/// use ndweave::random::{Choice, Rng};
///
/// let two = Choice::from(array![10, 20, 30]).weights(array![1, 0, 5]).replace(false);
/// assert_eq!(Rng::new(0).choice(two, 2)?.sort(0)?, array![10, 30]);
/// # Ok::<(), ndweave::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Choice {
    population: Population,
    weights: Option<NdArray>,
    replace: bool,
}

#[derive(Clone, Debug)]
enum Population {
    Positions(usize),
    Rows(NdArray),
}

impl From<usize> for Choice {
    fn from(count: usize) -> Choice {
        Choice { population: Population::Positions(count), weights: None, replace: true }
    }
}

impl From<NdArray> for Choice {
    fn from(rows: NdArray) -> Choice {
        Choice { population: Population::Rows(rows), weights: None, replace: true }
    }
}

impl From<&NdArray> for Choice {
    fn from(rows: &NdArray) -> Choice {
        rows.clone().into()
    }
}

impl Choice {
    /// Makes each item's chance proportional to its weight. They need not add up to 1.
    ///
    /// ```
    /// use ndweave::random::{Choice, Rng};
    ///
    /// let coin = Choice::from(2).weights(ndweave::array![1, 3]);
    /// assert!(Rng::new(0).choice(coin, 10_000)?.mean(..)?.allclose(0.75, 0.0, 0.02)?);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn weights(self, weights: impl AsRef<NdArray>) -> Choice {
        Choice { weights: Some(weights.as_ref().clone()), ..self }
    }

    /// Sets whether an item can be picked again, as it can by default. If not, each pick is made
    /// among those that are left, in row-major order.
    ///
    /// ```
    /// use ndweave::random::{Choice, Rng};
    ///
    /// let hand = Rng::new(0).choice(Choice::from(52).replace(false), 13)?;
    /// assert_eq!(hand.unique_values()?.size(), 13);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn replace(self, replace: bool) -> Choice {
        Choice { replace, ..self }
    }

    /// The context of its arrays, or the current one if it has none.
    fn context(&self) -> Result<Context> {
        let rows = if let Population::Rows(rows) = &self.population { Some(rows) } else { None };
        common_context(&rows.into_iter().chain(&self.weights).map(NdArray::arg).collect::<Vec<_>>())
    }
}

impl Rng {
    /// The integers below `n` in a random order, as `I64`. To shuffle an array,
    /// [`take`](NdArray::take) them from it.
    ///
    /// # Errors
    ///
    /// Fails if `n` is too large, for memory or at all.
    ///
    /// ```
    /// let order = ndweave::random::Rng::new(0).permutation(4)?;
    /// assert_eq!(order.sort(0)?, ndweave::array![0, 1, 2, 3]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias("shuffle", "randperm"))]
    pub fn permutation(&mut self, n: usize) -> Result<NdArray> {
        self.attempt("Rng::permutation", |rng| rng.keys(n)?.argsort(0))
    }

    /// Picks an item for each element of `shape`: a position below a count, as `I64`, or a row of
    /// an array, whose other axes follow `shape`. [`Choice`] has the options.
    ///
    /// # Errors
    ///
    /// Fails if there are too few items, not counting those of weight 0, or unless the weights are
    /// a vector of one finite number of at least 0 for each.
    ///
    /// ```
    /// let mut rng = ndweave::random::Rng::new(0);
    /// assert_eq!(rng.choice(3, 100)?.unique_values()?, ndweave::array![0, 1, 2]);
    /// assert_eq!(rng.choice(ndweave::array![[1, 2], [3, 4]], 5)?.shape(), [5, 2]);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    #[doc(alias = "multinomial")]
    pub fn choice(&mut self, from: impl Into<Choice>, shape: impl Into<Shape>) -> Result<NdArray> {
        let choice = from.into();
        self.attempt("Rng::choice", |rng| {
            choice.context()?.scope(|| rng.choose(&choice, shape.into()))
        })
    }

    fn choose(&mut self, choice: &Choice, shape: Shape) -> Result<NdArray> {
        let shape = shape.checked()?;
        match &choice.population {
            Population::Positions(n) => self.positions(*n, choice, &shape),
            Population::Rows(rows) => {
                let n = rows.shape().head();
                let n = n.ok_or_else(|| failure!(Shape, "an array of rank 0 has no rows"))?;
                rows.take(self.positions(n, choice, &shape)?, 0)
            }
        }
    }

    fn positions(&mut self, n: usize, choice: &Choice, shape: &Shape) -> Result<NdArray> {
        ensure!(i64::try_from(n).is_ok(), Value, "{n} positions are too many for I64");
        let weights = choice.weights.as_ref().map(|weights| checked(weights, n)).transpose()?;
        let available = weights.as_ref().map_or(Ok(n), |all| all.count_nonzero(..)?.item())?;
        let count = shape.product();
        ensure!(
            available >= if choice.replace { count.min(1) } else { count },
            Value,
            "cannot pick {count} from {available} items{}{}",
            if weights.is_some() { " of positive weight" } else { "" },
            if choice.replace { "" } else { " without replacement" }
        );
        let picks = match (weights, choice.replace) {
            _ if count == 0 => zeros(0, I64),
            (None, true) => self.integers(0, n, count, I64),
            (None, false) => self.distinct(n, count),
            (Some(weights), true) => self.weighted(&weights, count),
            (Some(weights), false) => self.weighted_distinct(&weights, count),
        };
        picks?.reshape_to(shape)
    }

    /// Words that put `n` items in a random order. Two tie with a chance of 2⁻⁶⁴.
    fn keys(&mut self, n: usize) -> Result<NdArray> {
        self.integers_inclusive(0, u64::MAX, n, U64)
    }

    fn distinct(&mut self, n: usize, count: usize) -> Result<NdArray> {
        /// Up to this many keys take less time than the steps that find repeats.
        const FEW: usize = 4096;

        if n <= FEW || count > n / 8 {
            return Ok(self.keys(n)?.top_k(count, 0)?.indices);
        }
        // Few picks from so many repeat, so a few spare ones nearly always make up for them.
        loop {
            let picks = self.integers(0, n, count + count / 4 + 8, I64)?;
            let firsts = picks.unique_all()?.indices;
            if firsts.size() >= count {
                return picks.take(firsts.sort(0)?.slice(..count)?, 0);
            }
        }
    }

    /// Shares out about 2⁶² tickets. Their running sum is exact, so an item of weight 0 gets none.
    fn weighted(&mut self, weights: &NdArray, count: usize) -> Result<NdArray> {
        /// Short of 2⁶² by more than rounding adds. From just above it, a quarter of the words would
        /// be rejected, so the last bit of a weight could change as many picks.
        const TICKETS: f64 = ((1u64 << 62) - (1 << 24)) as f64;

        let shares = weights.try_div(weights.max(..)?)?;
        let tickets = shares.try_mul(TICKETS / shares.sum(..)?.item::<f64>()?)?;
        let ends = tickets.cast(I64).cumsum(0)?;
        ends.searchsorted(self.integers(0, ends.get::<i64>(-1)?, count, I64)?, Side::Right)
    }

    /// Each item waits an exponential time whose rate is its weight, and the first to arrive win
    /// (Efraimidis and Spirakis, "Weighted random sampling with a reservoir", 2006).
    fn weighted_distinct(&mut self, weights: &NdArray, count: usize) -> Result<NdArray> {
        // The roots keep the order, and keep any quotient from overflowing or underflowing.
        let speeds = weights.sqrt().try_div(self.exponential(1, weights.size(), F64)?.sqrt())?;
        Ok(select(weights.greater(0)?, speeds, -1)?.top_k(count, 0)?.indices)
    }
}

/// The weights of `n` items, in memory as `F64`.
fn checked(weights: &NdArray, n: usize) -> Result<NdArray> {
    let shape = weights.shape();
    ensure!(shape == [n], Shape, "{n} items need a vector of as many weights, not shape {shape}");
    ensure!(Kind::of(weights.dtype()) != Kind::Complex, DType, "the weights cannot be complex");
    let weights = weights.cast(F64).to_order(Order::C)?;
    if n > 0 {
        for extreme in [weights.min(..)?, weights.max(..)?] {
            let weight = extreme.item::<f64>()?;
            ensure!(
                (0.0..f64::INFINITY).contains(&weight),
                Value,
                "a weight must be at least 0 and finite, not {weight:?}"
            );
        }
    }
    Ok(weights)
}
