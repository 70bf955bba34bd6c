//! Describing a simulation's levels, handing over its boxes, and writing them.

use crate::context::{LastWrite, amric_context, working};
use crate::host_hdf5::Visit;
use crate::options::amric_options;
use crate::pointers::{create, file_path, free, items, one, one_mut, text, triple};
use crate::reader::{BoxReader, amric_read_values};
use crate::status::{amric_status, c_string, status, usage};
use crate::values::{Given, amric_memory, amric_type, precision};
use amric::internal::{fetched_values, guarded};
use amric::{Hierarchy, IndexBox, Level, Precision, Result, Snapshot, SpeciesLayout};
use std::array::from_fn;
use std::ffi::{c_char, c_int, c_void};
use std::ops::Range;
use std::sync::Arc;

/// A box as C gives it: its first cell, then its last.
pub(crate) type Corners = [[i64; 3]; 2];

/// One moment of a simulation: its fields and levels, which every rank describes alike, and then
/// the values of this rank's boxes.
///
/// A snapshot keeps its first mistake. Later calls on it return that, and amric_write fails with it
/// on all ranks. So it is enough to check amric_write, and no rank leaves the others waiting.
pub struct amric_snapshot {
    hierarchy: Hierarchy,
    precision: Precision,
    nodal: [bool; 3],
    /// It is made when the first box, note or species comes, which ends the description.
    boxes: Option<Snapshot<'static>>,
    /// What `boxes` borrows, and so is dropped after it.
    readers: Vec<Arc<BoxReader>>,
    pub species: Vec<SpeciesLayout>,
    mistake: Result<()>,
}

impl amric_snapshot {
    fn describe(&mut self) -> Result<&mut Hierarchy> {
        let late = || {
            usage(
                "the fields and levels must be described before the first box or anything else is added",
            )
        };
        self.boxes.is_none().then_some(&mut self.hierarchy).ok_or_else(late)
    }

    /// `given` along the simulation's axes, and `other` along the rest.
    pub fn along<T: Copy>(&self, given: [T; 3], other: T) -> [T; 3] {
        from_fn(|a| if a < self.hierarchy.dims { given[a] } else { other })
    }

    pub fn dims(&self) -> usize {
        self.hierarchy.dims
    }

    pub fn cells(&self, &[lo, hi]: &Corners) -> IndexBox {
        IndexBox::new(self.along(lo, 0), self.along(hi, 0))
    }

    /// Ends the description, and hands something over.
    pub fn attach(&mut self, add: impl FnOnce(&mut Snapshot<'static>)) -> Result<()> {
        let boxes = self.boxes()?;
        add(boxes);
        boxes.check()
    }

    fn boxes(&mut self) -> Result<&mut Snapshot<'static>> {
        self.mistake.clone()?;
        let boxes = self.boxes.get_or_insert_with(|| {
            self.hierarchy.levels.iter_mut().for_each(|level| level.nodal = self.nodal);
            Snapshot::new(self.hierarchy.clone())
        });
        boxes.check().map(|()| boxes)
    }

    /// The cells of a box that has these fields. Until that is known, so is nothing of how far the
    /// caller's values reach.
    fn box_with(&self, level: usize, index: usize, fields: &Range<usize>) -> Result<IndexBox> {
        let count = self.hierarchy.fields.len();
        if fields.end > count {
            return Err(usage(format!("there is no field {} among {count}", fields.end - 1)));
        }
        let cells = self.hierarchy.levels.get(level).and_then(|level| level.boxes.get(index));
        cells.copied().ok_or_else(|| usage(format!("there is no box {index} on level {level}")))
    }
}

/// Makes a change, or keeps the mistake.
pub unsafe fn change(
    snapshot: *mut amric_snapshot,
    change: impl FnOnce(&mut amric_snapshot) -> Result<()>,
) -> amric_status {
    status(|| {
        // SAFETY: promised by the caller.
        let snapshot = unsafe { one_mut(snapshot, "snapshot") }?;
        snapshot.mistake = snapshot.mistake.clone().and_then(|()| guarded(|| change(snapshot)));
        snapshot.mistake.clone()
    })
}

