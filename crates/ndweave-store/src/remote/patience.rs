//! How long to wait for a server, and how often to try again.

use std::io;
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::Environment;
use crate::error::invalid;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Patience {
    /// How long a transfer may stand still, if the user has said.
    pub timeout: Option<Duration>,
    pub retries: usize,
}

impl Patience {
    /// The pause before a retry doubles, from the first to the longest.
    pub const FIRST_PAUSE: Duration = Duration::from_millis(200);
    pub const LONGEST_PAUSE: Duration = Duration::from_secs(10);

    pub fn new(env: &Environment) -> io::Result<Patience> {
        let timeout = number(env, "NDWEAVE_STORE_TIMEOUT", 1..=86_400)?.map(Duration::from_secs);
        let retries = number(env, "NDWEAVE_STORE_RETRIES", 0..=100)?.unwrap_or(5) as usize;
        Ok(Patience { timeout, retries })
    }
}

fn number(env: &Environment, name: &str, range: RangeInclusive<u64>) -> io::Result<Option<u64>> {
    let Some(text) = env.get(name) else { return Ok(None) };
    let (min, max) = (range.start(), range.end());
    match text.parse() {
        Ok(number) if range.contains(&number) => Ok(Some(number)),
        _ => Err(invalid(format!("{name} must be a whole number from {min} to {max}"))),
    }
}
