//! `amric sweep`.

use crate::failure::Outcome;
use crate::options::{DetailFlags, ThreadFlags, bound, split_names};
use crate::picture::draw_trials;
use crate::report::{ReportFlags, file_name, other_tables, size, table};
use crate::terminal::with_progress;
use amric::internal::Staging;
use amric::{Bound, CompressOptions, Engine, FieldTrial, Plotfile, Trial};
use std::path::PathBuf;

const DEFAULT_BOUNDS: [f64; 5] = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6];

/// Try several bounds on a plotfile, and print each field's ratio and errors
///
/// It writes no archive. Without a bound, here or in --config, it tries --rel 1e-2,1e-3,1e-4,1e-5,1e-6.
#[derive(clap::Args)]
pub struct Sweep {
    /// A native plotfile, or an HDF5 plotfile from AMReX or Chombo
    plotfile: PathBuf,
    /// Fractions of each field's range to try
    #[arg(long, value_name = "X,Y", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = bound("rel"))]
    rel: Vec<Bound>,
    /// Distances to try
    #[arg(long, value_name = "X,Y", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = bound("abs"))]
    abs: Vec<Bound>,
    /// Fractions of each value to try
    #[arg(long, value_name = "X,Y", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = bound("pwrel"))]
    pwrel: Vec<Bound>,
    /// PSNRs to try
    #[arg(long, value_name = "DB,DB", value_delimiter = ',', value_parser = bound("psnr"))]
    psnr: Vec<Bound>,
    /// Bits for each value to try
    #[arg(long, value_name = "BITS,BITS", value_delimiter = ',', value_parser = bound("rate"))]
    rate: Vec<Bound>,
    /// Any bound to try, such as rel:1e-3,pwrel:0.1. May be repeated
    #[arg(long, value_name = "BOUND")]
    bound: Vec<Bound>,
    /// Try keeping every bit
    #[arg(long)]
    lossless: bool,
    /// Only these fields, separated by commas. May be repeated
    #[arg(long, value_name = "A,B")]
    fields: Vec<String>,
    /// Draw the curves into this PNG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Replace an existing picture
    #[arg(long, requires = "plot")]
    force: bool,
    #[command(flatten)]
    details: DetailFlags,
    #[command(flatten)]
    threads: ThreadFlags,
    #[command(flatten)]
    report: ReportFlags,
}

#[derive(serde::Serialize)]
struct Report {
    trials: Vec<Trial>,
    /// Particles and other side files, uncompressed.
    side_bytes: u64,
}

impl Sweep {
    pub fn run(self) -> Outcome {
        let mut engine = self.threads.engine()?;
        let plotfile = Plotfile::open(&self.plotfile)?;
        if let Some(picture) = &self.plot {
            // A refusal should come before the work.
            Staging::new(picture, Some(&self.plotfile), self.force)?;
        }
        let known = &plotfile.hierarchy().fields;
        let fields: Vec<_> = self.fields.iter().flat_map(|list| split_names(list, known)).collect();
        let options = self.trials()?;
        let work = |engine: &mut Engine| engine.sweep(&plotfile, &options, &fields);
        let trials = with_progress(&mut engine, &self.plotfile, work)?;
        let report = Report { trials, side_bytes: plotfile.info()?.side_bytes };
        self.report.print(&report, || text(&report))?;
        let Some(picture) = &self.plot else { return Ok(()) };
        let subject = format!("{}, preset {}", file_name(&self.plotfile), report.trials[0].preset);
        let canvas = draw_trials(&subject, &report.trials);
        Ok(Staging::write_file(picture, Some(&self.plotfile), self.force, |f| canvas.write_png(f))?)
    }

    fn trials(&self) -> Outcome<Vec<CompressOptions>> {
        let options = self.details.options()?;
        let mut bounds =
            [&self.rel[..], &self.abs, &self.pwrel, &self.psnr, &self.rate, &self.bound].concat();
        bounds.extend(self.lossless.then_some(Bound::Lossless));
        if bounds.is_empty() && options.bound == Bound::Omit {
            bounds.extend(DEFAULT_BOUNDS.map(Bound::Rel));
        } else if bounds.is_empty() {
            bounds.push(options.bound);
        }
        let trial = |bound| {
            let mut trial = options.clone();
            trial.bound = bound;
            trial
        };
        Ok(bounds.into_iter().map(trial).collect())
    }
}

/// One table, with the rows of each field together, and then those of the total.
fn text(Report { trials, side_bytes }: &Report) -> Vec<String> {
    let of_field = |field: usize| trials.iter().map(move |trial| row(&trial.fields[field]));
    let total = |trial: &Trial| {
        let mut row: [String; 8] = Default::default();
        let (ratio, bytes) = (format!("{:.1}", trial.ratio), size(trial.stored_bytes));
        row[..4].clone_from_slice(&["(total)".into(), trial.bound.to_string(), bytes, ratio]);
        row
    };
    let rows = (0..trials[0].fields.len()).flat_map(of_field).chain(trials.iter().map(total));
    let rows = table(
        ["field", "bound", "size", "ratio", "PSNR", "largest error", "median error", "integral"],
        rows,
    );
    let groups: Vec<_> = rows[1..].chunks(trials.len()).collect();
    let gap = if trials.len() > 1 { vec![String::new()] } else { Vec::new() };
    let mut lines = [&rows[..1], &groups.join(&gap[..])].concat();
    let species = &trials[0].species;
    lines.extend(other_tables(species, &[]));
    let others = side_bytes - species.iter().map(|species| species.raw_bytes).sum::<u64>();
    let what = if species.is_empty() { "particles and other side files" } else { "side files" };
    if others > 0 {
        lines.push(format!("not counted: {} of {what}", size(others)));
    }
    lines
}

fn row(field: &FieldTrial) -> [String; 8] {
    [
        field.name.clone(),
        field.bound.to_string(),
        size(field.stored_bytes),
        format!("{:.1}", field.ratio),
        field.psnr.map_or("exact".into(), |decibels| format!("{decibels:.1}")),
        format!("{:.3e}", field.max_error),
        format!("{:.2}%", 100.0 * field.median_relative_error),
        format!("{:+.4}%", 100.0 * field.integral_change),
    ]
}
