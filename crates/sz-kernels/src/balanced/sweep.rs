//! Runs the passes over all groups, in either direction.

use super::activity::{Activity, MIN_FLAGGED_TARGETS};
use super::anchors;
use super::context::SizeModel;
use super::kernels::{self, LiveGroup, Prediction};
use super::parameters::{Parameters, Rule};
use super::passes::Pass;
use super::spline::{Interpolant, Lines};
use super::tiles::TiledChunk;
use super::traces::Traces;
use super::tune::Tuner;
use crate::buffer::room;
use crate::entropy::binary::Lengths;
use crate::entropy::rans::Channel;
use crate::simd::{InstructionSet, Row, apart, dispatch};

/// What both directions have learnt about a chunk so far.
struct Learnt {
    activity: Activity,
    model: SizeModel,
}

/// The pass in hand.
#[derive(Clone, Copy)]
struct Stage<'a> {
    pass: &'a Pass,
    rule: Rule,
}

/// The buffers of the passes.
#[derive(Default)]
pub struct Sweep {
    lines: Vec<Row>,
    interpolants: Vec<Interpolant>,
    traces: Traces,
    pub tuner: Tuner,
}

impl Sweep {
    /// Codes the anchors and all passes. The tiles then hold the restored points.
    pub fn run<C: Channel>(&mut self, chunk: &mut TiledChunk<'_>, channel: &mut C) {
        let TiledChunk { isa, grid, schedule, lattice, .. } = *chunk;
        let (mut parameters, mut changes) = (Parameters::FIRST, Lengths::default());
        let originals = if C::WRITES { anchors::originals(chunk) } else { Vec::new() };
        parameters.exchange(channel.side(), &mut changes, self.tuner.first(grid));
        anchors::exchange(channel.side(), chunk, parameters.limit(lattice.slack), &originals);

        let mut learnt = Learnt { activity: Activity::new(grid), model: SizeModel::new() };
        for pass in &schedule.passes {
            let next = if C::WRITES {
                self.tuner.next(chunk, pass, &learnt.activity, parameters)
            } else {
                parameters
            };
            parameters.exchange(channel.side(), &mut changes, next);
            let stage = Stage { pass, rule: parameters.rule(&lattice, self.tuner.leeway) };
            self.traces.begin(pass);
            dispatch!(isa, simd => {
                for group in 0..grid.groups() {
                    self.group(simd, chunk, stage, group, &mut learnt, channel);
                }
                learnt.model.update(simd, learnt.model.weights(stage.rule.per_step));
            });
        }
    }

    /// Takes one group through one pass.
    #[inline(always)]
    fn group<S: InstructionSet, C: Channel>(
        &mut self,
        simd: S,
        chunk: &mut TiledChunk<'_>,
        Stage { pass, rule }: Stage<'_>,
        group: usize,
        Learnt { activity, model }: &mut Learnt,
        channel: &mut C,
    ) {
        let (grid, buffer) = (chunk.grid, &mut self.lines);
        let lines = apart!(simd, Lines::collect(simd, chunk, pass, group, buffer));
        let prediction = Prediction { lines, rule, weights: model.weights(rule.per_step) };
        let targets = &mut chunk.tiles.tile_mut(group)[pass.targets()..][..pass.targets()];
        let interpolants = room(&mut self.interpolants, pass.targets());

        // The encoder needs interpolants to tell which blocks are live; the decoder only if some are.
        let missed = if C::WRITES {
            apart!(simd, kernels::prepare::<S, true>(simd, prediction, targets, interpolants))
        } else {
            0
        };
        let live = match pass.targets() {
            MIN_FLAGGED_TARGETS.. => activity.exchange(channel.side(), grid, group, missed),
            _ => grid.lanes_in(group),
        };
        if live == 0 {
            if C::WRITES {
                self.tuner.excess += kernels::accept(simd, interpolants, rule, targets);
            } else {
                apart!(simd, kernels::interpolate(simd, lines, rule, targets));
            }
            return self.traces.skip();
        }
        if !C::WRITES {
            apart!(simd, kernels::prepare::<S, false>(simd, prediction, targets, interpolants));
        }

        let traces = self.traces.open(simd, grid, pass, interpolants);
        let mut group = LiveGroup { prediction, live, interpolants, traces };
        self.tuner.excess += apart!(simd, kernels::code(simd, &mut group, targets, channel));
        apart!(simd, kernels::train(simd, &mut group, model));
        self.traces.close(simd, grid, pass);
        if model.batch_is_full() {
            model.update(simd, prediction.weights);
        }
    }
}
