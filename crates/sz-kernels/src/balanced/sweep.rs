//! Runs the passes over all groups, in either direction.

use super::activity::{Activity, MIN_FLAGGED_TARGETS};
use super::anchors;
use super::ans::Channel;
use super::context::Model;
use super::grid::Grid;
use super::kernels::{self, Draft, Job};
use super::lattice::Lattice;
use super::passes::{Pass, Schedule};
use super::recipe::{Recipe, Rule};
use super::side::Lengths;
use super::simd::{Row, Simd, apart, on_simd};
use super::spline::Lines;
use super::tiles::Tiles;
use super::traces::Traces;
use super::tune::Tuner;
use crate::vector::{Isa, room};

/// What the passes of one chunk work on.
pub struct Field<'a> {
    pub isa: Isa,
    pub grid: &'a Grid,
    pub schedule: &'a Schedule,
    pub lattice: Lattice,
    pub tiles: &'a mut Tiles,
}

/// What both directions have learnt about a chunk so far.
struct Learnt {
    activity: Activity,
    model: Model,
}

/// The buffers of the passes.
#[derive(Default)]
pub struct Sweep {
    lines: Vec<Row>,
    drafts: Vec<Draft>,
    traces: Traces,
    pub tuner: Tuner,
}

impl Sweep {
    /// Codes the anchors and all passes. The tiles then hold the restored points.
    pub fn run<C: Channel>(&mut self, field: &mut Field<'_>, channel: &mut C) {
        let Field { isa, grid, schedule, lattice, .. } = *field;
        let (mut recipe, mut changes) = (Recipe::FIRST, Lengths::default());
        let originals = if C::WRITES { anchors::originals(field) } else { Vec::new() };
        recipe.exchange(channel.side(), &mut changes, self.tuner.first(grid));
        anchors::exchange(channel.side(), field, recipe.limit(lattice.slack), &originals);

        let mut learnt = Learnt { activity: Activity::new(grid), model: Model::new() };
        for pass in &schedule.passes {
            let next = if C::WRITES {
                self.tuner.next(field, pass, &learnt.activity, recipe)
            } else {
                recipe
            };
            recipe.exchange(channel.side(), &mut changes, next);
            let rule = recipe.rule(&lattice);
            self.traces.begin(pass);
            on_simd!(isa, simd => {
                for group in 0..grid.groups() {
                    self.group(simd, field, (pass, rule, group), &mut learnt, channel);
                }
                learnt.model.learn(simd, learnt.model.weights(rule.per_step));
            });
        }
    }

    /// Takes one group through one pass.
    #[inline(always)]
    fn group<S: Simd, C: Channel>(
        &mut self,
        simd: S,
        field: &mut Field<'_>,
        (pass, rule, group): (&Pass, Rule, usize),
        Learnt { activity, model }: &mut Learnt,
        channel: &mut C,
    ) {
        let (grid, buffer, weights) = (field.grid, &mut self.lines, model.weights(rule.per_step));
        let lines = apart!(simd, Lines::collect(simd, field, (pass, group), buffer));
        let targets = &mut field.tiles.tile_mut(group)[pass.targets()..][..pass.targets()];
        let (drafts, given) = (room(&mut self.drafts, pass.targets()), (lines, rule, weights));

        // The encoder needs its drafts to tell which blocks are live; the decoder only if some are.
        let missed = if C::WRITES {
            apart!(simd, kernels::draft::<S, true>(simd, given, targets, drafts))
        } else {
            0
        };
        let live = match pass.targets() {
            MIN_FLAGGED_TARGETS.. => activity.exchange(channel.side(), grid, group, missed),
            _ => grid.lanes_in(group),
        };
        if live == 0 {
            if C::WRITES {
                self.tuner.excess += kernels::accept(simd, drafts, rule, targets);
            } else {
                apart!(simd, kernels::interpolate(simd, lines, rule, targets));
            }
            return self.traces.skip();
        }
        if !C::WRITES {
            apart!(simd, kernels::draft::<S, false>(simd, given, targets, drafts));
        }

        let traces = self.traces.open(simd, grid, pass, drafts);
        let mut job = Job { lines, rule, weights, live, drafts, traces };
        self.tuner.excess += apart!(simd, kernels::code(simd, &mut job, targets, channel));
        apart!(simd, kernels::teach(simd, &mut job, model));
        self.traces.close(simd, pass);
        if model.has_lesson() {
            model.learn(simd, weights);
        }
    }
}
