//! The predictor of `sz-interp`: linear or cubic interpolation, from coarse to fine, over unit
//! blocks clustered into near-cubes.

pub mod cluster;
mod kernel;
mod passes;

use super::blocks::{Block, groups};
use super::predictor::{Predictor, UnitBlocks};
use super::quantizer::Quantizer;
use super::residuals::{Residuals, Supply};
use super::transfer::{Load, Store};
use crate::entropy::section::{self, Effort};
use crate::simd::dispatch;
use amric_core::wire::{Malformed, Reader};
use cluster::Cluster;
use passes::{ORIGIN, Pass, Spline, Strip, passes};

/// The predictor and its buffers.
pub struct Interpolation {
    /// The order in which blocks of one shape fill their clusters.
    pub(super) order: fn(&[Block]) -> Vec<Block>,
    /// One cluster: original values until they are predicted, and restored ones after.
    cells: Vec<f64>,
    strips: Vec<Strip>,
}

impl Default for Interpolation {
    fn default() -> Self {
        Self { order: cluster::neighbours_together, cells: Vec::new(), strips: Vec::new() }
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
    fn encode(
        &mut self,
        units: &UnitBlocks<'_>,
        from: &dyn Load,
        to: &mut Residuals,
        out: &mut Vec<u8>,
    ) {
        let mut splines = Vec::new();
        for cluster in self.clusters(units.blocks) {
            self.prepare(&cluster, &units.quantizer);
            for (block, first) in &cluster.blocks {
                from.load(block, &mut self.cells[ORIGIN + first..], cluster.strides());
            }
            for pass in passes(cluster.shape) {
                pass.list_strips(cluster.shape, &mut self.strips);
                let quantizer = &tightened(units.quantizer, pass);
                let (cells, strips) = (&mut self.cells[..], &self.strips[..]);
                let spline = dispatch!(units.isa, portable simd => kernel::choose(simd, quantizer, cells, strips));
                dispatch!(units.isa, portable simd => kernel::encode(simd, quantizer, cells, strips, spline, to));
                splines.push(spline as u8);
            }
        }
        section::write(&splines, Effort::Least, out);
    }

    fn decode(
        &mut self,
        units: &UnitBlocks<'_>,
        input: &mut Reader<'_>,
        from: &mut Supply<'_>,
        to: &mut dyn Store,
    ) -> Result<(), Malformed> {
        let clusters = self.clusters(units.blocks);
        let splines = section::read(input, clusters.iter().map(|c| passes(c.shape).count()).sum())?;
        let mut splines = Reader::new(&splines);
        for cluster in clusters {
            self.prepare(&cluster, &units.quantizer);
            for pass in passes(cluster.shape) {
                let spline = Spline::from_byte(splines.byte()?)?;
                pass.list_strips(cluster.shape, &mut self.strips);
                let quantizer = &tightened(units.quantizer, pass);
                let (cells, strips) = (&mut self.cells[..], &self.strips[..]);
                dispatch!(units.isa, portable simd => kernel::decode(simd, quantizer, cells, strips, spline, from))?;
            }
            from.place_specials(&mut self.cells);
            for (block, first) in &cluster.blocks {
                to.store(block, &self.cells[ORIGIN + first..], cluster.strides());
            }
        }
        Ok(())
    }
}
