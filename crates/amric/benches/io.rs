//! Runs `amric bench io` in the target folder:
//!
//! ```sh
//! cargo bench -p amric --features mpi --bench io \
//!     --config 'target."cfg(all())".runner = "mpirun -n 4"'
//! ```

use amric::internal::{IoBench, bench_io};
use amric::{Bound, CompressOptions, Engine, Ranks, mpi};

fn main() -> amric::Result<()> {
    let (universe, _) =
        mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts");
    let ranks = Ranks::new(&universe.world());
    let bench = IoBench {
        folder: env!("CARGO_TARGET_TMPDIR").as_ref(),
        bytes_per_rank: 64 << 20,
        repeats: 3,
        plotfile: None,
        options: CompressOptions::new(Bound::Rel(1e-3)),
    };
    let report = bench_io(&mut ranks.agree(Engine::cpu(ranks.threads()))?, &ranks, &bench)?;
    if ranks.rank() == 0 {
        print!("{report}");
    }
    Ok(())
}
