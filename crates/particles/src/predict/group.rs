//! Codes the heads of up to eight columns, particle after particle.

use crate::entropy::bits::{BitReader, BitWriter};
use crate::entropy::sink::{Sink, Symbols, symbols};
use crate::entropy::source::Stream;
use crate::entropy::state::in_turns;
use crate::lanes::{Isa, LANES, Row, load, unzigzag, zigzag};
use crate::layout::Span;
use crate::predict::fit::fit;
use crate::predict::links::Neighbours;
use crate::predict::model::{CONTEXTS, LANE_CONTEXTS, Model, Partners};
use amric_core::wire::{Malformed, Reader};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use std::array::from_fn;

const MEAN_ORDER: u32 = 6;

/// The particles of a chunk, as prediction sees them.
pub struct Lattice<'a> {
    pub isa: Isa,
    pub spans: &'a [Span],
    pub neighbours: &'a [Neighbours],
}

#[derive(Default)]
pub struct Group {
    /// The heads of the column in each lane.
    pub columns: [Vec<i32>; LANES],
    /// The same less their run's mean, with particles numbered from 1.
    heads: Vec<Row>,
    /// The numbers in the stream, likewise.
    numbers: Vec<Row>,
}

impl Group {
    fn resize(&mut self, lattice: &Lattice<'_>, lanes: usize) {
        let rows = lattice.neighbours.len();
        self.heads.resize(rows, [0; LANES]);
        self.numbers.resize(rows, [0; LANES]);
        self.columns[..lanes].iter_mut().for_each(|column| column.resize(rows - 1, 0));
    }

    /// Appends the first `lanes` columns. Returns about how many bits each took.
    pub fn encode(
        &mut self,
        lattice: &Lattice<'_>,
        lanes: usize,
        sink: &mut Sink,
        out: &mut Vec<u8>,
    ) -> Vec<f64> {
        self.resize(lattice, lanes);
        let (mut side, mut before) = (BitWriter::default(), [0; LANES]);
        for span in lattice.spans {
            let mean = dispatch!(lattice.isa.0, simd => self.take_columns(simd, span, lanes));
            for lane in 0..lanes {
                side.signed(i64::from(mean[lane]) - i64::from(before[lane]), MEAN_ORDER);
            }
            before = mean;
        }
        let model = fit(lattice.isa, lattice.neighbours, &self.heads, lanes);
        model.write(&mut side);
        side.finish(out);
        sink.symbols.resize(self.heads.len() - 1, [0; LANES]);
        dispatch!(lattice.isa.0, simd => self.put_all(simd, &model, lattice.neighbours, &mut sink.symbols));
        let costs = sink.finish(lattice.isa, CONTEXTS, &self.numbers[1..], out);
        costs.chunks(LANE_CONTEXTS).take(lanes).map(|costs| costs.iter().sum()).collect()
    }

    /// Fills the rows of a run from the columns, and returns their mean.
    #[inline(always)]
    fn take_columns<S: Simd>(&mut self, simd: S, span: &Span, lanes: usize) -> Row {
        // The lanes that are not used read the first column, and are then cleared.
        let columns: [_; LANES] = from_fn(|lane| &self.columns[lane % lanes][span.clone()]);
        let (mut mean, mut used) = ([0; LANES], [0; LANES]);
        for lane in 0..lanes {
            let sum: i64 = columns[lane].iter().map(|&head| i64::from(head)).sum();
            (mean[lane], used[lane]) = ((sum / span.len() as i64) as i32, -1);
        }
        for (at, row) in self.heads[1..][span.clone()].iter_mut().enumerate() {
            let heads = load(simd, &from_fn(|lane| columns[lane][at]));
            *row = ((heads - load(simd, &mean)) & load(simd, &used)).into();
        }
        mean
    }

    #[inline(always)]
    fn put_all<S: Simd>(
        &mut self,
        simd: S,
        model: &Model,
        neighbours: &[Neighbours],
        out: &mut [Symbols],
    ) {
        let (heads, numbers) =
            (&self.heads[..neighbours.len()], &mut self.numbers[..neighbours.len()]);
        let partners = Partners::new(simd, &model.partners);
        for ((particle, near), slot) in neighbours.iter().enumerate().skip(1).zip(out) {
            let residuals = load(simd, &heads[particle]) - model.predict(simd, heads, near);
            // A lane that is a partner has none itself, so its residual is what is coded.
            let coded = zigzag(residuals - partners.shares(residuals));
            *slot = symbols(model.contexts(simd, numbers, near), coded);
            numbers[particle] = coded.into();
        }
    }

    /// Fills the first `lanes` columns.
    pub fn decode(
        &mut self,
        lattice: &Lattice<'_>,
        lanes: usize,
        input: &mut Reader<'_>,
        stream: &mut Stream,
    ) -> Result<(), Malformed> {
        self.resize(lattice, lanes);
        let mut side = BitReader::open(input)?;
        let (mut means, mut mean) = (Vec::with_capacity(lattice.spans.len()), [0i32; LANES]);
        for _ in lattice.spans {
            for mean in &mut mean[..lanes] {
                *mean = mean.wrapping_add(side.signed(MEAN_ORDER)? as i32);
            }
            means.push(mean);
        }
        let model = Model::read(&mut side, lanes)?;
        side.finish()?;
        stream.read(input)?;
        dispatch!(lattice.isa.0, simd => self.take_all(simd, &model, lattice.neighbours, stream))?;
        for (span, mean) in lattice.spans.iter().zip(means) {
            self.fill_columns(span, &mean[..lanes]);
        }
        Ok(())
    }

    #[inline(always)]
    fn take_all<S: Simd>(
        &mut self,
        simd: S,
        model: &Model,
        neighbours: &[Neighbours],
        stream: &Stream,
    ) -> Result<(), Malformed> {
        let (heads, numbers) =
            (&mut self.heads[..neighbours.len()], &mut self.numbers[..neighbours.len()]);
        let (partners, mut source) = (Partners::new(simd, &model.partners), stream.source(simd));
        // Each loop is short enough for the processor to overlap the two halves.
        in_turns(
            neighbours.len() - 1,
            #[inline(always)]
            |half, row| {
                let contexts = model.contexts(simd, numbers, &neighbours[row + 1]);
                numbers[row + 1] = source.take(half, contexts).into();
            },
        );
        in_turns(
            neighbours.len() - 1,
            #[inline(always)]
            |_, row| {
                let coded = unzigzag(load(simd, &numbers[row + 1]));
                let predicted = model.predict(simd, heads, &neighbours[row + 1]);
                heads[row + 1] = (predicted + (coded + partners.shares(coded))).into();
            },
        );
        source.finish()
    }

    fn fill_columns(&mut self, span: &Span, mean: &[i32]) {
        // So many rows stay in the cache while each lane is read.
        const BATCH: usize = 256;
        for (rows, start) in
            self.heads[1..][span.clone()].chunks(BATCH).zip(span.clone().step_by(BATCH))
        {
            for (lane, (column, &mean)) in self.columns.iter_mut().zip(mean).enumerate() {
                for (head, row) in column[start..].iter_mut().zip(rows) {
                    *head = row[lane].wrapping_add(mean);
                }
            }
        }
    }
}
