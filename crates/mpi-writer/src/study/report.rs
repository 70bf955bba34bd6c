//! What a study is asked for, and what it finds.

use crate::plan::Options;
use crate::statistics::Statistics;
use serde::Serialize;
use std::fmt;

/// The size of the studies. Start from `Config::default()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Config {
    /// A rank's bytes before compression: 64 MiB by default, and from 1 KiB to 1 TiB.
    pub bytes_per_rank: u64,
    /// Decides the Weibull sizes and which rank holds which box.
    pub seed: u64,
    /// How often each write is timed, 3 by default. The best time is reported.
    pub repeats: u32,
    /// The options of the two-phase writes.
    pub two_phase: Options,
}

impl Default for Config {
    fn default() -> Self {
        Self { bytes_per_rank: 64 << 20, seed: 1, repeats: 3, two_phase: Options::default() }
    }
}

/// A way to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// Each rank writes a file of its own.
    FilePerRank,
    /// One file, with an independent call for each extent.
    Independent,
    /// One file, with a collective call for each extent. Ranks that have run out join with no data.
    Collective,
    /// One file, with a collective call for all of a rank's extents on a level.
    Aggregated,
    /// One file, through this crate's aggregators.
    TwoPhase,
}

/// One workload written in one way.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// `grid`, or the name of the [`Sizes`](super::Sizes).
    pub workload: &'static str,
    /// How it was written.
    pub method: Method,
    /// The number of extents on all ranks.
    pub extents: usize,
    /// From opening the file until it is synced and closed on the slowest rank.
    pub seconds: f64,
    /// 10^6 bytes written per second.
    pub mb_per_s: f64,
    /// The write calls.
    #[serde(flatten)]
    pub statistics: Statistics,
}

/// The results. It displays as a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The number of ranks.
    pub ranks: usize,
    /// The number of nodes.
    pub nodes: usize,
    /// What was asked for.
    pub config: Config,
    /// Every workload with each of its methods.
    pub rows: Vec<Row>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "ranks: {}, nodes: {}; call sizes are in bytes", self.ranks, self.nodes)?;
        write!(f, "workload      method         seconds      MB/s    calls")?;
        writeln!(f, "    smallest        mean     largest  imbalance  by node")?;
        for Row { workload, method, seconds, mb_per_s, statistics, .. } in &self.rows {
            let Statistics { calls, smallest_call, largest_call, .. } = statistics;
            let (method, mean) = (format!("{method:?}"), statistics.bytes / calls.max(&1));
            write!(f, "{workload:14}{method:12}{seconds:10.4}{mb_per_s:10.0}{calls:9}")?;
            write!(f, "{smallest_call:12}{mean:12}{largest_call:12}")?;
            writeln!(f, "{:11.2}{:9.2}", statistics.imbalance, statistics.node_imbalance)?;
        }
        Ok(())
    }
}
