//! The first pass over a chunk's values: their range, and a sample to choose the lattice from.

use super::boxes::{BoxTable, base_cost};
use crate::error::Result;
use crate::kernels::{CORNERS, Cells, PICK, Reading, SURVEY, Site, Survey, THREADS};
use crate::pipeline::{Batch, Cost, Span, room};
use amric_backend::DeviceView;
use amric_core::{IndexBox, Precision, Range, limits};
use amric_kernels::parts::{self, COUNT_LIMIT, MAX_SITES};

/// The most cells in one job of a range scan.
const PORTION_CELLS: usize = 1 << 22;

/// A chunk's values on the device, and what the first pass found.
pub(super) struct Surveyed {
    pub(super) cells: Cells,
    pub(super) survey: Survey,
    pub(super) sample: Span<[f64; CORNERS]>,
}

impl Survey {
    pub(super) fn range(&self) -> Range {
        let value = |key: u64| f64::from_bits(if key >> 63 == 1 { key ^ 1 << 63 } else { !key });
        // Adding zero turns -0 into +0.
        Range { min: 0.0 - value(self.negated_least), max: value(self.greatest) + 0.0 }
    }

    pub(super) fn only_counts(&self) -> bool {
        let Range { min, max } = self.range();
        self.fractional == 0 && -COUNT_LIMIT < min && max < COUNT_LIMIT
    }
}

/// The mirrored memory that [`survey`] takes for a chunk, beyond its boxes.
pub(super) fn size(cells: usize) -> usize {
    let sites = cells.min(MAX_SITES);
    room::<Survey>(1) + room::<Site>(sites) + room::<[f64; CORNERS]>(sites)
}

/// The cells whose values [`parts::Lattice::choose`] needs.
pub(super) fn sites(boxes: &[IndexBox]) -> Vec<Site> {
    let site =
        |site: &parts::Site| Site { index: site.index as u32, at: site.at.map(|a| a as u32) };
    parts::sample(boxes.iter().copied()).iter().map(site).collect()
}

pub(super) fn survey(
    batch: &mut Batch<'_>,
    chunks: &[(BoxTable, Vec<Site>)],
) -> Result<Vec<Surveyed>> {
    let ((surveys, samples), findings) = batch.together(|batch| {
        let surveys = batch.mirrored::<Survey>(chunks.len());
        (surveys, chunks.iter().map(|(_, sites)| batch.mirrored(sites.len())).collect::<Vec<_>>())
    });
    batch.zero(surveys)?;
    let task = |(i, (boxes, sites)): (usize, &(BoxTable, Vec<Site>))| Reading {
        cells: boxes.upload(batch),
        survey: batch.device(surveys).skip(i),
        sites: batch.table(sites),
        sample: batch.device(samples[i]).cast(),
        site_count: sites.len() as u64,
    };
    let tasks = chunks.iter().enumerate().map(task).collect();
    let mut tasks = batch.tasks(tasks);
    batch.launch(SURVEY, &mut tasks, |task| task.cells.blocks())?;
    batch
        .launch(PICK, &mut tasks, |task| (task.site_count as usize * CORNERS).div_ceil(THREADS))?;
    batch.download(findings)?;
    batch.wait()?;
    let found = tasks.items().iter().zip(batch.host(surveys)).zip(samples);
    Ok(found
        .map(|((task, &survey), sample)| Surveyed { cells: task.cells, survey, sample })
        .collect())
}

/// Some of the boxes of one item whose range is wanted.
pub(crate) struct Portion {
    pub(crate) item: usize,
    precision: Precision,
    views: Vec<DeviceView>,
    cells: usize,
}

/// Cuts an item's views, which may be far larger than a chunk, into portions.
pub(crate) fn portions(
    item: usize,
    precision: Precision,
    views: &[DeviceView],
) -> Result<Vec<Portion>> {
    const TOO_LARGE: amric_kernels::Error = amric_kernels::Error::Usage("a box has too many cells");
    let (mut rest, mut portions) = (views.to_vec(), Vec::<Portion>::new());
    while let Some(view) = rest.pop() {
        let (cells, shape) = (view.region().cells(), view.region().shape());
        if cells as u64 > limits::MAX_BOX_CELLS {
            return Err(TOO_LARGE.into());
        } else if cells > PORTION_CELLS {
            let axis = (0..3).rfind(|&axis| shape[axis] > 1).unwrap_or(0);
            let (mut below, mut above) = (view.region(), view.region());
            above.lo[axis] += shape[axis] as i64 / 2;
            below.hi[axis] = above.lo[axis] - 1;
            rest.extend([below, above].into_iter().filter_map(|half| view.part(half, precision)));
        } else if cells > 0 {
            match portions.last_mut().filter(|last| last.cells + cells <= PORTION_CELLS) {
                Some(last) => {
                    last.views.push(view);
                    last.cells += cells;
                }
                None => portions.push(Portion { item, precision, views: vec![view], cells }),
            }
        }
    }
    Ok(portions)
}

pub(crate) fn cost(portion: &&Portion) -> Cost {
    let base = base_cost(portion.cells, portion.views.len(), portion.precision, false);
    base + Cost { mirrored: size(0), ..Cost::default() }
}

pub(crate) fn ranges(batch: &mut Batch<'_>, portions: Vec<&Portion>) -> Result<Vec<Range>> {
    let describe = |p: &Portion| (BoxTable::new(p.views.iter().copied(), p.precision), Vec::new());
    let chunks = batch.cpu().map(portions, describe);
    Ok(survey(batch, &chunks)?.iter().map(|found| found.survey.range()).collect())
}
