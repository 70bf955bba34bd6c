//! From a run's archives back to its folder.

use super::search::archives_under;
use super::task::REST;
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result};
use crate::operations::decompress::{RestoreReport, decompress};
use crate::options::{RestoreOptions, Selection};
use crate::output::{leftovers, parent};
use crate::pipeline::Workers;
use crate::ranks::Ranks;
use amric_archive::format::Member;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// What restoring a run came to.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct RunRestoreReport {
    /// The plotfiles and checkpoints, by their paths in the run's folder.
    pub restored: Vec<String>,
    /// The size of their fields' values.
    pub raw_bytes: u64,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
}

/// Collective: see [`Engine::decompress_run`](crate::Engine::decompress_run).
pub fn decompress_run(
    workers: &Workers,
    ranks: &Ranks,
    folder: &Path,
    output: &Path,
    options: &RestoreOptions,
) -> Result<RunRestoreReport> {
    let (rest, members) = ranks.each(workers, || open_rest(folder, options))?;
    let warnings = ranks.first(workers, || check_all_there(folder, &members))?.unwrap_or_default();
    let mut report = RunRestoreReport { warnings, ..RunRestoreReport::default() };
    ranks.staged_plotfile(output, options.force, Some(folder), |draft| {
        let whole = RestoreOptions::default();
        decompress(workers, ranks, &rest, draft, &whole)?;
        for Member { original, archive } in &members {
            let archive = ranks.each(workers, || Archive::open(folder.join(archive)))?;
            ranks.first(workers, || make_way(draft, original, rest.path()))?;
            let RestoreReport { raw_bytes, warnings, .. } =
                decompress(workers, ranks, &archive, &draft.join(original), &whole)?;
            let name = original.display().to_string();
            report.warnings.extend(warnings.iter().map(|warning| format!("{name}: {warning}")));
            report.raw_bytes += raw_bytes;
            report.restored.push(name);
        }
        Ok(())
    })?;
    report.warnings.extend(leftovers(output));
    Ok(report)
}

fn open_rest(folder: &Path, options: &RestoreOptions) -> Result<(Archive, Vec<Member>)> {
    let Selection { fields, max_level, species } = &options.selection;
    if options.format.is_some() || fields.is_some() || max_level.is_some() || species.is_some() {
        let problem =
            "is a folder, and a run is restored whole; name one archive to restore a part";
        return Err(Error::about(ErrorKind::Usage, folder, problem));
    }
    let no_run = || {
        let problem = format!(
            "has no {REST} that lists the archives of a run; other archives are restored one by one"
        );
        Error::about(ErrorKind::Input, folder, problem)
    };
    let path = Some(folder.join(REST)).filter(|path| path.exists()).ok_or_else(no_run)?;
    let rest = Archive::open(path)?;
    let members = rest.index.members.clone().ok_or_else(no_run)?;
    Ok((rest, members))
}

/// Fails if an archive of the run is missing, and warns of those that are not the run's.
fn check_all_there(folder: &Path, members: &[Member]) -> Result<Vec<String>> {
    let names = members.iter().map(|member| member.archive.as_path());
    let missing = names.clone().filter(|name| !folder.join(name).exists());
    let missing: Vec<_> = missing.map(|name| name.display().to_string()).collect();
    if !missing.is_empty() {
        let problem = format!("lacks these archives of its run: {}", missing.join(", "));
        return Err(Error::about(ErrorKind::Input, folder, problem));
    }
    let listed: HashSet<_> = names.chain([Path::new(REST)]).collect();
    let others = archives_under(folder)?.into_iter().filter(|name| !listed.contains(&**name));
    let warn = |name: PathBuf| {
        format!("{} is not on the run's list, and was not restored", folder.join(name).display())
    };
    Ok(others.map(warn).collect())
}

/// Makes the folders above a member. The archive at `list` may have put a link there, which must
/// not lead out of `draft`.
fn make_way(draft: &Path, member: &Path, list: &Path) -> Result<()> {
    if member.ancestors().any(|above| draft.join(above).is_symlink()) {
        return Err(Error::damaged(list, format!("it lists {} inside a link", member.display())));
    }
    let path = draft.join(member);
    std::fs::create_dir_all(parent(&path)).map_err(Error::io(&path))
}
