//! What can be read of a mesh, whether it lies in an archive or in a plotfile.

use super::canvas::{Canvas, Window, allocate};
use super::crew::Crew;
use super::from_archive::FromArchive;
use super::from_plotfile::FromPlotfile;
use crate::error::{Error, Result};
use crate::options::fields_named;
use crate::pipeline::guarded;
use crate::progress::Progress;
use amric_core::limits::MAX_INDEX;
use amric_core::{Hierarchy, IndexBox, Level, Piece, Point, Real, View, plan_chunks};
use ndarray::Array3;

/// Reads the fields of one mesh into arrays, whose axes are z, y, x. It is cheap to make, and
/// threads may read through it, or through several of one archive, at the same time.
///
/// Only the chunks that a read touches are decoded, and the last 128 MiB of them are kept for the
/// next. `T` must be at least as wide as the stored values.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/nyx32");
/// let dataset = amric::Dataset::open(path)?;
/// let mesh = dataset.mesh().with_threads(0);
/// let domain = mesh.hierarchy().levels[1].domain;
/// let density = mesh.read_covering_grid::<f64>(mesh.field("density")?, 1, domain)?;
/// assert!(density.iter().all(|&value| value > 0.0));
/// # Ok::<(), amric::Error>(())
/// ```
#[derive(Clone)]
pub struct Mesh<'a> {
    storage: Storage<'a>,
    crew: Crew,
    refilled: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Storage<'a> {
    Archive(FromArchive<'a>),
    Plotfile(FromPlotfile<'a>),
}

/// One box of a mesh, or one grid of a species of particles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoxNumber {
    /// Its level.
    pub level: usize,
    /// Its place among the boxes of that level.
    pub index: usize,
}

/// A box, or a part of a large one, in its chunk.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ChunkPiece {
    /// The chunk's number in its level.
    pub chunk: usize,
    /// The box's number in its level.
    pub box_index: usize,
    /// The cells, which may include ghost cells.
    pub cells: IndexBox,
}

impl<'a> Mesh<'a> {
    pub(super) fn new(storage: Storage<'a>) -> Self {
        Self { storage, crew: Crew { threads: 1, progress: Progress::default() }, refilled: true }
    }

    /// Shares each read among up to this many threads, where 0 is one for each core. The default
    /// is the calling thread alone.
    pub fn with_threads(mut self, threads: usize) -> Self {
        self.crew.threads = threads;
        self
    }

    /// Lets another thread [cancel](Progress::cancel) the reads.
    pub fn with_progress(mut self, progress: &Progress) -> Self {
        self.crew.progress = progress.clone();
        self
    }

    /// Whether cells that an archive has [dropped](crate::Covered::Drop) get the average of the
    /// finer levels, which is the default. Otherwise they are NaN, and no finer chunk is decoded.
    pub fn with_refill(self, refilled: bool) -> Self {
        Self { refilled, ..self }
    }

