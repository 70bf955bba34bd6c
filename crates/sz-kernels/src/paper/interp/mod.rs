//! The predictor of `sz-interp`: linear or cubic interpolation, from coarse to fine, over unit
//! blocks clustered into near-cubes.

pub mod cluster;
mod kernel;
mod passes;

use super::blocks::{Block, groups};
use super::quantizer::Quantizer;
use super::residuals::{Residuals, Supply};
use super::transfer::{Load, Store};
use super::{Job, Predictor, section};
use crate::vector::dispatch;
use amric_core::wire::{Malformed, Reader};
use cluster::Cluster;
use passes::{ORIGIN, Pass, Run, Spline, passes};

/// The predictor and its buffers.
pub struct Interpolation {
    /// The order in which blocks of one shape fill their clusters.
    pub(super) order: fn(&[Block]) -> Vec<Block>,
    /// One cluster: original values until they are predicted, and restored ones after.
    cells: Vec<f64>,
    runs: Vec<Run>,
}

impl Default for Interpolation {
    fn default() -> Self {
        Self { order: cluster::neighbours_together, cells: Vec::new(), runs: Vec::new() }
    }
}

/// The quantizer of a pass. The few cells of a long reach predict many others, so a tighter bound
/// on them pays for itself.
fn tightened(quantizer: Quantizer, pass: Pass) -> Quantizer {
    quantizer.scaled(match pass {
        Pass::Between { reach: 1, .. } => 1.0,
        Pass::Between { reach: 2, .. } => 0.75,
        _ => 0.5,
    })
}

impl Interpolation {
    fn clusters(&self, blocks: &[Block]) -> Vec<Cluster> {
        groups(blocks).flat_map(|group| cluster::pack(&(self.order)(group))).collect()
    }

    /// Makes room for a cluster, after the cell that its first is predicted from.
    fn prepare(&mut self, cluster: &Cluster, quantizer: &Quantizer) {
        if self.cells.len() < ORIGIN + cluster.cells() {
            self.cells.resize(ORIGIN + cluster.cells(), 0.0);
        }
        self.cells[ORIGIN - 1] = quantizer.base;
    }
}

impl Predictor for Interpolation {
    fn encode(&mut self, job: &Job<'_>, from: &dyn Load, to: &mut Residuals, out: &mut Vec<u8>) {
        let mut splines = Vec::new();
        for cluster in self.clusters(job.blocks) {
            self.prepare(&cluster, &job.quantizer);
            for (block, first) in &cluster.blocks {
                from.load(block, &mut self.cells[ORIGIN + first..], cluster.strides());
            }
            for pass in passes(cluster.shape) {
                pass.list_runs(cluster.shape, &mut self.runs);
                let quantizer = &tightened(job.quantizer, pass);
                let (cells, runs) = (&mut self.cells[..], &self.runs[..]);
                let spline =
                    dispatch!(job.level, simd => kernel::choose(simd, quantizer, cells, runs));
                dispatch!(job.level, simd => kernel::encode(simd, quantizer, cells, (runs, spline), to));
                splines.push(spline as u8);
            }
        }
        section::write(&splines, out);
    }

    fn decode(
        &mut self,
        job: &Job<'_>,
        input: &mut Reader<'_>,
        from: &mut Supply<'_>,
        to: &mut dyn Store,
    ) -> Result<(), Malformed> {
        let clusters = self.clusters(job.blocks);
        let splines = section::read(input, clusters.iter().map(|c| passes(c.shape).count()).sum())?;
        let mut splines = Reader::new(&splines);
        for cluster in clusters {
            self.prepare(&cluster, &job.quantizer);
            for pass in passes(cluster.shape) {
                let spline = Spline::from_byte(splines.byte()?)?;
                pass.list_runs(cluster.shape, &mut self.runs);
                let quantizer = &tightened(job.quantizer, pass);
                let (cells, runs) = (&mut self.cells[..], &self.runs[..]);
                dispatch!(job.level, simd => kernel::decode(simd, quantizer, cells, (runs, spline), from))?;
            }
            from.place_specials(&mut self.cells);
            for (block, first) in &cluster.blocks {
                to.store(block, &self.cells[ORIGIN + first..], cluster.strides());
            }
        }
        Ok(())
    }
}
