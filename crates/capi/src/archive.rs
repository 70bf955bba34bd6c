//! Reading an archive.

use crate::host_hdf5::Visit;
use crate::options::{amric_bound, give_bound};
use crate::pointers::{create, file_path, free, give, items_mut, one, text};
use crate::status::{amric_status, c_string, status, usage};
use crate::values::{amric_type, precision, type_of};
use amric::ndarray::Array3;
use amric::{Archive, Bound, IndexBox, Particles, Real, Result};
use amric_core::with_real;
use std::ffi::{CString, c_char, c_int, c_void};

/// An archive that is open to read. In the calls that describe it, any result may be NULL.
pub struct amric_archive {
    pub archive: Archive,
    fields: Vec<Field>,
    pub species: Vec<SpeciesNames>,
}

struct Field {
    name: CString,
    bound: Bound,
    bound_text: CString,
}

pub struct SpeciesNames {
    pub own: CString,
    pub components: Vec<CString>,
}

pub fn nth<'a, T>(all: &'a [T], number: usize, what: &str) -> Result<&'a T> {
    all.get(number).ok_or_else(|| usage(format!("there is no {what} {number} among {}", all.len())))
}

/// Opens an archive and checks its index. Chunks are checked as they are read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_open(
    path: *const c_char,
    archive: *mut *mut amric_archive,
) -> amric_status {
    let _visit = Visit::start();
    // SAFETY: the header's contract.
    unsafe {
        create(archive, || {
            let archive = Archive::open(file_path(path)?)?;
            let field = |(number, name): (usize, &String)| {
                let bound = archive.resolved_bound(number)?;
                Some(Field {
                    name: c_string(name),
                    bound,
                    bound_text: c_string(&bound.to_string()),
                })
            };
            let fields = archive.hierarchy().fields.iter().enumerate().filter_map(field).collect();
            let names_of = |species: &Particles<'_>| SpeciesNames {
                own: c_string(species.name()),
                components: species.components().iter().map(|name| c_string(name)).collect(),
            };
            let species = archive.particles().iter().map(names_of).collect();
            Ok(amric_archive { archive, fields, species })
        })
    }
}

/// Tells the numbers of dimensions, levels and fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_counts(
    archive: *const amric_archive,
    dims: *mut usize,
    levels: *mut usize,
    fields: *mut usize,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let hierarchy = one(archive, "archive")?.archive.hierarchy();
        give(dims, hierarchy.dims);
        give(levels, hierarchy.levels.len());
        give(fields, hierarchy.fields.len());
        Ok(())
    })
}

/// Tells the time, the domain's corners and AMReX's code of the coordinates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_geometry(
    archive: *const amric_archive,
    time: *mut f64,
    prob_lo: *mut f64,
    prob_hi: *mut f64,
    coordinates: *mut c_int,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let hierarchy = one(archive, "archive")?.archive.hierarchy();
        give(time, hierarchy.time);
        give(prob_lo.cast(), hierarchy.prob_lo);
        give(prob_hi.cast(), hierarchy.prob_hi);
        give(coordinates, hierarchy.coordinate_system);
        Ok(())
    })
}

/// Tells a field's name, which lasts as long as the archive, and the bound that its values keep
/// to, which is never AMRIC_REL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_field(
    archive: *const amric_archive,
    field: usize,
    name: *mut *const c_char,
    kind: *mut amric_bound,
    size: *mut f64,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let field = nth(&one(archive, "archive")?.fields, field, "field")?;
        give(name, field.name.as_ptr());
        give_bound(field.bound, kind, size);
        Ok(())
    })
}

/// Tells that bound as text, such as "abs:5e-1", which lasts as long as the archive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_field_bound(
    archive: *const amric_archive,
    field: usize,
    bound: *mut *const c_char,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        give(bound, nth(&one(archive, "archive")?.fields, field, "field")?.bound_text.as_ptr());
        Ok(())
    })
}

/// Tells the number of the first field with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_find_field(
    archive: *const amric_archive,
    name: *const c_char,
    field: *mut usize,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        one(archive, "archive")?.archive.field(text(name, "name")?).map(|found| give(field, found))
    })
}

