//! Finds the strides of the lattice on which ids were dealt out.
//!
//! Sampled particles first vote for the differences between their keys and those of the particles
//! nearest to them. Of the favourites, the stride that most improves a Lorenzo prediction of the
//! positions is then taken, three times over.

use crate::layout::{Kind, Span};
use crate::log::log2;
use crate::predict::links::{AXES, Strides};
use crate::sample::sample;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many particles back a voter looks: a plane of the largest grids in common use.
const WINDOW: usize = 20_000;
const VOTES: usize = 12;
const FAVOURITES: usize = 12;
/// Errors below this many cells count as none.
const FINEST: f64 = 1.0 / 64.0;

/// Positions in units of about a cell, with 0 for what is not finite.
#[derive(Default)]
pub struct Points([Vec<f32>; 3]);

impl Points {
    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(Vec::clear);
    }

    /// Gives an axis its coordinates, after `clear`.
    pub fn set(&mut self, axis: usize, kind: Kind, bits: &[u64], origin: f64, unit: f64) {
        let inverse = 1.0 / unit;
        let scaled = bits.iter().map(|&bits| ((kind.value(bits) - origin) * inverse) as f32);
        self.0[axis].extend(scaled.map(|x| if x.abs() < 1e15 { x } else { 0.0 }));
    }

    /// The cost of predicting each position by that in the row before, where `places` has each
    /// particle's row of its run.
    pub fn cost_in_rows(&self, spans: &[Span], places: &[u32]) -> f64 {
        let mut by_row = vec![0; places.len()];
        for span in spans {
            let (by_row, places) = (&mut by_row[span.clone()], &places[span.clone()]);
            places.iter().zip(span.start as u32..).for_each(|(&row, n)| by_row[row as usize] = n);
        }
        let step = |row: usize| self.step_cost(by_row[row] as usize, by_row[row + 1] as usize);
        let rows = sample(places.len() - 1, 256);
        rows.clone().map(step).sum::<f64>() / rows.count() as f64
    }

    fn step_cost(&self, from: usize, to: usize) -> f64 {
        let (from, to) = (self.at(from), self.at(to));
        cost(std::array::from_fn(|axis| to[axis] - from[axis]))
    }

    fn at(&self, particle: usize) -> [f32; 3] {
        self.0.each_ref().map(|axis| axis.get(particle).copied().unwrap_or(0.0))
    }
}

pub struct Found {
    pub strides: Strides,
    /// About how many bits a position takes with them, less a constant.
    pub cost: f64,
}

pub fn find(spans: &[Span], keys: &[u64], points: &Points) -> Found {
    let start_of = |particle: usize| spans[spans.partition_point(|run| run.end <= particle)].start;
    let mut candidates = favourites(keys, points, start_of);
    let probe = |particle| Probe::new(start_of(particle), particle, points);
    let size = (keys.len() / 512).clamp(48, 256);
    let mut probes: Vec<_> = sample(keys.len(), size).map(probe).collect();
    let mut chosen = Vec::new();
    while chosen.len() < AXES {
        let gain = |stride: u64| -> f64 {
            let gain =
                |probe: &Probe| Some(probe.cost - probe.extended(stride, keys, points)?.cost);
            probes.iter().filter_map(gain).sum()
        };
        let gains = candidates.iter().map(|&stride| (gain(stride), Reverse(stride)));
        let best = gains.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let Some((_, Reverse(stride))) = best.filter(|best| best.0 > 0.0) else { break };
        for probe in &mut probes {
            *probe = probe.extended(stride, keys, points).unwrap_or(*probe);
        }
        candidates.retain(|&other| other != stride);
        chosen.push(stride);
    }
    chosen.sort_unstable();
    Found {
        strides: std::array::from_fn(|axis| chosen.get(axis).copied().unwrap_or(0)),
        cost: probes.iter().map(|probe| probe.cost.min(probe.cost_in_line(points))).sum::<f64>()
            / probes.len() as f64,
    }
}

