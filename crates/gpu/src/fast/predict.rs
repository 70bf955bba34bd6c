//! The encoder's first half: from values to each layer's symbols and their histograms.
//!
//! It runs before the host knows anything of the values. For the few chunks that turn out to be
//! constant or exact its work is wasted, which costs less than waiting for a survey would.

use super::program::{CHOOSE, COMPACT, PREDICT, SUM_UP};
use super::records::{COMPACT_PASSES, Forward, MAX_SITES, Report, Site, TALLIES};
use super::workspace::Workspace;
use crate::codec::boxes::BoxTable;
use crate::codec::contract::{Resident, usual_method};
use crate::error::Result;
use crate::kernels::declare::Ptr;
use crate::kernels::records::{Cells, TILE};
use crate::pipeline::arena::{Span, room};
use crate::pipeline::batch::Batch;
use crate::pipeline::schedule::Room;
use amric_kernels::Layout;
use amric_kernels::parts::{self, Axes, Lattice, Method};
use bytemuck::Zeroable;

/// One task and one report for each chunk.
pub(super) struct Predicted {
    pub(super) tasks: Vec<Forward>,
    pub(super) reports: Span<Report>,
}

pub(super) fn cost(layout: &Layout) -> Room {
    let cells = layout.values();
    let kept =
        if layout.is_partly_covered() { layout.kept().iter().map(Vec::len).sum() } else { 0 };
    Room {
        mirrored: room::<Report>(1) + room::<Site>(cells.min(MAX_SITES)) + BoxTable::size(kept),
        scratch: Workspace::size(cells) + cells.next_multiple_of(TILE),
    }
}

/// What the host can work out from a chunk's boxes and settings.
struct Plan {
    bound: f64,
    cancel_bias: bool,
    sites: Vec<Site>,
    /// The cells whose bias is cancelled, if they are not all.
    kept: Option<BoxTable>,
}

impl Plan {
    fn new(chunk: &Resident<'_>) -> Self {
        let (layout, precision) = (chunk.job.layout, chunk.job.values.precision());
        let Method::Absolute { bound, cancel_bias, .. } = usual_method(chunk.job) else {
            unreachable!("the table gives `fast` only absolute bounds")
        };
        let site =
            |site: &parts::Site| Site { index: site.index as u32, at: site.at.map(|a| a as u32) };
        let sites = parts::sample(layout.boxes().iter().copied()).iter().map(site).collect();
        let kept = (cancel_bias && layout.is_partly_covered()).then(|| {
            let views = chunk.views.iter().zip(layout.kept()).flat_map(|(view, parts)| {
                parts.iter().filter_map(move |part| view.part(*part, precision))
            });
            BoxTable::new(views, precision)
        });
        Self { bound, cancel_bias, sites, kept }
    }

    fn task(&self, batch: &mut Batch<'_>, cells: Cells, report: Ptr<Report>) -> Forward {
        // The spacing of the lattice depends on the bound alone. The device chooses the rest.
        let lattice = Lattice { bound: self.bound, origin: 0, axes: Axes(0) };
        let Workspace { tallies, symbols } = Workspace::take(batch, cells.count as usize);
        Forward {
            cells,
            kept: match &self.kept {
                Some(boxes) => boxes.upload(batch),
                None if self.cancel_bias => cells,
                None => Cells::zeroed(),
            },
            sites: batch.table(&self.sites),
            site_count: self.sites.len() as u64,
            inverse: lattice.inverse(),
            step: lattice.step(),
            bound: self.bound,
            codes: batch.scratch(cells.tiles() * TILE),
            tallies,
            symbols,
            report,
            wide: Ptr::zeroed(),
            runs: Ptr::zeroed(),
        }
    }
}

pub(super) fn predict(batch: &mut Batch<'_>, chunks: &[Resident<'_>]) -> Result<Predicted> {
    let plans = batch.cpu().map(chunks, Plan::new);
    let reports = batch.mirrored::<Report>(chunks.len());
    batch.zero(reports)?;
    let first_report = batch.device(reports);
    let task = |i: usize| plans[i].task(batch, chunks[i].cells, first_report.skip(i));
    let tasks = (0..chunks.len()).map(task).collect();
    let mut tasks = batch.tasks(tasks);
    batch.launch(CHOOSE, &mut tasks, |_| 1);
    batch.launch(PREDICT, &mut tasks, |task| task.cells.blocks());
    batch.launch(SUM_UP, &mut tasks, |task| TALLIES + task.kept.blocks());
    batch.launch(COMPACT, &mut tasks, |task| task.cells.blocks().div_ceil(COMPACT_PASSES));
    batch.download(reports)?;
    batch.wait()?;
    Ok(Predicted { tasks: tasks.items().to_vec(), reports })
}
