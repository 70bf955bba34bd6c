//! The library's front: the operations on whole files, with the threads that they share.

use crate::archive::Archive;
use crate::error::Result;
use crate::operations::bench::{self, CodecBenchmark};
use crate::operations::compress::{self, CompressReport};
use crate::operations::damage::{self, ParityInfo, RepairReport};
use crate::operations::decompress::{self, RestoreReport, SalvageReport};
use crate::operations::in_situ;
use crate::operations::recompress::recompress;
use crate::operations::run::{self, Batch, BatchItem, RunRestoreReport};
use crate::operations::sweep::{self, Trial};
use crate::operations::verify::{self, VerifyReport};
use crate::options::{CompressOptions, RestoreOptions};
use crate::pipeline::{Workers, lock};
use crate::progress::Progress;
use crate::ranks::Ranks;
use crate::source::{Plotfile, Snapshot};
use amric_archive::chombo::FileKind;
use std::path::Path;

/// Compresses, restores and verifies. With a given preset, its results never depend on its threads
/// or device.
pub struct Engine {
    pub(crate) workers: Workers,
}

/// What an engine's GPU has done since it was opened.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct DeviceReport {
    /// The GPU's name.
    pub name: String,
    /// Chunks encoded or decoded.
    pub chunks: u64,
    /// Those of them that the kernels do not cover, and the CPU coded.
    pub cpu_chunks: u64,
    /// The share of the shorter of kernel time and transfer time that the other hid. Times are
    /// taken only in benchmarks; elsewhere it is 0.
    pub overlap_ratio: f64,
}

impl Engine {
    /// An engine with this many threads; 0 means one for each core.
    pub fn cpu(threads: usize) -> Result<Self> {
        Ok(Self { workers: Workers::cpu(threads)? })
    }

    /// An engine that codes on a CUDA device, and reads and writes with `threads`. Devices are
    /// numbered round and round, so each rank of a node may pass its place there.
    pub fn cuda(device: usize, threads: usize) -> Result<Self> {
        Ok(Self { workers: Workers::cuda(device, threads)? })
    }

    /// A handle through which another thread can watch or cancel the work.
    pub fn progress(&self) -> Progress {
        self.workers.progress.clone()
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.workers.pool.current_num_threads()
    }

    /// What the GPU has done, if there is one.
    pub fn device_report(&self) -> Option<DeviceReport> {
        let backend = &lock(&self.workers.lanes[0]).backend;
        let (name, done) = (backend.device_name()?.to_owned(), backend.statistics());
        let (chunks, cpu_chunks) = (done.chunks, done.cpu_chunks);
        Some(DeviceReport { name, chunks, cpu_chunks, overlap_ratio: done.overlap_ratio() })
    }

    /// Compresses the plotfile at `input` into an archive at `output`, which appears only once it
    /// is whole and on the disk. If `input` is an archive, the bounds hold against its original.
    pub fn compress(
        &mut self,
        input: impl AsRef<Path>,
        output: impl AsRef<Path>,
        options: &CompressOptions,
    ) -> Result<CompressReport> {
        self.compress_on(&Ranks::alone(), input, output, options)
    }

    /// Collective: like [`compress`](Self::compress), with the work shared among `ranks`. The
    /// archive restores to the same values. Rank 0's `output` counts.
    pub fn compress_on(
        &mut self,
        ranks: &Ranks,
        input: impl AsRef<Path>,
        output: impl AsRef<Path>,
        options: &CompressOptions,
    ) -> Result<CompressReport> {
        let (input, output) = (input.as_ref(), output.as_ref());
        let is_archive = || Ok(input.is_file() && FileKind::of(input) == FileKind::Archive);
        if ranks.broadcast_flag(ranks.on_first(is_archive)? == Some(true)) {
            return recompress(&self.workers, ranks, input, output, options);
        }
        compress::compress(&self.workers, ranks, input, output, options)
    }

