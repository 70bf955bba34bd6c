//! Sorts each run by cpu and id, and stores those as the gaps between sorted *keys*.

use crate::entropy::sequence::{self, Context};
use crate::entropy::sink::Sink;
use crate::entropy::source::Stream;
use crate::lanes::Isa;
use crate::layout::{Kind, Layout, Span};
use crate::table::Table;
use amric_core::wire::{Malformed, Put, Reader};

const PACKED_CPU_BITS: u32 = 24;

/// What names a particle. Both parts are taken as unsigned.
#[derive(Clone, Copy)]
struct Name {
    cpu: u64,
    id: u64,
}

impl Name {
    /// From the first two integers of a row.
    fn read(layout: &Layout, row: &[u8]) -> Self {
        let (first, second) = (Kind::Int.load(row), Kind::Int.load(&row[Kind::Int.bytes()..]));
        if !layout.packed_ids {
            return Self { cpu: second, id: first };
        }
        let word = (first << u32::BITS) | second;
        Self { cpu: word & ((1 << PACKED_CPU_BITS) - 1), id: word >> PACKED_CPU_BITS }
    }

    /// The first two integers of a row.
    fn integers(self, layout: &Layout) -> [u32; 2] {
        if !layout.packed_ids {
            return [self.id as u32, self.cpu as u32];
        }
        let word = (self.id << PACKED_CPU_BITS) | self.cpu;
        [(word >> u32::BITS) as u32, word as u32]
    }
}

fn names(layout: &Layout, span: &Span, rows: &[u8]) -> impl Iterator<Item = Name> {
    let ints = &rows[span.start * layout.row_bytes()..][..span.len() * layout.int_bytes()];
    ints.chunks_exact(layout.int_bytes()).map(|row| Name::read(layout, row))
}

/// Numbers the names of a chunk in their order, with no room for ids that no cpu has reached:
/// key = (cpu - least cpu) * ids + (id - least id).
#[derive(Clone, Copy)]
pub struct Numbering {
    least: Name,
    ids: u64,
}

impl Numbering {
    fn of(names: impl Iterator<Item = Name>) -> Self {
        let (mut least, mut last_id) = (Name { cpu: u64::MAX, id: u64::MAX }, 0);
        names.for_each(|Name { cpu, id }| {
            least = Name { cpu: least.cpu.min(cpu), id: least.id.min(id) };
            last_id = last_id.max(id);
        });
        Self { least, ids: last_id.saturating_sub(least.id) + 1 }
    }

    fn key(self, name: Name) -> u64 {
        (name.cpu - self.least.cpu) * self.ids + (name.id - self.least.id)
    }
}

impl Layout {
    /// The order in which one run comes back if its own is dropped: restored row `i` is the
    /// original's row `order[i]`. That is by cpu and then id, both as unsigned numbers. Particles
    /// that share both, or have neither, stay in their order.
    pub fn sorted_order(&self, run_rows: &[u8]) -> Vec<u32> {
        let span = 0..run_rows.len() / self.row_bytes();
        if !self.has_ids() {
            return (0..span.end as u32).collect();
        }
        let mut places = Vec::new();
        sort(self, &[span], run_rows, &mut Vec::new(), &mut places);
        places
    }
}

/// Replaces `keys` with those of each run in rising order, and `places` with the row of its run
/// that each comes from.
pub fn sort(
    layout: &Layout,
    spans: &[Span],
    rows: &[u8],
    keys: &mut Vec<u64>,
    places: &mut Vec<u32>,
) -> Numbering {
    let numbering = Numbering::of(spans.iter().flat_map(|span| names(layout, span, rows)));
    keys.clear();
    places.clear();
    let (mut pairs, mut spare) = (Vec::new(), Vec::new());
    for span in spans {
        pairs.clear();
        pairs.extend(names(layout, span, rows).map(|name| numbering.key(name)).zip(0..));
        radix_sort(&mut pairs, &mut spare);
        keys.extend(pairs.iter().map(|&(key, _)| key));
        places.extend(pairs.iter().map(|&(_, place)| place));
    }
    numbering
}

