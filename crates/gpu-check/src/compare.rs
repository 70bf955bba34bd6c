//! Runs the same jobs on the CPU and on the device, from host and from device memory, and compares.

use crate::case::Case;
use crate::outcome::{Result, ensure};
use amric_backend::{Backend, Chunk, Cpu, DecodeJob, Decoded, DeviceSlice};
use amric_backend::{EncodeJob, Target};
use amric_core::wire::Reader;
use amric_core::{Precision, with_real};
use amric_gpu::{Cuda, DeviceMemory};
use amric_kernels::{Bound, Codec, Header, Preset, mgard, parts, zfp};

/// Fills targets beforehand, and follows each one, so that missing and stray writes show.
const UNWRITTEN: u64 = 0x5555_5555_5555_5555;

/// Copies arrays into one allocation, and returns it with their addresses.
pub fn upload<'a>(
    cuda: &Cuda,
    arrays: impl Iterator<Item = &'a Vec<u64>>,
) -> Result<(DeviceMemory, Vec<u64>)> {
    let (mut all, mut offsets) = (Vec::<u64>::new(), Vec::new());
    for words in arrays {
        offsets.push(size_of_val(&all[..]) as u64);
        all.extend(words);
    }
    let mut memory = cuda.allocate(size_of_val(&all[..]))?;
    memory.write(0, bytemuck::cast_slice(&all))?;
    let addresses = offsets.iter().map(|offset| memory.address() + offset).collect();
    Ok((memory, addresses))
}

/// The header and the body of a chunk that the kernels must decode.
fn device_body<'a>(case: &Case, chunk: &'a [u8]) -> Option<(Header, Reader<'a>)> {
    let opened = with_real!(case.precision, T => parts::open::<T>(chunk, usize::MAX)).ok()?;
    opened.filter(|(header, _)| [Codec::Fast, Codec::Mgard, Codec::Zfp].contains(&header.codec))
}

/// Whether a chunk is clearly none of those that go to the CPU.
fn must_be_encoded_on_device(case: &Case, Chunk { bytes, summary }: &Chunk) -> bool {
    let Some((header, mut body)) = device_body(case, bytes) else { return false };
    if header.codec == Codec::Zfp {
        let boxes = header.layout.boxes();
        let body = with_real!(case.precision, T => zfp::Body::read::<T>(&mut body, boxes));
        let has_no_exceptions = body.is_ok_and(|body| body.exact.runs().is_empty());
        return has_no_exceptions && 2 * bytes.len() < case.raw_bytes();
    }
    if case.settings.preset == Preset::Mgard {
        // What `mgard` declines goes to `fast` on the CPU.
        let boxes = header.layout.boxes();
        let head = with_real!(case.precision, T => mgard::Head::read::<T>(&mut body, boxes));
        let is_plain =
            header.codec == Codec::Mgard && head.is_ok_and(|head| head.exact.runs().is_empty());
        return is_plain && 4 * bytes.len() < case.raw_bytes();
    }
    let is_absolute = matches!(case.settings.bound, Bound::Abs(_));
    is_absolute
        && !summary.exact
        && case.settings.conserve.is_none()
        && 4 * bytes.len() < case.raw_bytes()
}

/// Checks ranges, chunks and decoded values, and returns the chunks.
pub fn both_ways(cuda: &mut Cuda, cases: &[Case]) -> Result<Vec<Chunk>> {
    let chunks = encoding(cuda, cases)?;
    let pairs: Vec<_> = cases.iter().zip(chunks.iter().map(|chunk| &chunk.bytes[..])).collect();
    let before = cuda.statistics().cpu_chunks;
    let results = decoding(cuda, &pairs)?;
    results.into_iter().try_for_each(|result| result.map(drop))?;
    let uncovered = pairs.iter().filter(|(case, chunk)| device_body(case, chunk).is_none()).count();
    let on_cpu = cuda.statistics().cpu_chunks - before;
    ensure(on_cpu == 2 * uncovered as u64, || format!("the CPU decoded {on_cpu} chunks"))?;
    Ok(chunks)
}

