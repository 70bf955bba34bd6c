//! The encoder's choice of each pass's parameters. A decoder needs none of this.

use super::activity::Activity;
use super::fit::Fitter;
use super::grid::BlockGrid;
use super::parameters::{LIFT_DIVISOR, MAX_PARAMETER, Parameters, WHOLE_SHARE};
use super::passes::Pass;
use super::tiles::TiledChunk;

/// The share of the slack for the finest level of passes, the next, and so on. Errors of coarse
/// cells spread to many fine ones, so tighter bounds there pay for themselves.
const SHARES: [i32; 4] = [WHOLE_SHARE, 13, 10, 7];
/// That gain fades where the fine cells have large codes anyway: from this roughness to one more.
/// In one or two dimensions it is smaller to begin with, since more of the cells are coarse.
const ROUGH: [f32; 3] = [-0.9, -0.9, 0.1];

/// A pass has as many targets as all before it and inherits their mean error, so twice that mean
/// would cancel it. Many targets do not follow the lift, being coded or held to the range.
const LIFT_GAIN: f32 = 3.0;
/// The share of a lift that the next pass keeps, against a drift that repeats.
const LIFT_MEMORY: f32 = 0.5;

/// See [`Parameters::rule`]. In a smooth field the code 0 is far cheaper than 1.
const LEEWAY: f32 = 0.075;

/// New weights are not worth their bytes for fewer targets than this.
const MIN_TARGETS: usize = 512;
/// A sample has about this many rows, from so many groups or more, but only one group in so many.
const SAMPLE_ROWS: usize = 256;
const SAMPLE_GROUPS: usize = 4;
const GROUPS_PER_SAMPLED: usize = 4;

/// What the encoder knows of a chunk, beyond what the decoder will.
#[derive(Default)]
pub struct Tuner {
    /// Roughly the bits of a code in the last pass.
    roughness: f32,
    /// The restored less the original points, summed over the passes so far.
    pub excess: f32,
    pub leeway: f32,
    fitter: Fitter,
}

impl Tuner {
    /// Starts a chunk. Only `plain` values get leeway: mapped ones gain nothing by it, and their sum
    /// would cost more to conserve.
    pub fn begin(&mut self, roughness: f32, plain: bool) {
        self.leeway = if plain { LEEWAY } else { 0.0 };
        (self.roughness, self.excess) = (roughness, 0.0);
    }

    /// The parameters for the anchors.
    pub fn first(&self, grid: &BlockGrid) -> Parameters {
        Parameters { share: self.share(grid, 1), ..Parameters::FIRST }
    }

    /// The parameters for `pass`, which follows one that had `last`.
    pub fn next(
        &mut self,
        chunk: &TiledChunk<'_>,
        pass: &Pass,
        activity: &Activity,
        last: Parameters,
    ) -> Parameters {
        let share = self.share(chunk.grid, 2 * pass.targets());
        let mut parameters = Parameters { share, lift: self.lift(chunk, pass, last.lift), ..last };
        let groups = sampled_groups(chunk.grid, pass, activity);
        if !groups.is_empty() {
            self.fitter.fit(chunk, pass, &groups, &mut parameters);
        }
        parameters
    }

    /// The share of the slack for the cells that bring those known in a block to `known`.
    fn share(&self, grid: &BlockGrid, known: usize) -> i32 {
        let dimensions = grid.bits.iter().filter(|&&bits| bits > 0).count();
        let level = (grid.cells() / known).ilog2() as usize / dimensions;
        let tight = SHARES[level.min(SHARES.len() - 1)];
        let fading = (self.roughness - ROUGH[dimensions - 1]).clamp(0.0, 1.0);
        tight + ((WHOLE_SHARE - tight) as f32 * fading) as i32
    }

    /// The lift that should cancel the excess. Most values of a heavy-tailed field are far below
    /// the bound, so their errors all lean one way and would change its mass by tens of percent.
    fn lift(&self, chunk: &TiledChunk<'_>, pass: &Pass, last: i32) -> i32 {
        let TiledChunk { grid, lattice, .. } = chunk;
        if !lattice.touches_zero() || lattice.slack == 0 {
            return 0;
        }
        let mean = self.excess / (grid.blocks * pass.targets()) as f32 / lattice.slack as f32;
        let lift = last as f32 * LIFT_MEMORY - LIFT_GAIN * LIFT_DIVISOR * mean;
        (lift.round() as i32).clamp(-MAX_PARAMETER, MAX_PARAMETER)
    }
}

/// Groups that are evenly spaced among the live blocks, and so mostly where there is much to code.
fn sampled_groups(grid: &BlockGrid, pass: &Pass, activity: &Activity) -> Vec<usize> {
    let live = |group: usize| activity.latest(group).count_ones() as usize;
    let blocks: usize = (0..grid.groups()).map(live).sum();
    if blocks * pass.targets() < MIN_TARGETS {
        return Vec::new();
    }
    let most = grid.groups().div_ceil(GROUPS_PER_SAMPLED);
    let wanted = SAMPLE_ROWS.div_ceil(pass.targets()).max(SAMPLE_GROUPS).min(most);
    let marks = |passed: usize| (2 * passed * wanted + blocks) / (2 * blocks);
    let mut passed = 0;
    let holds_mark = |&group: &usize| {
        passed += live(group);
        marks(passed) > marks(passed - live(group))
    };
    (0..grid.groups()).filter(holds_mark).collect()
}
