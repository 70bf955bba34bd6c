//! What a restore writes: which part, in which format, and with which of the side bytes.

use super::shell::{Shell, pluto_levels};
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result, finding};
use crate::options::{Format, RestoreOptions, Selection, matching};
use crate::pipeline::{Contents, SpeciesContents};
use amric_archive::chombo::{self, Pluto};
use amric_archive::format::{Origin, Subject};
use amric_core::{Hierarchy, Species};
use amric_plotfile::{Choice, Extremes, Files, Kept, LevelMap, Outline, Part, Places, Portion};
use amric_plotfile::{Recipe, SideBytes, Storage, Writer};
use std::path::Path;

pub struct Destination<'a> {
    /// The meshes, by the numbers that the [outline](Self::outline) gives them.
    pub meshes: Vec<MeshPart<'a>>,
    /// Whether the first of those is the plotfile's own.
    has_main: bool,
    pub species: Vec<SpeciesPart<'a>>,
    pub warnings: Vec<String>,
    form: Form,
    /// PLUTO's attributes on each level, if the original is an HDF5 file that is not restored whole.
    pluto: Vec<Pluto>,
    /// The archive's side bytes.
    pub side: SideBytes,
    /// The number that each file of the original has here, if it is restored.
    pub side_files: Vec<Option<usize>>,
    /// Whether the side bytes are needed for a right result, and not just welcome.
    pub needs_side: bool,
}

/// What is restored of one mesh.
pub struct MeshPart<'a> {
    pub contents: &'a Contents,
    pub hierarchy: Hierarchy,
    /// The number of each of its fields in the archive.
    pub fields: Vec<usize>,
}

/// What is restored of one species: all of it, or its first levels.
pub struct SpeciesPart<'a> {
    pub contents: &'a SpeciesContents,
    pub species: Species,
}

enum Form {
    Folder(Box<Recipe>),
    /// The original HDF5 file, whose side bytes are all its structure.
    SameFile(Vec<LevelMap>),
    NewFile,
}

impl<'a> MeshPart<'a> {
    fn new(contents: &'a Contents, selection: &Selection) -> Result<Self> {
        let (hierarchy, fields) = selection.apply(&contents.index.hierarchy)?;
        Ok(Self { contents, hierarchy, fields })
    }

    fn is_whole(&self) -> bool {
        let whole = &self.contents.index.hierarchy;
        self.hierarchy.levels.len() == whole.levels.len()
            && self.fields.iter().copied().eq(0..whole.fields.len())
    }
}

impl<'a> Destination<'a> {
    pub fn new(
        archive: &'a Archive,
        shell: Result<Shell>,
        options: &RestoreOptions,
    ) -> Result<Self> {
        let own = MeshPart::new(&archive.contents, &options.selection)?;
        let whole = own.is_whole() && options.selection.species.is_none();
        let mut warnings = Vec::new();
        let Shell { origin, side, side_files } = match shell {
            Err(error) if !whole && error.kind() == ErrorKind::Damaged => {
                warnings.push(without_side(&error));
                Shell::whole(Origin::Memory)
            }
            other => other?,
        };
        let has_main = archive.index.subject == Subject::Plotfile;
        let mut to = Self {
            meshes: has_main.then_some(own).into_iter().collect(),
            has_main,
            species: Vec::new(),
            warnings,
            form: Form::NewFile,
            pluto: Vec::new(),
            side,
            side_files: Vec::new(),
            needs_side: whole,
        };
        let was_file = matches!(origin, Origin::File { .. });
        match options.format.or(Format::of(&origin)).unwrap_or(Format::Plotfile) {
            Format::Plotfile => {
                to.choose_species(archive, &options.selection, whole)?;
                to.become_folder(archive, origin, whole)?;
            }
            Format::Hdf5 if !has_main || options.selection.species.is_some() => {
                return Err(Error::usage("an HDF5 plotfile holds only a mesh; use --to plotfile"));
            }
            Format::Hdf5 => to.become_file(archive, origin, whole),
        }
        // The files were numbered as in the shell's origin, and side bytes speak of the archive's.
        let here = |file: Option<usize>| *to.side_files.get(file?)?;
        to.side_files = side_files.into_iter().map(here).collect();
        if was_file && !matches!(to.form, Form::SameFile(_)) {
            to.keep_geometry(archive)?;
        }
        Ok(to)
    }

