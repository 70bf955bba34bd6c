//! The work on boxes alone, for a million of them.

use amric_benches::{hierarchy, noise, tiles};
use amric_core::{BoxIndex, Coverage, IndexBox, Piece, plan_chunks};
use criterion::Criterion;

fn main() {
    let domain = IndexBox::with_shape([0; 3], [800; 3]);
    let mut fine = tiles(domain.refine([2; 3]), 12);
    fine.retain(|b| noise([b.lo[0], b.lo[1], b.lo[2], 0]) > 0.16);
    let hierarchy = hierarchy(3, domain, &[], vec![tiles(domain, 8), fine]);
    let level = &hierarchy.levels[0];
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    criterion.bench_function("million boxes/plan", |timer| {
        timer.iter(|| plan_chunks(level, 0..level.boxes.len()));
    });
    criterion.bench_function("million boxes/index", |timer| {
        timer.iter(|| BoxIndex::new(level.boxes.iter().copied()));
    });
    criterion.bench_function("million boxes/coverage", |timer| {
        timer.iter(|| {
            let coverage = Coverage::new(&hierarchy, 0);
            (0..level.boxes.len())
                .map(|b| coverage.of(&Piece::whole(level, b)).len())
                .sum::<usize>()
        });
    });
    let cube = IndexBox::with_shape([0; 3], [100; 3]);
    let diagonal = (0..200).map(|n| IndexBox::new([n; 3], [n; 3])).collect();
    let scattered = amric_benches::hierarchy(3, cube, &[], vec![vec![cube], diagonal]);
    criterion.bench_function("diagonal/coverage", |timer| {
        timer.iter(|| Coverage::new(&scattered, 0).of(&Piece::whole(&scattered.levels[0], 0)));
    });
    criterion.final_summary();
}
