//! Batches, the context cache and the benchmark.

use super::shapes::demanding_case;
use crate::bench::{self, MODES, Mode};
use crate::case::{Case, Setup, boxes, noise, wave};
use crate::compare::{both_ways, decoding, host_target, upload};
use crate::outcome::{Result, ensure};
use amric_backend::{Backend, BenchPlan, Cpu, DecodeJob};
use amric_core::Precision;
use amric_gpu::Cuda;
use amric_kernels::Layout;

/// 24 chunks whose shapes are always the same, and whose values depend on `step`.
fn write(step: u64) -> Result<Vec<Case>> {
    let case = |i: usize| {
        let layout = Layout::new(boxes(&[[16, 16, 4 + i], [8, 3 + i, 8]]))?;
        let precision = [Precision::F64, Precision::F32][i % 3 / 2];
        let field = |cell| wave(cell) + 0.01 * step as f64 * noise(i as u64, cell);
        Ok(Case::rounded(precision, layout, Setup { ghost: 0, bound: 1e-3 }, &field))
    };
    (0..24).map(case).collect()
}

/// The batch size never changes the results, and a second write allocates nothing.
pub fn batches(_: &mut Cuda) -> Result {
    for (threads, largest, least_batches) in [(1, 1, 24), (3, 300_000, 5), (0, usize::MAX, 2)] {
        let mut cuda = Cuda::open(0, threads)?;
        cuda.set_largest_batch(largest);
        let cases = write(0)?;
        let jobs: Vec<_> = cases.iter().map(Case::on_host).collect();
        cuda.encode(&jobs)?;
        let first = cuda.statistics();
        ensure(first.batches >= least_batches, || format!("only {} batches", first.batches))?;
        ensure(first.allocations == 4, || format!("{} allocations", first.allocations))?;
        both_ways(&mut cuda, &cases)?;

        let allocations = cuda.statistics().allocations;
        both_ways(&mut cuda, &write(1)?)?;
        ensure(cuda.statistics().allocations == allocations, || "a second write allocated".into())?;
    }
    Ok(())
}

/// Has `calls` do four batches in the kernels, for a test that counts what they ask of the driver.
fn four_batches(cuda: &mut Cuda, calls: impl FnOnce(&mut Cuda, &[Case]) -> Result) -> Result {
    let before = cuda.statistics();
    calls(cuda, &vec![demanding_case(); 4])?;
    let after = cuda.statistics();
    let is_right = after.batches == before.batches + 4 && after.cpu_chunks == before.cpu_chunks;
    ensure(is_right, || format!("from {before:?} to {after:?}"))
}

/// Two batches of `fast` from the host, and two from the device.
pub fn encode_batches(cuda: &mut Cuda) -> Result {
    four_batches(cuda, |cuda, cases| {
        cuda.encode(&cases.iter().map(Case::on_host).collect::<Vec<_>>())?;
        let (_memory, addresses) = upload(cuda, cases.iter().map(|case| &case.words))?;
        // SAFETY: the memory outlives the jobs, and nothing writes it.
        let jobs = cases.iter().zip(addresses).map(|(case, at)| unsafe { case.on_device(at) });
        Ok(cuda.encode(&jobs.collect::<Vec<_>>()).map(drop)?)
    })
}

/// Two batches of `fast` to the host, and two to the device.
pub fn decode_batches(cuda: &mut Cuda) -> Result {
    four_batches(cuda, |cuda, cases| {
        let chunk = Cpu::new(1)?.encode_one(&cases[0].on_host())?.bytes;
        decoding(cuda, &cases.iter().map(|case| (case, &chunk[..])).collect::<Vec<_>>()).map(drop)
    })
}

/// Codes 3 MB that stay on the host, so that it also runs on a device with less memory than that.
pub fn streaming(cuda: &mut Cuda) -> Result {
    let cases = [write(2)?, write(3)?, write(4)?, write(5)?].concat();
    let jobs: Vec<_> = cases.iter().map(Case::on_host).collect();
    let round_trip = |backend: &mut dyn Backend| -> Result<_> {
        let chunks: Vec<_> = backend.encode(&jobs)?.into_iter().map(|chunk| chunk.bytes).collect();
        let mut rooms: Vec<_> = cases.iter().map(|case| vec![0; case.words.len()]).collect();
        let targets =
            rooms.iter_mut().zip(&cases).map(|(room, case)| host_target(room, case.precision));
        let jobs = chunks.iter().zip(targets).map(|(chunk, target)| DecodeJob { chunk, target });
        backend.decode(&mut jobs.collect::<Vec<_>>())?;
        Ok((chunks, rooms))
    };
    let before = cuda.statistics().cpu_chunks;
    ensure(round_trip(cuda)? == round_trip(&mut Cpu::new(0)?)?, || "the results differ".into())?;
    ensure(cuda.statistics().cpu_chunks == before, || "the CPU coded some chunks".into())
}

/// The benchmark runs, and values on the device reach the host only as chunks.
pub fn benchmark(cuda: &mut Cuda) -> Result {
    let case = Case::rounded(
        Precision::F64,
        Layout::new(boxes(&[[32, 32, 32]]))?,
        Setup { ghost: 1, bound: 1e-3 },
        &wave,
    );
    for Mode { preset, bound, .. } in MODES {
        let plan = BenchPlan { min_bytes: 2 * case.raw_bytes(), runs: 1 };
        let measured = bench::measure(cuda, &[case.clone().coded(bound(2.0), *preset)], plan)?;
        let is_whole = measured.raw_bytes as usize == plan.min_bytes && measured.cpu_chunks == 0;
        ensure(is_whole && measured.ratio > 7.0, || measured.to_string())?;
    }

    let (_memory, addresses) = upload(cuda, [&case.words].into_iter())?;
    let before = cuda.statistics().downloaded_bytes;
    // SAFETY: the memory outlives the job, and nothing writes it.
    cuda.encode(&[unsafe { case.on_device(addresses[0]) }])?;
    let crossed = (cuda.statistics().downloaded_bytes - before) as usize;
    ensure(crossed < case.raw_bytes() / 10, || format!("{crossed} bytes crossed to the host"))
}
