//! The back end that runs the `fast` preset on a CUDA device, and leaves the rest to the CPU.

use crate::codec::boxes::{are_views_of, check_pointers};
use crate::codec::{decode, encode, gather, survey};
use crate::driver::{self, DeviceMemory, Pointers};
use crate::error::Result;
use crate::pipeline::{Direction, Pipeline};
use amric_backend::{
    Backend, BenchPlan, Benchmark, Chunk, DecodeJob, Decoded, EncodeJob, Error, Statistics, Target,
    Values,
};
use amric_core::{Range, with_real};
use amric_kernels::Preset;
use amric_kernels::parts::{self, Parsed};
use std::time::Instant;

const MISMATCH: amric_kernels::Error =
    amric_kernels::Error::Usage("the values are not those of the layout's boxes");

/// One CUDA device, with its compiled kernels and its buffers. Keep it from one write to the next.
pub struct Cuda {
    name: String,
    pub(crate) pipeline: Pipeline,
}

impl Cuda {
    /// The number of devices that this process may use.
    pub fn device_count() -> Result<usize> {
        driver::device_count()
    }

    /// Opens device `index`, with `threads` host threads to feed it; 0 means one for each core.
    pub fn open(index: usize, threads: usize) -> Result<Self> {
        let pipeline = Pipeline::open(index, threads)?;
        Ok(Self { name: pipeline.context().name()?, pipeline })
    }

    /// The device's product name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Limits the raw bytes that go through the device together, and with them the buffers. A
    /// larger chunk goes alone. This never changes the results.
    pub fn set_largest_batch(&mut self, bytes: usize) {
        self.pipeline.largest_batch = bytes;
    }

    /// Allocates memory on this device.
    pub fn allocate(&self, bytes: usize) -> Result<DeviceMemory> {
        DeviceMemory::new(self.pipeline.context(), bytes)
    }

    /// Waits for the caller's kernels, which may still be using its device memory.
    fn wait_if(&self, any_on_device: bool) -> Result<()> {
        if any_on_device { self.pipeline.context().synchronize() } else { Ok(()) }
    }

    fn check_values(&self, values: &Values<'_>) -> Result<()> {
        check_pointers(values, Pointers::new(self.pipeline.context()))
    }

    fn check_job(&self, job: &EncodeJob<'_>) -> Result<()> {
        if job.settings.preset != Preset::Fast {
            return Err(Error::Preset);
        }
        if !are_views_of(&job.values, job.layout.boxes()) {
            return Err(MISMATCH.into());
        }
        self.check_values(&job.values)
    }

    /// Takes a chunk apart, if the kernels can decode it into the job's target.
    fn parse<'a>(&self, job: &DecodeJob<'a>) -> Result<Option<Parsed<'a>>> {
        let (precision, room) = (job.target.precision(), job.target.room());
        if let Target::Device(_, slice) = &job.target
            && room > 0
        {
            let offset = (room as u64 - 1).checked_mul(precision.bytes() as u64);
            let last = offset.and_then(|offset| offset.checked_add(slice.address()));
            Pointers::new(self.pipeline.context()).check(
                slice.address(),
                last,
                precision.bytes(),
            )?;
        }
        let parsed = with_real!(precision, T => parts::parse::<T>(job.chunk, room));
        Ok(parsed.ok().flatten().filter(decode::is_regular))
    }

    fn decode_on_cpu(&self, job: &mut DecodeJob<'_>) -> Result<Decoded> {
        let cpu = self.pipeline.cpu();
        let room = job.target.room();
        let Target::Device(precision, slice) = &mut job.target else { return cpu.decode_one(job) };
        let cells =
            amric_kernels::Header::read(job.chunk).map_or(0, |header| header.layout.values());
        with_real!(*precision, T => {
            let mut values = vec![T::default(); cells.min(room)];
            let target = Target::host(&mut values);
            let result = cpu.decode_one(&mut DecodeJob { chunk: job.chunk, target })?;
            // SAFETY: `parse` has checked the slice, which holds these values and is borrowed.
            unsafe { self.pipeline.context().write(slice.address(), bytemuck::cast_slice(&values)) }?;
            Ok(result)
        })
    }
}

/// Puts each result in the place that `numbers` gives for it.
fn fill<R>(
    places: &mut [Option<R>],
    numbers: &[usize],
    results: impl IntoIterator<Item = Option<R>>,
) {
    numbers.iter().zip(results).for_each(|(&number, result)| places[number] = result);
}