    /// For an extra MultiFab, its path in the plotfile without `_H`, such as `Level_0/Nu_nd`.
    /// Otherwise it is empty.
    pub fn name(&self) -> &'a str {
        match self.storage {
            Storage::Archive(archive) => &archive.contents.index.name,
            Storage::Plotfile(FromPlotfile::Extra(extra)) => &extra.name,
            Storage::Plotfile(FromPlotfile::Own(_)) => "",
        }
    }

    /// The levels, fields and geometry. An extra MultiFab has one level, fields named `component_0`
    /// and so on, cells of size 1, and the hull of its boxes as its domain.
    pub fn hierarchy(&self) -> &'a Hierarchy {
        match self.storage {
            Storage::Archive(archive) => &archive.contents.index.hierarchy,
            Storage::Plotfile(plotfile) => plotfile.hierarchy(),
        }
    }

    /// The number of the first field with this name.
    pub fn field(&self, name: &str) -> Result<usize> {
        Ok(fields_named(self.hierarchy(), name)?[0])
    }

    /// What the chunks of a level hold, chunk after chunk. Reads that follow them decode each once.
    /// A plotfile gives the chunks that its archive would have.
    pub fn pieces(&self, level: usize) -> Result<Vec<ChunkPiece>> {
        let chosen = self.level(level)?;
        let chunks = match self.storage {
            Storage::Archive(archive) => &archive.contents.index.plan.0[level],
            Storage::Plotfile(_) => &plan_chunks(chosen, 0..chosen.boxes.len()),
        };
        let mut all = Vec::new();
        for (chunk, pieces) in chunks.iter().enumerate() {
            let place = |p: &Piece| ChunkPiece { chunk, box_index: p.box_index, cells: p.region };
            all.extend(pieces.iter().map(place));
        }
        Ok(all)
    }

    /// One field on one box, with its ghost cells.
    pub fn read_box<T: Real>(&self, field: usize, level: usize, index: usize) -> Result<Array3<T>> {
        let values = self.read_boxes(field, &[BoxNumber { level, index }])?;
        Ok(array(&self.level(level)?.stored_box(index), values))
    }

    /// One field on some boxes, or on all: the values of each [stored box](Level::stored_box), x
    /// fastest, one box after another.
    pub fn read_boxes<T: Real>(&self, field: usize, boxes: &[BoxNumber]) -> Result<Vec<T>> {
        self.check_field(field)?;
        let window = |&BoxNumber { level, index }: &BoxNumber| {
            let chosen = self.readable_level::<T>(level)?;
            if index >= chosen.boxes.len() {
                return Err(missing("box", index, chosen.boxes.len()));
            }
            Ok(Window { level, cells: chosen.stored_box(index), box_index: Some(index) })
        };
        self.in_boxes(field, &boxes.iter().map(window).collect::<Result<Vec<_>>>()?)
    }

    /// One field on some of the cells of a box that exists.
    pub(super) fn read_part(
        &self,
        field: usize,
        of: BoxNumber,
        cells: IndexBox,
    ) -> Result<Vec<f64>> {
        self.in_boxes(field, &[Window { level: of.level, cells, box_index: Some(of.index) }])
    }

    /// One field on any cells of a level. Those that no box holds, or holds only as ghost cells,
    /// are NaN.
    pub fn read_region<T: Real>(
        &self,
        field: usize,
        level: usize,
        region: IndexBox,
    ) -> Result<Array3<T>> {
        self.check_region::<T>(field, level, &region)?;
        Ok(array(&region, self.over(None, field, level, region)?))
    }

    /// Like [`read_region`](Self::read_region), but where the level has no box, a cell has the value
    /// of the finest coarser cell that it lies in. Finer levels play no part.
    pub fn read_covering_grid<T: Real>(
        &self,
        field: usize,
        level: usize,
        region: IndexBox,
    ) -> Result<Array3<T>> {
        self.check_region::<T>(field, level, &region)?;
        Ok(array(&region, self.covering(field, level, region)?))
    }

    fn in_boxes<T: Real>(&self, field: usize, windows: &[Window]) -> Result<Vec<T>> {
        let mut values = allocate(windows)?;
        self.paint(&self.crew, field, &Canvas::new(windows, &mut values))?;
        Ok(values)
    }

    fn covering<T: Real>(&self, field: usize, level: usize, region: IndexBox) -> Result<Vec<T>> {
        if level == 0 || self.is_filled(level, &region) {
            return self.over(None, field, level, region);
        }
        self.readable_level::<T>(level - 1)?;
        let ratio = self.hierarchy().averaging_ratio(level - 1).ok_or_else(|| {
            Error::usage(format!(
                "level {level} has no covering grid, since its values lie on nodes or its cells do \
                 not divide those of the level below; read a region instead"
            ))
        })?;
        // Dropped cells lie under the boxes of this level, which are painted over them.
        let (below, cells) = (self.clone().with_refill(false), region.coarsen(ratio));
        let values = below.covering(field, level - 1, cells)?;
        self.over(
            Some(Background { coarse: View::dense(cells, &values), ratio }),
            field,
            level,
            region,
        )
    }

    /// The boxes of a level on a region, painted over a `background` or over NaN.
    fn over<T: Real>(
        &self,
        background: Option<Background<'_, T>>,
        field: usize,
        level: usize,
        region: IndexBox,
    ) -> Result<Vec<T>> {
        let windows = [Window { level, cells: region, box_index: None }];
        let mut values = allocate(&windows)?;
        let canvas = Canvas::new(&windows, &mut values);
        self.crew.run(&canvas.slabs, |(), slab| {
            match &background {
                Some(Background { coarse, ratio }) => slab.refine_from(coarse, *ratio),
                None => slab.fill(T::from_f64(f64::NAN)),
            }
            Ok(())
        })?;
        // Boxes share nodes, each with errors of its own. One thread makes the same box win always.
        let shares_nodes = self.hierarchy().levels[level].nodal.contains(&true);
        let threads = if shares_nodes { 1 } else { self.crew.threads };
        self.paint(&Crew { threads, ..self.crew.clone() }, field, &canvas)?;
        drop(canvas);
        Ok(values)
    }

    fn paint<T: Real>(&self, crew: &Crew, field: usize, canvas: &Canvas<'_, T>) -> Result<()> {
        guarded(|| match self.storage {
            Storage::Archive(archive) => archive.paint(crew, field, self.refilled, canvas),
            Storage::Plotfile(plotfile) => plotfile.paint(crew, field, canvas),
        })
    }

    /// Whether the boxes of a level, if they share no cells, hold all of a region.
    fn is_filled(&self, level: usize, region: &IndexBox) -> bool {
        let level = &self.hierarchy().levels[level];
        let held = level.boxes.iter().filter_map(|cells| cells.intersect(region));
        let count = held.map(|cells| cells.cells()).fold(0, usize::saturating_add);
        level.nodal == [false; 3] && count == region.cells()
    }

    fn level(&self, level: usize) -> Result<&'a Level> {
        let levels = &self.hierarchy().levels;
        levels.get(level).ok_or_else(|| missing("level", level, levels.len()))
    }

    fn readable_level<T: Real>(&self, level: usize) -> Result<&'a Level> {
        let level = self.level(level)?;
        if level.precision.bytes() > size_of::<T>() {
            return Err(Error::usage(
                "64-bit values cannot be read as 32-bit ones within their bound",
            ));
        }
        Ok(level)
    }

    fn check_field(&self, field: usize) -> Result<()> {
        let count = self.hierarchy().fields.len();
        if field < count { Ok(()) } else { Err(missing("field", field, count)) }
    }

    fn check_region<T: Real>(&self, field: usize, level: usize, region: &IndexBox) -> Result<()> {
        self.check_field(field)?;
        self.readable_level::<T>(level)?;
        let reach = IndexBox::new([0; 3], [0; 3]).grow([2 * MAX_INDEX; 3]);
        if region.is_empty() || !reach.contains(region) {
            return Err(Error::usage(format!("the region {region} is empty, or too large")));
        }
        Ok(())
    }
}

/// The values of a coarser level, which show where a level has no boxes.
struct Background<'a, T> {
    coarse: View<'a, T>,
    ratio: Point,
}

fn missing(what: &str, number: usize, count: usize) -> Error {
    Error::usage(format!("there is no {what} {number} among {count}"))
}

fn array<T>(region: &IndexBox, values: Vec<T>) -> Array3<T> {
    let [nx, ny, nz] = region.shape();
    Array3::from_shape_vec((nz, ny, nx), values).expect("one value for each cell")
}