fn encoding(cuda: &mut Cuda, cases: &[Case]) -> Result<Vec<Chunk>> {
    let (_memory, addresses) = upload(cuda, cases.iter().map(|case| &case.words))?;
    let on_host: Vec<EncodeJob<'_>> = cases.iter().map(Case::on_host).collect();
    // SAFETY: the memory outlives the jobs, and nothing writes it.
    let on_device = cases.iter().zip(addresses).map(|(case, at)| unsafe { case.on_device(at) });
    let expected = Cpu::new(0)?.encode(&on_host)?;
    // The CPU would give the right bytes too, so check that the kernels had their share.
    let pairs = cases.iter().zip(&expected);
    let uncovered = pairs.filter(|(case, chunk)| !must_be_encoded_on_device(case, chunk)).count();
    for (place, jobs) in [("host", on_host), ("device", on_device.collect())] {
        let before = cuda.statistics().cpu_chunks;
        let chunks = cuda.encode(&jobs)?;
        let ranges = cuda.ranges(&jobs.iter().map(|job| &job.values).collect::<Vec<_>>())?;
        ensure(chunks.len() == cases.len(), || format!("there are {} chunks", chunks.len()))?;
        for (i, (got, want)) in chunks.iter().zip(&expected).enumerate() {
            let differs =
                |what: &str| format!("{}, from the {place}: {what} differ", cases[i].name);
            ensure(got.bytes == want.bytes, || differs("the chunks"))?;
            // The text of a float tells -0 from +0.
            let texts = |a: &dyn std::fmt::Debug, b: &dyn std::fmt::Debug| {
                format!("{a:?}") == format!("{b:?}")
            };
            ensure(texts(&got.summary, &want.summary), || differs("the summaries"))?;
            ensure(texts(&ranges[i], &want.summary.range), || differs("the ranges"))?;
        }
        let on_cpu = (cuda.statistics().cpu_chunks - before) as usize;
        ensure(on_cpu <= uncovered, || {
            format!("the CPU encoded {on_cpu} chunks, not {uncovered}")
        })?;
    }
    Ok(expected)
}

pub fn host_target(words: &mut [u64], precision: Precision) -> Target<'_> {
    with_real!(precision, T => Target::host::<T>(bytemuck::cast_slice_mut(words)))
}

/// Decodes each chunk into room for its case, and returns what the CPU says about it.
pub fn decoding(cuda: &mut Cuda, pairs: &[(&Case, &[u8])]) -> Result<Vec<Decoded>> {
    let room = |(case, _): &(&Case, _)| vec![UNWRITTEN; case.raw_bytes() / size_of::<u64>() + 2];
    let blank: Vec<Vec<u64>> = pairs.iter().map(room).collect();
    let to_host = |backend: &mut dyn Backend| -> Result<_> {
        let mut rooms = blank.clone();
        let jobs = pairs.iter().zip(&mut rooms);
        let jobs = jobs.map(|(&(case, chunk), room)| DecodeJob {
            chunk,
            target: host_target(room, case.precision),
        });
        Ok((backend.decode(&mut jobs.collect::<Vec<_>>())?, rooms.concat()))
    };
    let (expected, values) = to_host(&mut Cpu::new(0)?)?;
    let on_host = to_host(cuda)?;

    let (memory, addresses) = upload(cuda, blank.iter())?;
    let job = |i: usize| {
        let (Case { precision, .. }, chunk) = pairs[i];
        let len = size_of_val(&blank[i][..]) / precision.bytes();
        // SAFETY: the memory outlives the jobs, and each has a part of its own.
        let slice = unsafe { DeviceSlice::new(addresses[i], len) };
        DecodeJob { chunk, target: Target::Device(*precision, slice) }
    };
    let results = cuda.decode(&mut (0..pairs.len()).map(job).collect::<Vec<_>>())?;
    let on_device = (results, bytemuck::pod_collect_to_vec(&memory.read()?));

    let outcome = |result: &Decoded| {
        result
            .as_ref()
            .map(|header| (header.codec, header.layout.clone()))
            .map_err(|e| e.to_string())
    };
    for (place, (results, got)) in [("host", on_host), ("device", on_device)] {
        let mut start = 0;
        for (i, (case, _)) in pairs.iter().enumerate() {
            let differs = |what: &str| format!("{}, to the {place}: {what} differ", case.name);
            ensure(outcome(&results[i]) == outcome(&expected[i]), || differs("the outcomes"))?;
            let own = start..start + blank[i].len();
            start = own.end;
            ensure(expected[i].is_err() || got[own.clone()] == values[own], || {
                differs("the values")
            })?;
        }
    }
    Ok(expected)
}
