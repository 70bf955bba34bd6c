//! The stored form of a list of boxes. Every field repeats it, so it is packed bit by bit.

use crate::bits::{MAX_GAMMA_BYTES, Packer, Unpacker};
use amr_core::IndexBox;
use amr_core::limits::{MAX_GHOST, MAX_INDEX};
use amr_core::wire::{Malformed, gcd};
use std::array::from_fn;

/// The largest magnitude of an index.
pub const MAX_REACH: i64 = MAX_INDEX + MAX_GHOST;
/// The columns of a box: its `lo` along x, y and z, and then its shape.
const COLUMNS: usize = 6;
const SHAPE: usize = 3;

fn columns(region: &IndexBox) -> [i64; COLUMNS] {
    from_fn(|c| if c < SHAPE { region.lo[c] } else { region.shape()[c - SHAPE] as i64 })
}

/// The most bytes that a list of `count` boxes takes.
pub fn max_bytes(count: usize) -> usize {
    (count + 2) * (COLUMNS + 1) * MAX_GAMMA_BYTES
}

/// Packs the count and the first box. Each later box is a change to the one before, in a unit per
/// column; one bit says that `lo` moves as it last did, and one that the shape stays.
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
    let mut expected = [0; COLUMNS];
    for change in changes {
        for half in [0..SHAPE, SHAPE..COLUMNS] {
            let differs = change[half.clone()] != expected[half.clone()];
            bits.put(differs.into(), 1);
            for c in half.filter(|&c| differs && units[c] > 0) {
                bits.signed(change[c] / units[c] as i64);
            }
        }
        expected[..SHAPE].copy_from_slice(&change[..SHAPE]);
    }
}

/// Unpacks a list from at most `bytes` bytes.
pub fn read(bits: &mut Unpacker<'_>, bytes: usize) -> Result<Vec<IndexBox>, Malformed> {
    const RANGE: Malformed = Malformed("a box is out of range");
    let count = bits.gamma()? as usize;
    // Each box takes two bits at least.
    if count / 4 > bytes {
        return Err(Malformed("it ends too soon"));
    }
    let mut boxes = Vec::with_capacity(count);
    let (mut entries, mut units, mut change) = ([0; COLUMNS], [0; COLUMNS], [0; COLUMNS]);
    for index in 0..count {
        if index == 1 {
            for unit in &mut units {
                *unit = bits.gamma()? as i64;
            }
        }
        if index == 0 {
            for entry in &mut entries {
                *entry = bits.signed()?;
            }
        } else {
            change[SHAPE..].fill(0);
            for half in [0..SHAPE, SHAPE..COLUMNS] {
                let differs = bits.get(1) == 1;
                for c in half.filter(|&c| differs && units[c] > 0) {
                    change[c] = bits.signed()?.checked_mul(units[c]).ok_or(RANGE)?;
                }
            }
            entries = from_fn(|c| entries[c].saturating_add(change[c]));
        }
        if entries.iter().any(|entry| entry.unsigned_abs() > MAX_REACH as u64) {
            return Err(RANGE);
        }
        let hi = from_fn(|a| entries[a] + entries[SHAPE + a] - 1);
        boxes.push(IndexBox::new(from_fn(|a| entries[a]), hi));
    }
    Ok(boxes)
}