/// Starts a snapshot in 1, 2 or 3 dimensions, of a domain from prob_lo to prob_hi. Entries for
/// other axes are ignored, here and in all calls on it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_new(
    dims: usize,
    value_type: amric_type,
    time: f64,
    prob_lo: *const f64,
    prob_hi: *const f64,
    snapshot: *mut *mut amric_snapshot,
) -> amric_status {
    let make = || {
        // SAFETY: the header's contract.
        let (lo, hi) = unsafe { (triple(prob_lo, "prob_lo")?, triple(prob_hi, "prob_hi")?) };
        if !(1..=3).contains(&dims)
            || !(0..dims).all(|a| (hi[a] - lo[a]).is_finite() && lo[a] < hi[a])
        {
            return Err(usage("a domain has 1, 2 or 3 dimensions, and a finite, positive size"));
        }
        let [prob_lo, prob_hi] = [(lo, 0.0), (hi, 1.0)]
            .map(|(end, other)| from_fn(|a| if a < dims { end[a] } else { other }));
        let (fields, levels) = (Vec::new(), Vec::new());
        let hierarchy =
            Hierarchy { dims, fields, time, prob_lo, prob_hi, coordinate_system: 0, levels };
        let precision = precision(value_type)?;
        Ok(amric_snapshot {
            hierarchy,
            precision,
            nodal: [false; 3],
            boxes: None,
            readers: Vec::new(),
            species: Vec::new(),
            mistake: Ok(()),
        })
    };
    // SAFETY: the header's contract.
    unsafe { create(snapshot, make) }
}

/// Sets AMReX's code of the coordinates: 0 Cartesian (the default), 1 cylindrical, 2 spherical.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_set_coordinates(
    snapshot: *mut amric_snapshot,
    code: c_int,
) -> amric_status {
    let set = |snapshot: &mut amric_snapshot| {
        let known = Some(code).filter(|code| (0..=2).contains(code));
        let unknown = || usage(format!("{code} is no coordinate system"));
        snapshot.describe()?.coordinate_system = known.ok_or_else(unknown)?;
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { change(snapshot, set) }
}

/// Puts the values on nodes along each axis whose entry is not 0. Boxes then count nodes there, and
/// domains still count cells. By default values lie in cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_set_nodal(
    snapshot: *mut amric_snapshot,
    nodal: *const c_int,
) -> amric_status {
    // SAFETY: the header's contract.
    unsafe {
        change(snapshot, |snapshot| {
            snapshot.describe()?;
            snapshot.nodal = snapshot.along(triple(nodal, "nodal")?, 0).map(|flag| flag != 0);
            Ok(())
        })
    }
}

/// Adds a field. Fields are numbered from 0 in the order that they are added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_add_field(
    snapshot: *mut amric_snapshot,
    name: *const c_char,
) -> amric_status {
    // SAFETY: the header's contract.
    unsafe {
        change(snapshot, |snapshot| {
            snapshot.describe()?.fields.push(text(name, "name")?.into());
            Ok(())
        })
    }
}

