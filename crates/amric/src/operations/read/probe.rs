//! Reads a field at the points of a grid, each from the finest level that holds it.

use super::dataset::Dataset;
use super::mesh::{BoxNumber, ChunkPiece};
use crate::error::Result;
use crate::operations::info::FieldInfo;
use crate::pipeline::ChunkCache;
use amric_core::{Hierarchy, IndexBox, Level};
use std::array::from_fn;
use std::path::Path;

/// Pieces are read chunk by chunk, so only the refilling of dropped cells comes back to any.
const CACHE_BYTES: usize = 24 << 20;

/// A plotfile or an archive that is open to sample.
pub struct Probe(Dataset);

impl Probe {
    /// Opens a plotfile or an archive.
    pub fn open(path: &Path) -> Result<Self> {
        let mut dataset = Dataset::open(path)?;
        if let Dataset::Archive(archive) = &mut dataset {
            archive.cache = ChunkCache::new(CACHE_BYTES);
        }
        Ok(Self(dataset))
    }

    /// The levels, fields and geometry.
    pub fn hierarchy(&self) -> &Hierarchy {
        self.0.mesh().hierarchy()
    }

    /// The number of the first field with this name.
    pub fn field(&self, name: &str) -> Result<usize> {
        self.0.mesh().field(name)
    }

    /// How a field is compressed, if this is an archive.
    pub fn coding(&self, field: usize) -> Option<FieldInfo> {
        let Dataset::Archive(archive) = &self.0 else { return None };
        FieldInfo::all(&archive.contents.index).into_iter().nth(field)
    }

    /// The value at each point of a grid, x fastest; `None` where there is no box. The grid's
    /// lines along each axis are rising fractions of the domain. Only the pieces of chunks that
    /// hold a point are read, one at a time.
    pub fn sample(&self, field: usize, grid: &[Vec<f64>; 3]) -> Result<Vec<Option<f64>>> {
        let points = IndexBox::with_shape([0; 3], from_fn(|a| grid[a].len()));
        let mut values = vec![None; points.cells()];
        let mesh = self.0.mesh();
        for (n, level) in self.hierarchy().levels.iter().enumerate().rev() {
            let lines: [Vec<_>; 3] =
                from_fn(|a| grid[a].iter().map(|&at| Self::index_at(level, a, at)).collect());
            let cell_of = |point: [i64; 3]| from_fn(|a| lines[a][point[a] as usize]);
            for ChunkPiece { box_index, cells, .. } in mesh.pieces(n)? {
                let Some(valid) = cells.intersect(&level.boxes[box_index]) else { continue };
                let before = |a: usize, index| lines[a].partition_point(|&i| i < index) as i64;
                let (lo, hi) = (
                    from_fn(|a| before(a, valid.lo[a])),
                    from_fn(|a| before(a, valid.hi[a] + 1) - 1),
                );
                let Some(inside) = IndexBox::new(lo, hi).intersect(&points) else { continue };
                let open: Vec<_> = (inside.rows())
                    .flat_map(|[_, y, z]| (lo[0]..=hi[0]).map(move |x| [x, y, z]))
                    .filter(|&point| values[points.offset(point)].is_none())
                    .collect();
                if open.is_empty() {
                    continue;
                }
                let region = IndexBox::new(cell_of(lo), cell_of(hi));
                let read =
                    mesh.read_part(field, BoxNumber { level: n, index: box_index }, region)?;
                for point in open {
                    values[points.offset(point)] = Some(read[region.offset(cell_of(point))]);
                }
            }
        }
        Ok(values)
    }

    /// The index of the cell, or the nearest node, at a fraction of the domain along `axis`.
    pub fn index_at(level: &Level, axis: usize, fraction: f64) -> i64 {
        let (cells, nodal) = (level.domain.shape()[axis] as i64, level.nodal[axis]);
        let place = fraction * cells as f64 + if nodal { 0.5 } else { 0.0 };
        level.domain.lo[axis] + (place as i64).clamp(0, cells - 1 + i64::from(nodal))
    }
}
