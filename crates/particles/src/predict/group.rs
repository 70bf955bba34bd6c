//! Codes the heads of up to eight columns, particle after particle.

use crate::entropy::bits::{BitReader, BitWriter, unzigzag, zigzag};
use crate::entropy::stream::{Sink, Source, Tables};
use crate::entropy::token::mean_cost;
use crate::layout::Span;
use crate::predict::fit::fit;
use crate::predict::links::Links;
use crate::predict::model::{LANE_CONTEXTS, LANES, Model, Row};
use crate::sample::sample;
use amric_core::wire::{Malformed, Reader};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, i32x8};
use std::array::from_fn;

const MEAN_ORDER: u32 = 6;

/// The heads of some columns. As in `Links`, particles are numbered from 1.
pub struct Group {
    /// The instruction set. It never affects bytes.
    pub level: Level,
    lanes: usize,
    heads: Vec<Row>,
    /// The magnitudes of the numbers that were coded.
    sizes: Vec<[f32; LANES]>,
}

impl Default for Group {
    fn default() -> Self {
        Self { level: Level::new(), lanes: 0, heads: Vec::new(), sizes: Vec::new() }
    }
}

impl Group {
    /// Empties it.
    pub fn reset(&mut self, particles: usize) {
        self.lanes = 0;
        self.heads.clear();
        self.heads.resize(particles + 1, [0; LANES]);
        self.sizes.resize(particles + 1, [0.0; LANES]);
    }

    /// Fills the next lane.
    pub fn push(&mut self, heads: &[i32]) {
        let lane = self.lanes % LANES;
        self.heads[1..].iter_mut().zip(heads).for_each(|(row, &head)| row[lane] = head);
        self.lanes += 1;
    }

    /// The heads in a lane, after `decode`.
    pub fn lane(&self, lane: usize) -> impl Iterator<Item = i32> {
        self.heads[1..].iter().map(move |row| row[lane % LANES])
    }

    /// Appends the group. Returns about how many bits each lane took.
    pub fn encode(
        &mut self,
        spans: &[Span],
        links: &Links,
        sink: &mut Sink,
        out: &mut Vec<u8>,
    ) -> Vec<f64> {
        let (mut side, mut before) = (BitWriter::default(), [0; LANES]);
        for span in spans {
            let rows = &mut self.heads[span.start + 1..=span.end];
            let add = |sums: [i64; LANES], row: &Row| from_fn(|l| sums[l] + i64::from(row[l]));
            let mean = rows.iter().fold([0; LANES], add).map(|sum| sum / span.len() as i64);
            rows.iter_mut().for_each(|row| *row = from_fn(|l| row[l].wrapping_sub(mean[l] as i32)));
            (0..self.lanes).for_each(|lane| side.signed(mean[lane] - before[lane], MEAN_ORDER));
            before = mean;
        }
        let model = fit(self.level, links, &self.heads, self.lanes);
        model.write(&mut side);
        side.finish(out);
        dispatch!(self.level, simd => self.put_all(simd, &model, links, sink));
        sink.finish(out);
        let mut costs = vec![0.0; self.lanes];
        sink.costs().enumerate().for_each(|(context, bits)| costs[context / LANE_CONTEXTS] += bits);
        costs
    }

    #[inline(always)]
    fn put_all<S: Simd>(&mut self, simd: S, model: &Model, links: &Links, sink: &mut Sink) {
        let (heads, sizes) = (&self.heads[..], &mut self.sizes[..self.heads.len()]);
        for particle in 1..heads.len() {
            let near = links.neighbours(particle);
            let predicted = model.predict(simd, heads, &near);
            let residuals: Row = (i32x8::from_slice(simd, &heads[particle]) - predicted).into();
            let contexts = model.contexts(simd, sizes, &near);
            let mut coded = [0; LANES];
            for lane in 0..model.lanes.min(LANES) {
                coded[lane] = residuals[lane].wrapping_sub(model.partners[lane].share(&residuals));
                sink.put(contexts[lane] as usize, zigzag(coded[lane].into()));
            }
            sizes[particle] = magnitudes(simd, &coded);
        }
    }

    /// After `encode`: about how many bits a particle would take if they came in the order of
    /// `particles`, which counts from 0, with each predicted by the one before or by the mean.
    pub fn cost_in_order(&self, particles: &[u32]) -> f64 {
        let row = |at: usize| &self.heads[particles[at] as usize + 1];
        let pairs: Vec<_> =
            sample(particles.len() - 1, 1024).map(|at| (row(at), row(at + 1))).collect();
        let cost = |lane: usize, weight: i64| {
            let step = |(a, b): &(&Row, &Row)| i64::from(b[lane]) - weight * i64::from(a[lane]);
            mean_cost(pairs.iter().map(step).map(zigzag))
        };
        (0..self.lanes).map(|lane| cost(lane, 0).min(cost(lane, 1))).sum()
    }

    /// Fills the first `lanes` lanes, after `reset`.
    pub fn decode(
        &mut self,
        input: &mut Reader<'_>,
        lanes: usize,
        spans: &[Span],
        links: &Links,
        tables: &mut Tables,
    ) -> Result<(), Malformed> {
        let mut side = BitReader::open(input)?;
        let (mut means, mut mean) = (Vec::with_capacity(spans.len()), [0i32; LANES]);
        for _ in spans {
            for mean in &mut mean[..lanes] {
                *mean = mean.wrapping_add(side.signed(MEAN_ORDER)? as i32);
            }
            means.push(mean);
        }
        let model = Model::read(&mut side, lanes)?;
        side.finish()?;
        let source = tables.open(input)?;
        dispatch!(self.level, simd => self.take_all(simd, &model, links, source))?;
        for (span, mean) in spans.iter().zip(means) {
            for row in &mut self.heads[span.start + 1..=span.end] {
                *row = from_fn(|lane| row[lane].wrapping_add(mean[lane]));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn take_all<S: Simd>(
        &mut self,
        simd: S,
        model: &Model,
        links: &Links,
        mut source: Source<'_>,
    ) -> Result<(), Malformed> {
        let (sizes, heads) = (&mut self.sizes[..self.heads.len()], &mut self.heads[..]);
        for particle in 1..heads.len() {
            let near = links.neighbours(particle);
            let contexts = model.contexts(simd, sizes, &near);
            let predicted = model.predict(simd, heads, &near);
            let [mut coded, mut residuals] = [[0; LANES]; 2];
            for lane in 0..model.lanes.min(LANES) {
                coded[lane] = unzigzag(source.take(contexts[lane] as usize)) as i32;
                residuals[lane] = coded[lane].wrapping_add(model.partners[lane].share(&residuals));
            }
            sizes[particle] = magnitudes(simd, &coded);
            heads[particle] = (predicted + i32x8::from_slice(simd, &residuals)).into();
        }
        source.finish()
    }
}

#[inline(always)]
fn magnitudes<S: Simd>(simd: S, coded: &Row) -> [f32; LANES] {
    i32x8::from_slice(simd, coded).to_float::<f32x8<S>>().abs().into()
}