/// Tells a level's domain (six numbers), time step, number of boxes and type of values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_level(
    archive: *const amric_archive,
    level: usize,
    domain: *mut i64,
    step: *mut i64,
    box_count: *mut usize,
    value_type: *mut amric_type,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let level = nth(&one(archive, "archive")?.archive.hierarchy().levels, level, "level")?;
        give(domain.cast(), [level.domain.lo, level.domain.hi]);
        give(step, level.step);
        give(box_count, level.boxes.len());
        give(value_type, type_of(level.precision));
        Ok(())
    })
}

/// Tells a level's cell size, its stored ghost cells, and along which axes its values lie on nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_cells(
    archive: *const amric_archive,
    level: usize,
    cell_size: *mut f64,
    ghost: *mut i64,
    nodal: *mut c_int,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let level = nth(&one(archive, "archive")?.archive.hierarchy().levels, level, "level")?;
        give(cell_size.cast(), level.cell_size);
        give(ghost.cast(), level.ghost);
        give(nodal.cast(), level.nodal.map(c_int::from));
        Ok(())
    })
}

/// Tells the stored cells of a box, ghost cells included, as six numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_box(
    archive: *const amric_archive,
    level: usize,
    index: usize,
    cells: *mut i64,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let level = nth(&one(archive, "archive")?.archive.hierarchy().levels, level, "level")?;
        let stored = nth(&level.boxes, index, "box")?.grow(level.ghost);
        give(cells.cast(), [stored.lo, stored.hi]);
        Ok(())
    })
}

/// The start of `room`, if it is large enough for `cells`.
fn room_for<T>(cells: IndexBox, room: &mut [T]) -> Result<&mut [T]> {
    let short =
        usage(format!("{cells} has {} cells, but there is room for {}", cells.cells(), room.len()));
    room.get_mut(..cells.cells()).ok_or(short)
}

fn fill<T: Real>(room: &mut [T], values: Array3<T>) {
    room.copy_from_slice(&values.into_raw_vec_and_offset().0);
}

/// Reads one field on the stored cells of a box, into room for `capacity` values of a type that is
/// at least as wide as the level's. Only the chunks that it touches are decoded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_read_box(
    archive: *const amric_archive,
    field: usize,
    level: usize,
    index: usize,
    value_type: amric_type,
    values: *mut c_void,
    capacity: usize,
) -> amric_status {
    let _visit = Visit::start();
    // SAFETY: the header's contract.
    status(|| unsafe {
        let archive = &one(archive, "archive")?.archive;
        let amric::Level { boxes, ghost, .. } = nth(&archive.hierarchy().levels, level, "level")?;
        let cells = nth(boxes, index, "box")?.grow(*ghost);
        with_real!(precision(value_type)?, T => {
            let room = room_for(cells, items_mut(values.cast::<T>(), capacity, "values")?)?;
            archive.read_box(field, level, index).map(|values| fill(room, values))
        })
    })
}

/// Like amric_archive_read_box, for any cells of a level (six numbers, with 0 for the axes that it
/// lacks). Those that no box holds, or holds only as ghost cells, are NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_read_region(
    archive: *const amric_archive,
    field: usize,
    level: usize,
    cells: *const i64,
    value_type: amric_type,
    values: *mut c_void,
    capacity: usize,
) -> amric_status {
    let _visit = Visit::start();
    // SAFETY: the header's contract.
    status(|| unsafe {
        let (archive, &[lo, hi]) =
            (&one(archive, "archive")?.archive, one(cells.cast::<[_; 2]>(), "cells")?);
        let cells = IndexBox::new(lo, hi);
        with_real!(precision(value_type)?, T => {
            let room = room_for(cells, items_mut(values.cast::<T>(), capacity, "values")?)?;
            archive.read_region(field, level, cells).map(|values| fill(room, values))
        })
    })
}

/// Closes an archive. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_close(archive: *mut amric_archive) {
    let _visit = Visit::start();
    // SAFETY: the header's contract.
    unsafe { free(archive) }
}
