//! `amric filter`.

use crate::failure::Outcome;
use crate::options::{bound, choice};
use crate::report::ReportFlags;
use amric::{Bound, FILTER_ID, Preset};

/// Print the argument of `h5repack -f` that applies the HDF5 filter with a bound
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("bound").required(true).multiple(true))]
pub struct Filter {
    /// Every value within this distance
    #[arg(long, group = "bound", value_name = "X", allow_hyphen_values = true, value_parser = bound("abs"))]
    abs: Option<Bound>,
    /// Every value within this fraction of itself; with --abs, within both
    #[arg(long, group = "bound", value_name = "X", allow_hyphen_values = true, value_parser = bound("pwrel"))]
    pwrel: Option<Bound>,
    /// With --pwrel: this distance is always allowed
    #[arg(
        long,
        requires = "pwrel",
        conflicts_with = "abs",
        value_name = "F",
        allow_hyphen_values = true
    )]
    floor: Option<f64>,
    /// Every bit kept
    #[arg(long, group = "bound", conflicts_with_all = ["abs", "pwrel"])]
    lossless: bool,
    /// The codec. Only `fast` adds no error when a chunk is written again
    #[arg(long, default_value = "fast", value_parser = choice(Preset::ALL, Preset::name))]
    preset: Preset,
    #[command(flatten)]
    report: ReportFlags,
}

impl Filter {
    pub fn run(self) -> Outcome {
        let mut terms: Vec<_> = self.abs.iter().chain(&self.pwrel).map(Bound::to_string).collect();
        terms.extend(self.floor.map(|floor| format!("floor:{floor:e}")));
        let bound = if self.lossless { Bound::Lossless } else { terms.join(",").parse()? };
        let values = bound.filter_values(self.preset)?;
        let words: String = values.iter().map(|word| format!(",{word}")).collect();
        let json = serde_json::json!({ "filter_id": FILTER_ID, "cd_values": values });
        self.report.print(&json, || vec![format!("UD={FILTER_ID},0,{}{words}", values.len())])
    }
}