fn favourites(keys: &[u64], points: &Points, start_of: impl Fn(usize) -> usize) -> Vec<u64> {
    let window = |voter: usize| start_of(voter).max(voter.saturating_sub(WINDOW))..voter;
    // As many voters as can look at each particle twice between them.
    let typical = sample(keys.len(), 16).map(|voter| window(voter).len()).sum::<usize>() / 16;
    let voters = (2 * keys.len() / typical.max(1)).clamp(24, 96);
    let (mut votes, mut distances) = (BTreeMap::<u64, u32>::new(), Vec::new());
    for voter in sample(keys.len(), voters) {
        let window = window(voter);
        distances.clear();
        distances.resize(window.len(), 0.0);
        for axis in points.0.iter().filter(|axis| !axis.is_empty()) {
            let here = axis[voter];
            for (distance, x) in distances.iter_mut().zip(&axis[window.clone()]) {
                *distance += (x - here) * (x - here);
            }
        }
        for near in nearest(&distances) {
            *votes.entry(keys[voter] - keys[window.start + near]).or_default() += 1;
        }
    }
    let mut ranked: Vec<_> = votes.into_iter().filter(|&(_, votes)| votes > 1).collect();
    ranked.sort_by_key(|&(_, votes)| Reverse(votes));
    let strides = ranked.into_iter().map(|(stride, _)| stride).filter(|&stride| stride > 1);
    strides.take(FAVOURITES).chain([1]).collect()
}

/// The places of the smallest distances; of equal ones, the later.
fn nearest(distances: &[f32]) -> impl Iterator<Item = usize> {
    const STRETCH: usize = 16;
    let mut best = [(f32::INFINITY, 0); VOTES];
    for (stretch, distances) in distances.chunks(STRETCH).enumerate().rev() {
        if !distances.iter().fold(false, |any, &distance| any | (distance < best[VOTES - 1].0)) {
            continue;
        }
        for (at, &distance) in distances.iter().enumerate().rev() {
            if distance < best[VOTES - 1].0 {
                let rank = best.partition_point(|other| other.0 <= distance);
                best.copy_within(rank..VOTES - 1, rank + 1);
                best[rank] = (distance, stretch * STRETCH + at);
            }
        }
    }
    best.into_iter().filter(|near| near.0.is_finite()).map(|near| near.1)
}

/// A sampled particle, and its Lorenzo prediction along the strides so far.
#[derive(Clone, Copy)]
struct Probe {
    /// The first particle of its run.
    start: usize,
    /// The corners of its cube. One is added if its number has an even count of ones, and else
    /// subtracted.
    corners: [usize; 1 << AXES],
    count: usize,
    error: [f32; 3],
    /// The bits of the smallest error so far.
    cost: f64,
}

impl Probe {
    fn new(start: usize, particle: usize, points: &Points) -> Self {
        // With no neighbour, a particle is known to within a grid, of some 32 cells a side.
        let axes = points.0.each_ref().map(|axis| if axis.is_empty() { 0.0 } else { 32.0 });
        let corners = [particle; 1 << AXES];
        Self { start, corners, count: 1, error: points.at(particle), cost: cost(axes) }
    }

    /// The cost of predicting it by the particle before, as happens when it has no neighbour.
    fn cost_in_line(&self, points: &Points) -> f64 {
        let particle = self.corners[0];
        if particle > self.start { points.step_cost(particle - 1, particle) } else { self.cost }
    }

    /// With one more stride, if all the corners are there.
    fn extended(&self, stride: u64, keys: &[u64], points: &Points) -> Option<Self> {
        let mut next = Self { count: 2 * self.count, ..*self };
        for (number, &corner) in self.corners[..self.count].iter().enumerate() {
            let wanted = keys[corner].checked_sub(stride)?;
            // Unless keys repeat, the neighbour is at most a stride of particles back.
            let from = self.start.max((corner as u64).saturating_sub(stride) as usize);
            let found = from + keys[from..corner].partition_point(|&key| key < wanted);
            if keys[found] != wanted {
                return None;
            }
            next.corners[self.count + number] = found;
            let sign = if number.count_ones() % 2 == 0 { -1.0 } else { 1.0 };
            next.error.iter_mut().zip(points.at(found)).for_each(|(error, x)| *error += sign * x);
        }
        next.cost = self.cost.min(cost(next.error));
        Some(next)
    }
}

fn cost(error: [f32; 3]) -> f64 {
    error.iter().map(|&error| log2(FINEST + f64::from(error.abs()))).sum()
}
