//! Tells from a few lines of cells whether a field repeats itself.
//!
//! Periodic initial conditions and flows that do not depend on one coordinate give lines that come
//! again at one distance, wherever they are taken. A smooth field matches only at the shortest
//! distances, a mirrored one at a distance that varies, and a quiet line proves nothing.

use crate::lorenzo::{self, Site};
use amric_core::{Real, View};
use std::array::from_fn;

/// Lines are taken through this many cells of the sample.
const SITES: usize = 12;
/// The most cells of a line that are compared.
const LINE: usize = 64;
/// A line whose values span fewer bounds than this is quiet.
const QUIET: f64 = 8.0;
/// Lines match if they differ by at most this many bounds, and this share of their span.
const MOST_BOUNDS: f64 = 2.0;
const MOST_OF_SPAN: f64 = 1.0 / 32.0;
/// The distances that are tried along an axis, as far as half a box holds them.
const SHORTEST_LAG: usize = 4;
const LONGEST_LAG: usize = 128;
/// A distance is given up once more lines than this have missed at it.
const MOST_MISSES: u8 = 2;

/// The three axes, and then from box to box.
const DIRECTIONS: usize = 4;

/// Some cells in a row, along any axis of one box.
#[derive(Clone, Copy)]
struct Line {
    first: Site,
    axis: usize,
    length: usize,
    /// Where it is furthest from its first value, which is where a mismatch shows soonest.
    peak: usize,
    span: f64,
}

impl Line {
    fn through<T: Real>(views: &[View<'_, T>], mut first: Site, axis: usize) -> Self {
        let side = views[first.index].region.shape()[axis];
        let length = side.min(LINE);
        first.at[axis] = first.at[axis].min(side - length);
        let mut line = Self { first, axis, length, peak: 0, span: 0.0 };
        let start = line.value(views, first, 0);
        for i in 1..length {
            let distance = (line.value(views, first, i) - start).abs();
            if distance > line.span {
                (line.peak, line.span) = (i, distance);
            }
        }
        line
    }

    /// Value `i` of a line like this one that starts at `first`.
    #[inline]
    fn value<T: Real>(&self, views: &[View<'_, T>], first: Site, i: usize) -> f64 {
        let (view, mut at) = (&views[first.index], first.at);
        at[self.axis] += i;
        view.values[at[0] + at[1] * view.row_stride + at[2] * view.plane_stride].to_f64()
    }

    /// How many places there are in a direction: cells of its box, or boxes.
    fn places<T>(&self, views: &[View<'_, T>], direction: usize) -> usize {
        views[self.first.index].region.shape().get(direction).copied().unwrap_or(views.len())
    }

    /// Whether it comes again `lag` further on in a direction, or else that far back. The lag is at
    /// most half the places, so one of the two exists.
    fn recurs<T: Real>(
        &self,
        views: &[View<'_, T>],
        direction: usize,
        lag: usize,
        bound: f64,
    ) -> bool {
        let mut other = self.first;
        let place = other.at.get_mut(direction).unwrap_or(&mut other.index);
        *place =
            if *place + lag < self.places(views, direction) { *place + lag } else { *place - lag };
        let tolerance = (MOST_BOUNDS * bound).min(MOST_OF_SPAN * self.span);
        let matches =
            |i| (self.value(views, self.first, i) - self.value(views, other, i)).abs() <= tolerance;
        let shape = |site: Site| views[site.index].region.shape();
        shape(other) == shape(self.first) && matches(self.peak) && (0..self.length).all(matches)
    }
}

/// How the lines so far have fared at one distance.
#[derive(Clone, Copy, Default)]
struct Tally {
    hits: u8,
    misses: u8,
}

/// Whether, at some distance in some direction, three in four of the lines come again.
pub fn repeats_itself<T: Real>(views: &[View<'_, T>], bound: f64) -> bool {
    let sites = lorenzo::sample(views.iter().map(|view| view.region));
    let mut tallies = [[Tally::default(); LONGEST_LAG + 1]; DIRECTIONS];
    let mut given_up = [false; DIRECTIONS];
    for &site in sites.iter().step_by(sites.len().div_ceil(SITES)) {
        let lines: [Line; 3] = from_fn(|axis| Line::through(views, site, axis));
        for direction in 0..DIRECTIONS {
            let across =
                lines.iter().filter(|line| line.axis != direction && line.span > QUIET * bound);
            let line = across.max_by(|a, b| a.span.total_cmp(&b.span));
            let Some(line) = line.filter(|_| !given_up[direction]) else { continue };
            let longest = (line.places(views, direction) / 2).min(LONGEST_LAG);
            let shortest = if direction < 3 { longest.clamp(1, SHORTEST_LAG) } else { 1 };
            given_up[direction] = true;
            for (lag, tally) in (shortest..=longest).zip(&mut tallies[direction][shortest..]) {
                if tally.misses <= MOST_MISSES {
                    let hit = line.recurs(views, direction, lag, bound);
                    tally.hits += u8::from(hit);
                    tally.misses += u8::from(!hit);
                    given_up[direction] &= tally.misses > MOST_MISSES;
                }
            }
        }
        if given_up == [true; DIRECTIONS] {
            break;
        }
    }
    let holds = |tally: &Tally| tally.hits > 3 * tally.misses && tally.misses <= MOST_MISSES;
    tallies.as_flattened().iter().any(holds)
}
