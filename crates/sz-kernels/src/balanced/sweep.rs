//! Runs the passes over all groups, in either direction.

use super::activity::{Activity, MIN_FLAGGED_TARGETS};
use super::ans::Channel;
use super::context::Model;
use super::grid::Grid;
use super::kernels::{self, Draft, Job};
use super::lattice::Lattice;
use super::passes::{Pass, Schedule};
use super::recipe::{Recipe, Rule};
use super::side::Lengths;
use super::simd::{Row, apart, on_simd};
use super::spline::Lines;
use super::tiles::Tiles;
use super::traces::Traces;
use super::tune::Tuner;
use super::{anchors, tune};
use crate::vector::room;
use fearless_simd::{Level, Simd};

/// What the passes of one chunk work on.
pub struct Field<'a> {
    pub level: Level,
    pub grid: &'a Grid,
    pub lattice: Lattice,
    pub tiles: &'a mut Tiles,
}

/// What both directions have learnt about a chunk so far.
struct Learnt {
    activity: Activity,
    model: Model,
    /// The restored less the original points. Only the encoder knows it.
    excess: f32,
}

/// The buffers of the passes.
#[derive(Default)]
pub struct Sweep {
    lines: Vec<Row>,
    drafts: Vec<Draft>,
    traces: Traces,
    tuner: Tuner,
}

impl Sweep {
    /// Codes the anchors and all passes. The tiles then hold the restored points.
    pub fn run<C: Channel>(&mut self, mut field: Field<'_>, schedule: &Schedule, channel: &mut C) {
        let (grid, slack, ends) = (field.grid, field.lattice.slack, field.lattice.ends());
        let lattice = field.lattice;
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

        let mut learnt = Learnt { activity: Activity::new(grid), model: Model::new(), excess: 0.0 };
        for pass in &schedule.passes {
            let next = if C::WRITES {
                self.tuner.fit(
                    &mut field,
                    pass,
                    &learnt.activity,
                    tune::lift((grid, lattice), pass, recipe, learnt.excess),
                )
            } else {
                recipe
            };
            recipe.exchange(channel.side(), &mut changes, next);
            let rule = recipe.rule(slack, ends);
            on_simd!(field.level, simd => self.pass(simd, &mut field, (pass, rule), &mut learnt, channel));
        }
    }

    #[inline(always)]
    fn pass<S: Simd, C: Channel>(
        &mut self,
        simd: S,
        field: &mut Field<'_>,
        (pass, rule): (&Pass, Rule),
        learnt: &mut Learnt,
        channel: &mut C,
    ) {
        let (grid, Learnt { activity, model, excess }) = (field.grid, learnt);
        let drafts = room(&mut self.drafts, pass.targets());
        self.traces.begin(pass);
        for group in 0..grid.groups() {
            let buffer = &mut self.lines;
            let lines =
                apart!(simd, Lines::collect(simd, (grid, field.tiles), (pass, group), { buffer }));
            let targets = &mut field.tiles.tile_mut(group)[pass.targets()..][..pass.targets()];
            let weights = model.weights(rule.per_step);
            let mut live = grid.lanes_in(group);
            let mut missed = 0;
            if C::WRITES {
                missed = apart!(
                    simd,
                    kernels::draft::<S, true>(simd, (lines, rule, weights), targets, drafts)
                );
            }
            if pass.targets() >= MIN_FLAGGED_TARGETS {
                live = activity.exchange(channel.side(), grid, group, missed);
            }
            if live == 0 {
                if C::WRITES {
                    *excess += kernels::accept(simd, drafts, rule, targets);
                } else {
                    apart!(simd, kernels::interpolate(simd, lines, rule, targets));
                }
                self.traces.skip();
                continue;
            }
            if !C::WRITES {
                apart!(
                    simd,
                    kernels::draft::<S, false>(simd, (lines, rule, weights), targets, drafts)
                );
            }
            let traces = self.traces.open(simd, grid, pass, drafts);
            let mut job = Job { lines, rule, weights, live, drafts, traces };
            *excess += apart!(simd, kernels::code(simd, &mut job, targets, channel));
            apart!(simd, kernels::teach(simd, &mut job, model));
            self.traces.close(simd, pass);
            model.learn(simd, weights, false);
        }
        model.learn(simd, model.weights(rule.per_step), true);
    }
}