    /// Collective: gives the next input of `batch` its archive, and says what became of it; `None`
    /// if none was left. An input's failure is in its item, so an error is only an interruption.
    pub fn compress_next<'a>(
        &mut self,
        ranks: &Ranks,
        batch: &'a mut Batch,
    ) -> Result<Option<&'a BatchItem>> {
        batch.advance(&self.workers, ranks)
    }

    /// Collective: compresses the boxes of all `ranks` into an archive at rank 0's `output`, which
    /// appears only once it is whole and on the disk. A relative bound uses the range over all
    /// ranks. Keep the engine and the ranks for the next write, which then reuses their threads,
    /// buffers and GPU context.
    ///
    /// ```
    /// use amric::{Archive, Bound, BoxValues, CompressOptions, Engine, Ranks, Snapshot};
    /// use amric::{Hierarchy, IndexBox, Level, Precision};
    ///
    /// # let scratch = tempfile::tempdir()?;
    /// # let path = scratch.path().join("plt00010.h5");
    /// let domain = IndexBox::new([0; 3], [15; 3]);
    /// let level = Level {
    ///     domain,
    ///     boxes: vec![domain],
    ///     ghost: [0; 3],
    ///     nodal: [false; 3],
    ///     precision: Precision::F64,
    ///     cell_size: [1.0 / 16.0; 3],
    ///     step: 10,
    /// };
    /// let mut snapshot = Snapshot::new(Hierarchy {
    ///     dims: 3,
    ///     fields: vec!["density".into()],
    ///     time: 0.5,
    ///     prob_lo: [0.0; 3],
    ///     prob_hi: [1.0; 3],
    ///     coordinate_system: 0,
    ///     levels: vec![level],
    /// });
    /// // The simulation's array has two ghost cells on each side, which are skipped.
    /// let cells = domain.grow([2; 3]);
    /// let density = vec![1.25; cells.cells()];
    /// snapshot.add(0, 0, 0..1, BoxValues::host(cells, &density));
    ///
    /// let options = CompressOptions::new(Bound::Rel(1e-3));
    /// Engine::cpu(0)?.write(&Ranks::alone(), &snapshot, &path, &options)?;
    /// assert_eq!(Archive::open(&path)?.read_box::<f64>(0, 0, 0)?[[3, 2, 1]], 1.25);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write(
        &mut self,
        ranks: &Ranks,
        snapshot: &Snapshot<'_>,
        output: impl AsRef<Path>,
        options: &CompressOptions,
    ) -> Result<CompressReport> {
        in_situ::write(&self.workers, ranks, snapshot, output.as_ref(), options)
    }

    /// Restores an archive, or a part of it, at `output`, which appears only once it is whole and
    /// on the disk. A part comes with the notes beside `Header`, such as `job_info`, but with no
    /// particles or other folders.
    pub fn decompress(
        &mut self,
        archive: &Archive,
        output: impl AsRef<Path>,
        options: &RestoreOptions,
    ) -> Result<RestoreReport> {
        self.decompress_on(&Ranks::alone(), archive, output, options)
    }

    /// Collective: like [`decompress`](Self::decompress), with the work shared among `ranks`, which
    /// have each opened the archive. Rank 0's `output` counts.
    pub fn decompress_on(
        &mut self,
        ranks: &Ranks,
        archive: &Archive,
        output: impl AsRef<Path>,
        options: &RestoreOptions,
    ) -> Result<RestoreReport> {
        decompress::decompress(&self.workers, ranks, archive, output.as_ref(), options)
    }

    /// Collective: restores at `output` the run whose archives a [`Batch`] put into `folder`. It
    /// fails if one is missing, and `options` can choose no part or format.
    pub fn decompress_run(
        &mut self,
        ranks: &Ranks,
        folder: impl AsRef<Path>,
        output: impl AsRef<Path>,
        options: &RestoreOptions,
    ) -> Result<RunRestoreReport> {
        run::decompress_run(&self.workers, ranks, folder.as_ref(), output.as_ref(), options)
    }

    /// Restores all that is intact, or that its parity gives back, of an archive that is damaged or
    /// cut short. Lost cells become NaN, and lost particles and files are left out.
    pub fn salvage(
        &mut self,
        archive: impl AsRef<Path>,
        output: impl AsRef<Path>,
        options: &RestoreOptions,
    ) -> Result<SalvageReport> {
        decompress::salvage(&self.workers, archive.as_ref(), output.as_ref(), options)
    }

    /// Gives a sound archive of any version parity of this `share` of its size, in place of any that
    /// it has. A protected copy is written beside it, and takes its name only when it is whole.
    pub fn protect(&mut self, archive: impl AsRef<Path>, share: f64) -> Result<ParityInfo> {
        let (path, progress) = (archive.as_ref(), &self.workers.progress);
        self.workers.install(|| damage::protect(progress, path, share))
    }

    /// Rebuilds an archive from its parity at `output`, where `force` lets it replace another. If the
    /// damage is too much, the output is the best that can be made, and the report says so.
    pub fn repair(
        &mut self,
        archive: impl AsRef<Path>,
        output: impl AsRef<Path>,
        force: bool,
    ) -> Result<RepairReport> {
        let (path, output) = (archive.as_ref(), output.as_ref());
        self.workers.install(|| damage::repair(&self.workers.progress, path, output, force))
    }

    /// Like [`verify`](Self::verify) with no original, for an archive that may be too damaged to open.
    pub fn audit(&mut self, archive: impl AsRef<Path>) -> Result<VerifyReport> {
        let path = archive.as_ref();
        self.workers.install(|| verify::audit(&self.workers, path))
    }

    /// Decodes all of an archive, and if there is an `original`, compares the two. Damage and
    /// broken bounds are in the report; an error means that the check could not be made.
    pub fn verify(
        &mut self,
        original: Option<&Plotfile>,
        archive: &Archive,
    ) -> Result<VerifyReport> {
        self.workers.install(|| verify::compare(&self.workers, &Ranks::alone(), original, archive))
    }

    /// Compresses and restores the named `fields`, or all if there are none, with each of the
    /// `trials`. It reads the values twice however many trials there are, and writes nothing.
    pub fn sweep(
        &mut self,
        plotfile: &Plotfile,
        trials: &[CompressOptions],
        fields: &[String],
    ) -> Result<Vec<Trial>> {
        self.workers.install(|| sweep::sweep(&self.workers, plotfile, trials, fields))
    }

    /// Loads a plotfile, times compressing and restoring it in memory, and checks the result.
    /// The times hold all that a file's do except reading and writing: planning, range scans,
    /// tuning, checksums and refilling dropped cells.
    pub fn bench_codec(
        &mut self,
        plotfile: &Plotfile,
        options: &CompressOptions,
    ) -> Result<CodecBenchmark> {
        self.workers.install(|| bench::time_codec(&self.workers, plotfile, options))
    }
}
