//! `amric protect` and `amric repair`.

use crate::failure::{Failure, Outcome};
use crate::report::{self, ReportFlags, parity_line};
use crate::terminal::{interruptible, with_progress};
use amric::{Bound, CompressOptions, Engine, RepairReport};
use std::path::PathBuf;

/// Give an archive parity, from which `amric repair` can undo damage
///
/// It checks the archive, writes a protected copy beside it, and then puts that in its place.
#[derive(clap::Args)]
pub struct Protect {
    /// The archive, of any version. Parity that it has already is replaced
    archive: PathBuf,
    /// How much to add, as a share of the archive, such as 2%
    #[arg(long, value_name = "X%", allow_hyphen_values = true, value_parser = share)]
    parity: f64,
    #[command(flatten)]
    report: ReportFlags,
}

pub fn share(text: &str) -> amric::Result<f64> {
    let mut options = CompressOptions::new(Bound::Lossless);
    options.set("parity", text)?;
    Ok(options.parity)
}

impl Protect {
    pub fn run(self) -> Outcome {
        let work = |engine: &mut Engine| engine.protect(&self.archive, self.parity);
        let parity = with_progress(&mut interruptible(Engine::cpu(1)?)?, &self.archive, work)?;
        report::warn(&amric::internal::leftovers(&self.archive));
        let line = || vec![format!("{}: {}", self.archive.display(), parity_line(&parity))];
        self.report.print(&parity, line)
    }
}

/// Rebuild a damaged archive from its parity
#[derive(clap::Args)]
pub struct Repair {
    /// The damaged archive, which is not changed
    archive: PathBuf,
    /// The archive to write
    #[arg(short, long)]
    output: PathBuf,
    /// Replace an existing archive
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    report: ReportFlags,
}

impl Repair {
    pub fn run(self) -> Outcome {
        let work = |engine: &mut Engine| engine.repair(&self.archive, &self.output, self.force);
        let result = with_progress(&mut interruptible(Engine::cpu(1)?)?, &self.archive, work)?;
        self.report.print(&result, || self.text(&result))?;
        report::warn(&result.warnings);
        if result.exact {
            return Ok(());
        }
        Err(Failure::new(format!(
            "{} is still damaged; `amric verify` names what it lacks, and \
             `amric decompress --salvage` restores the rest",
            self.output.display()
        )))
    }

    fn text(&self, RepairReport { exact, found, beyond_repair, .. }: &RepairReport) -> Vec<String> {
        let lost =
            beyond_repair.iter().map(|b| format!("beyond repair: bytes {}-{}", b.start, b.end - 1));
        let outcome = match (exact, found.intact) {
            (false, _) => "the best that could be made".into(),
            (true, true) => "an exact copy; nothing was damaged".into(),
            (true, false) => {
                format!("the exact original; {} block(s) rebuilt", found.damaged_blocks)
            }
        };
        lost.chain([format!("{}: {outcome}", self.output.display())]).collect()
    }
}
