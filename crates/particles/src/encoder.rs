//! Turns rows into a chunk, by whichever method gives the smallest.

use crate::body::encode::{Body, BodyEncoder, Input};
use crate::column::Tolerance;
use crate::header::{Header, Method};
use crate::layout::{Layout, MAX_RUNS, spans};
use crate::settings::{Invalid, Order, Settings};
use amric_core::Range;
use std::borrow::Cow;

/// The bytes on which zstd is tried before it is given all rows.
const TRIAL: usize = 1 << 17;
/// Columns carry tables, which a chunk of fewer particles may not pay for.
const FEW: usize = 256;

/// What became of the columns of a chunk.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// One for each, integers first.
    pub columns: Vec<ColumnSummary>,
}

/// What became of one column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColumnSummary {
    /// Of its finite values.
    pub range: Range,
    /// Its share of the chunk. The first column has the order, and all that belongs to none.
    pub bytes: usize,
    /// Whether every bit is kept.
    pub exact: bool,
}

/// Encodes chunks, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Encoder {
    pub(crate) body: BodyEncoder,
}

impl Encoder {
    /// Appends the chunk of some runs to `out`. `runs` has the number of particles in each, and
    /// `rows` their bytes end to end: a run's rows of integers, and then its rows of reals.
    ///
    /// The chunk is no longer than `rows`, plus 3 bytes a run, plus 16.
    pub fn encode(
        &mut self,
        layout: &Layout,
        runs: &[usize],
        rows: &[u8],
        settings: &Settings<'_>,
        out: &mut Vec<u8>,
    ) -> Result<Summary, Invalid> {
        check(layout, runs, rows, settings)?;
        let tolerances = settings.bounds.iter().map(|&bound| Tolerance::new(bound));
        let tolerances = tolerances.collect::<Result<Vec<_>, _>>()?;
        let header = Header { layout: *layout, runs: runs.to_vec(), order: settings.order };
        let input =
            Input { header: &header, rows, tolerances: &tolerances, geometry: settings.geometry };
        let body = self.smallest(&input);
        let start = out.len();
        header.write_chunk(body.method, &body.bytes, out);
        let mut columns: Vec<_> = (0..layout.columns())
            .map(|c| ColumnSummary {
                range: body.ranges[c],
                bytes: body.sizes[c],
                exact: !body.lossy[c],
            })
            .collect();
        columns[0].bytes += out.len() - start - body.sizes.iter().sum::<usize>();
        Ok(Summary { columns })
    }

    fn smallest(&mut self, input: &Input<'_>) -> Body {
        let header = input.header;
        if input.rows.is_empty() {
            return whole_rows(input, Method::Raw, Vec::new());
        }
        let mut best = self.body.encode(input);
        let is_exact = !best.lossy.contains(&true);
        if best.bytes.len() >= input.rows.len()
            || header.particles() < FEW
            || (is_exact
                && self.zstd_promises(input, best.sizes[header.layout.ints..].iter().sum()))
        {
            let rows = in_restored_order(input);
            let frame = self.body.columns.squeezer.squeeze(&rows);
            if rows.len() <= frame.len().min(best.bytes.len()) {
                best = whole_rows(input, Method::Raw, rows.into_owned());
            } else if frame.len() <= best.bytes.len() {
                best = whole_rows(input, Method::Zstd, frame);
            }
        }
        best
    }

    /// Whether zstd may bring the reals below `size`, as it does when particles mirror one another.
    /// A trial on some of them misses the repeats that lie far apart, so it need only come close.
    fn zstd_promises(&mut self, input: &Input<'_>, size: usize) -> bool {
        let layout = &input.header.layout;
        let runs = spans(&input.header.runs);
        let Some(run) = runs.iter().max_by_key(|run| run.len()) else { return false };
        let reals = &input.rows[..run.end * layout.row_bytes()];
        let trial = &reals[reals.len() - TRIAL.min(run.len() * layout.real_bytes())..];
        let ratio = self.body.columns.squeezer.squeeze(trial).len() as f64 / trial.len() as f64;
        0.9 * ratio * ((input.header.particles() * layout.real_bytes()) as f64) < size as f64
    }
}

