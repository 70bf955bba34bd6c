//! Which archive each input gets. Only rank 0 plans.

use super::search::{Thing, search};
use super::task::{REST, Rest, Role, Task, archive_name, real};
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result};
use crate::options::CompressOptions;
use crate::output::{check_folder, leftovers_in, make_folder};
use crate::source::Plotfile;
use amric_archive::chombo::{FileKind, is_being_written};
use amric_archive::format::Member;
use amric_plotfile::{FolderKind, folder_kind};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Plan {
    pub tasks: Vec<Task>,
    pub warnings: Vec<String>,
}

/// Whether `input` is a folder that no simulation wrote as one output, and so may be a run's.
pub fn may_be_run(input: &Path) -> bool {
    input.is_dir() && folder_kind(input) == FolderKind::Other
}

impl Plan {
    /// Plans the archives of `inputs` in `folder`, and makes that if all is well.
    pub fn new(inputs: &[PathBuf], folder: &Path, options: &CompressOptions) -> Result<Self> {
        check_folder(folder)?;
        let holds_input = inputs.iter().any(|input| real(input).parent() == Some(&real(folder)));
        if folder_kind(folder) == FolderKind::ParticlesOnly && !holds_input {
            let problem = "is an output of particles, which is never changed; name another with -o";
            return Err(Error::about(ErrorKind::Usage, folder, problem));
        }
        let (mut plan, mut seen) = (Self::default(), BTreeSet::new());
        for input in inputs.iter().filter(|input| seen.insert(real(input))) {
            // A pattern such as `plt*` also matches what an earlier command wrote.
            if inputs.len() > 1 && real(input) == real(folder) {
                plan.pass_over(input, "the folder of the archives");
                continue;
            }
            let resolved = real(input);
            let name = Path::new(input.file_name().or(resolved.file_name()).unwrap_or_default());
            let own_folder = if inputs.len() > 1 { folder.join(name) } else { folder.into() };
            if !(may_be_run(input) && plan.add_run(input, &own_folder, options)?) {
                let output = folder.join(archive_name(input, name));
                plan.tasks.push(Task { input: input.clone(), output, role: Role::Bounded });
            }
        }
        plan.pass_over_own_archives();
        plan.check_apart()?;
        make_folder(folder)?;
        let folders = plan.tasks.iter().filter_map(|task| task.output.parent());
        plan.warnings.extend(BTreeSet::from_iter(folders).into_iter().flat_map(leftovers_in));
        Ok(plan)
    }

    fn pass_over(&mut self, input: &Path, what: &str) {
        self.warnings.push(format!("{} is {what}, and was passed over", input.display()));
    }

    /// Drops the inputs that are archives of other inputs. Any other file of such a name stays.
    fn pass_over_own_archives(&mut self) {
        let outputs: BTreeSet<_> = self.tasks.iter().map(|task| real(&task.output)).collect();
        let is_own = |task: &mut Task| {
            outputs.contains(&real(&task.input))
                && task.input.is_file()
                && FileKind::of(&task.input) == FileKind::Archive
        };
        for task in self.tasks.extract_if(.., is_own).collect::<Vec<_>>() {
            self.pass_over(&task.input, "the archive of another input");
        }
    }

    fn check_apart(&self) -> Result<()> {
        let mut owners = HashMap::new();
        for Task { input, output, .. } in &self.tasks {
            if let Some(other) = owners.insert(real(output), input) {
                let [a, b, output] = [other, input, output].map(|path| path.display());
                return Err(Error::usage(format!("{a} and {b} would both become {output}")));
            }
        }
        Ok(())
    }

    /// Plans the archives of the run at `root` in `folder`, unless it proves to be no run.
    fn add_run(&mut self, root: &Path, folder: &Path, options: &CompressOptions) -> Result<bool> {
        let inner = real(folder).strip_prefix(real(root)).map(PathBuf::from).ok();
        if inner.is_some() && folder.exists() {
            check_only_archives(root, folder)?;
        }
        let (things, output) = (search(root, inner.as_deref())?, folder.join(REST));
        let earlier = Archive::open(&output).ok().and_then(|rest| rest.index.members.clone());
        if earlier.is_none() && !things.iter().any(|(_, thing)| thing.is_data()) {
            return Ok(false);
        }
        let mut members = Vec::new();
        for (name, thing) in things {
            let input = root.join(&name);
            if let Some(role) = self.role(&input, thing, options) {
                let archive = archive_name(&input, &name);
                self.tasks.push(Task { input, output: folder.join(&archive), role });
                members.push(Member { original: name, archive });
            }
        }
        let left_out = members.iter().map(|member| member.original.clone()).chain(inner).collect();
        // Plotfiles that were archived and then deleted still belong to the run.
        let is_gone = |member: &Member| root.join(&member.original).symlink_metadata().is_err();
        for member in earlier.into_iter().flatten().filter(is_gone) {
            let archive = folder.join(&member.archive);
            if !archive.exists() {
                self.warnings.push(format!(
                    "{} and its original are both missing; the run restores again once --force has \
                     taken it off the list",
                    archive.display()
                ));
            }
            members.extend((archive.exists() || !options.force).then_some(member));
        }
        members.sort();
        let role = Role::Rest(Rest { left_out, members });
        self.tasks.push(Task { input: root.into(), output, role });
        Ok(true)
    }

    /// How something in a run is archived, unless it goes with the rest.
    fn role(&mut self, path: &Path, thing: Thing, options: &CompressOptions) -> Option<Role> {
        let role = match thing {
            Thing::Folder(FolderKind::Checkpoint) => Role::Exact,
            Thing::Folder(_) | Thing::File(FileKind::Plotfile) => Role::Bounded,
            // It fails there, and is not taken for finished.
            Thing::File(kind) if kind != FileKind::Foreign && is_being_written(path) => {
                return Some(Role::Bounded);
            }
            Thing::Link if !path.exists() || path.is_file() => return None,
            Thing::Link => {
                let problem = "is a link to a folder, and only the link is archived";
                self.warnings.push(format!("{} {problem}", path.display()));
                return None;
            }
            Thing::File(_) | Thing::Special => return None,
        };
        let is_file = matches!(thing, Thing::File(_));
        if !(is_file || options.allow_incomplete) || (is_file && is_being_written(path)) {
            return Some(role);
        }
        match Plotfile::open(path) {
            Err(error) if error.kind() == ErrorKind::Input && options.allow_incomplete => {
                self.warnings.push(format!("kept as it is with the rest of the run: {error}"));
                None
            }
            // Such a file comes back with the same objects, but not the same bytes.
            Ok(plotfile)
                if options.is_exact() && plotfile.hdf5_file().is_some_and(|f| f.is_repacked()) =>
            {
                None
            }
            _ => Some(role),
        }
    }
}

/// The archives' folder is left out of the run that it lies in, so it must hold nothing else.
fn check_only_archives(root: &Path, folder: &Path) -> Result<()> {
    let is_other = |(_, thing): &(PathBuf, Thing)| *thing != Thing::File(FileKind::Archive);
    let Some((name, _)) = search(folder, None)?.into_iter().find(is_other) else { return Ok(()) };
    let (root, name) = (root.display(), name.display());
    let problem = format!("is a part of {root} that holds {name}; give the archives a new folder");
    Err(Error::about(ErrorKind::Usage, folder, problem))
}
