//! Encoding on the CPU a chunk that lies on the device but that the kernels do not cover.

use super::boxes::{BoxTable, base_cost, bring};
use crate::error::Result;
use crate::kernels::general::GATHER;
use crate::kernels::records::Gathering;
use crate::pipeline::arena::room;
use crate::pipeline::batch::Batch;
use crate::pipeline::runner::{Direction, Pipeline};
use crate::pipeline::schedule::{Cost, Room};
use amric_backend::{Chunk, EncodeJob, Values};
use amric_core::{View, with_real};

pub(crate) fn encode(pipeline: &mut Pipeline, jobs: Vec<&EncodeJob<'_>>) -> Result<Vec<Chunk>> {
    pipeline.run(Direction::Encode, jobs, cost, encode_batch)
}

fn cost(job: &&EncodeJob<'_>) -> Cost {
    let copy = Room { mirrored: room::<u8>(job.raw_bytes()), scratch: 0 };
    base_cost(job.raw_bytes(), job.layout.boxes().len(), false) + copy
}

fn encode_batch(batch: &mut Batch<'_>, jobs: Vec<&EncodeJob<'_>>) -> Result<Vec<Chunk>> {
    let views = bring(batch, &jobs)?;
    let (copies, all) = batch.together(|batch| -> Vec<_> {
        jobs.iter().map(|job| batch.mirrored::<u8>(job.raw_bytes())).collect()
    });
    let task = |i: usize| Gathering {
        cells: BoxTable::new(views[i].iter().copied(), jobs[i].values.precision()).upload(batch),
        into: batch.device(copies[i]),
    };
    let tasks = (0..jobs.len()).map(task).collect();
    let mut tasks = batch.tasks(tasks);
    batch.launch(GATHER, &mut tasks, |task| task.cells.blocks());
    batch.download(all)?;
    batch.wait()?;
    let (cpu, copies) = (batch.cpu(), copies.iter().map(|copy| batch.host(*copy)));
    let chunks = cpu.map(jobs.into_iter().zip(copies), |(job, bytes)| {
        let values = with_real!(job.values.precision(), T => {
            Values::host(&View::<T>::packed(job.layout.boxes(), bytemuck::cast_slice(bytes)))
        });
        cpu.encode_one(&EncodeJob { values, ..*job })
    });
    chunks.into_iter().collect()
}
