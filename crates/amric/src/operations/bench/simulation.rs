//! The boxes of a pretended simulation: a plotfile's, or those of a made-up field.

use crate::pipeline::Buffer;
use crate::{BoxValues, Hierarchy, IndexBox, Level, Plotfile, Precision, Ranks, Result, Snapshot};
use amric_core::{Piece, with_real};
use amric_plotfile::Portion;
use std::array::from_fn;
use std::path::Path;

/// The side of a made-up box, and how many lie side by side along x and along y.
const SIDE: usize = 32;
const ABREAST: usize = 4;

/// This rank's part of a run.
pub struct Simulation {
    hierarchy: Hierarchy,
    /// The level, box and field of each array.
    arrays: Vec<([usize; 3], Buffer)>,
}

impl Simulation {
    /// Reads the boxes that a space-filling curve deals to this rank, as AMReX's default does.
    pub fn of_plotfile(path: &Path, ranks: &Ranks) -> Result<Self> {
        let (plotfile, mut arrays) = (Plotfile::open(path)?, Vec::new());
        let hierarchy = plotfile.hierarchy().clone();
        for (n, level) in hierarchy.levels.iter().enumerate() {
            for index in deal(level, ranks.rank(), ranks.size()) {
                for field in 0..hierarchy.fields.len() {
                    let mut buffer = Buffer::default();
                    plotfile.read(
                        Portion { level: n, field, pieces: &[Piece::whole(level, index)] },
                        &mut buffer,
                    )?;
                    arrays.push(([n, index, field], buffer));
                }
            }
        }
        Ok(Self { hierarchy, arrays })
    }

    /// Waves with noise of a thousandth of their range, in whole boxes of about `bytes` on each rank.
    pub fn made_up(bytes: u64, ranks: &Ranks) -> Self {
        let rank = ranks.rank();
        let each = (bytes as usize / size_of::<[[[f64; SIDE]; SIDE]; SIDE]>()).max(1);
        let corner = |n: usize| [n % ABREAST, n / ABREAST % ABREAST, n / ABREAST / ABREAST];
        let cube = |n| IndexBox::with_shape(corner(n).map(|i| (i * SIDE) as i64), [SIDE; 3]);
        let boxes: Vec<_> = (0..each * ranks.size()).map(cube).collect();
        let domain = boxes.iter().fold(boxes[0], |hull, other| hull.hull(other));
        let mut noise = fastrand::Rng::with_seed(rank as u64);
        let array = |index: usize| {
            let mut buffer = Buffer::default();
            buffer.resize_for(boxes[index].cells(), Precision::F64);
            for ([x, y, z], row) in boxes[index].rows().zip(buffer.values_mut().chunks_mut(SIDE)) {
                let (across, phase) = ((y as f64 / 17.0).cos(), z as f64 / 23.0);
                for (x, value) in (x..).zip(row) {
                    *value = (x as f64 / 11.0 + phase).sin() * across + 2e-3 * noise.f64();
                }
            }
            ([0, index, 0], buffer)
        };
        let arrays = (rank * each..(rank + 1) * each).map(array).collect();
        let (ghost, nodal, precision) = ([0; 3], [false; 3], Precision::F64);
        let level = Level { domain, boxes, ghost, nodal, precision, cell_size: [1.0; 3], step: 0 };
        let hierarchy = Hierarchy {
            dims: 3,
            fields: vec!["waves".into()],
            time: 0.0,
            prob_lo: [0.0; 3],
            prob_hi: domain.shape().map(|side| side as f64),
            coordinate_system: 0,
            levels: vec![level],
        };
        Self { hierarchy, arrays }
    }

    pub fn snapshot(&self) -> Snapshot<'_> {
        let mut snapshot = Snapshot::new(self.hierarchy.clone());
        for &([n, index, field], ref buffer) in &self.arrays {
            let level = &self.hierarchy.levels[n];
            let cells = level.stored_box(index);
            let values =
                with_real!(level.precision, T => BoxValues::host(cells, buffer.values::<T>()));
            snapshot.add(n, index, field..field + 1, values);
        }
        snapshot
    }

    /// Collective: the arrays as they are, end to end in the order of the ranks.
    pub fn extents(&self, ranks: &Ranks) -> Result<Vec<amric_mpi_writer::Extent<'_>>> {
        let arrays = self.arrays.iter().map(|(_, buffer)| buffer.bytes());
        let totals = ranks.gather(&[[arrays.clone().map(|bytes| bytes.len() as u64).sum()]])?;
        let mut end: u64 = totals[..ranks.rank()].iter().map(|(_, [total])| total).sum();
        let place = |bytes| {
            let extent = amric_mpi_writer::Extent { offset: end, bytes };
            end += extent.bytes.len() as u64;
            extent
        };
        Ok(arrays.map(place).collect())
    }
}

/// The boxes of `rank` when a level is cut, in Morton order, into runs of about equally many cells.
fn deal(level: &Level, rank: usize, ranks: usize) -> Vec<usize> {
    let morton = |&index: &usize| {
        let corner: [u64; 3] = from_fn(|a| level.boxes[index].lo[a].abs_diff(level.domain.lo[a]));
        (0..96).map(|bit| u128::from(corner[bit % 3] >> (bit / 3) & 1) << bit).sum::<u128>()
    };
    let mut order: Vec<_> = (0..level.boxes.len()).collect();
    order.sort_by_cached_key(morton);
    let (total, mut before) = (u128::from(level.stored_cells()), 0);
    order.retain(|&index| {
        let cells = level.stored_box(index).cells() as u128;
        before += cells;
        (2 * before - cells) * ranks as u128 / (2 * total) == rank as u128
    });
    order
}
