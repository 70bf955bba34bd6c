//! Compresses one input after another, carrying on past failures and over what is done already.

use super::plan::{Plan, may_be_run};
use super::report::{BatchItem, BatchReport, BatchStatus, Sizes};
use super::rest;
use super::task::{self, Role, Task, real};
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result};
use crate::operations::compress::{Label, compress_opened};
use crate::operations::resume;
use crate::options::CompressOptions;
use crate::output::{make_folder, parent};
use crate::pipeline::Workers;
use crate::ranks::Ranks;
use crate::source::Plotfile;
use amric_archive::chombo::FileKind;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Plotfiles and folders of whole runs, on their way into a folder of archives.
///
/// A run's folder gives an archive for each plotfile in it, however deep, an exact one for each
/// checkpoint, and one more for all the rest. An input that has its archive already is skipped.
///
/// ```
/// use amric::{Batch, Bound, CompressOptions, Engine, Ranks};
///
/// # let scratch = tempfile::tempdir()?;
/// # let run = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/hdf5");
/// # let archives = scratch.path().join("archives");
/// let (mut engine, ranks) = (Engine::cpu(0)?, Ranks::alone());
/// let mut batch = Batch::new(&ranks, &[run], &archives, &CompressOptions::new(Bound::Rel(1e-3)))?;
/// while let Some(item) = engine.compress_next(&ranks, &mut batch)? {
///     println!("{}: {:?}", item.input, item.status);
/// }
/// assert_eq!(batch.report().totals.failed, 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Batch {
    tasks: Vec<Task>,
    /// Every input, with links resolved.
    inputs: HashSet<PathBuf>,
    options: CompressOptions,
    report: BatchReport,
}

/// What to do with an input.
enum Verdict {
    Compress { replace: bool },
    Skip(Sizes),
}

impl Batch {
    /// Collective: plans the archives of rank 0's `inputs` in its `folder`, which is made if need be.
    pub fn new(
        ranks: &Ranks,
        inputs: &[impl AsRef<Path>],
        folder: impl AsRef<Path>,
        options: &CompressOptions,
    ) -> Result<Self> {
        let inputs: Vec<_> = inputs.iter().map(|input| input.as_ref().into()).collect();
        let plan = ranks.on_first(|| Plan::new(&inputs, folder.as_ref(), options))?;
        let Plan { tasks, warnings } = plan.unwrap_or_default();
        Ok(Self {
            inputs: tasks.iter().map(|task| real(&task.input)).collect(),
            tasks: task::broadcast(ranks, &tasks),
            options: options.clone(),
            report: BatchReport { warnings, ..BatchReport::default() },
        })
    }

    /// Collective: whether `output` stands for a folder of archives and not for one archive. It does
    /// for several inputs, if it is a folder or ends in `/`, and for a run unless it ends in `.h5`.
    pub fn is_meant(ranks: &Ranks, inputs: &[impl AsRef<Path>], output: impl AsRef<Path>) -> bool {
        let output = output.as_ref();
        let is_folder = output.is_dir() || output.to_string_lossy().ends_with('/');
        let is_archive = output.extension().is_some_and(|extension| extension == "h5");
        ranks.broadcast_flag(match inputs {
            [input] => is_folder || (!is_archive && may_be_run(input.as_ref())),
            _ => true,
        })
    }

    /// The input whose turn comes next, if any is left.
    pub fn next_input(&self) -> Option<&Path> {
        self.tasks.get(self.report.files.len()).map(|task| task.input.as_path())
    }

    /// What has been done so far. The warnings and the sizes of skipped inputs are only rank 0's.
    pub fn report(&self) -> &BatchReport {
        &self.report
    }

    /// Collective: see [`Engine::compress_next`](crate::Engine::compress_next).
    pub(crate) fn advance(
        &mut self,
        workers: &Workers,
        ranks: &Ranks,
    ) -> Result<Option<&BatchItem>> {
        let Some(task) = self.tasks.get(self.report.files.len()) else { return Ok(None) };
        let (status, sizes) = match self.perform(workers, ranks, task) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            Err(error) => (BatchStatus::Failed { error: error.to_string() }, Sizes::default()),
            Ok(done) => done,
        };
        let [input, output] = [&task.input, &task.output].map(|path| path.display().to_string());
        self.report.add(BatchItem { input, output, status }, sizes);
        Ok(self.report.files.last())
    }

    fn perform(
        &self,
        workers: &Workers,
        ranks: &Ranks,
        task: &Task,
    ) -> Result<(BatchStatus, Sizes)> {
        let mut options = match task.role {
            Role::Bounded => self.options.clone(),
            Role::Exact | Role::Rest(_) => self.options.exact(),
        };
        let input = ranks.each(workers, || workers.progress.check().and_then(|()| task.open()))?;
        match self.review(workers, ranks, task, &input, &options)? {
            Verdict::Skip(sizes) => {
                return Ok((BatchStatus::Skipped { verified: options.verify }, sizes));
            }
            Verdict::Compress { replace } => options.force = replace,
        }
        let mut label = Label::new(Some(&task.input), &options);
        if let Role::Rest(rest) = &task.role {
            label.members = Some(rest.members.clone());
        }
        let mut report = compress_opened(workers, ranks, &input, &task.output, &options, &label)?;
        // Leftovers in the folder are named once for all.
        report.warnings.retain(|warning| !self.report.warnings.contains(warning));
        let sizes = Sizes {
            input: report.input_bytes,
            archive: report.archive_bytes,
            side: report.side_bytes,
            stored_side: report.stored_side_bytes,
        };
        Ok((BatchStatus::Compressed { report: report.into() }, sizes))
    }

    /// Makes the folder of `output`, and says whether an archive is there already.
    fn prepare_place(&self, output: &Path) -> Result<bool> {
        make_folder(parent(output))?;
        if self.inputs.contains(&real(output)) {
            let problem =
                "is an input too, so it is not replaced; give the archives another folder";
            return Err(Error::about(ErrorKind::Exists, output, problem));
        }
        Ok(output.is_file() && FileKind::of(output) == FileKind::Archive)
    }

    /// Collective: looks at what has the name of the task's archive.
    fn review(
        &self,
        workers: &Workers,
        ranks: &Ranks,
        task: &Task,
        input: &Plotfile,
        options: &CompressOptions,
    ) -> Result<Verdict> {
        let (output, compress) = (&task.output, Verdict::Compress { replace: options.force });
        let has_archive = ranks.first(workers, || self.prepare_place(output))?;
        if !ranks.broadcast_flag(has_archive == Some(true)) {
            return Ok(compress);
        }
        let archive = match ranks.each(workers, || Archive::open(output)) {
            Err(_) if options.force => return Ok(compress),
            opened => opened?,
        };
        match &task.role {
            Role::Rest(rest) => {
                match rest::is_current(workers, ranks, rest, input, &archive, options.force) {
                    Ok(true) => drop(ranks.first(workers, || input.check_unchanged())?),
                    Err(error) if !(options.force && error.kind() == ErrorKind::Damaged) => {
                        return Err(error);
                    }
                    _ => return Ok(Verdict::Compress { replace: true }),
                }
            }
            _ if options.force => return Ok(compress),
            _ => resume::check_done(workers, ranks, input, &archive, options)?,
        }
        let sizes = ranks.first(workers, || archive.info())?.map(|info| Sizes {
            input: input.total_bytes(),
            archive: info.bytes,
            side: info.side_bytes,
            stored_side: info.archive.map_or(0, |archive| archive.stored_side_bytes),
        });
        Ok(Verdict::Skip(sizes.unwrap_or_default()))
    }
}
