//! The bytes of a chunk's body: a head with all but the codes, and then the pieces.

use super::classes::{Classes, code_classes, code_shares};
use super::grid::Grid;
use super::steps::{TileSteps, tile_steps};
use crate::contract::Tolerance;
use crate::entropy::binary::{BinaryCoder, BinaryReader, BinaryWriter};
use crate::exact_runs::ExactRuns;
use crate::points::Lattice;
use crate::rms::{Limit, Steps};
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{IndexBox, Range, Real};

/// The step under a pointwise bound, as a multiple of it. A coarser one needs more corrections than
/// it saves in coefficients.
const POINTWISE_STEP: f32 = 2.2;

/// What the restored values must keep to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// No error is larger than this.
    Pointwise(f64),
    /// The mean of the squared errors is limited.
    Rms(Limit),
}

/// All of a body but its codes, and what follows from that.
#[derive(Clone, Debug)]
pub struct Head {
    /// The pointwise bound or the limit of the errors' root mean square, and the range.
    pub tolerance: Tolerance,
    /// The whole numbers that stand for values.
    pub lattice: Lattice,
    /// The values that are not finite. The grid lacks their cells.
    pub exact: ExactRuns,
    /// The levels and their blocks.
    pub grid: Grid,
    /// The steps, as multiples of the tolerance's bound.
    pub steps: Steps,
    /// The covered share of each block of level 0. It counts only if the two steps differ.
    pub shares: Vec<u8>,
    /// Those of the grid's blocks, and then under a pointwise bound those of the corrections.
    pub classes: Vec<Classes>,
}

impl Head {
    /// The head for finite values in `range`, with all classes 0, if the codec serves them.
    pub fn new<T: Real>(boxes: &[IndexBox], goal: Goal, range: Range) -> Option<Self> {
        let (bound, corrected) = match goal {
            Goal::Pointwise(bound) => (bound, true),
            Goal::Rms(limit) => (limit.rms, false),
        };
        Self::blank::<T>(boxes, Tolerance { bound, range }, corrected)
    }

    fn blank<T: Real>(boxes: &[IndexBox], tolerance: Tolerance, corrected: bool) -> Option<Self> {
        let lattice = Lattice::new(tolerance, T::PRECISION)?;
        let grid = Grid::new(boxes)?;
        let corrections = if corrected { grid.finest().len() } else { 0 };
        Some(Self {
            tolerance,
            lattice,
            exact: ExactRuns::default(),
            steps: Steps::uniform(POINTWISE_STEP),
            shares: vec![0; grid.finest().len()],
            classes: vec![Classes::default(); grid.blocks.len() + corrections],
            grid,
        })
    }

    /// Whether corrections follow the coefficients.
    pub fn is_corrected(&self) -> bool {
        self.classes.len() > self.grid.blocks.len()
    }

    /// Takes these steps, or just the first if no cell is covered, which spares storing the shares.
    pub fn set_steps(&mut self, steps: Steps) {
        let is_covered = self.shares.iter().any(|&share| share > 0);
        self.steps = if is_covered { steps } else { Steps::uniform(steps.uncovered) };
    }

    /// The steps of each of the grid's blocks.
    pub fn tile_steps(&self) -> Vec<TileSteps> {
        tile_steps(&self.grid, &self.lattice, self.steps, &self.shares)
    }

    /// Appends the head to `out`.
    pub fn write<T: Real>(&mut self, out: &mut Vec<u8>) {
        self.tolerance.write::<T>(out);
        out.push(self.is_corrected().into());
        out.put_real(self.steps.uncovered);
        out.put_real(self.steps.covered);
        self.exact.write::<T>(out);
        let mut side = BinaryWriter::default();
        self.code_side(&mut side);
        out.put_block(&side.finish());
    }

    /// Takes the head of a chunk of these boxes from `input`.
    pub fn read<T: Real>(input: &mut Reader<'_>, boxes: &[IndexBox]) -> Result<Self, Malformed> {
        let tolerance = Tolerance::read_varied::<T>(input)?;
        let mut head = Self::blank::<T>(boxes, tolerance, input.at_most(1)? == 1)
            .ok_or(Malformed("the codec does not serve this bound or these boxes"))?;
        head.steps = Steps { uncovered: input.real()?, covered: input.real()? };
        if !head.steps.are_valid() {
            return Err(Malformed("a quantization step is out of range"));
        }
        head.exact = ExactRuns::read::<T>(input, boxes.iter().map(IndexBox::cells).sum())?;
        head.grid.remove(&head.exact);
        let mut side = BinaryReader::new(input.block()?);
        head.code_side(&mut side);
        side.is_at_end().then_some(head).ok_or(Malformed("the tiles' classes do not fit the boxes"))
    }

    fn code_side(&mut self, side: &mut impl BinaryCoder) {
        let Self { grid, steps, shares, classes, .. } = self;
        if steps.uncovered != steps.covered {
            code_shares(side, grid, shares);
        }
        let (coefficients, corrections) = classes.split_at_mut(grid.blocks.len());
        code_classes(side, grid, 0, coefficients);
        code_classes(side, grid, grid.blocks.len(), corrections);
    }
}
