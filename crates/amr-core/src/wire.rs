//! The primitives of every stored format: little-endian numbers, varints and lists of boxes.

use crate::limits::{MAX_GHOST, MAX_INDEX};
use crate::{IndexBox, Real};

/// Stored bytes that no writer produces. The text says what is wrong with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub &'static str);

/// Appends primitives to a buffer.
pub trait Put {
    /// Unsigned LEB128.
    fn put_varint(&mut self, value: u64);
    /// Zigzag (0, -1, 1, -2 become 0, 1, 2, 3), then LEB128.
    fn put_signed(&mut self, value: i64);
    /// The bits of a float, little-endian.
    fn put_real<T: Real>(&mut self, value: T);
    /// A varint length, then the bytes.
    fn put_block(&mut self, bytes: &[u8]);
    /// A varint count; then, unless it is 0, a varint unit and six columns of signed varints: the
    /// boxes' `lo` along x, y and z, and their shapes likewise. Each entry is the difference from
    /// the one before it in its column, in units. Regular grids thus become runs.
    fn put_boxes(&mut self, boxes: &[IndexBox]);
}

/// Column `c` of a box. Shapes are stored less one where that leaves 0, so that an axis which the
/// data lacks does not spoil the common unit.
fn column(b: &IndexBox, c: usize) -> i64 {
    match c {
        0..3 => b.lo[c],
        _ if b.hi[c - 3] == b.lo[c - 3] => 0,
        _ => b.hi[c - 3] - b.lo[c - 3] + 1,
    }
}

/// The greatest common divisor; 0 only for two zeros.
pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Put for Vec<u8> {
    fn put_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn put_signed(&mut self, value: i64) {
        self.put_varint(((value << 1) ^ (value >> 63)) as u64);
    }

    fn put_real<T: Real>(&mut self, value: T) {
        self.extend_from_slice(bytemuck::bytes_of(&value));
    }

    fn put_block(&mut self, bytes: &[u8]) {
        self.put_varint(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }

    fn put_boxes(&mut self, boxes: &[IndexBox]) {
        self.put_varint(boxes.len() as u64);
        if boxes.is_empty() {
            return;
        }
        let entries = boxes.iter().flat_map(|b| (0..6).map(|c| column(b, c).unsigned_abs()));
        let unit = entries.fold(0, |unit, entry| gcd(entry, unit)).max(1) as i64;
        self.put_varint(unit as u64);
        for c in 0..6 {
            let mut last = 0;
            for b in boxes {
                let entry = column(b, c) / unit;
                self.put_signed(entry - last);
                last = entry;
            }
        }
    }
}

const _: () = assert!(cfg!(target_endian = "little"), "amric needs a little-endian machine");

/// Takes primitives from the front of untrusted bytes.
#[derive(Clone, Debug)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes not yet taken.
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    /// The next `count` bytes.
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..count).ok_or(Malformed("it ends too soon"))
    }

    /// One byte.
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        Ok(self.take(1)?[0])
    }

    /// See [`Put::put_varint`].
    pub fn varint(&mut self) -> Result<u64, Malformed> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Malformed("a number is too long"))
    }

    /// A varint that is at most `limit`.
    pub fn at_most(&mut self, limit: usize) -> Result<usize, Malformed> {
        let value = usize::try_from(self.varint()?).ok();
        value.filter(|&n| n <= limit).ok_or(Malformed("a number is beyond its limit"))
    }

    /// A varint count of items that follow, each in a byte or more; so it is safe to allocate for.
    pub fn count(&mut self) -> Result<usize, Malformed> {
        self.at_most(self.0.len())
    }

    /// See [`Put::put_signed`].
    pub fn signed(&mut self) -> Result<i64, Malformed> {
        let value = self.varint()?;
        Ok((value >> 1) as i64 ^ -((value & 1) as i64))
    }

    /// See [`Put::put_real`].
    pub fn real<T: Real>(&mut self) -> Result<T, Malformed> {
        Ok(bytemuck::pod_read_unaligned(self.take(size_of::<T>())?))
    }

    /// See [`Put::put_block`].
    pub fn block(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.count()?;
        self.take(length)
    }

    /// See [`Put::put_boxes`]. No box is empty, and all indices are within the limits.
    pub fn boxes(&mut self) -> Result<Vec<IndexBox>, Malformed> {
        const RANGE: Malformed = Malformed("a box is out of range");
        const REACH: i64 = MAX_INDEX + MAX_GHOST;
        let count = self.at_most(self.0.len() / 6)?;
        let mut boxes = vec![IndexBox::new([0; 3], [0; 3]); count];
        if count == 0 {
            return Ok(boxes);
        }
        let unit = self.at_most(2 * REACH as usize + 1)? as i64;
        for c in 0..6 {
            let mut entry = 0i64;
            for b in &mut boxes {
                entry = entry.checked_add(self.signed()?).ok_or(RANGE)?;
                let value = entry.checked_mul(unit).ok_or(RANGE)?;
                match c {
                    0..3 if (-REACH..=REACH).contains(&value) => b.lo[c] = value,
                    3.. if (0..=REACH + 1 - b.lo[c - 3]).contains(&value) => {
                        b.hi[c - 3] = b.lo[c - 3] + value.max(1) - 1;
                    }
                    _ => return Err(RANGE),
                }
            }
        }
        Ok(boxes)
    }

    /// Succeeds if every byte has been taken.
    pub fn finish(self) -> Result<(), Malformed> {
        if self.0.is_empty() { Ok(()) } else { Err(Malformed("bytes are left over")) }
    }
}