/// Adds the next finer level. `domain` is the whole domain in this level's cells, and `boxes` are
/// those of all ranks, without ghost cells. A box is six numbers: its first cell, then its last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_add_level(
    snapshot: *mut amric_snapshot,
    domain: *const i64,
    step: i64,
    box_count: usize,
    boxes: *const i64,
) -> amric_status {
    let add = |snapshot: &mut amric_snapshot| {
        // SAFETY: the header's contract.
        let (domain, boxes): (&Corners, &[Corners]) =
            unsafe { (one(domain.cast(), "domain")?, items(boxes.cast(), box_count, "boxes")?) };
        let cells = |corners| snapshot.cells(corners);
        let (domain, boxes) = (cells(domain), boxes.iter().map(cells).collect());
        let (precision, Hierarchy { prob_lo, prob_hi, levels, .. }) =
            (snapshot.precision, snapshot.describe()?);
        let cell_size = from_fn(|a| (prob_hi[a] - prob_lo[a]) / domain.shape()[a] as f64);
        let (ghost, nodal) = ([0; 3], [false; 3]);
        levels.push(Level { domain, boxes, ghost, nodal, precision, cell_size, step });
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { change(snapshot, add) }
}

/// Hands over some consecutive fields of the box at `index` in a level's list. Exactly one rank
/// gives each box, with all its fields, in one call or in several.
///
/// `values` points at the first of these fields in the box's first cell, past any ghost cells.
/// `strides` counts the values from one cell to the next along x, y and z, and from one field to
/// the next; NULL means no gaps. With a stride of 1 along x, which device memory requires, values
/// are read where they lie. They are never changed. Nothing else may change or free them, or what
/// lies between them, until amric_write has returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_add_box(
    snapshot: *mut amric_snapshot,
    level: usize,
    index: usize,
    first_field: usize,
    field_count: usize,
    values: *const c_void,
    strides: *const usize,
    memory: amric_memory,
) -> amric_status {
    let add = |snapshot: &mut amric_snapshot| {
        let fields = first_field..first_field.saturating_add(field_count);
        let cells = snapshot.box_with(level, index, &fields)?;
        let given = Given { first: values, strides, memory };
        // SAFETY: the header's contract.
        let values = unsafe { given.values(cells, snapshot.precision, field_count) }?;
        snapshot.attach(|boxes| boxes.add(level, index, fields, values))
    };
    // SAFETY: the header's contract.
    unsafe { change(snapshot, add) }
}

/// Like amric_snapshot_add_box, for values that amric cannot read where they lie, such as those on
/// a GPU that it does not use. During amric_write it calls `read` with `user` for each piece that
/// it needs, perhaps more than once. No more than a chunk for each thread is copied at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_add_box_reader(
    snapshot: *mut amric_snapshot,
    level: usize,
    index: usize,
    first_field: usize,
    field_count: usize,
    read: amric_read_values,
    user: *mut c_void,
) -> amric_status {
    let add = |snapshot: &mut amric_snapshot| {
        let fields = first_field..first_field.saturating_add(field_count);
        let cells = snapshot.box_with(level, index, &fields)?;
        // SAFETY: the header's contract.
        let reader = Arc::new(unsafe { BoxReader::new(read, user) }?);
        // SAFETY: the snapshot keeps the reader in its place for as long as it has the values.
        let values = fetched_values(cells, snapshot.precision, unsafe { &*Arc::as_ptr(&reader) });
        snapshot.readers.push(reader);
        snapshot.attach(|boxes| boxes.add(level, index, fields, values))
    };
    // SAFETY: the header's contract.
    unsafe { change(snapshot, add) }
}

/// Collective: compresses the boxes of all the context's ranks into an archive at rank 0's path,
/// which appears only once it is whole and on the disk. All ranks pass equal options. If it fails
/// on one rank, all get the same code and message, and nothing is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_write(
    context: *mut amric_context,
    snapshot: *mut amric_snapshot,
    options: *const amric_options,
    path: *const c_char,
) -> amric_status {
    status(|| {
        // SAFETY: the header's contract.
        let amric_context { engine, ranks, last_write, .. } = unsafe { working(context) }?;
        *last_write = LastWrite::default();
        let _visit = Visit::start();
        // SAFETY: the header's contract.
        let (snapshot, options, path) = ranks.agree(guarded(|| unsafe {
            Ok((
                one_mut(snapshot, "snapshot")?.boxes()?,
                one(options, "options")?,
                file_path(path)?,
            ))
        }))?;
        let report = engine.write(ranks, snapshot, path, &options.0)?;
        let warnings = report.warnings.iter().map(|warning| c_string(warning)).collect();
        *last_write = LastWrite {
            raw_bytes: report.raw_bytes,
            archive_bytes: report.archive_bytes,
            warnings,
        };
        Ok(())
    })
}

/// Frees a snapshot, and none of the caller's values. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_free(snapshot: *mut amric_snapshot) {
    // SAFETY: the header's contract.
    unsafe { free(snapshot) }
}
