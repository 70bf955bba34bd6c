//! The boxes that one rank hands over, checked as they come, and their values for the pipeline.

use super::attachments::Attachments;
use super::box_values::BoxValues;
use super::particle_columns::{ParticleColumns, SpeciesInMemory, SpeciesLayout};
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::{Buffer, Job, Source, packed_values};
use amric_backend::Values;
use amric_core::{Hierarchy, Piece, with_real};
use amric_plotfile::HeaderStyle;
use std::collections::BTreeMap;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// Some fields of a box, and their values.
struct Given<'a> {
    fields: Range<usize>,
    values: BoxValues<'a>,
}

/// One moment of a running simulation, for [`Engine::write`](crate::Engine::write): the whole
/// hierarchy, which every rank describes alike, and the values of this rank's boxes.
///
/// A mistake is kept, and reported by the write on all ranks, so that no rank leaves the others
/// waiting.
pub struct Snapshot<'a> {
    hierarchy: Hierarchy,
    /// What was given for each level and box.
    boxes: BTreeMap<(usize, usize), Vec<Given<'a>>>,
    pub(crate) attachments: Attachments<'a>,
    mistake: Result<()>,
}

impl<'a> Snapshot<'a> {
    /// A snapshot with no values yet. The hierarchy lists the boxes of all ranks. A level's `ghost`
    /// is the ghost cells to store, which are usually none, whatever the simulation's arrays have.
    pub fn new(hierarchy: Hierarchy) -> Self {
        let mut mistake = hierarchy.validate().map_err(|why| Error::usage(why.0));
        // A plotfile's header has one line for each name.
        if let Some(name) = hierarchy.fields.iter().find(|name| name.contains(['\n', '\r', '\0'])) {
            mistake = Err(Error::usage(format!("the field name {name:?} is not one line of text")));
        }
        Self { hierarchy, boxes: BTreeMap::new(), attachments: Attachments::default(), mistake }
    }

    /// The levels, fields and geometry.
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.hierarchy
    }

    /// Hands over some consecutive `fields` of the box at `index` in a `level`. Exactly one rank
    /// gives each box, with all its fields, in one call or in several.
    pub fn add(&mut self, level: usize, index: usize, fields: Range<usize>, values: BoxValues<'a>) {
        if self.mistake.is_ok() {
            let added = self.insert(level, index, Given { fields, values });
            self.mistake = added.map_err(|why| about_box(level, index, why));
        }
    }

    /// Adds a species of particles, which every rank describes alike. Species are numbered from 0 in
    /// the order that they are added.
    pub fn add_species(&mut self, layout: SpeciesLayout) {
        let name = layout.name.clone();
        let added = SpeciesInMemory::new(layout, &self.hierarchy);
        let added = added.map(|species| self.attachments.species.push(species));
        self.keep(added.map_err(|why| Error::usage(format!("species {name:?}: {why}"))));
    }

    /// Hands over particles of one `grid` in a `level` of a species. One rank gives all of a grid's,
    /// in one call or in several, such as one for each tile. A grid that no rank gives is empty.
    pub fn add_particles(
        &mut self,
        species: usize,
        level: usize,
        grid: usize,
        columns: ParticleColumns<'a>,
    ) {
        let added = match self.attachments.species.get_mut(species) {
            Some(own) => own.add(level, grid, columns),
            None => Err("there is no such species".into()),
        };
        let place = || format!("species {species}, level {level}, grid {grid}");
        self.keep(added.map_err(|why| Error::usage(format!("{}: {why}", place()))));
    }

    /// Adds a small file, such as `job_info`, which a restore writes at this `path` in the plotfile.
    /// Readers such as yt take units and cosmology from those. Only rank 0's notes count.
    pub fn add_note(&mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) {
        let path = path.as_ref();
        let is_name =
            |part| matches!(part, Component::Normal(name) if !name.as_bytes().contains(&0));
        if path.file_name().is_none() || !path.components().all(is_name) {
            let problem = format!("the note {path:?} has no path inside a plotfile");
            return self.keep(Err(Error::usage(problem)));
        }
        self.attachments.notes.insert(path.components().collect(), bytes.into());
    }

    /// Has the archive also take all that is in `folder` at the time of the write, as if it lay in a
    /// plotfile: notes, particles and extra MultiFabs that the code has written by itself. All ranks
    /// give the same folder, which is only read.
    pub fn set_folder(&mut self, folder: impl Into<PathBuf>) {
        self.attachments.folder = Some(folder.into());
    }

    /// Says along which axes the domain is periodic. A plotfile has no place for that but its notes,
    /// so it is stored as a `job_info` that yt reads, unless the code gives one of its own.
    pub fn set_periodic(&mut self, periodic: [bool; 3]) {
        self.attachments.periodic = periodic;
    }

    /// Sets how the restored plotfile's `Header` is written: its first line, which is usually
    /// `HyperCLaw-V1.1`; the significant digits of its floats, usually 17, to which the time is
    /// rounded; and the text after its last level, where an embedded boundary has its thresholds.
    pub fn set_header(&mut self, version: &str, digits: usize, trailer: &str) {
        let problem = if version.trim().is_empty() || version.contains(['\n', '\r', '\0']) {
            format!("the version {version:?} is not one line of text")
        } else if !(6..=17).contains(&digits) {
            format!("a Header's floats have 6 to 17 digits, not {digits}")
        } else {
            let time = &mut self.hierarchy.time;
            *time = format!("{time:.0$e}", digits - 1).parse().unwrap_or(*time);
            let (version, trailer) = (version.into(), trailer.into());
            self.attachments.header = Some(HeaderStyle { version, digits, trailer });
            return;
        };
        self.keep(Err(Error::usage(problem)));
    }

    fn keep(&mut self, outcome: Result<()>) {
        if self.mistake.is_ok() {
            self.mistake = outcome;
        }
    }

    /// The first mistake so far, for a caller that wants to know before the write.
    pub fn check(&self) -> Result<()> {
        self.mistake.clone()
    }

    fn insert(
        &mut self,
        number: usize,
        index: usize,
        new: Given<'a>,
    ) -> std::result::Result<(), String> {
        let Given { fields, values } = &new;
        let level = self.hierarchy.levels.get(number).filter(|level| index < level.boxes.len());
        let level = level.ok_or("the hierarchy has no such box")?;
        let (stored, count) = (level.stored_box(index), self.hierarchy.fields.len());
        if fields.is_empty() || fields.end > count {
            return Err(format!("there are no fields {fields:?} among {count}"));
        }
        if values.precision != level.precision {
            return Err(format!("it has {:?} values, not {:?}", values.precision, level.precision));
        }
        if !values.cells.contains(&stored) {
            return Err(format!("it has values on {}, but needs them on {stored}", values.cells));
        }
        values.check(fields.len())?;
        let given = self.boxes.entry((number, index)).or_default();
        let place = given.partition_point(|other| other.fields.end <= fields.start);
        if given.get(place).is_some_and(|other| other.fields.start < fields.end) {
            return Err(format!("some of the fields {fields:?} are given twice"));
        }
        given.insert(place, new);
        Ok(())
    }

    /// The level and index of this rank's boxes, if each has all its fields.
    pub(crate) fn own_boxes(&self) -> Result<Vec<[u64; 2]>> {
        self.check()?;
        let count = self.hierarchy.fields.len();
        let mut own = Vec::new();
        for (&(level, index), given) in &self.boxes {
            let found: usize = given.iter().map(|given| given.fields.len()).sum();
            if found < count {
                return Err(about_box(level, index, format!("it has {found} of {count} fields")));
            }
            own.push([level as u64, index as u64]);
        }
        Ok(own)
    }

    /// The number of this rank's boxes whose strides repeat values.
    pub(crate) fn repeating_boxes(&self) -> u64 {
        let repeats = |given: &Given<'_>| given.values.repeats(given.fields.len());
        self.boxes.values().filter(|given| given.iter().any(repeats)).count() as u64
    }
}

