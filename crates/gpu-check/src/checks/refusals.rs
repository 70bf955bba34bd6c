//! Damaged chunks and wrong arguments get errors, and leave the device usable.

use super::shapes::one_chunk;
use crate::case::{Case, Setup, boxes, noise, wave};
use crate::compare::{both_ways, decoding, upload};
use crate::outcome::{Result, ensure};
use amric_backend::{Backend, Cpu, DecodeJob, DeviceSlice, EncodeJob, Error, Target, Values};
use amric_core::{Precision, View};
use amric_gpu::Cuda;
use amric_kernels::{Bound, Layout, Preset};

pub fn damage(cuda: &mut Cuda) -> Result {
    let field = |cell| match noise(5, cell) {
        rare if rare < 0.004 => f64::NAN,
        rare if rare < 0.008 => 1e3 * rare,
        _ => wave(cell).max(0.1),
    };
    let layout = Layout::new(boxes(&[[21, 13, 7], [5, 3, 3]]))?;
    let case = Case::rounded(Precision::F32, layout, Setup { ghost: 0, bound: 4e-3 }, &field);
    damage_everywhere(cuda, &case, 100)
}

/// Changes every byte of a chunk under a matching checksum. The device must agree with the CPU on
/// which results are errors, and on the values of the others. Each must be over `least` results.
pub fn damage_everywhere(cuda: &mut Cuda, case: &Case, least: usize) -> Result {
    let whole = both_ways(cuda, std::slice::from_ref(case))?.remove(0).bytes;
    let body = &whole[..whole.len() - size_of::<u32>()];
    let mut chunks = vec![Vec::new(), body.to_vec(), whole.clone()];
    for (at, flip) in (0..body.len()).flat_map(|at| [(at, 1 << (at % 8)), (at, 0xff)]) {
        let mut chunk = body.to_vec();
        chunk[at] ^= flip;
        chunk.extend(crc32fast::hash(&chunk).to_le_bytes());
        chunks.push(chunk);
    }
    let pairs: Vec<_> = chunks.iter().map(|chunk| (case, &chunk[..])).collect();
    let errors = decoding(cuda, &pairs)?.iter().filter(|result| result.is_err()).count();
    ensure(errors > least && errors < pairs.len() - least, || {
        format!("{errors} of {} failed", pairs.len())
    })
}

fn refused<T>(result: std::result::Result<T, Error>, reason: &str) -> Result {
    let message = result.err().map_or("nothing".into(), |error| error.to_string());
    ensure(message.contains(reason), || format!("expected \"{reason}\", but got \"{message}\""))
}

pub fn misuse(cuda: &mut Cuda) -> Result {
    let case = Case::rounded(
        Precision::F64,
        Layout::new(boxes(&[[9, 9, 9]]))?,
        Setup { ghost: 0, bound: 1e-3 },
        &wave,
    );
    let (_memory, addresses) = upload(cuda, [&case.words].into_iter())?;
    // SAFETY: each address is in the memory above, which nothing writes, or is refused.
    let at = |address| unsafe { case.on_device(address) };
    for job in [case.on_host(), at(addresses[0])] {
        let mut wrong = job.clone();
        wrong.settings.preset = Preset::Balanced;
        refused(cuda.encode(&[job.clone(), wrong]), "only the preset `fast`")?;
        let mut wrong = job.clone();
        wrong.settings.bound = Bound::Abs(f64::NAN);
        refused(cuda.encode(&[wrong]), "a bound must be")?;
        let layout = &Layout::new(boxes(&[[9, 9, 8]]))?;
        refused(cuda.encode(&[EncodeJob { layout, ..job }]), "not those of the layout")?;
    }
    let region = case.layout.boxes()[0];
    let short = View { region, values: &[0.0; 700][..], row_stride: 9, plane_stride: 81 };
    let job = EncodeJob { values: Values::F64(vec![short]), ..case.on_host() };
    refused(cuda.encode(&[job]), "not those of the layout")?;

    let chunk = &cuda.encode(&[case.on_host()])?[0].bytes;
    let pointers = [
        (case.words.as_ptr().addr() as u64, "not memory that CUDA has allocated"),
        (0, "not memory that CUDA has allocated"),
        (addresses[0] + 4, "not aligned"),
        (addresses[0] + 8, "past the end of its allocation"),
    ];
    for (address, reason) in pointers {
        refused(cuda.encode(&[at(address)]), reason)?;
        refused(cuda.ranges(&[&at(address).values]), reason)?;
        // SAFETY: the slice is refused.
        let target =
            Target::Device(Precision::F64, unsafe { DeviceSlice::new(address, region.cells()) });
        refused(cuda.decode(&mut [DecodeJob { chunk, target }]), reason)?;
    }
    refused(Cpu::new(1)?.encode(&[at(addresses[0])]), "needs the CUDA back end")?;
    refused(Cuda::open(Cuda::device_count()?, 1), "there is no CUDA device")?;
    if Cuda::device_count()? > 1 {
        let mut second = Cuda::open(1, 1)?;
        refused(second.encode(&[at(addresses[0])]), "belongs to another device")?;
        one_chunk(&mut second)?;
    }
    refused(cuda.allocate(1 << 50), "of device memory are needed")?;
    one_chunk(cuda)
}
