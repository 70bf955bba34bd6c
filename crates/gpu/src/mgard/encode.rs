//! The encoder up to the codes: decompose once, and then quantize in rounds until every chunk of the
//! batch meets its goal. A pointwise bound takes one round.

use super::pack::{self, Quantized};
use super::passes::{self, Passes};
use super::program::{BLANK, CORRECT, DEQUANTIZE, LOAD_POINTS, MEASURE_ERRORS, QUANTIZE};
use super::records::{Findings, Multilevel};
use super::workspace::{self, grid_cells};
use crate::codec::contract::{Resident, usual_method};
use crate::codec::survey::survey;
use crate::error::Result;
use crate::kernels::records::{Survey, WARPS};
use crate::pipeline::arena::{Span, room};
use crate::pipeline::batch::{Batch, Tasks};
use crate::pipeline::schedule::Room;
use amric_backend::{Chunk, EncodeJob};
use amric_core::with_real;
use amric_kernels::mgard::{
    self, CellSet, Classes, Goal, Grid, Head, Measurement, Outcome, TileSteps, Trial,
};
use amric_kernels::parts::{Encoded, Method};
use amric_kernels::rms::Search;
use std::ops::ControlFlow;

/// The launches of a round, but for the passes.
const LAUNCHES: usize = 4;

fn goal_of(job: &EncodeJob<'_>) -> Option<Goal> {
    match usual_method(job) {
        Method::Absolute { bound, .. } => Some(Goal::Pointwise(bound)),
        Method::Rms { limit } => Some(Goal::Rms(limit)),
        _ => None,
    }
}

pub(super) fn cost(job: &EncodeJob<'_>) -> Room {
    let Some(grid) = Grid::new(job.layout.boxes()) else { return Room::default() };
    let (finest, rounds) = (grid.finest().len(), Search::MAX_ROUNDS as usize);
    let is_corrected = matches!(goal_of(job), Some(Goal::Pointwise(_)));
    let coded_blocks = grid.blocks.len() + if is_corrected { finest } else { 0 };
    let pieces = mgard::most_pieces(coded_blocks);
    let own = Room {
        mirrored: room::<CellSet>(finest)
            + room::<Findings>(1)
            + rounds * LAUNCHES * room::<u32>(1),
        scratch: if is_corrected { 0 } else { room::<f32>(grid_cells(&grid)) },
    };
    let parts = [
        workspace::cost(&grid, coded_blocks, pieces),
        passes::cost(&grid, 1 + rounds),
        pack::cost(job, coded_blocks * grid.shape().tiles(), pieces),
    ];
    let add = |a: Room, b: Room| Room {
        mirrored: a.mirrored + b.mirrored,
        scratch: a.scratch + b.scratch,
    };
    parts.into_iter().fold(own, add)
}

/// A chunk that the kernels work on.
struct Plan {
    /// Its place among the batch's jobs.
    job: usize,
    head: Head,
    /// Under a limit on the mean squared error.
    trial: Option<Trial>,
    outcome: Outcome,
}

impl Plan {
    fn new(number: usize, job: &EncodeJob<'_>, survey: &Survey) -> Option<Self> {
        let (goal, boxes) = (goal_of(job)?, job.layout.boxes());
        let mut head =
            with_real!(job.values.precision(), T => Head::new::<T>(boxes, goal, survey.range()))?;
        let trial = match goal {
            Goal::Pointwise(_) => None,
            Goal::Rms(limit) => Some(Trial::start(&mut head, limit, Some(job.layout))?),
        };
        Some(Self { job: number, head, trial, outcome: Outcome::Again })
    }

    fn is_quantizing(&self) -> bool {
        matches!(self.outcome, Outcome::Again)
    }

    fn judge(&mut self, findings: &Findings, classes: &[Classes]) {
        self.head.classes.copy_from_slice(classes);
        let found = Measurement {
            all: findings.all_squares,
            covered: findings.covered_squares,
            largest: f64::from_bits(findings.largest),
        };
        self.outcome = match &mut self.trial {
            _ if findings.is_special != 0 => Outcome::Declined,
            None => Outcome::Done(Encoded::new(self.head.tolerance.range)),
            Some(trial) => trial.judge(&mut self.head, &found),
        };
    }
}

/// What crosses the link in each round.
struct Exchange {
    steps: Vec<Span<TileSteps>>,
    all_steps: Span<u8>,
    findings: Span<Findings>,
    classes: Vec<Span<Classes>>,
    /// The findings and the classes.
    results: Span<u8>,
}

impl Exchange {
    fn take(batch: &mut Batch<'_>, plans: &[Plan]) -> Self {
        let (steps, all_steps) = batch.together(|batch| {
            plans.iter().map(|plan| batch.mirrored(plan.head.grid.blocks.len())).collect()
        });
        let ((findings, classes), results) = batch.together(|batch| {
            let findings = batch.mirrored(plans.len());
            (findings, plans.iter().map(|plan| batch.mirrored(plan.head.classes.len())).collect())
        });
        Self { steps, all_steps, findings, classes, results }
    }
}

