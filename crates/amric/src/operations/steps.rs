//! Finds the quantization steps with which a field just meets a limit on its mean squared error.
//!
//! Each chunk could meet the limit alone. But an error costs fewer bits in a rough chunk than in a
//! quiet one, so a field is smaller if all its chunks share their steps and only their sum meets it.

use crate::bound::Bound;
use crate::error::Result;
use crate::pipeline::{Encoding, Job, Workers};
use crate::ranks::Ranks;
use amric_kernels::rms::{Search, Verdict};
use std::collections::BTreeMap;

/// Collective: gives steps to each field under such a limit. Every round encodes those that have
/// not settled, and keeps only their errors.
pub fn find_steps(
    workers: &Workers,
    ranks: &Ranks,
    encoding: &mut Encoding<'_>,
    jobs: &[Job],
) -> Result<()> {
    let has_limit = |&field: &usize| matches!(encoding.resolved(field), Bound::Rms(_));
    let fields = (0..encoding.requests.len()).filter(has_limit);
    let mut searches: BTreeMap<_, _> = fields.map(|field| (field, Search::default())).collect();
    while !searches.is_empty() {
        encoding.steps.extend(searches.iter().map(|(&field, search)| (field, search.steps())));
        let open: Vec<_> =
            jobs.iter().copied().filter(|job| searches.contains_key(&job.field)).collect();
        let mut totals = ranks.each(workers, || encoding.encode(&open, |_, _| Ok(())))?.by_field();
        ranks.add_up(&mut totals);
        searches.retain(|field, search| {
            let verdict = search.judge(totals[*field].squared_errors);
            if verdict == Verdict::Failed {
                encoding.steps.remove(field);
            }
            verdict == Verdict::Again
        });
    }
    Ok(())
}
