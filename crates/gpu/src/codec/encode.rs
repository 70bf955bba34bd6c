//! What comes before any codec's encoder: the values reach the device, and their boxes are listed.

use super::boxes::{BoxTable, base_cost, bring};
use super::contract::{DeviceCodec, Resident};
use crate::error::Result;
use crate::pipeline::batch::Batch;
use crate::pipeline::runner::{Direction, Pipeline};
use crate::pipeline::schedule::Cost;
use amric_backend::{Chunk, EncodeJob};

/// Gives each job's chunk, or nothing if its values turn out to need the CPU.
pub(crate) fn encode<C: DeviceCodec>(
    pipeline: &mut Pipeline,
    jobs: Vec<&EncodeJob<'_>>,
) -> Result<Vec<Option<Chunk>>> {
    pipeline.run(Direction::Encode, jobs, cost::<C>, encode_batch::<C>)
}

fn cost<C: DeviceCodec>(job: &&EncodeJob<'_>) -> Cost {
    let boxes = job.layout.boxes().len();
    base_cost(job.raw_bytes(), boxes, job.values.is_on_host()) + C::encode_cost(job)
}

fn encode_batch<C: DeviceCodec>(
    batch: &mut Batch<'_>,
    jobs: Vec<&EncodeJob<'_>>,
) -> Result<Vec<Option<Chunk>>> {
    let views = bring(batch, &jobs)?;
    let tables = batch.cpu().map(jobs.iter().zip(&views), |(job, views)| {
        BoxTable::new(views.iter().copied(), job.values.precision())
    });
    let resident =
        |i: usize| Resident { job: jobs[i], views: &views[i], cells: tables[i].upload(batch) };
    let chunks: Vec<_> = (0..jobs.len()).map(resident).collect();
    C::encode(batch, &chunks)
}