pub(super) fn encode(batch: &mut Batch<'_>, chunks: &[Resident<'_>]) -> Result<Vec<Option<Chunk>>> {
    let surveys = survey(batch, &chunks.iter().map(|chunk| chunk.cells).collect::<Vec<_>>())?;
    let decided = batch.cpu().map(
        chunks.iter().zip(&surveys).enumerate(),
        |(i, (chunk, survey))| match chunk.settle(survey) {
            ControlFlow::Break(chunk) => (chunk, None),
            ControlFlow::Continue(()) => (None, Plan::new(i, chunk.job, survey)),
        },
    );
    let (mut results, plans): (Vec<_>, Vec<_>) = decided.into_iter().unzip();
    let mut plans: Vec<Plan> = plans.into_iter().flatten().collect();

    let exchange = Exchange::take(batch, &plans);
    batch.zero(exchange.results)?;
    let describe = |(i, plan): (usize, &Plan)| {
        let mut task = workspace::describe(batch, &plan.head, chunks[plan.job].cells, i);
        task.steps = batch.device(exchange.steps[i]).cast();
        task.classes = batch.device(exchange.classes[i]).cast();
        task.findings = batch.device(exchange.findings).skip(i);
        // Only further rounds need the coefficients to outlast their codes.
        task.coefficients = task.recomposed;
        if let Some(trial) = &plan.trial {
            task.coefficients = batch.scratch(grid_cells(&plan.head.grid));
            task.covered = batch.table(trial.covered.as_flattened());
        }
        task
    };
    let tasks: Vec<Multilevel> = plans.iter().enumerate().map(describe).collect();
    let grids: Vec<_> = plans.iter().map(|plan| &plan.head.grid).zip(&tasks).collect();
    let mut passes = Passes::new(batch, &grids);
    let mut tasks = batch.tasks(tasks);
    batch.launch(LOAD_POINTS, &mut tasks, |task| task.cells.blocks());
    batch.launch(BLANK, &mut tasks, Multilevel::warps_for_blocks);
    passes.decompose(batch, tasks.items());
    while plans.iter().any(Plan::is_quantizing) {
        round(batch, &mut plans, &exchange, &mut tasks, &mut passes)?;
    }

    let (mut numbers, mut quantized) = (Vec::new(), Vec::new());
    for (Plan { job, head, outcome, .. }, &task) in plans.into_iter().zip(tasks.items()) {
        let Outcome::Done(encoded) = outcome else { continue };
        numbers.push(job);
        quantized.push(Quantized { job: chunks[job].job, head, encoded, task });
    }
    for (number, chunk) in numbers.into_iter().zip(pack::pack(batch, quantized)?) {
        results[number] = chunk;
    }
    Ok(results)
}

/// Quantizes and recomposes the chunks that are not done, and corrects or measures them.
fn round(
    batch: &mut Batch<'_>,
    plans: &mut [Plan],
    exchange: &Exchange,
    tasks: &mut Tasks<Multilevel>,
    passes: &mut Passes,
) -> Result<()> {
    let steps =
        batch.cpu().map(&*plans, |plan| plan.is_quantizing().then(|| plan.head.tile_steps()));
    for (steps, &span) in steps.iter().zip(&exchange.steps) {
        steps.iter().for_each(|steps| batch.host_mut(span).copy_from_slice(steps));
    }
    batch.upload(exchange.all_steps)?;
    let is_open = |task: &Multilevel| plans[task.number as usize].is_quantizing();
    let is_corrected = |task: &Multilevel| task.correction_step > 0.0;
    let of_blocks = |task: &Multilevel| if is_open(task) { task.warps_for_blocks() } else { 0 };
    batch.launch(QUANTIZE, tasks, of_blocks);
    batch.launch(DEQUANTIZE, tasks, of_blocks);
    passes.recompose(batch, |number| plans[number].is_quantizing());
    batch.launch(CORRECT, tasks, |task| {
        if is_open(task) && is_corrected(task) {
            (task.finest_count as usize).div_ceil(WARPS)
        } else {
            0
        }
    });
    batch.launch(MEASURE_ERRORS, tasks, |task| {
        if is_open(task) && !is_corrected(task) { task.cells.blocks() } else { 0 }
    });
    batch.download(exchange.results)?;
    batch.wait()?;
    for (i, plan) in plans.iter_mut().enumerate().filter(|(_, plan)| plan.is_quantizing()) {
        plan.judge(&batch.host(exchange.findings)[i], batch.host(exchange.classes[i]));
    }
    batch.zero(exchange.findings)
}
