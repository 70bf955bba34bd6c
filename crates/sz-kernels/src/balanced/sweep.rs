//! Runs the passes over all groups, in either direction.

use super::activity::{Activity, MIN_FLAGGED_TARGETS};
use super::ans::Channel;
use super::context::Model;
use super::grid::Grid;
use super::kernels::{self, Job};
use super::lattice::Lattice;
use super::passes::{Pass, Schedule, TRACE_ROWS};
use super::recipe::{Recipe, Rule};
use super::side::Lengths;
use super::simd::{Groups, LANES, LaneSet, NO_SLOT, Row, fetch, on_simd};
use super::spline::{Known, fetch_halos};
use super::tiles::Tiles;
use super::tune::Tuner;
use super::{anchors, tune};
use fearless_simd::{Level, Simd};

/// What the passes of one chunk work on.
pub struct Field<'a> {
    pub level: Level,
    pub grid: &'a Grid,
    pub lattice: Lattice,
    pub tiles: &'a mut Tiles,
}

/// The buffers of the passes.
#[derive(Default)]
pub struct Sweep {
    halos: Vec<Row>,
    /// The encoder's interpolated targets, until it knows whether they will do.
    trial: Vec<Row>,
    traces: Traces,
    tuner: Tuner,
}

impl Sweep {
    /// Codes the anchors and all passes. The tiles then hold the restored points.
    pub fn run<C: Channel>(&mut self, mut field: Field<'_>, schedule: &Schedule, channel: &mut C) {
        let (grid, slack, ends) = (field.grid, field.lattice.slack, field.lattice.ends());
        let (mut recipe, mut changes) = (Recipe::FIRST, Lengths::default());
        let originals =
            if C::WRITES { anchors::originals(grid, schedule, field.tiles) } else { Vec::new() };
        let first = Recipe { share: tune::share(u32::MAX), ..recipe };
        recipe.exchange(channel.side(), &mut changes, first);
        anchors::exchange(
            channel.side(),
            grid,
            field.tiles,
            (recipe.limit(slack), ends),
            &originals,
        );

        let (mut activity, mut model) = (Activity::new(grid), Model::new());
        for pass in &schedule.passes {
            let next = if C::WRITES {
                self.tuner.fit(&mut field, pass, &activity, recipe)
            } else {
                recipe
            };
            recipe.exchange(channel.side(), &mut changes, next);
            let rule = recipe.rule(slack, ends);
            self.traces.begin(pass);
            for group in 0..grid.groups() {
                let mut live = grid.lanes_in(group);
                let flagged = pass.targets() >= MIN_FLAGGED_TARGETS;
                self.prepare(&field, pass, group);
                let (known, targets) = Known::split(pass, field.tiles.tile(group), &self.halos);
                let job = Job { known, rule, present: grid.present_in(group) };
                if flagged {
                    if C::WRITES {
                        self.trial.resize(pass.targets(), Row::ZERO);
                        live = try_spline(field.level, job, targets, &mut self.trial);
                    }
                    live = activity.exchange(channel.side(), grid, group, live);
                }
                if live != 0 {
                    self.traces.fetch(field.level, grid, pass, group);
                    let traces = &mut self.traces.rows;
                    on_simd!(field.level, simd => {
                        kernels::code(simd, (job, live), targets, traces, &mut model, channel)
                    });
                } else if C::WRITES {
                    targets.copy_from_slice(&self.trial);
                } else {
                    on_simd!(field.level, simd => kernels::interpolate(simd, job, None, targets));
                }
                self.traces.keep(field.level, pass, live != 0);
                learn(field.level, &mut model, rule, group + 1 == grid.groups());
            }
        }
    }

    fn prepare(&mut self, field: &Field<'_>, pass: &Pass, group: usize) {
        on_simd!(field.level, simd => fetch_halos(simd, field.grid, field.tiles, (pass, group), &mut self.halos));
    }
}

fn try_spline(level: Level, job: Job<'_>, originals: &[Row], trial: &mut [Row]) -> LaneSet {
    on_simd!(level, simd => kernels::interpolate(simd, job, Some(originals), trial))
}

fn learn(level: Level, model: &mut Model, rule: Rule, pass_ends: bool) {
    on_simd!(level, _simd => model.learn(rule.per_step, pass_ends));
}

/// The residuals and energies of the group in hand, and of the upper faces of earlier groups.
#[derive(Default)]
struct Traces {
    rows: Vec<Row>,
    /// The faces of each live group, after one set of zeros that serves all the quiet ones.
    faces: Vec<Row>,
    /// For each earlier group, which set of faces is its own.
    sets: Vec<u32>,
}

impl Traces {
    fn begin(&mut self, pass: &Pass) {
        self.rows.resize(pass.traces_at(0, pass.shape[2] + 1).max(self.rows.len()), Row::ZERO);
        self.faces.clear();
        self.faces.resize(pass.face_rows.len(), Row::ZERO);
        self.sets.clear();
    }

    /// Fills the border. A block of this same group is not yet coded, so it counts as missing.
    fn fetch(&mut self, level: Level, grid: &Grid, pass: &Pass, group: usize) {
        on_simd!(level, simd => self.fetch_with(simd, grid, pass, group));
    }

    #[inline(always)]
    fn fetch_with<S: Simd>(&mut self, simd: S, grid: &Grid, pass: &Pass, group: usize) {
        for (&axis, moves) in pass.axes[1..].iter().zip(&pass.face_moves) {
            for &[(_, residual), (_, energy)] in moves.as_chunks::<TRACE_ROWS>().0 {
                self.rows[usize::from(residual)] = Row::ZERO;
                self.rows[usize::from(energy)] = Row::MISSING;
            }
            let from = grid.below[axis][group].map(|slot| {
                let set = self.sets.get(slot as usize / LANES);
                set.map_or(NO_SLOT, |set| set * LANES as u32 + slot % LANES as u32)
            });
            let faces = Groups { rows: &self.faces, stride: pass.face_rows.len() };
            fetch(simd, &from, faces, moves, &mut self.rows);
        }
    }

    /// Keeps the faces of the group in hand.
    fn keep(&mut self, level: Level, pass: &Pass, live: bool) {
        self.sets.push(if live { (self.faces.len() / pass.face_rows.len()) as u32 } else { 0 });
        if live {
            let faces = pass.face_rows.iter().map(|&row| self.rows[usize::from(row)]);
            on_simd!(level, _simd => self.faces.extend(faces));
        }
    }
}