    /// Takes PLUTO's geometry from the original file. A native plotfile may have no way to say it.
    fn keep_geometry(&mut self, archive: &Archive) -> Result<()> {
        match finding(pluto_levels(archive, &self.side))? {
            Ok(levels) => self.pluto = levels,
            Err(problem) => {
                self.warnings.push(format!("the file's own attributes are lost: {problem}"))
            }
        }
        if self.format() == Format::Plotfile {
            let dims = archive.hierarchy().dims;
            self.warnings.extend(self.pluto.first().and_then(|level| level.warning(dims)));
        }
        Ok(())
    }

    fn choose_species(
        &mut self,
        archive: &'a Archive,
        selection: &Selection,
        whole: bool,
    ) -> Result<()> {
        let name = |contents: &SpeciesContents| contents.index.species.name.clone();
        let names: Vec<_> = archive.species.iter().map(name).collect();
        let mut chosen = vec![whole; names.len()];
        for pattern in selection.species.iter().flatten() {
            matching("species folder", &names, pattern)?.into_iter().for_each(|n| chosen[n] = true);
        }
        for contents in archive.species.iter().filter(|contents| chosen[contents.number]) {
            let mut species = contents.index.species.clone();
            if let Some(finest) = selection.max_level.filter(|_| !whole) {
                species.levels.truncate(finest.saturating_add(1));
            }
            let lost = contents.index.species.particles() - species.particles();
            if lost > 0 {
                let name = &species.name;
                self.warnings
                    .push(format!("{lost} particles of {name} on finer levels are left out"));
            }
            self.species.push(SpeciesPart { contents, species });
        }
        Ok(())
    }

    fn become_folder(&mut self, archive: &'a Archive, origin: Origin, whole: bool) -> Result<()> {
        let recipe = match origin {
            Origin::Folder(recipe) if whole => {
                for extra in &archive.extras {
                    self.meshes.push(MeshPart::new(extra, &Selection::default())?);
                }
                self.side_files = (0..recipe.entries()).map(Some).collect();
                recipe
            }
            Origin::Folder(original) => {
                let kept = self.species.iter().map(SpeciesPart::kept).collect();
                let choice = Choice { main: self.outline().main, species: kept };
                let side_block = |block| archive.store.side_block(original.side(), block).ok();
                let Part { recipe, side_files } = original.part(&choice, side_block);
                self.side_files = side_files;
                recipe
            }
            Origin::Memory | Origin::File { .. } => Recipe::standard(self.outline()),
        };
        self.form = Form::Folder(recipe.into());
        Ok(())
    }

    fn become_file(&mut self, archive: &Archive, origin: Origin, whole: bool) {
        match origin {
            Origin::File { levels, .. } if whole => {
                self.form = Form::SameFile(levels);
                self.side_files = vec![Some(0)];
            }
            _ if whole && archive.index.other_raw_bytes() + self.side.bytes() > 0 => {
                let left_out = "the archive's particles and other side files are left out";
                self.warnings.push(format!("an HDF5 plotfile holds only a mesh: {left_out}"));
            }
            _ => {}
        }
    }

    /// The plotfile's own mesh, if there is one.
    pub fn main(&self) -> Option<&Hierarchy> {
        self.has_main.then(|| &self.meshes[0].hierarchy)
    }

