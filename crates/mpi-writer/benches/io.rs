//! Runs the I/O studies in the target folder:
//!
//! ```sh
//! cargo bench -p mpi-writer --features mpi --bench io \
//!     --config 'target."cfg(all())".runner = "mpirun -n 4"'
//! ```

use mpi_writer::{Error, Team, study};

fn main() -> Result<(), Error> {
    let universe = mpi_writer::mpi::initialize().expect("MPI starts once");
    let team = Team::new(&universe.world());
    let report = study::run(&team, env!("CARGO_TARGET_TMPDIR").as_ref(), &Default::default())?;
    if team.rank() == 0 {
        print!("{report}");
    }
    Ok(())
}
