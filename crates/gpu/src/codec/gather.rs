//! Encoding on the CPU a chunk that lies on the device but that the kernels do not cover.

use super::boxes::{BoxTable, base_cost, bring};
use crate::error::Result;
use crate::kernels::{GATHER, Gathering};
use crate::pipeline::{Batch, Cost, room};
use amric_backend::{Chunk, EncodeJob, Values};
use amric_core::{View, with_real};

pub(crate) fn cost(job: &&EncodeJob<'_>) -> Cost {
    let base =
        base_cost(job.layout.values(), job.layout.boxes().len(), job.values.precision(), false);
    base + Cost { mirrored: room::<u8>(base.raw), ..Cost::default() }
}

pub(crate) fn encode(batch: &mut Batch<'_>, jobs: Vec<&EncodeJob<'_>>) -> Result<Vec<Chunk>> {
    let views = bring(batch, jobs.iter().map(|job| (job.layout.boxes(), &job.values)))?;
    let (copies, all) = batch.together(|batch| -> Vec<_> {
        jobs.iter().map(|job| batch.mirrored::<u8>(cost(job).raw)).collect()
    });
    let task = |i: usize| Gathering {
        cells: BoxTable::new(views[i].iter().copied(), jobs[i].values.precision()).upload(batch),
        into: batch.device(copies[i]),
    };
    let tasks = (0..jobs.len()).map(task).collect();
    let mut tasks = batch.tasks(tasks);
    batch.launch(GATHER, &mut tasks, |task| task.cells.blocks())?;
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
