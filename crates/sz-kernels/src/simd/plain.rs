//! The plain forms of the lane operations.

use super::row::{Groups, LANES, LaneSet, Move, NO_SLOT, Row, Slots};

fn members(lanes: LaneSet) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| lanes >> lane & 1 == 1)
}

/// Fills the places of `moves` with `blank`, if there is one.
#[inline(always)]
pub fn clear(moves: &[Move], to: &mut [Row], blank: Option<f32>) {
    if let Some(blank) = blank {
        moves.iter().for_each(|step| to[usize::from(step.to)] = Row([blank; LANES]));
    }
}

pub fn fetch(from: &Slots, source: Groups<'_>, moves: &[Move], to: &mut [Row], blank: Option<f32>) {
    clear(moves, to, blank);
    for (lane, &slot) in from.iter().enumerate().filter(|(_, slot)| **slot != NO_SLOT) {
        let rows = &source.rows[slot as usize / LANES * source.stride..];
        for &Move { from: row, to: place } in moves {
            to[usize::from(place)].0[lane] = rows[usize::from(row)].0[slot as usize % LANES];
        }
    }
}

#[inline]
pub fn expand(words: &[u16; LANES], lanes: LaneSet) -> [i32; LANES] {
    let mut values = [0; LANES];
    members(lanes).zip(words).for_each(|(lane, &word)| values[lane] = word.into());
    values
}

#[inline]
pub fn compress(values: [i32; LANES], lanes: LaneSet, words: &mut [u16; LANES]) {
    members(lanes).zip(words).for_each(|(lane, word)| *word = values[lane] as u16);
}

#[inline(always)]
pub fn gather<const N: usize>(table: &[i32; N], mut at: [i32; LANES]) -> [i32; LANES] {
    for lane in &mut at {
        *lane = table[*lane as usize % N];
    }
    at
}

pub fn transpose(from: &[Row], source: &[u16; LANES], to: &mut [Row], target: &[u16; LANES]) {
    let square = source.map(|row| &from[usize::from(row)].0);
    for (column, &row) in target.iter().enumerate() {
        to[usize::from(row)].0 = square.map(|lanes| lanes[column]);
    }
}
