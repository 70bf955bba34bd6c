//! The best of several runs, of what is stored in memory.

use crate::error::Result;
use crate::pipeline::PartStore;
use amric_archive::format::Part;
use std::borrow::Cow;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// Each direction runs at least this often, and until this much time has passed.
const LEAST_RUNS: usize = 5;
const LEAST_TIME: Duration = Duration::from_millis(500);

impl PartStore for HashMap<Part, Vec<u8>> {
    fn part(&self, part: Part) -> Result<Cow<'_, [u8]>> {
        Ok(Cow::Borrowed(&self[&part]))
    }
}

/// The last result of `run`, and its shortest time.
pub fn best<T>(mut run: impl FnMut() -> Result<T>) -> Result<(T, Duration)> {
    let (first, mut shortest) = (Instant::now(), Duration::MAX);
    for runs in 1.. {
        let start = Instant::now();
        let result = run()?;
        shortest = shortest.min(start.elapsed());
        if runs >= LEAST_RUNS && first.elapsed() >= LEAST_TIME {
            return Ok((result, shortest));
        }
    }
    unreachable!("time passes")
}

/// Millions of bytes in a second.
pub fn speed(bytes: u64, time: Duration) -> f64 {
    bytes as f64 / 1e6 / time.as_secs_f64()
}