impl Backend for Cuda {
    fn device_name(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn preset(&self, chosen: Option<Preset>) -> Result<Preset> {
        match chosen {
            None | Some(Preset::Fast) => Ok(Preset::Fast),
            Some(_) => Err(Error::Unsupported("the preset `fast`".into())),
        }
    }

    fn batch_bytes(&self) -> usize {
        self.pipeline.largest_batch
    }

    fn ranges(&mut self, items: &[&Values<'_>]) -> Result<Vec<Range>> {
        let start = Instant::now();
        self.wait_if(items.iter().any(|values| !values.is_on_host()))?;
        let scans = self.pipeline.cpu().map(items.iter().enumerate(), |(item, values)| {
            let Values::Device(precision, views) = values else {
                return Ok((values.range_on_host().unwrap_or(Range::EMPTY), Vec::new()));
            };
            self.check_values(values)?;
            Ok((Range::EMPTY, survey::portions(item, *precision, views)?))
        });
        let (mut ranges, portions): (Vec<_>, Vec<_>) = scans.into_iter().collect::<Result<_>>()?;
        let jobs: Vec<_> = portions.iter().flatten().collect();
        let found = self.pipeline.run(Direction::Encode, jobs, survey::cost, survey::ranges)?;
        for (portion, range) in portions.iter().flatten().zip(found) {
            ranges[portion.item] = ranges[portion.item].union(range);
        }
        self.pipeline.statistics.wall_time += start.elapsed();
        Ok(ranges)
    }

    fn encode(&mut self, jobs: &[EncodeJob<'_>]) -> Result<Vec<Chunk>> {
        let start = Instant::now();
        self.wait_if(jobs.iter().any(|job| !job.values.is_on_host()))?;
        self.pipeline
            .cpu()
            .map(jobs, |job| self.check_job(job))
            .into_iter()
            .collect::<Result<(), _>>()?;
        let mut chunks = vec![None; jobs.len()];
        let select = |choose: &dyn Fn(usize, &EncodeJob<'_>) -> bool| -> (Vec<_>, Vec<_>) {
            jobs.iter().enumerate().filter(|(i, job)| choose(*i, job)).unzip()
        };

        let (numbers, covered) =
            select(&|_, job| parts::device_bound(job.layout, &job.settings).is_some());
        let coded = self.pipeline.run(Direction::Encode, covered, encode::cost, encode::encode)?;
        fill(&mut chunks, &numbers, coded);
        self.pipeline.statistics.cpu_chunks += chunks.iter().filter(|c| c.is_none()).count() as u64;

        let (numbers, resident) = select(&|i, job| chunks[i].is_none() && !job.values.is_on_host());
        let coded = self.pipeline.run(Direction::Encode, resident, gather::cost, gather::encode)?;
        fill(&mut chunks, &numbers, coded.into_iter().map(Some));

        let (cpu, (numbers, rest)) = (self.pipeline.cpu(), select(&|i, _| chunks[i].is_none()));
        let coded = cpu.map(rest, |job| cpu.encode_one(job).map(Some));
        fill(&mut chunks, &numbers, coded.into_iter().collect::<Result<Vec<_>, _>>()?);
        self.pipeline.statistics.count_encoded(jobs, start);
        Ok(chunks.into_iter().flatten().collect())
    }

    fn decode(&mut self, jobs: &mut [DecodeJob<'_>]) -> Result<Vec<Decoded>> {
        let start = Instant::now();
        self.wait_if(jobs.iter().any(|job| matches!(job.target, Target::Device(..))))?;
        let parsed = self.pipeline.cpu().map(&*jobs, |job| self.parse(job));
        let mut results: Vec<Option<Decoded>> = jobs.iter().map(|_| None).collect();
        let (mut numbers, mut covered) = (Vec::new(), Vec::new());
        for (number, (job, parsed)) in jobs.iter_mut().zip(parsed).enumerate() {
            if let Some(parsed) = parsed? {
                numbers.push(number);
                covered.push(decode::Job { parsed, target: &mut job.target });
            }
        }
        let headers =
            self.pipeline.run(Direction::Decode, covered, decode::cost, decode::decode)?;
        fill(&mut results, &numbers, headers.into_iter().map(|header| header.map(Ok)));

        let rest = jobs.iter_mut().enumerate().filter(|(i, _)| results[*i].is_none());
        let (numbers, rest): (Vec<_>, Vec<_>) = rest.unzip();
        let decoded = self.pipeline.cpu().map(rest, |job| self.decode_on_cpu(job).map(Some));
        fill(&mut results, &numbers, decoded.into_iter().collect::<Result<Vec<_>, _>>()?);
        let results: Vec<_> = results.into_iter().flatten().collect();
        self.pipeline.statistics.cpu_chunks += numbers.len() as u64;
        self.pipeline.statistics.count_decoded(&results, start);
        Ok(results)
    }

    fn statistics(&self) -> Statistics {
        self.pipeline.statistics
    }

    fn benchmark(&mut self, jobs: &[EncodeJob<'_>], plan: BenchPlan) -> Result<Option<Benchmark>> {
        crate::benchmark::measure(self, jobs, plan).map(Some)
    }
}
