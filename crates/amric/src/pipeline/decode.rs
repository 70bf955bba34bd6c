//! From chunks to values, with dropped cells filled in.

use super::buffer::Buffer;
use super::cache::ChunkCache;
use super::contents::Contents;
use super::guard::lock;
use super::refill::{Hole, Refill, Relay};
use super::workers::{Lane, Workers};
use crate::error::Result;
use amric_archive::format::Job;
use amric_backend::{DecodeJob, Target};
use amric_core::{IndexBox, Piece, with_real};
use rayon::prelude::*;
use std::sync::Mutex;

/// The values of one job.
pub struct Restored<'a> {
    pub pieces: &'a [Piece],
    /// The cells of each piece that were dropped, and now hold the finer level's average. It is
    /// empty if the chunk dropped none.
    pub dropped: &'a [Vec<IndexBox>],
    /// The pieces' values, one piece after another.
    pub values: &'a mut Buffer,
}

type Swap<'a> = dyn Fn(Job, &mut Buffer) + Sync + 'a;

/// Decodes `jobs`. `consume` gets the values of each, or what is wrong with its chunk, on any
/// thread; `deliver` gets what that returned, in an order that never depends on the threads.
pub fn decode<R: Send>(
    workers: &Workers,
    contents: &Contents,
    jobs: &[Job],
    consume: impl Fn(Job, Result<Restored<'_>>) -> Result<R> + Sync,
    deliver: impl FnMut(Job, R) -> Result<()> + Send,
) -> Result<()> {
    decode_with(workers, contents, jobs, &|_, _| (), consume, deliver)
}

/// Decodes each job into a buffer of the caller's. `swap` exchanges that with the one that it
/// is given, once before the job and once after.
pub fn decode_into(
    workers: &Workers,
    contents: &Contents,
    jobs: &[Job],
    swap: &Swap<'_>,
) -> Result<()> {
    let consume = |_, restored: Result<Restored<'_>>| restored.map(drop);
    decode_with(workers, contents, jobs, swap, consume, |_, ()| Ok(()))
}

fn decode_with<R: Send>(
    workers: &Workers,
    contents: &Contents,
    jobs: &[Job],
    swap: &Swap<'_>,
    consume: impl Fn(Job, Result<Restored<'_>>) -> Result<R> + Sync,
    deliver: impl FnMut(Job, R) -> Result<()> + Send,
) -> Result<()> {
    let (hierarchy, plan) = (&contents.index.hierarchy, &contents.index.plan);
    let spare_caches = Mutex::new(Vec::new());
    let relay = Relay::new(contents, jobs);
    let fill = |job: Job, header: amric_kernels::Header, values: &mut Buffer| {
        if header.dropped {
            let cache = lock(&spare_caches).pop().unwrap_or_else(|| ChunkCache::new(0));
            let refill =
                Refill { contents, cache: &cache, relay: relay.as_ref(), field: job.field };
            fill_dropped(refill, job, header.layout.covered(), values)?;
            lock(&spare_caches).push(cache);
        }
        Ok(header)
    };
    let finish = |job: Job, decoded: Result<amric_kernels::Header>, values: &mut Buffer| {
        let filled = decoded.and_then(|header| fill(job, header, values));
        if let Some(relay) = &relay {
            relay.finish(contents, job, filled.is_ok().then_some(values));
        }
        let header = match filled {
            Ok(header) => header,
            Err(error) => return consume(job, Err(error)),
        };
        let dropped = if header.dropped { header.layout.covered() } else { &[] };
        consume(job, Ok(Restored { pieces: plan.pieces(job), dropped, values }))
    };
    let work = |lane: &mut Lane, batch: &[Job]| {
        let (backend, buffers) = lane.split(batch.len());
        let chunks: Vec<_> = batch.iter().map(|&job| contents.chunk(job)).collect();
        let mut work = Vec::with_capacity(batch.len());
        for ((&job, chunk), buffer) in batch.iter().zip(&chunks).zip(buffers.iter_mut()) {
            let precision = hierarchy.levels[job.level].precision;
            swap(job, buffer);
            buffer.resize_for(plan.values(job), precision);
            let target = with_real!(precision, T => Target::host(buffer.values_mut::<T>()));
            work.push(DecodeJob { chunk: chunk.as_deref().unwrap_or_default(), target });
        }
        let decoded = backend.decode(&mut work)?;
        let all = batch.par_iter().zip(chunks).zip(decoded).zip(buffers);
        all.map(|(((&job, chunk), decoded), buffer)| {
            let result = finish(job, chunk.and_then(|_| contents.accept(job, decoded)), buffer);
            swap(job, buffer);
            result
        })
        .collect()
    };
    let reordered = relay.as_ref().map(|relay| relay.order(jobs));
    workers.run_jobs(hierarchy, plan, reordered.as_deref().unwrap_or(jobs), work, deliver)
}

fn fill_dropped(
    refill: Refill<'_>,
    job: Job,
    dropped: &[Vec<IndexBox>],
    values: &mut Buffer,
) -> Result<()> {
    let (index, mut holes, mut start) = (&refill.contents.index, Vec::new(), 0);
    for (piece, dropped) in index.plan.pieces(job).iter().zip(dropped) {
        holes.extend(dropped.iter().map(|&cells| Hole { cells, within: piece.region, start }));
        start += piece.region.cells();
    }
    with_real!(index.hierarchy.levels[job.level].precision, T => {
        refill.fill(job.level, &holes, values.values_mut::<T>())
    })
}
