//! Running a command on many ranks, of which only the first prints.

use crate::failure::{Failure, Outcome};
use amric::{MpiOptions, Ranks};
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "MPI")]
pub struct MpiFlags {
    /// Share the work among the ranks that mpirun started
    #[arg(long)]
    mpi: bool,
    #[command(flatten)]
    writing: WritingFlags,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "MPI")]
pub struct WritingFlags {
    /// The most output that a rank holds before all write a round [default: 256M]
    #[arg(long, value_name = "BYTES", value_parser = bytes::<1>)]
    memory_cap: Option<u64>,
    /// The number of ranks that write an archive [default: 4 on each node]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    aggregators: Option<u32>,
    /// The file system's stripe size [default: 1M]
    #[arg(long, value_name = "BYTES", value_parser = bytes::<1>)]
    stripe: Option<u64>,
    /// The size of an aggregator's buffer [default: 32M]
    #[arg(long, value_name = "BYTES", value_parser = bytes::<4096>)]
    buffer: Option<u64>,
}

/// A size of at least `LEAST`, with K, M or G for powers of 1024.
pub fn bytes<const LEAST: u64>(text: &str) -> Result<u64, String> {
    let units = [("K", 10), ("M", 20), ("G", 30), ("", 0)];
    let size = units.into_iter().find_map(|(unit, shift)| {
        text.to_uppercase().strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(1 << shift)
    });
    let advice = || format!("write a size such as 65536, 64K, 32M or 1G, of at least {LEAST}");
    size.filter(|&size| size >= LEAST).ok_or_else(advice)
}

impl MpiFlags {
    /// Does `work` on every rank, or on this process alone.
    pub fn run(&self, work: impl FnOnce(&Ranks) -> Outcome) -> Outcome {
        match self {
            Self { mpi: true, writing } => writing.run(work),
            Self { writing, .. } if *writing == WritingFlags::default() => work(&Ranks::alone()),
            _ => {
                Err(Failure::usage("--memory-cap, --aggregators, --stripe and --buffer need --mpi"))
            }
        }
    }

    /// What the report says about a run that began at `start`, after MPI's own start-up.
    pub fn timing(&self, ranks: &Ranks, start: std::time::Instant) -> Option<Timing> {
        self.mpi.then(|| Timing { ranks: ranks.size(), seconds: start.elapsed().as_secs_f64() })
    }
}

impl WritingFlags {
    /// Does `work` on every rank.
    pub fn run(&self, work: impl FnOnce(&Ranks) -> Outcome) -> Outcome {
        let mut options = MpiOptions::default();
        options.memory_cap = self.memory_cap.unwrap_or(options.memory_cap);
        options.aggregators = self.aggregators.map_or(options.aggregators, |n| n as usize);
        options.stripe = self.stripe.unwrap_or(options.stripe);
        options.buffer = self.buffer.unwrap_or(options.buffer);
        on_world(options, work)
    }
}

#[cfg(feature = "mpi")]
fn on_world(options: MpiOptions, work: impl FnOnce(&Ranks) -> Outcome) -> Outcome {
    let started = amric::mpi::initialize_with_threading(amric::mpi::Threading::Funneled);
    let (universe, _) = started.ok_or_else(|| Failure::new("MPI cannot be started"))?;
    let mut ranks = Ranks::new(&universe.world());
    ranks.options = options;
    if ranks.rank() > 0 {
        crate::report::silence();
    }
    // mpirun kills the rest when one rank exits with an error, so rank 0 speaks before MPI ends.
    agree(&ranks, work(&ranks)).inspect_err(|failure| {
        crate::report::fail(failure);
        crate::report::silence();
    })
}

#[cfg(not(feature = "mpi"))]
fn on_world(_: MpiOptions, _: impl FnOnce(&Ranks) -> Outcome) -> Outcome {
    Err(Failure::usage(
        "this amric was built without MPI; with an MPI library and libclang installed, \
         build it with `cargo build --release --features mpi`",
    ))
}

/// Collective: a failure on one rank becomes a failure on all.
pub fn agree<T>(ranks: &Ranks, outcome: Outcome<T>) -> Outcome<T> {
    Ok(ranks.agree(outcome.map_err(amric::Error::from))?)
}

/// Reports wrong arguments and exits. If they are meant for many ranks, only the first speaks.
pub fn reject(error: clap::Error) -> ! {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let parallel = words.iter().any(|word| word == "--mpi")
        || words.starts_with(&["bench", "io"].map(Into::into));
    let speak = |ranks: &Ranks| {
        // If standard error is gone there is nobody to tell.
        let _ = (ranks.rank() == 0).then(|| error.print());
        Ok(())
    };
    if error.use_stderr() && parallel && on_world(MpiOptions::default(), speak).is_ok() {
        std::process::exit(error.exit_code());
    }
    error.exit()
}

#[derive(serde::Serialize)]
pub struct Timing {
    ranks: usize,
    /// From opening the input until the output is on the disk.
    seconds: f64,
}

impl Timing {
    pub fn line(&self, raw_bytes: u64, writes: Option<&amric::MpiReport>) -> String {
        let (Self { ranks, seconds }, megabytes) = (self, raw_bytes as f64 / 1e6);
        let speed = megabytes / seconds;
        let writes =
            writes.map(|w| format!("; {} write call(s) in {} round(s)", w.calls, w.rounds));
        let writes = writes.unwrap_or_default();
        format!("{ranks} rank(s): {seconds:.3} s without start-up, {speed:.0} MB/s{writes}")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_take_units_and_have_a_floor() {
        let sizes = ["4096", "64k", "3M", "1G", "4095", "1.5M", "M", "99999999999G"];
        let expected =
            [Some(4096), Some(1 << 16), Some(3 << 20), Some(1 << 30), None, None, None, None];
        assert_eq!(sizes.map(|text| super::bytes::<4096>(text).ok()), expected);
    }
}
