//! Reading one field on a box or a region into an array.

use crate::pipeline::{Buffer, Found, Hole, Job, guarded, lock, refill};
use crate::{Archive, Error, Hierarchy, IndexBox, Level, Plotfile, Real, Result};
use amric_core::{Piece, View, limits::MAX_INDEX, with_real};
use amric_plotfile::Portion;
use ndarray::Array3;

impl Archive {
    /// One field on one box, with its ghost cells. Axes are z, y, x. Only the chunks that it
    /// touches are decoded, and the last few are kept for the next read. `T` must be at least as
    /// wide as the stored values.
    pub fn read_box<T: Real>(&self, field: usize, level: usize, index: usize) -> Result<Array3<T>> {
        let region = stored_box(checked_level::<T>(self.hierarchy(), field, level)?, index)?;
        self.gather((level, field), region, self.contents.pieces_of(level, index))
    }

    /// Like [`read_box`](Self::read_box), for any cells of a level. Those that no box holds, or
    /// holds only as ghost cells, are NaN.
    pub fn read_region<T: Real>(
        &self,
        field: usize,
        level: usize,
        region: IndexBox,
    ) -> Result<Array3<T>> {
        checked_level::<T>(self.hierarchy(), field, level)?;
        self.gather((level, field), region, self.contents.find(level, &region))
    }

    fn gather<T: Real>(
        &self,
        (level, field): (usize, usize),
        region: IndexBox,
        mut parts: Vec<Found>,
    ) -> Result<Array3<T>> {
        let (mut values, mut holes) = (blank(&region)?, Vec::new());
        parts.sort_unstable();
        guarded(|| {
            let mut cache = lock(&self.cache);
            for Found { chunk, piece, cells } in parts {
                let loaded = cache.get(&self.contents, Job { level, chunk, field })?;
                with_real!(self.hierarchy().levels[level].precision, Stored => {
                    place(&loaded.view::<Stored>(piece).part(cells), &region, &mut values);
                });
                let hole = |cells| Hole { cells, within: region, start: 0 };
                holes.extend(loaded.dropped_in(piece, cells).map(hole));
            }
            refill(&self.contents, &mut cache, (level, field), &holes, &mut values)
        })?;
        Ok(array(&region, values))
    }
}

impl Plotfile {
    /// Like [`Archive::read_box`].
    pub fn read_box<T: Real>(&self, field: usize, level: usize, index: usize) -> Result<Array3<T>> {
        let region = stored_box(checked_level::<T>(self.hierarchy(), field, level)?, index)?;
        self.gather((level, field), region, [Piece { box_index: index, region }])
    }

    /// Like [`Archive::read_region`].
    pub fn read_region<T: Real>(
        &self,
        field: usize,
        level: usize,
        region: IndexBox,
    ) -> Result<Array3<T>> {
        let boxes = &checked_level::<T>(self.hierarchy(), field, level)?.boxes;
        let part = |(box_index, b): (usize, &IndexBox)| {
            Some(Piece { box_index, region: b.intersect(&region)? })
        };
        self.gather((level, field), region, boxes.iter().enumerate().filter_map(part))
    }

    fn gather<T: Real>(
        &self,
        at: (usize, usize),
        region: IndexBox,
        parts: impl IntoIterator<Item = Piece>,
    ) -> Result<Array3<T>> {
        let (mut values, mut buffer) = (blank(&region)?, Buffer::default());
        for part in parts {
            self.read(Portion { level: at.0, field: at.1, pieces: &[part] }, &mut buffer)?;
            with_real!(self.hierarchy().levels[at.0].precision, Stored => {
                place(&View::dense(part.region, buffer.values::<Stored>()), &region, &mut values);
            });
        }
        Ok(array(&region, values))
    }
}

fn checked_level<T: Real>(hierarchy: &Hierarchy, field: usize, level: usize) -> Result<&Level> {
    let missing =
        |what, number, count| Error::usage(format!("there is no {what} {number} among {count}"));
    let (fields, levels) = (hierarchy.fields.len(), hierarchy.levels.len());
    match hierarchy.levels.get(level) {
        _ if field >= fields => Err(missing("field", field, fields)),
        None => Err(missing("level", level, levels)),
        Some(level) if level.precision.bytes() > size_of::<T>() => {
            Err(Error::usage("64-bit values cannot be read as 32-bit ones within their bound"))
        }
        Some(level) => Ok(level),
    }
}

fn stored_box(level: &Level, index: usize) -> Result<IndexBox> {
    let count = level.boxes.len();
    let missing = || Error::usage(format!("there is no box {index} among the level's {count}"));
    (index < count).then(|| level.stored_box(index)).ok_or_else(missing)
}

/// NaN for each cell of `region`.
fn blank<T: Real>(region: &IndexBox) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let reach = IndexBox::new([0; 3], [0; 3]).grow([2 * MAX_INDEX; 3]);
    if region.is_empty()
        || !reach.contains(region)
        || values.try_reserve_exact(region.cells()).is_err()
    {
        return Err(Error::usage(format!("the region {region} is empty, or too large for memory")));
    }
    values.resize(region.cells(), T::from_f64(f64::NAN));
    Ok(values)
}

/// Copies `from` to its place among the values of `region`, widening it if need be.
fn place<S: Real, T: Real>(from: &View<'_, S>, region: &IndexBox, into: &mut [T]) {
    if S::PRECISION == T::PRECISION {
        return amric_core::copy_region(&from.cast(), region, into);
    }
    for (first, row) in from.region.rows().zip(from.rows()) {
        let pairs = into[region.offset(first)..].iter_mut().zip(row);
        pairs.for_each(|(wide, narrow)| *wide = T::from_f64(narrow.to_f64()));
    }
}

fn array<T>(region: &IndexBox, values: Vec<T>) -> Array3<T> {
    let [nx, ny, nz] = region.shape();
    Array3::from_shape_vec((nz, ny, nx), values).expect("one value for each cell")
}
