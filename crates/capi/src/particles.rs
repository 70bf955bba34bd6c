//! Reading an archive's particles.

use crate::archive::{amric_archive, nth};
use crate::host_hdf5::Visit;
use crate::pointers::{give, items_mut, one, text, triple};
use crate::status::{amric_status, status, usage};
use amric::{IndexBox, Particles, Result};
use std::ffi::c_char;

unsafe fn particles<'a>(archive: *const amric_archive, species: usize) -> Result<Particles<'a>> {
    // SAFETY: promised by the caller.
    nth(&unsafe { one(archive, "archive") }?.archive.particles(), species, "species").copied()
}

/// Copies the one column that was read into room for `capacity` values.
unsafe fn give_column(columns: Vec<Vec<f64>>, values: *mut f64, capacity: usize) -> Result<()> {
    let count = columns[0].len();
    if count > capacity {
        return Err(usage(format!("there are {count} particles, but room for {capacity}")));
    }
    if count > 0 {
        // SAFETY: promised by the caller.
        unsafe { items_mut(values, count, "values") }?.copy_from_slice(&columns[0]);
    }
    Ok(())
}

/// Tells the number of species of particles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_species_count(
    archive: *const amric_archive,
    count: *mut usize,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe { one(archive, "archive").map(|archive| give(count, archive.species.len())) })
}

/// Tells a species' name, which lasts as long as the archive, and its numbers of components and of
/// levels. The components are "id", "cpu" and the other integers, then "x", "y" and "z" as far as
/// it has them, then the other reals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_species(
    archive: *const amric_archive,
    species: usize,
    name: *mut *const c_char,
    components: *mut usize,
    levels: *mut usize,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let names = nth(&one(archive, "archive")?.species, species, "species")?;
        give(name, names.own.as_ptr());
        give(components, names.components.len());
        give(levels, particles(archive, species)?.counts().len());
        Ok(())
    })
}

/// Tells a component's name, which lasts as long as the archive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_component(
    archive: *const amric_archive,
    species: usize,
    component: usize,
    name: *mut *const c_char,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let names = nth(&one(archive, "archive")?.species, species, "species")?;
        nth(&names.components, component, "component").map(|found| give(name, found.as_ptr()))
    })
}

/// Tells the numbers of the species, and of its first component, with these names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_find_component(
    archive: *const amric_archive,
    species_name: *const c_char,
    component_name: *const c_char,
    species: *mut usize,
    component: *mut usize,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let all = one(archive, "archive")?.archive.particles();
        let name = text(species_name, "species_name")?;
        let names: Vec<_> = all.iter().map(Particles::name).collect();
        let missing = || usage(format!("there is no species {name:?}, only {names:?}"));
        let found = names.iter().position(|&known| known == name).ok_or_else(missing)?;
        give(component, all[found].component(text(component_name, "component_name")?)?);
        give(species, found);
        Ok(())
    })
}

/// Tells the number of grids on a level of a species. A grid holds the particles of one box.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_grid_count(
    archive: *const amric_archive,
    species: usize,
    level: usize,
    count: *mut usize,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        nth(&particles(archive, species)?.counts(), level, "level")
            .map(|all| give(count, all.len()))
    })
}

/// Tells the number of particles in a grid, and its box as six numbers. If the original lists no
/// boxes, the box is empty: its last cell lies before its first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_grid(
    archive: *const amric_archive,
    species: usize,
    level: usize,
    grid: usize,
    count: *mut usize,
    cells: *mut i64,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let particles = particles(archive, species)?;
        give(count, *nth(nth(&particles.counts(), level, "level")?, grid, "grid")? as usize);
        let listed = particles.boxes()[level].get(grid).copied();
        let IndexBox { lo, hi } = listed.unwrap_or(IndexBox::new([0; 3], [-1; 3]));
        give(cells.cast(), [lo, hi]);
        Ok(())
    })
}

/// Reads one component of the particles of a grid, into room for `capacity` doubles, which hold
/// every component exactly. Only the chunks that hold the grid are decoded, and the last is kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_read_grid(
    archive: *const amric_archive,
    species: usize,
    component: usize,
    level: usize,
    grid: usize,
    values: *mut f64,
    capacity: usize,
) -> amric_status {
    let _visit = Visit::start();
    // SAFETY: the header's contract.
    status(|| unsafe {
        let columns = particles(archive, species)?.read_grid(&[component], level, grid)?;
        give_column(columns, values, capacity)
    })
}

/// Like amric_archive_read_grid, for the particles of all levels whose position is at least `lo` and
/// less than `hi`. They come in the same order for every component. It tells their `count` even if
/// it fails for lack of room; with NULL for `values` it only counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_archive_read_particles(
    archive: *const amric_archive,
    species: usize,
    component: usize,
    lo: *const f64,
    hi: *const f64,
    values: *mut f64,
    capacity: usize,
    count: *mut usize,
) -> amric_status {
    let _visit = Visit::start();
    // SAFETY: the header's contract.
    status(|| unsafe {
        let (lo, hi) = (triple(lo, "lo")?, triple(hi, "hi")?);
        let columns = particles(archive, species)?.read_region(&[component], lo, hi)?;
        give(count, columns[0].len());
        if values.is_null() { Ok(()) } else { give_column(columns, values, capacity) }
    })
}
