//! The stored form of a list of boxes. Every field repeats it, so it is packed bit by bit.

use crate::entropy::bits::{MAX_GAMMA_BYTES, Packer, Unpacker};
use amric_core::IndexBox;
use amric_core::limits::{MAX_GHOST, MAX_INDEX};
use amric_core::wire::{Malformed, gcd};
use std::array::from_fn;
use std::ops::Range;

/// The largest magnitude of an index.
pub const MAX_REACH: i64 = MAX_INDEX + MAX_GHOST;
/// The most boxes in a list.
pub const MAX_BOXES: usize = 1 << 21;
/// The columns of a box: its `lo` along x, y and z, and then its shape.
const COLUMNS: usize = 6;
const SHAPE: usize = 3;
/// Moves repeat after this many boxes both along rows and along the Z-shaped curve of AMReX.
const PERIOD: usize = 4;

fn columns(region: &IndexBox) -> [i64; COLUMNS] {
    from_fn(|c| if c < SHAPE { region.lo[c] } else { region.shape()[c - SHAPE] as i64 })
}

/// The most bytes that a list of `count` boxes takes.
pub fn max_bytes(count: usize) -> usize {
    (count + 2) * (COLUMNS + 1) * MAX_GAMMA_BYTES
}

/// The columns that a box after the first has a flag for: `lo`, and the shape if that ever changes.
fn flagged(units: [u64; COLUMNS]) -> impl Iterator<Item = Range<usize>> {
    let shapes_differ = units[SHAPE..] != [0; 3];
    [0..SHAPE, SHAPE..COLUMNS].into_iter().take(1 + usize::from(shapes_differ))
}

/// The change that is expected of box `index`: `lo` moves as it did [`PERIOD`] boxes ago.
fn expected(boxes: &[IndexBox], index: usize) -> [i64; COLUMNS] {
    let earlier = index.checked_sub(PERIOD).filter(|&earlier| earlier > 0);
    from_fn(|c| earlier.filter(|_| c < SHAPE).map_or(0, |i| boxes[i].lo[c] - boxes[i - 1].lo[c]))
}

/// Packs the count and the first box. Each later box is a change to the one before, in a unit per
/// column, or a flag that the change is the expected one.
pub fn write(boxes: &[IndexBox], bits: &mut Packer<'_>) {
    bits.gamma(boxes.len() as u64);
    let Some(first) = boxes.first() else { return };
    columns(first).into_iter().for_each(|entry| bits.signed(entry));
    if boxes.len() == 1 {
        return;
    }
    let changes = boxes.windows(2).map(|pair| -> [i64; COLUMNS] {
        let (before, after) = (columns(&pair[0]), columns(&pair[1]));
        from_fn(|c| after[c] - before[c])
    });
    let units = changes
        .clone()
        .fold([0; COLUMNS], |units, change| from_fn(|c| gcd(change[c].unsigned_abs(), units[c])));
    units.into_iter().for_each(|unit| bits.gamma(unit));
    for (index, change) in (1..).zip(changes) {
        for half in flagged(units) {
            let differs = change[half.clone()] != expected(boxes, index)[half.clone()];
            bits.put(differs.into(), 1);
            for c in half.filter(|&c| differs && units[c] > 0) {
                bits.signed(change[c] / units[c] as i64);
            }
        }
    }
}

/// Unpacks a list from at most `bytes` bytes.
pub fn read(bits: &mut Unpacker<'_>, bytes: usize) -> Result<Vec<IndexBox>, Malformed> {
    let count = bits.gamma()?;
    // Each box takes a bit at least.
    if count > MAX_BOXES.min(bytes.saturating_mul(8)) as u64 {
        return Err(Malformed("it lists too many boxes"));
    }
    let mut boxes = Vec::with_capacity(count as usize);
    let mut entries = [0; COLUMNS];
    if count > 0 {
        for entry in &mut entries {
            *entry = bits.signed()?;
        }
        boxes.push(from_columns(entries)?);
    }
    let mut units = [0; COLUMNS];
    for unit in units.iter_mut().filter(|_| count > 1) {
        *unit = bits.gamma()?;
    }
    for index in 1..count as usize {
        let mut change = expected(&boxes, index);
        for half in flagged(units) {
            let differs = bits.get(1) == 1;
            for c in half.filter(|&c| differs && units[c] > 0) {
                change[c] = bits.signed()?.saturating_mul(units[c] as i64);
            }
        }
        entries = from_fn(|c| entries[c].saturating_add(change[c]));
        boxes.push(from_columns(entries)?);
    }
    Ok(boxes)
}

fn from_columns(entries: [i64; COLUMNS]) -> Result<IndexBox, Malformed> {
    if entries.iter().any(|entry| entry.unsigned_abs() > MAX_REACH as u64) {
        return Err(Malformed("a box is out of range"));
    }
    Ok(IndexBox::new(from_fn(|a| entries[a]), from_fn(|a| entries[a] + entries[SHAPE + a] - 1)))
}
