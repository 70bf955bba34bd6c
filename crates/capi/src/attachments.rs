//! What a snapshot holds besides its fields: notes, a folder and particles.

use crate::pointers::{file_path, items, text, triple};
use crate::snapshot::{Corners, amric_snapshot, change};
use crate::status::{amric_status, usage};
use crate::values::{amric_type, precision};
use amric::{ParticleColumns, Result, SpeciesLayout};
use amric_core::with_real;
use std::ffi::{c_char, c_int, c_void};

/// Adds a small file, such as "job_info", which a restore writes at this path in the plotfile. The
/// bytes are copied. Only rank 0's notes count.
///
/// This call and those after it, up to amric_snapshot_add_particles, follow the last level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_add_note(
    snapshot: *mut amric_snapshot,
    path: *const c_char,
    bytes: *const c_void,
    size: usize,
) -> amric_status {
    // SAFETY: the header's contract.
    unsafe {
        change(snapshot, |snapshot| {
            let (path, bytes) = (file_path(path)?, items(bytes.cast::<u8>(), size, "bytes")?);
            snapshot.attach(|snapshot| snapshot.add_note(path, bytes))
        })
    }
}

/// Has the archive also take all that is in a folder at the time of amric_write, as if it lay in a
/// plotfile: notes, particles and extra MultiFabs that the code has written by itself. All ranks
/// give the same folder, which is only read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_set_folder(
    snapshot: *mut amric_snapshot,
    path: *const c_char,
) -> amric_status {
    // SAFETY: the header's contract.
    unsafe {
        change(snapshot, |snapshot| {
            let path = file_path(path)?;
            snapshot.attach(|snapshot| snapshot.set_folder(path))
        })
    }
}

/// Makes the domain periodic along each axis whose entry is not 0. That is stored as a "job_info"
/// which yt reads, unless the code gives one of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_set_periodic(
    snapshot: *mut amric_snapshot,
    periodic: *const c_int,
) -> amric_status {
    // SAFETY: the header's contract.
    unsafe {
        change(snapshot, |snapshot| {
            let periodic = snapshot.along(triple(periodic, "periodic")?, 0).map(|flag| flag != 0);
            snapshot.attach(|snapshot| snapshot.set_periodic(periodic))
        })
    }
}

/// Sets how the restored plotfile's Header is written: its first line, which is usually
/// "HyperCLaw-V1.1"; the significant digits of its floats, usually 17, to which the time is
/// rounded; and the text after its last level, where an embedded boundary has its thresholds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_set_header(
    snapshot: *mut amric_snapshot,
    version: *const c_char,
    digits: usize,
    trailer: *const c_char,
) -> amric_status {
    // SAFETY: the header's contract.
    unsafe {
        change(snapshot, |snapshot| {
            let (version, trailer) = (text(version, "version")?, text(trailer, "trailer")?);
            snapshot.attach(|snapshot| snapshot.set_header(version, digits, trailer))
        })
    }
}

unsafe fn names(first: *const *const c_char, count: usize, what: &str) -> Result<Vec<String>> {
    // SAFETY: promised by the caller.
    unsafe { items(first, count, what)?.iter().map(|&name| Ok(text(name, what)?.into())).collect() }
}

/// Adds a species of particles, which every rank describes alike. Species are numbered from 0 in
/// the order that they are added. The names are those of the integers besides id and cpu, and of
/// the reals besides the position. The largest `next_id` of all ranks is stored.
///
/// With a `level_count` of 0 its grids are the boxes of the mesh. Otherwise `box_counts` has a
/// number for each level, and `boxes` has six for each box, level after level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_add_species(
    snapshot: *mut amric_snapshot,
    name: *const c_char,
    real_type: amric_type,
    integer_count: usize,
    integer_names: *const *const c_char,
    real_count: usize,
    real_names: *const *const c_char,
    next_id: i64,
    level_count: usize,
    box_counts: *const usize,
    boxes: *const i64,
) -> amric_status {
    // SAFETY: the header's contract.
    let add = |snapshot: &mut amric_snapshot| unsafe {
        let mut layout = SpeciesLayout::new(text(name, "name")?, precision(real_type)?);
        layout.integers = names(integer_names, integer_count, "integer_names")?;
        layout.reals = names(real_names, real_count, "real_names")?;
        layout.next_id = next_id;
        // Only its columns are needed later, so it is kept before it gets its boxes.
        snapshot.species.push(layout.clone());
        let mut next = boxes.cast::<Corners>();
        for &count in items(box_counts, level_count, "box_counts")? {
            let level = items(next, count, "boxes")?.iter().map(|corners| snapshot.cells(corners));
            layout.boxes.get_or_insert_default().push(level.collect());
            next = next.wrapping_add(count);
        }
        snapshot.attach(|snapshot| snapshot.add_species(layout))
    };
    // SAFETY: the header's contract.
    unsafe { change(snapshot, add) }
}

/// A column of `count` values that lie `stride` bytes apart, and that stride in values.
unsafe fn column<'a, T>(
    first: *const c_void,
    stride: Option<usize>,
    count: usize,
) -> Result<(&'a [T], usize)> {
    let stride = stride.unwrap_or(size_of::<T>());
    if !stride.is_multiple_of(size_of::<T>()) {
        return Err(usage(format!("a stride of {stride} bytes is no whole number of values")));
    }
    let stride = stride / size_of::<T>();
    let reach = count.saturating_sub(1).saturating_mul(stride).saturating_add(count.min(1));
    // SAFETY: promised by the caller.
    Ok((unsafe { items(first.cast(), reach, "a column") }?, stride))
}

/// Hands over `count` particles of one grid, in host memory. One rank gives all of a grid's, in one
/// call or in several. A grid that no rank gives is empty.
///
/// `columns` points at the first particle's id, cpu and named integers, which are int32_t, and then
/// at its position along each axis and its named reals. `strides` has for each column the bytes from
/// one particle to the next, such as the size of a struct; NULL means plain arrays. The values must
/// stay as they are until amric_write has returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_snapshot_add_particles(
    snapshot: *mut amric_snapshot,
    species: usize,
    level: usize,
    grid: usize,
    count: usize,
    columns: *const *const c_void,
    strides: *const usize,
) -> amric_status {
    // SAFETY: the header's contract.
    let add = |snapshot: &mut amric_snapshot| unsafe {
        let unknown = || usage(format!("there is no species {species}"));
        let layout = snapshot.species.get(species).ok_or_else(unknown)?;
        let integers = 2 + layout.integers.len();
        let all = integers + snapshot.dims() + layout.reals.len();
        let strides = items(strides, if strides.is_null() { 0 } else { all }, "strides")?;
        let mut given = ParticleColumns::new(count);
        for (n, &first) in items(columns, all, "columns")?.iter().enumerate() {
            let stride = strides.get(n).copied();
            given = if n < integers {
                let (values, stride) = column(first, stride, count)?;
                given.with_integers(values, stride)
            } else {
                with_real!(layout.precision, T => {
                    let (values, stride) = column::<T>(first, stride, count)?;
                    given.with_reals(values, stride)
                })
            };
        }
        snapshot.attach(|snapshot| snapshot.add_particles(species, level, grid, given))
    };
    // SAFETY: the header's contract.
    unsafe { change(snapshot, add) }
}
