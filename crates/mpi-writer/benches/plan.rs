//! Times the planner at the scale of a large run: `cargo bench -p amric-mpi-writer --bench plan`.

use amric_mpi_writer::study::Sizes;
use amric_mpi_writer::{Error, Options, Plan};
use std::time::{Duration, Instant};

const RANKS: usize = 4096;
const NODES: usize = 128;
const EXTENTS: usize = 1_000_000;
const UNCOMPRESSED_EXTENT: u64 = 8 << 20;
const REPEATS: usize = 5;

fn main() -> Result<(), Error> {
    let nodes: Vec<_> = (0..RANKS).map(|rank| rank * NODES / RANKS).collect();
    let mut pieces = Sizes::Clustered.pieces(EXTENTS, UNCOMPRESSED_EXTENT, 1);
    pieces.iter_mut().for_each(|piece| piece.rank = piece.rank * RANKS / EXTENTS);
    fastrand::Rng::with_seed(1).shuffle(&mut pieces);

    let mut best = Duration::MAX;
    let mut timed = || {
        let (pieces, start) = (pieces.clone(), Instant::now());
        Plan::new(pieces, &nodes, &Options::default()).inspect(|_| best = best.min(start.elapsed()))
    };
    let plan = (1..REPEATS).try_fold(timed()?, |_, _| timed())?;
    let loads = || plan.aggregators().iter().map(|aggregator| aggregator.bytes as f64);
    let imbalance = loads().fold(0.0, f64::max) * loads().len() as f64 / loads().sum::<f64>();
    println!("{EXTENTS} extents, {RANKS} ranks, {NODES} nodes: planned in {best:.1?}");
    println!("{} aggregators, {} rounds, imbalance {imbalance:.4}", loads().len(), plan.rounds());
    Ok(())
}
