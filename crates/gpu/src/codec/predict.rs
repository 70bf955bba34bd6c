//! The encoder's second stage: from values to each layer's symbols and their histograms.

use super::Workspace;
use super::boxes::BoxTable;
use crate::error::Result;
use crate::kernels::{COMPACT, COMPACT_PASSES, Cells, Encoding, PREDICT, PREFIX_SUMS, Ptr};
use crate::kernels::{QUANTIZE, Report, Row, SUM_ERRORS, TALLIES, TILE};
use crate::pipeline::{Batch, Span, room};
use amric_core::Range;
use amric_kernels::parts::Lattice;
use bytemuck::Zeroable;
use std::mem::offset_of;

/// How one chunk goes onto its lattice.
pub(super) struct Plan {
    /// Its place in the batch.
    pub(super) job: usize,
    pub(super) cells: Cells,
    pub(super) lattice: Lattice,
    pub(super) range: Range,
    pub(super) cancels_bias: bool,
    /// The cells whose bias is cancelled, if they are not all.
    pub(super) kept: Option<BoxTable>,
}

/// One task and one report for each plan.
pub(super) struct Predicted {
    pub(super) tasks: Vec<Encoding>,
    pub(super) reports: Span<Report>,
}

/// The mirrored memory that [`predict`] takes for a chunk with so many uncovered parts.
pub(super) fn size(kept: usize) -> usize {
    room::<Report>(1) + BoxTable::size(kept)
}

pub(super) fn predict(batch: &mut Batch<'_>, plans: &[Plan]) -> Result<Predicted> {
    let reports = batch.mirrored::<Report>(plans.len());
    batch.zero(reports)?;
    let (mut tasks, mut rows) = (Vec::new(), Vec::new());
    for (i, plan) in plans.iter().enumerate() {
        let space = Workspace::take(batch, plan.cells.count as usize);
        let report = batch.device(reports).skip(i);
        let totals = report.cast::<u8>().skip(offset_of!(Report, totals)).cast::<u32>();
        rows.extend((0..TALLIES).map(|tally| Row {
            items: space.tallies.skip(tally * space.tiles),
            total: totals.skip(tally),
            count: space.tiles as u64,
        }));
        let kept = match &plan.kept {
            Some(boxes) => boxes.upload(batch),
            None if plan.cancels_bias => plan.cells,
            None => Cells::zeroed(),
        };
        tasks.push(Encoding {
            cells: plan.cells,
            kept,
            inverse: plan.lattice.inverse(),
            step: plan.lattice.step(),
            bound: plan.lattice.bound,
            origin: plan.lattice.origin as f64,
            low: plan.range.min,
            high: plan.range.max,
            axes: plan.lattice.axes.0.into(),
            integers: space.integers,
            codes: batch.scratch(space.tiles * TILE),
            tallies: space.tallies,
            symbols: space.symbols,
            report,
            wide: Ptr::zeroed(),
            runs: Ptr::zeroed(),
        });
    }
    let (mut tasks, mut rows) = (batch.tasks(tasks), batch.tasks(rows));
    batch.launch(QUANTIZE, &mut tasks, |task| task.cells.blocks())?;
    batch.launch(PREDICT, &mut tasks, |task| task.cells.blocks())?;
    batch.launch(PREFIX_SUMS, &mut rows, |_| 1)?;
    batch.launch(COMPACT, &mut tasks, |task| task.cells.blocks().div_ceil(COMPACT_PASSES))?;
    batch.launch(SUM_ERRORS, &mut tasks, |task| task.kept.blocks())?;
    batch.download(reports)?;
    batch.wait()?;
    Ok(Predicted { tasks: tasks.items().to_vec(), reports })
}
