//! The smallest and largest value of each box and field, which `Cell_H` lists.

use amric_core::{Hierarchy, Range, Real, View};

/// For each level, the extremes of every field of its first box, then of its second, and so on.
#[derive(Clone, Debug)]
pub struct Extremes {
    fields: usize,
    levels: Vec<Vec<Range>>,
}

impl Extremes {
    /// A table in which no value has been seen yet.
    pub fn new(hierarchy: &Hierarchy) -> Self {
        let fields = hierarchy.fields.len();
        let levels = hierarchy.levels.iter().map(|l| vec![Range::EMPTY; l.boxes.len() * fields]);
        Self { fields, levels: levels.collect() }
    }

    /// Takes in the extremes of a box, or of a part of it.
    pub fn include(&mut self, level: usize, box_index: usize, field: usize, range: Range) {
        let entry = &mut self.levels[level][box_index * self.fields + field];
        *entry = entry.union(range);
    }

    /// The entries of each level, for processes that each saw a part to put theirs together.
    pub fn levels_mut(&mut self) -> &mut [Vec<Range>] {
        &mut self.levels
    }

    pub(crate) fn level(&self, level: usize) -> &[Range] {
        &self.levels[level]
    }
}

/// The extremes as AMReX finds them: NaN is skipped, and infinities count.
pub fn extremes<T: Real>(view: &View<'_, T>) -> Range {
    match view.as_dense() {
        Some(values) => of_slices([values]),
        None => of_slices(view.rows()),
    }
}

fn of_slices<'a, T: Real>(slices: impl IntoIterator<Item = &'a [T]>) -> Range {
    // Independent lanes let the compiler use vector instructions.
    const LANES: usize = 8;
    let mut min = [T::from_f64(f64::INFINITY); LANES];
    let mut max = [T::from_f64(f64::NEG_INFINITY); LANES];
    let mut take = |group: &[T; LANES]| {
        for ((min, max), &value) in min.iter_mut().zip(&mut max).zip(group) {
            *min = if value < *min { value } else { *min };
            *max = if value > *max { value } else { *max };
        }
    };
    for values in slices {
        let (groups, rest) = values.as_chunks::<LANES>();
        groups.iter().for_each(&mut take);
        take(&std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&T::from_f64(f64::NAN))));
    }
    let lanes = (0..LANES).map(|l| Range { min: min[l].to_f64(), max: max[l].to_f64() });
    lanes.fold(Range::EMPTY, Range::union)
}
