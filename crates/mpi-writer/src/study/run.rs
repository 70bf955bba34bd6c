//! Times each workload with each method, and checks what was written.

use super::report::{Config, Method, Report, Row};
use super::workload::{Sizes, replicated_grid};
use crate::error::Error;
use crate::parallel::{Extent, SharedFile, Team, reserve};
use crate::plan::{MAX_CALL_BYTES, Piece};
use crate::statistics::Statistics;
use mpi::topology::SimpleCommunicator;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const GRID_METHODS: [Method; 4] =
    [Method::Independent, Method::Collective, Method::Aggregated, Method::TwoPhase];
const SIZES_METHODS: [Method; 4] =
    [Method::FilePerRank, Method::Independent, Method::Collective, Method::TwoPhase];
const BYTES_PER_RANK: std::ops::RangeInclusive<u64> = 1 << 10..=1 << 40;
const CHECK_BYTES: usize = 1 << 20;

/// Collective: runs both studies in `folder`, and gives every rank the same report. All ranks pass
/// the same arguments.
///
/// It needs `bytes_per_rank` of disk and twice that of memory for each rank. Every file is read back
/// and compared, outside the timing, and then removed; no existing file is touched.
pub fn run(team: &Team, folder: &Path, config: &Config) -> Result<Report, Error> {
    if config.repeats == 0 || !BYTES_PER_RANK.contains(&config.bytes_per_rank) {
        return Err(Error::Usage("a study needs at least 1 repeat, and 1 KiB to 1 TiB per rank"));
    }
    let (ranks, Config { bytes_per_rank, seed, .. }) = (team.size(), *config);
    let alone = Team::new(&SimpleCommunicator::self_comm());
    let bench = Bench { team, alone, folder, config };
    let mut rows =
        bench.rows("grid", &replicated_grid(ranks, bytes_per_rank, seed), GRID_METHODS)?;
    for sizes in Sizes::ALL {
        let levels = [sizes.pieces(ranks, bytes_per_rank, seed)];
        rows.extend(bench.rows(sizes.name(), &levels, SIZES_METHODS)?);
    }
    Ok(Report { ranks, nodes: team.node_count(), config: *config, rows })
}

struct Bench<'a> {
    team: &'a Team,
    /// This rank by itself, for a file of its own.
    alone: Team,
    folder: &'a Path,
    config: &'a Config,
}

impl Bench<'_> {
    fn rows(
        &self,
        workload: &'static str,
        levels: &[Vec<Piece>],
        methods: [Method; 4],
    ) -> Result<Vec<Row>, Error> {
        let rank = self.team.rank();
        let is_own = |piece: &&Piece| piece.rank == rank;
        let total = levels.iter().flatten().filter(is_own).map(|piece| piece.length).sum();
        let data = self.team.agree(noise(total, rank as u64))?;
        let extents = levels.iter().map(Vec::len).sum();

        let row = |method| {
            let mut rest = &data[..];
            let mut extent = |piece: &Piece| {
                let bytes;
                (bytes, rest) = rest.split_at(piece.length as usize);
                Extent {
                    offset: if method == Method::FilePerRank { 0 } else { piece.offset },
                    bytes,
                }
            };
            let own = levels.iter().map(|l| l.iter().filter(is_own).map(&mut extent).collect());
            let own: Vec<Vec<_>> = own.collect();
            let (mut best, statistics) = self.time(method, &own)?;
            for _ in 1..self.config.repeats {
                best = best.min(self.time(method, &own)?.0);
            }
            let seconds = best.as_secs_f64();
            let mb_per_s = statistics.bytes as f64 / seconds / 1e6;
            Ok(Row { workload, method, extents, seconds, mb_per_s, statistics })
        };
        methods.into_iter().map(row).collect()
    }

    fn time(
        &self,
        method: Method,
        levels: &[Vec<Extent>],
    ) -> Result<(Duration, Statistics), Error> {
        let owner = if method == Method::FilePerRank { self.team.rank() } else { 0 };
        let path = self.folder.join(format!("amric-bench-io.{owner}"));
        let created = (owner == self.team.rank()).then(|| Scratch::create(&path)).transpose();
        // Agreeing also starts all ranks together.
        let _scratch = self.team.agree(created)?;

        let start = Instant::now();
        let statistics = if method == Method::FilePerRank {
            self.team.combine(&self.team.agree(self.write(&self.alone, &path, method, levels))?)
        } else {
            self.write(self.team, &path, method, levels)?
        };
        let slowest = Duration::from_nanos(self.team.max(start.elapsed().as_nanos() as u64));

        let checked = check(&path, &levels.concat());
        self.team
            .agree(checked.map_err(|e| format!("cannot read back {}: {e}", path.display())))?;
        Ok((slowest, statistics))
    }

    fn write(
        &self,
        team: &Team,
        path: &Path,
        method: Method,
        levels: &[Vec<Extent>],
    ) -> Result<Statistics, Error> {
        let mut file = SharedFile::open(team, path)?;
        for extents in levels {
            match method {
                Method::FilePerRank | Method::Independent => file.write_independent(extents)?,
                Method::Collective => file.write_one_by_one(extents)?,
                Method::Aggregated => file.write_aggregated(extents, MAX_CALL_BYTES)?,
                Method::TwoPhase => file.write_two_phase(extents, &self.config.two_phase)?,
            }
        }
        file.close()
    }
}

/// Bytes that no file system can compress.
fn noise(bytes: u64, seed: u64) -> Result<Vec<u8>, String> {
    let mut data = reserve(bytes)?;
    data.resize(bytes as usize, 0);
    fastrand::Rng::with_seed(seed).fill(&mut data);
    Ok(data)
}

fn check(path: &Path, extents: &[Extent<'_>]) -> io::Result<()> {
    let (file, mut buffer) = (File::open(path)?, vec![0; CHECK_BYTES]);
    for extent in extents {
        let offsets = (extent.offset..).step_by(CHECK_BYTES);
        for (written, offset) in extent.bytes.chunks(CHECK_BYTES).zip(offsets) {
            let read = &mut buffer[..written.len()];
            file.read_exact_at(read, offset)?;
            if read != written {
                return Err(io::Error::other(format!("wrong bytes after offset {offset}")));
            }
        }
    }
    Ok(())
}

/// A new file that is removed again.
struct Scratch(PathBuf);

impl Scratch {
    fn create(path: &Path) -> Result<Self, String> {
        File::create_new(path).map_err(|e| format!("cannot create {}: {e}", path.display()))?;
        Ok(Self(path.to_owned()))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // If this fails, so does the next `create`, which names the file.
        let _ = std::fs::remove_file(&self.0);
    }
}