    fn outline(&self) -> Outline<'_> {
        let extras = &self.meshes[usize::from(self.has_main)..];
        Outline {
            main: self.main(),
            extras: extras.iter().map(|extra| &extra.hierarchy).collect(),
            species: self.species.iter().map(|part| &part.species).collect(),
        }
    }

    pub fn format(&self) -> Format {
        if let Form::Folder(_) = self.form { Format::Plotfile } else { Format::Hdf5 }
    }

    /// Says that there will be no side files, which `error` says cannot be read.
    pub fn give_up_side(&mut self, error: &Error) {
        self.warnings.push(without_side(error));
    }

    /// For each mesh an empty table, if [`finish`](Self::finish) needs the extremes of its values.
    pub fn extremes(&self) -> Vec<Option<Extremes>> {
        let table = |(number, mesh): (usize, &MeshPart<'_>)| {
            let needed = matches!(&self.form, Form::Folder(r) if r.computes_extremes(number));
            needed.then(|| Extremes::new(&mesh.hierarchy))
        };
        self.meshes.iter().enumerate().map(table).collect()
    }

    /// Makes the files at `path`. For a new HDF5 file, it returns where each level's values start.
    pub fn create(&self, path: &Path) -> Result<Vec<u64>> {
        match &self.form {
            Form::Folder(recipe) => {
                std::fs::create_dir(path).map_err(Error::io(path))?;
                Writer::new(path, self.outline(), recipe).create()?;
            }
            Form::SameFile(_) => drop(std::fs::File::create_new(path).map_err(Error::io(path))?),
            Form::NewFile => {
                return Ok(chombo::create_plain(path, &self.meshes[0].hierarchy, &self.pluto)?);
            }
        }
        Ok(Vec::new())
    }

    /// Where everything belongs in the files that [`create`](Self::create) made, given what it
    /// returned.
    pub fn open<'b>(&'b self, path: &'b Path, starts: &[u64]) -> Output<'b> {
        let levels = match &self.form {
            Form::Folder(recipe) => {
                let writer = Some(Writer::new(path, self.outline(), recipe));
                return Output { places: recipe.places(path), writer };
            }
            Form::SameFile(levels) => levels.clone(),
            Form::NewFile => {
                let Hierarchy { levels, fields, .. } = &self.meshes[0].hierarchy;
                let map = |(level, &start)| chombo::level_map(level, fields.len(), start);
                levels.iter().zip(starts).map(map).collect()
            }
        };
        let files = Files::new(vec![path.into()]);
        let meshes = vec![Storage { files: files.clone(), levels }];
        Output { places: Places { files, meshes, species: Vec::new() }, writer: None }
    }

    /// Writes what comes after the values, particles and side bytes.
    pub fn finish(&self, path: &Path, extremes: &[Option<Extremes>], has_side: bool) -> Result<()> {
        let Form::Folder(recipe) = &self.form else { return Ok(()) };
        let writer = Writer::new(path, self.outline(), recipe);
        Ok(if has_side { writer.close(extremes) } else { writer.close_without_side(extremes) }?)
    }
}

impl SpeciesPart<'_> {
    fn kept(&self) -> Kept<'_> {
        Kept { number: self.contents.number, species: &self.species }
    }
}

/// The files of a destination, ready for its values.
pub struct Output<'a> {
    pub places: Places,
    /// A folder has text between its boxes, which goes out with their values.
    writer: Option<Writer<'a>>,
}

impl Output<'_> {
    /// Writes a portion of the mesh with this `number` and `hierarchy`.
    pub fn write(
        &self,
        number: usize,
        hierarchy: &Hierarchy,
        portion: Portion<'_>,
        values: &mut [u8],
    ) -> Result<()> {
        Ok(match &self.writer {
            Some(writer) => writer.write_values(&self.places, number, portion, values),
            None => self.places.meshes[number].write_values(hierarchy, portion, values),
        }?)
    }
}

fn without_side(error: &Error) -> String {
    format!("no side files were restored, because {error}")
}
