//! What a restore writes: which part, in which format, and with which of the side bytes.

use crate::{Archive, Error, ErrorKind, Format, Hierarchy, RestoreOptions, Result};
use amric_archive::chombo;
use amric_archive::format::Origin;
use amric_core::Piece;
use amric_plotfile::{Extremes, Files, LevelMap, Recipe, SideBytes, Storage, Writer};
use std::path::Path;

pub struct Destination {
    /// The part that is restored.
    pub hierarchy: Hierarchy,
    /// The number of each of its fields in the archive.
    pub fields: Vec<usize>,
    pub warnings: Vec<String>,
    form: Form,
    /// The archive's side bytes.
    pub side: SideBytes,
    /// The number that each file of the original has here, if it is restored.
    pub side_files: Vec<Option<usize>>,
}

enum Form {
    Folder(Recipe),
    /// The original HDF5 file, whose side bytes are all its structure.
    SameFile(Vec<LevelMap>),
    NewFile,
}

impl Destination {
    pub fn new(archive: &Archive, options: &RestoreOptions) -> Result<Self> {
        let (hierarchy, fields) = options.selection.apply(archive.hierarchy())?;
        let whole = hierarchy.levels.len() == archive.hierarchy().levels.len()
            && fields.iter().copied().eq(0..archive.hierarchy().fields.len());
        let mut warnings = Vec::new();
        let origin = match archive.origin() {
            Err(error) if !whole && error.kind() == ErrorKind::Damaged => {
                warnings.push(without_side(&error));
                Origin::Memory
            }
            other => other?,
        };
        let side = origin.side().clone();
        let format = options.format.or(Format::of(&origin)).unwrap_or(Format::Plotfile);
        let (form, side_files) = match (origin, format) {
            (Origin::Folder(recipe), Format::Plotfile) if whole => {
                let files = (0..recipe.entries()).map(Some).collect();
                (Form::Folder(recipe), files)
            }
            (Origin::Folder(original), Format::Plotfile) => {
                let mut recipe = Recipe::standard(&hierarchy);
                let files = recipe.adopt_notes(&original);
                (Form::Folder(recipe), files)
            }
            (Origin::File { levels, .. }, Format::Hdf5) if whole => {
                (Form::SameFile(levels), vec![Some(0)])
            }
            (_, Format::Plotfile) => (Form::Folder(Recipe::standard(&hierarchy)), Vec::new()),
            (_, Format::Hdf5) => (Form::NewFile, Vec::new()),
        };
        Ok(Self { hierarchy, fields, warnings, form, side, side_files })
    }

    pub fn format(&self) -> Format {
        if let Form::Folder(_) = self.form { Format::Plotfile } else { Format::Hdf5 }
    }

    /// Whether the side bytes are needed for a whole result, and not just welcome.
    pub fn needs_side(&self) -> bool {
        !self.side_files.contains(&None)
    }

    /// Removes the side files.
    pub fn remove_side(&self, storage: &Storage) -> Result<()> {
        let mut paths = self.side_files.iter().flatten().map(|&file| &storage.files.0[file]);
        paths.try_for_each(|path| std::fs::remove_file(path).map_err(Error::io(path)))
    }

    /// Goes on without the side files, which `error` says cannot be read.
    pub fn give_up_side(&mut self, error: &Error) {
        self.side_files.clear();
        self.form = Form::Folder(Recipe::standard(&self.hierarchy));
        self.warnings.push(without_side(error));
    }

    /// An empty table, if [`finish`](Self::finish) needs the extremes of the values.
    pub fn extremes(&self) -> Option<Extremes> {
        let needed = matches!(&self.form, Form::Folder(recipe) if recipe.needs_extremes());
        needed.then(|| Extremes::new(&self.hierarchy))
    }

    /// Makes the files at `path`. For a new HDF5 file, it returns where each level's values start.
    pub fn create(&self, path: &Path) -> Result<Vec<u64>> {
        match &self.form {
            Form::Folder(recipe) => {
                std::fs::create_dir(path).map_err(Error::io(path))?;
                Writer::new(path, &self.hierarchy, recipe).create()?;
            }
            Form::SameFile(_) => drop(std::fs::File::create_new(path).map_err(Error::io(path))?),
            Form::NewFile => return Ok(chombo::create_plain(path, &self.hierarchy)?),
        }
        Ok(Vec::new())
    }

    /// Where values belong in the files that [`create`](Self::create) made, given what it returned.
    pub fn storage(&self, path: &Path, starts: &[u64]) -> Storage {
        let map = |(level, &start)| chombo::level_map(level, self.fields.len(), start);
        let levels = match &self.form {
            Form::Folder(recipe) => return recipe.storage(path),
            Form::SameFile(levels) => levels.clone(),
            Form::NewFile => self.hierarchy.levels.iter().zip(starts).map(map).collect(),
        };
        Storage { files: Files(vec![path.into()]), levels }
    }

    /// Writes the values that `pieces` have, `of` a level and a field.
    pub fn write(
        &self,
        (path, storage): (&Path, &Storage),
        of: (usize, usize),
        pieces: &[Piece],
        values: &mut [u8],
    ) -> Result<()> {
        Ok(match &self.form {
            Form::Folder(recipe) => {
                Writer::new(path, &self.hierarchy, recipe).write(storage, of, pieces, values)
            }
            Form::SameFile(_) | Form::NewFile => storage.write(&self.hierarchy, of, pieces, values),
        }?)
    }

    /// Writes what comes after the values and side bytes.
    pub fn finish(&self, path: &Path, extremes: Option<&Extremes>) -> Result<()> {
        match &self.form {
            Form::Folder(recipe) => {
                Ok(Writer::new(path, &self.hierarchy, recipe).finish(extremes)?)
            }
            Form::SameFile(_) | Form::NewFile => Ok(()),
        }
    }
}

fn without_side(error: &Error) -> String {
    format!("no side files were restored, because {error}")
}