fn check(
    layout: &Layout,
    runs: &[usize],
    rows: &[u8],
    settings: &Settings<'_>,
) -> Result<(), Invalid> {
    let particles = runs.iter().fold(0usize, |sum, &count| sum.saturating_add(count));
    Err(Invalid(if !layout.is_valid() {
        "particles need a position of 1 to 3 reals, and have at most 8192 integers and 8192 reals"
    } else if runs.len() > MAX_RUNS || particles > layout.max_particles() {
        "there are too many runs or particles for one chunk"
    } else if rows.len() != particles * layout.row_bytes() {
        "the rows do not have the length of their runs"
    } else if settings.bounds.len() != layout.reals {
        "each real needs one bound"
    } else {
        return Ok(());
    }))
}

/// A body that does not tell columns apart, so they share its bytes by their widths.
fn whole_rows(input: &Input<'_>, method: Method, bytes: Vec<u8>) -> Body {
    let Header { layout, runs, .. } = input.header;
    let size = |column| bytes.len() * layout.kind(column).bytes() / layout.row_bytes();
    Body {
        method,
        ranges: layout.ranges(runs, input.rows),
        sizes: (0..layout.columns()).map(size).collect(),
        lossy: vec![false; layout.columns()],
        bytes,
    }
}

fn in_restored_order<'a>(input: &Input<'a>) -> Cow<'a, [u8]> {
    let Header { layout, runs, order } = input.header;
    if *order == Order::Keep {
        return input.rows.into();
    }
    let mut sorted = Vec::with_capacity(input.rows.len());
    for span in spans(runs) {
        let run = &input.rows[span.start * layout.row_bytes()..span.end * layout.row_bytes()];
        let places = layout.sorted_order(run);
        let (ints, reals) = run.split_at(span.len() * layout.int_bytes());
        for (part, width) in [(ints, layout.int_bytes()), (reals, layout.real_bytes())] {
            for &place in &places {
                sorted.extend_from_slice(&part[place as usize * width..][..width]);
            }
        }
    }
    sorted.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decoder::Decoder;
    use crate::lanes::Isa;
    use crate::settings::Bound;
    use amric_core::Precision;
    use fearless_simd::Level;

    fn instruction_sets() -> Vec<Level> {
        let mut levels = vec![Level::new()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            [levels[0].as_avx2().map(Level::Avx2), levels[0].as_sse4_2().map(Level::Sse4_2)]
                .into_iter()
                .flatten(),
        );
        levels.push(Level::baseline());
        levels
    }

    #[test]
    fn every_instruction_set_gives_the_same_chunk_and_rows() {
        let layout =
            Layout { ints: 2, reals: 4, dims: 1, precision: Precision::F64, packed_ids: false };
        let ids = (0..2000).map(|row| row * 7 % 2000);
        let reals = |id: i32| {
            let (x, noise) = (f64::from(id % 40), f64::from(id.wrapping_mul(id * 977)).sin());
            [x + 0.1 * noise, noise, (9.0 * noise).exp(), 1e9 * noise]
        };
        let mut rows: Vec<_> =
            ids.clone().flat_map(|id| [id, 0]).flat_map(i32::to_le_bytes).collect();
        rows.extend(ids.flat_map(reals).flat_map(f64::to_le_bytes));
        let bounds = [Bound::Abs(1e-3), Bound::Exact, Bound::PwRel(1e-2), Bound::Abs(1e-2)];
        let settings = Settings { bounds: &bounds, geometry: None, order: Order::Keep };
        let round_trip = |level| {
            let (mut encoder, mut decoder) = (Encoder::default(), Decoder::default());
            (encoder.body.isa, decoder.body.isa) = (Isa(level), Isa(level));
            let (mut chunk, mut restored) = (Vec::new(), Vec::new());
            encoder.encode(&layout, &[2000], &rows, &settings, &mut chunk).unwrap();
            decoder.decode(&chunk, &mut restored).unwrap();
            (chunk, restored)
        };
        let results: Vec<_> = instruction_sets().into_iter().map(round_trip).collect();
        assert!(results[0].0.len() < rows.len() / 2);
        assert!(results.iter().all(|result| *result == results[0]));
    }
}
