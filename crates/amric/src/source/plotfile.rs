//! An uncompressed plotfile of either format, open to read.

use super::hdf5_file::Hdf5File;
use crate::error::{Error, ErrorKind, Result};
use crate::options::{Format, fields_named};
use crate::pipeline::{Buffer, Job, Source, packed_values};
use amric_archive::format::{Origin, Subject};
use amric_backend::Values;
use amric_core::{Hierarchy, IndexBox, Level, Piece, Precision, Range};
use amric_plotfile::{Files, Folder, FolderKind, Left, Mesh, Particles, Portion, folder_kind};
use std::path::{Path, PathBuf};

/// An uncompressed plotfile: AMReX's native folder, or an HDF5 file from AMReX or Chombo. A native
/// checkpoint, or an output with only particles, opens as a plotfile with no fields and no boxes.
pub struct Plotfile {
    path: PathBuf,
    form: Form,
    /// The names of the fields that its hierarchy leaves out.
    omitted: Vec<String>,
}

// Nothing in it changes once it is open. Only the errors that it keeps, of the parts that it could
// not parse, hide that from the compiler.
impl std::panic::UnwindSafe for Plotfile {}
impl std::panic::RefUnwindSafe for Plotfile {}

enum Form {
    /// A folder, and the hierarchy that stands in if it has no mesh of its own.
    Folder(Box<Folder>, Hierarchy),
    File(Box<Hdf5File>),
}

impl Plotfile {
    /// Opens a plotfile, and checks that the files of its own mesh hold all that its headers promise.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.metadata().map_err(Error::io(path))?.is_dir() {
            return Ok(Self {
                path: path.into(),
                form: Form::File(Hdf5File::open(path)?.into()),
                omitted: Vec::new(),
            });
        }
        if folder_kind(path) == FolderKind::Other {
            let problem = if path.join("Header").exists() {
                "has a Header that is neither a plotfile's nor a checkpoint's"
            } else {
                "has no Header, so it is not a plotfile, or it is still being written"
            };
            return Err(Error::about(ErrorKind::Input, path, problem));
        }
        Ok(Self::of_folder(path, Folder::open(path)?))
    }

    /// Opens all that is in `root` but the paths that are `left_out`, as side bytes.
    pub(crate) fn open_remainder(root: &Path, left_out: &[PathBuf]) -> Result<Self> {
        Ok(Self::of_folder(root, Folder::open_remainder(root, left_out)?))
    }

    fn of_folder(path: &Path, folder: Folder) -> Self {
        Self {
            path: path.into(),
            form: Form::Folder(folder.into(), blank_hierarchy()),
            omitted: Vec::new(),
        }
    }

    /// The same plotfile without the fields that have these names, if it is a folder and has any.
    pub(crate) fn without(&self, names: &[String]) -> Result<Option<Self>> {
        let all = &self.hierarchy().fields;
        let kept: Vec<_> = (0..all.len()).filter(|&field| !names.contains(&all[field])).collect();
        if kept.len() == all.len() || self.folder().is_none() {
            return Ok(None);
        }
        let folder = Folder::open(&self.path)?;
        self.check_unchanged()?;
        let folder = folder.keep_fields(&kept)?;
        Ok(Some(Self { omitted: names.into(), ..Self::of_folder(&self.path, folder) }))
    }

    /// The levels, fields and geometry.
    pub fn hierarchy(&self) -> &Hierarchy {
        match &self.form {
            Form::Folder(folder, blank) => folder.main().map_or(blank, |main| &main.hierarchy),
            Form::File(file) => &file.hierarchy,
        }
    }

    /// The number of the first field with this name.
    pub fn field(&self, name: &str) -> Result<usize> {
        Ok(fields_named(self.hierarchy(), name)?[0])
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn format(&self) -> Format {
        match self.form {
            Form::Folder(..) => Format::Plotfile,
            Form::File(_) => Format::Hdf5,
        }
    }

    pub(crate) fn folder(&self) -> Option<&Folder> {
        match &self.form {
            Form::Folder(folder, _) => Some(folder),
            Form::File(_) => None,
        }
    }

    pub(crate) fn hdf5_file(&self) -> Option<&Hdf5File> {
        match &self.form {
            Form::Folder(..) => None,
            Form::File(file) => Some(file),
        }
    }

    pub(crate) fn subject(&self) -> Subject {
        match self.folder() {
            Some(folder) if folder.main().is_none() => match folder.kind() {
                FolderKind::Checkpoint => Subject::Checkpoint,
                FolderKind::Species | FolderKind::ParticlesOnly => Subject::Particles,
                FolderKind::Plotfile | FolderKind::Unfinished | FolderKind::Other => Subject::Files,
            },
            _ => Subject::Plotfile,
        }
    }

    /// The MultiFabs beside its own mesh.
    pub(crate) fn extras(&self) -> &[Mesh] {
        self.folder().map_or(&[], Folder::extras)
    }

    pub(crate) fn all_particles(&self) -> &[Particles] {
        self.folder().map_or(&[], Folder::particles)
    }

    /// The species and MultiFabs that cannot be read, and so stay side bytes.
    pub(crate) fn unread(&self) -> &[Left] {
        self.folder().map_or(&[], Folder::left)
    }

    pub(crate) fn total_bytes(&self) -> u64 {
        match &self.form {
            Form::Folder(folder, _) => folder.total_bytes(),
            Form::File(file) => file.bytes(),
        }
    }

    /// The files that the [origin](Self::origin) speaks of.
    pub(crate) fn files(&self) -> &Files {
        match &self.form {
            Form::Folder(folder, _) => folder.files(),
            Form::File(file) => &file.storage.files,
        }
    }

    /// The name by which the user knows one of those files.
    pub(crate) fn file_name(&self, file: usize) -> &Path {
        match &self.form {
            Form::Folder(folder, _) => folder.files().path(file),
            Form::File(_) => &self.path,
        }
    }

    /// How to write this plotfile again. `exact` says whether a mesh comes back bit for bit, by its
    /// number in an archive.
    pub(crate) fn origin(&self, exact: impl Fn(usize) -> bool) -> Result<Origin> {
        match &self.form {
            Form::Folder(folder, _) => {
                let blanks = usize::from(folder.main().is_none());
                Ok(Origin::Folder(folder.recipe(|mesh| exact(mesh + blanks))?))
            }
            Form::File(file) => file.origin(),
        }
    }

    /// Fails if the plotfile has changed since it was opened.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        match &self.form {
            Form::Folder(folder, _) => Ok(folder.check_unchanged()?),
            Form::File(file) => file.check_unchanged(),
        }
    }

    /// Fills `buffer` with a portion of its own mesh, one piece after another.
    pub(crate) fn read(&self, portion: Portion<'_>, buffer: &mut Buffer) -> Result<()> {
        let count = portion.pieces.iter().map(|piece| piece.region.cells()).sum();
        let bytes = buffer.resize_for(count, self.hierarchy().levels[portion.level].precision);
        match &self.form {
            Form::Folder(folder, _) => {
                Ok(folder.main().expect("a blank has no pieces").read(portion, bytes)?)
            }
            Form::File(file) => file.read((portion.level, portion.field), portion.pieces, bytes),
        }
    }
}

