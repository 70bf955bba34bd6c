//! What a user should know before deleting an original whose bounds all hold.

use crate::bound::Bound;
use crate::pipeline::{Bulk, MeshIndex, Record, Source, SpeciesIndex, Tallies, Tally};
use amric_core::Range;

/// A table of extremes may be rounded text, or come from doubles that were stored as floats.
const TABLE_TOLERANCE: f64 = 1e-5;

/// A field has in effect one sign if it reaches less than this share as far on the other side, as a
/// magnitude does that was interpolated.
const UNDERSHOOT: f64 = 0.1;

/// With both signs, a field may well be quiet nearly everywhere, like a wave in a vacuum. Only if no
/// more than this share stands above the bound is the range that of outliers.
const OUTLIERS: f64 = 1e-3;

pub fn of_mesh(source: &dyn Source, index: &MeshIndex, tallies: &Tallies) -> Vec<String> {
    let mut warnings = Vec::new();
    for (field, (name, record)) in index.hierarchy.fields.iter().zip(&index.fields).enumerate() {
        let (subject, option) = match index.name.as_str() {
            "" => (format!("{name:?}"), format!("--field '{name}")),
            extra => (format!("{name} of {extra}"), format!("--extra '{extra}")),
        };
        for level in 0..index.hierarchy.levels.len() {
            let (found, listed) =
                (tallies.on(level, field).range, source.listed_range(level, field));
            if let Some(listed) = listed.filter(|&listed| !is_within(found, listed)) {
                warnings.push(format!(
                    "the values of {subject} on level {level} run from {:e} to {:e}, but its table \
                     of extremes says {:e} to {:e}; is a data file damaged, or was it edited?",
                    found.min, found.max, listed.min, listed.max
                ));
            }
        }
        if matches!(record.resolved, Bound::Rate(_)) && !record.exact {
            warnings.push(format!(
                "{} bounds no error of {subject}; `amric verify` measures it",
                record.bound
            ));
        }
        if let Some(loss) = loss(record, &tallies.on(0, field).bulk) {
            warnings.push(format!("in about {}", loss.describe("the volume", &subject, &option)));
        }
    }
    warnings
}

/// `names` are those of the columns, each after that of the species.
pub fn of_species(names: &[String], index: &SpeciesIndex, tallies: &[Tally]) -> Vec<String> {
    let columns = names.iter().zip(&index.columns).zip(tallies);
    let warn = |((name, record), tally): ((&String, &Record), &Tally)| {
        // Every particle counts, so none is quiet as a cell may be: most of them are enough.
        let loss = Loss::of(record, tally.bulk.below_bound, &tally.bulk, 0.5, "none")?;
        let (subject, option) = (format!("{name:?}"), format!("--component '{name}"));
        Some(format!("for about {}", loss.describe("the particles", &subject, &option)))
    };
    columns.filter_map(warn).collect()
}

fn is_within(found: Range, listed: Range) -> bool {
    let slack = |end: f64| TABLE_TOLERANCE * end.abs() + f64::from(f32::MIN_POSITIVE);
    let below = found.min < listed.min - slack(listed.min);
    let above = found.max > listed.max + slack(listed.max);
    listed.is_empty() || !(below || above)
}

/// The bulk of some values, which an absolute bound leaves few digits of.
struct Loss {
    share: f64,
    /// The digits that are left, in words.
    digits: &'static str,
    distance: f64,
    asked: Bound,
}

/// How a field's bound drowns the bulk of it, if it does.
fn loss(record: &Record, bulk: &Bulk) -> Option<Loss> {
    let (below, above) = (-record.range.min, record.range.max);
    if below.min(above) < UNDERSHOOT * below.max(above) {
        // Values of one sign have a scale of their own, like a density or a temperature.
        Loss::of(record, bulk.below_bound, bulk, 0.5, "none")
            .or_else(|| Loss::of(record, bulk.below_tenfold, bulk, 0.5, "at most one"))
    } else {
        Loss::of(record, bulk.below_bound, bulk, 1.0 - OUTLIERS, "none")
    }
}

impl Loss {
    /// The loss of `count` values, if they are more than the share `least` of the bulk.
    fn of(
        record: &Record,
        count: u64,
        bulk: &Bulk,
        least: f64,
        digits: &'static str,
    ) -> Option<Self> {
        let Bound::Abs(distance) = record.resolved else { return None };
        let share = count as f64 / bulk.values.max(1) as f64;
        (!record.exact && share > least).then_some(Self {
            share,
            digits,
            distance,
            asked: record.bound,
        })
    }

    fn describe(&self, whole: &str, subject: &str, option: &str) -> String {
        let Self { share, digits, distance, asked } = self;
        format!(
            "{:.0}% of {whole}, {subject} is so small beside its bound of {distance:.2e} that it \
             keeps {digits} of its digits; {option}={asked},pwrel:1e-2' would keep two",
            100.0 * share
        )
    }
}
