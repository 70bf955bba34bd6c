//! The particle codec on one nearly full chunk: a displaced lattice whose order is partly shuffled.

use amric_benches::noise;
use amric_core::Precision;
use amric_particles::{Bound, Decoder, Encoder, Geometry, Layout, Order, Settings};
use criterion::{Criterion, Throughput};

const SIDE: i64 = 50;
const LAYOUT: Layout =
    Layout { ints: 2, reals: 7, dims: 3, precision: Precision::F32, packed_ids: false };

/// Position, mass and velocity.
fn reals(id: i64) -> [f32; 7] {
    let point = [id % SIDE, id / SIDE % SIDE, id / (SIDE * SIDE)].map(|i| i as f64 + 0.5);
    let flow = [0, 1, 2].map(|axis| {
        (0.2 * (point[axis] + point[(axis + 1) % 3])).sin() + 0.2 * noise([id, axis as i64, 0, 0])
    });
    let [x, y, z] = [0, 1, 2].map(|axis| point[axis] + 0.4 * flow[axis]);
    [x, y, z, 1.0, flow[0], flow[1], flow[2]].map(|real| real as f32)
}

fn rows() -> Vec<u8> {
    let mut ids: Vec<_> = (0..SIDE.pow(3)).collect();
    // As in AMReX, the last particle takes the place of one that leaves.
    let left: Vec<_> = (0..ids.len() / 10).map(|n| ids.swap_remove(8 * n + n * n % 7)).collect();
    ids.extend(left);
    let ints = ids.iter().flat_map(|&id| [id as i32 + 1, 0]).flat_map(i32::to_le_bytes);
    ints.chain(ids.iter().flat_map(|&id| reals(id)).flat_map(f32::to_le_bytes)).collect()
}

fn main() {
    let (rows, runs) = (rows(), [SIDE.pow(3) as usize]);
    let geometry = Geometry { lo: [0.0; 3], hi: [SIDE as f64; 3], cell_sizes: vec![[1.0; 3]] };
    let bounded = [&[Bound::Abs(1e-2); 3][..], &[Bound::Exact], &[Bound::Abs(2e-3); 3]].concat();
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("particles");
    group.throughput(Throughput::Bytes(rows.len() as u64));
    for (name, bounds, order) in [
        ("bounded", &bounded[..], Order::Keep),
        ("order dropped", &bounded[..], Order::Drop),
        ("exact", &[Bound::Exact; 7][..], Order::Keep),
    ] {
        let settings = Settings { bounds, geometry: Some(&geometry), order };
        let (mut encoder, mut chunk) = (Encoder::default(), Vec::new());
        let mut encode = || {
            chunk.clear();
            encoder.encode(&LAYOUT, &runs, &rows, &settings, &mut chunk).expect("a valid chunk")
        };
        encode();
        group.bench_function(format!("{name}/encode"), |timer| timer.iter(&mut encode));
        let (mut decoder, mut restored) = (Decoder::default(), Vec::new());
        group.bench_function(format!("{name}/decode"), |timer| {
            timer.iter(|| decoder.decode(&chunk, &mut restored).expect("a sound chunk"));
        });
    }
    group.finish();
    criterion.final_summary();
}