/// A stable sort by key, lowest digit first. Keys seldom have more than two digits, which makes it
/// several times as fast as a comparison sort.
fn radix_sort(pairs: &mut Vec<(u64, u32)>, spare: &mut Vec<(u64, u32)>) {
    const DIGIT_BITS: u32 = 11;
    const DIGITS: usize = 1 << DIGIT_BITS;
    if pairs.len() < DIGITS / 8 || pairs.is_sorted() {
        return pairs.sort_unstable();
    }
    let varying = pairs.iter().fold(0, |bits, &(key, _)| bits | (key ^ pairs[0].0));
    spare.resize(pairs.len(), (0, 0));
    for shift in (0..u64::BITS - varying.leading_zeros()).step_by(DIGIT_BITS as usize) {
        let digit = |key: u64| (key >> shift) as usize % DIGITS;
        let mut starts = [0u32; DIGITS];
        for &(key, _) in pairs.iter() {
            starts[digit(key)] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += std::mem::replace(start, total);
        }
        for &pair in pairs.iter() {
            let start = &mut starts[digit(pair.0)];
            spare[*start as usize] = pair;
            *start += 1;
        }
        std::mem::swap(pairs, spare);
    }
}

/// Stands for a gap of this or more, which follows the sequence in full.
const LONG_GAP: u32 = u32::MAX;

pub fn encode(
    isa: Isa,
    numbering: Numbering,
    spans: &[Span],
    keys: &[u64],
    sink: &mut Sink,
    out: &mut Vec<u8>,
) {
    for number in [numbering.least.cpu, numbering.least.id, numbering.ids - 1] {
        out.put_varint(number);
    }
    let (mut gaps, mut long) = (Vec::with_capacity(keys.len()), Vec::new());
    for span in spans {
        let mut last = 0;
        gaps.extend(keys[span.clone()].iter().map(|&key| {
            let gap = key - std::mem::replace(&mut last, key);
            if gap >= LONG_GAP.into() {
                long.put_varint(gap);
            }
            gap.min(LONG_GAP.into()) as u32
        }));
    }
    sequence::encode(isa, Context::LastTwo, &gaps, sink, out);
    out.extend(long);
}

/// Replaces `keys`.
pub fn decode(
    isa: Isa,
    spans: &[Span],
    input: &mut Reader<'_>,
    stream: &mut Stream,
    keys: &mut Vec<u64>,
) -> Result<Numbering, Malformed> {
    let least = Name { cpu: input.varint()?, id: input.varint()? };
    let ids = input.varint()?.checked_add(1).ok_or(Malformed("an id is too large"))?;
    keys.resize(spans.last().map_or(0, |span| span.end), 0);
    let gaps = sequence::decode(isa, Context::LastTwo, keys.len(), input, stream)?;
    for span in spans {
        let mut last = 0u64;
        for (key, &gap) in keys[span.clone()].iter_mut().zip(&gaps[span.clone()]) {
            last = last.wrapping_add(if gap == LONG_GAP { input.varint()? } else { gap.into() });
            *key = last;
        }
    }
    Ok(Numbering { least, ids })
}

/// Fills the first two columns.
pub fn restore(layout: &Layout, numbering: Numbering, keys: &[u64], table: &mut Table) {
    // Division is slow, and the cpu seldom changes.
    let (mut cpu, mut first_key) = (0, 0);
    let [firsts, seconds] = table.first_two_mut();
    for ((first, second), &key) in firsts.iter_mut().zip(seconds).zip(keys) {
        if key < first_key || key - first_key >= numbering.ids {
            cpu = key / numbering.ids;
            first_key = cpu * numbering.ids;
        }
        let Name { cpu: least_cpu, id: least_id } = numbering.least;
        let name =
            Name { cpu: least_cpu.wrapping_add(cpu), id: least_id.wrapping_add(key - first_key) };
        [*first, *second] = name.integers(layout).map(u64::from);
    }
}