pub(crate) fn about_box(level: usize, index: usize, why: impl std::fmt::Display) -> Error {
    Error::usage(format!("level {level}, box {index}: {why}"))
}

impl Source for Snapshot<'_> {
    fn hierarchy(&self) -> &Hierarchy {
        &self.hierarchy
    }

    fn range_hint(&self, _: usize) -> Option<amric_core::Range> {
        None
    }

    fn values<'a>(
        &'a self,
        job: Job,
        pieces: &[Piece],
        buffer: &'a mut Buffer,
    ) -> Result<Values<'a>> {
        let part = |piece: &Piece| {
            let given = &self.boxes[&(job.level, piece.box_index)];
            let Given { fields, values } =
                &given[given.partition_point(|given| given.fields.end <= job.field)];
            values.part(piece.region, job.field - fields.start)
        };
        let parts: Vec<_> = pieces.iter().map(part).collect();
        let precision = self.hierarchy.levels[job.level].precision;
        if parts.iter().any(BoxValues::is_on_device) {
            let views = parts.iter().map(BoxValues::device_view).collect::<Option<_>>();
            let mixed = "a field is partly in host and partly in device memory";
            let mixed = || Error::usage(format!("level {}: {mixed}", job.level));
            return Ok(Values::Device(precision, views.ok_or_else(mixed)?));
        }
        with_real!(precision, T => {
            if parts.iter().all(BoxValues::has_rows) {
                let views: Vec<_> = parts.iter().filter_map(BoxValues::view::<T>).collect();
                return Ok(Values::host(&views));
            }
            buffer.resize_for(parts.iter().map(|part| part.cells.cells()).sum(), precision);
            let mut rest = buffer.values_mut::<T>();
            for (part, piece) in parts.iter().zip(pieces) {
                let into;
                (into, rest) = rest.split_at_mut(part.cells.cells());
                part.copy_to(into).map_err(|why| {
                    let problem = format!("level {}, box {}: {why}", job.level, piece.box_index);
                    Error::new(ErrorKind::Input, problem)
                })?;
            }
        });
        Ok(packed_values(precision, pieces, buffer))
    }
}
