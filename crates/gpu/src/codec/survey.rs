//! What a pass over values finds: their range, and whether they are of a special kind.

use super::boxes::{BoxTable, base_cost};
use crate::error::Result;
use crate::kernels::general::SURVEY;
use crate::kernels::records::{Cells, Reading, Survey};
use crate::pipeline::batch::Batch;
use crate::pipeline::runner::{Direction, Pipeline};
use crate::pipeline::schedule::Cost;
use amric_backend::DeviceView;
use amric_core::{Precision, Range, limits};
use amric_kernels::parts::{self, COUNT_LIMIT};

/// The most cells in one portion of a scan for the range.
const PORTION_CELLS: usize = 1 << 22;

impl Survey {
    /// The range of the finite values. This undoes `key_of` in `survey.cu`.
    pub(crate) fn range(&self) -> Range {
        let value = |key: u64| f64::from_bits(if key >> 63 == 1 { key ^ 1 << 63 } else { !key });
        // The arithmetic turns -0 into +0.
        Range { min: 0.0 - value(self.negated_least), max: value(self.greatest) + 0.0 }
    }

    /// What the choice of how to store a chunk depends on.
    pub(super) fn facts(&self) -> parts::Survey {
        let Range { min, max } = self.range();
        let only_counts = self.fractional == 0 && -COUNT_LIMIT < min && max < COUNT_LIMIT;
        parts::Survey { constant: self.varied == 0, only_counts }
    }
}

/// Surveys chunks in a pass of its own, and waits for that. It takes no room beyond any job's.
pub(crate) fn survey(batch: &mut Batch<'_>, chunks: &[Cells]) -> Result<Vec<Survey>> {
    let surveys = batch.mirrored::<Survey>(chunks.len());
    batch.zero(surveys)?;
    let task = |i: usize| Reading { cells: chunks[i], survey: batch.device(surveys).skip(i) };
    let tasks = (0..chunks.len()).map(task).collect();
    let mut tasks = batch.tasks(tasks);
    batch.launch(SURVEY, &mut tasks, |task| task.cells.blocks());
    batch.download(surveys)?;
    batch.wait()?;
    Ok(batch.host(surveys).to_vec())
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

/// The range of the finite values in each portion.
pub(crate) fn ranges(pipeline: &mut Pipeline, portions: Vec<&Portion>) -> Result<Vec<Range>> {
    pipeline.run(Direction::Encode, portions, cost, ranges_of_batch)
}

fn cost(portion: &&Portion) -> Cost {
    base_cost(portion.cells * portion.precision.bytes(), portion.views.len(), false)
}

fn ranges_of_batch(batch: &mut Batch<'_>, portions: Vec<&Portion>) -> Result<Vec<Range>> {
    let describe = |of: &Portion| BoxTable::new(of.views.iter().copied(), of.precision);
    let tables = batch.cpu().map(portions, describe);
    let cells: Vec<Cells> = tables.iter().map(|table| table.upload(batch)).collect();
    Ok(survey(batch, &cells)?.iter().map(Survey::range).collect())
}