impl Source for Plotfile {
    fn hierarchy(&self) -> &Hierarchy {
        self.hierarchy()
    }

    fn omitted(&self) -> &[String] {
        &self.omitted
    }

    fn listed_range(&self, level: usize, field: usize) -> Option<Range> {
        self.folder()?.main()?.listed_range(level, field)
    }

    fn range_hint(&self, field: usize) -> Option<Range> {
        self.folder()?.main()?.range_hint(field)
    }

    fn values<'a>(
        &'a self,
        job: Job,
        pieces: &[Piece],
        buffer: &'a mut Buffer,
    ) -> Result<Values<'a>> {
        self.read(Portion { level: job.level, field: job.field, pieces }, buffer)?;
        Ok(packed_values(self.hierarchy().levels[job.level].precision, pieces, buffer))
    }
}

/// A hierarchy with no fields and no boxes.
fn blank_hierarchy() -> Hierarchy {
    let level = Level {
        domain: IndexBox::new([0; 3], [0; 3]),
        boxes: Vec::new(),
        ghost: [0; 3],
        nodal: [false; 3],
        precision: Precision::F64,
        cell_size: [1.0; 3],
        step: 0,
    };
    Hierarchy {
        dims: 3,
        fields: Vec::new(),
        time: 0.0,
        prob_lo: [0.0; 3],
        prob_hi: [1.0; 3],
        coordinate_system: 0,
        levels: vec![level],
    }
}
