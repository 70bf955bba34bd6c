//! Checks a call's jobs, and gives each to the kernels of its codec, or else to the CPU.

use crate::codec::boxes::{are_views_of, check_pointers};
use crate::codec::decode::Opened;
use crate::codec::{gather, survey};
use crate::driver::pointers::Pointers;
use crate::error::Result;
use crate::pipeline::runner::Pipeline;
use crate::table::{self, CODECS};
use amric_backend::{Chunk, DecodeJob, Decoded, EncodeJob, Target, Values};
use amric_core::{Range, with_real};
use amric_kernels::{Header, parts};
use std::time::Instant;

const MISMATCH: amric_kernels::Error =
    amric_kernels::Error::Usage("the values are not those of the layout's boxes");

/// Waits for the caller's kernels, which may still be using its device memory.
fn wait_if(pipeline: &Pipeline, any_on_device: bool) -> Result<()> {
    if any_on_device { pipeline.context().synchronize() } else { Ok(()) }
}

/// Puts each result in the place that `numbers` gives for it.
fn fill<R>(places: &mut [Option<R>], numbers: &[usize], results: impl Iterator<Item = Option<R>>) {
    numbers.iter().zip(results).for_each(|(&number, result)| places[number] = result);
}

pub(crate) fn ranges(pipeline: &mut Pipeline, items: &[&Values<'_>]) -> Result<Vec<Range>> {
    let start = Instant::now();
    wait_if(pipeline, items.iter().any(|values| !values.is_on_host()))?;
    let context = pipeline.context();
    let scans = pipeline.cpu().map(items.iter().enumerate(), |(item, values)| {
        let Values::Device(precision, views) = values else {
            return Ok((values.range_on_host().unwrap_or(Range::EMPTY), Vec::new()));
        };
        check_pointers(values, Pointers::new(context))?;
        Ok((Range::EMPTY, survey::portions(item, *precision, views)?))
    });
    let (mut ranges, portions): (Vec<_>, Vec<_>) = scans.into_iter().collect::<Result<_>>()?;
    let found = survey::ranges(pipeline, portions.iter().flatten().collect())?;
    for (portion, range) in portions.iter().flatten().zip(found) {
        ranges[portion.item] = ranges[portion.item].union(range);
    }
    pipeline.statistics.wall_time += start.elapsed();
    Ok(ranges)
}

fn check_job(pipeline: &Pipeline, job: &EncodeJob<'_>) -> Result<()> {
    table::preset(Some(job.settings.preset))?;
    if !are_views_of(&job.values, job.layout.boxes()) {
        return Err(MISMATCH.into());
    }
    check_pointers(&job.values, Pointers::new(pipeline.context()))
}

pub(crate) fn encode(pipeline: &mut Pipeline, jobs: &[EncodeJob<'_>]) -> Result<Vec<Chunk>> {
    let start = Instant::now();
    wait_if(pipeline, jobs.iter().any(|job| !job.values.is_on_host()))?;
    pipeline.cpu().map(jobs, |job| check_job(pipeline, job)).into_iter().collect::<Result<()>>()?;
    let select = |choose: &dyn Fn(usize) -> bool| -> (Vec<_>, Vec<_>) {
        jobs.iter().enumerate().filter(|(number, _)| choose(*number)).unzip()
    };
    let mut chunks = vec![None; jobs.len()];

    for row in CODECS {
        let (numbers, taken) = select(&|i| row.takes(&jobs[i]));
        fill(&mut chunks, &numbers, (row.encode)(pipeline, taken)?.into_iter());
    }
    pipeline.statistics.cpu_chunks += chunks.iter().filter(|chunk| chunk.is_none()).count() as u64;

    let (numbers, resident) = select(&|i| chunks[i].is_none() && !jobs[i].values.is_on_host());
    fill(&mut chunks, &numbers, gather::encode(pipeline, resident)?.into_iter().map(Some));

    let (numbers, rest) = select(&|i| chunks[i].is_none());
    let cpu = pipeline.cpu();
    let coded: Result<Vec<_>> = cpu.map(rest, |job| cpu.encode_one(job)).into_iter().collect();
    fill(&mut chunks, &numbers, coded?.into_iter().map(Some));
    pipeline.statistics.count_encoded(jobs, start);
    Ok(chunks.into_iter().flatten().collect())
}

/// Checks a job's target, and opens its chunk if kernels could decode it there.
fn open<'a, 'b>(pipeline: &Pipeline, job: &'b mut DecodeJob<'a>) -> Result<Option<Opened<'a, 'b>>> {
    let (precision, room) = (job.target.precision(), job.target.room());
    if let Target::Device(_, slice) = &job.target
        && room > 0
    {
        let offset = (room as u64 - 1).checked_mul(precision.bytes() as u64);
        let last = offset.and_then(|offset| offset.checked_add(slice.address()));
        Pointers::new(pipeline.context()).check(slice.address(), last, precision.bytes())?;
    }
    let opened = with_real!(precision, T => parts::open::<T>(job.chunk, room));
    let target = &mut job.target;
    Ok(opened.ok().flatten().map(|(header, body)| Opened { header, body, target }))
}

fn decode_on_cpu(pipeline: &Pipeline, job: &mut DecodeJob<'_>) -> Result<Decoded> {
    let (cpu, room) = (pipeline.cpu(), job.target.room());
    let Target::Device(precision, slice) = &mut job.target else { return cpu.decode_one(job) };
    let cells = Header::read(job.chunk).map_or(0, |header| header.layout.values());
    with_real!(*precision, T => {
        let mut values = vec![T::default(); cells.min(room)];
        let target = Target::host(&mut values);
        let result = cpu.decode_one(&mut DecodeJob { chunk: job.chunk, target })?;
        // SAFETY: `open` has checked the slice, which holds these values and is borrowed.
        unsafe { pipeline.context().write(slice.address(), bytemuck::cast_slice(&values)) }?;
        Ok(result)
    })
}

pub(crate) fn decode(pipeline: &mut Pipeline, jobs: &mut [DecodeJob<'_>]) -> Result<Vec<Decoded>> {
    let start = Instant::now();
    wait_if(pipeline, jobs.iter().any(|job| matches!(job.target, Target::Device(..))))?;
    let mut results: Vec<Option<Decoded>> = jobs.iter().map(|_| None).collect();
    let opened = pipeline.cpu().map(&mut *jobs, |job| open(pipeline, job));
    let mut opened = opened.into_iter().collect::<Result<Vec<_>>>()?;

    for row in CODECS {
        let (mut numbers, mut taken) = (Vec::new(), Vec::new());
        for (number, chunk) in opened.iter_mut().enumerate() {
            if let Some(chunk) = chunk.take_if(|chunk| chunk.header.codec == row.codec) {
                numbers.push(number);
                taken.push(chunk);
            }
        }
        let headers = (row.decode)(pipeline, taken)?;
        fill(&mut results, &numbers, headers.into_iter().map(|header| header.map(Ok)));
    }

    let rest = jobs.iter_mut().enumerate().filter(|(number, _)| results[*number].is_none());
    let (numbers, rest): (Vec<_>, Vec<_>) = rest.unzip();
    let decoded = pipeline.cpu().map(rest, |job| decode_on_cpu(pipeline, job));
    let decoded = decoded.into_iter().collect::<Result<Vec<_>>>()?;
    fill(&mut results, &numbers, decoded.into_iter().map(Some));
    let results: Vec<_> = results.into_iter().flatten().collect();
    pipeline.statistics.cpu_chunks += numbers.len() as u64;
    pipeline.statistics.count_decoded(&results, start);
    Ok(results)
}
