//! The lossless codec: Lorenzo on integers that are ordered like the floats. A residual's length is
//! entropy coded, and its bits below the leading one, which are noise, are stored as they are.

use crate::bits::{Packer, Unpacker};
use crate::lorenzo::{self, Axes};
use crate::scan::{self, from_bits, to_bits};
use crate::sparse::{Sparse, SparseParts};
use crate::vector::{AHEAD, Isa, prefetch, room};
use amr_core::wire::{Malformed, Reader};
use amr_core::{IndexBox, Real, View};
use fearless_simd::dispatch;

/// Maps values to integers in their order, less the low bits that are zero in all of them.
#[derive(Clone, Copy)]
struct Keys {
    shift: u32,
}

impl Keys {
    const fn sign<T>() -> u32 {
        8 * size_of::<T>() as u32 - 1
    }

    fn of<T: Real>(views: &[View<'_, T>]) -> Self {
        // Most fields use their lowest bit, which shows at once.
        if !scan::all(views, |value| to_bits(value) & 1 == 0) {
            return Self { shift: 0 };
        }
        let mut used = 0;
        scan::for_each_slice(views, &mut |values| {
            used = values.iter().fold(used, |used, &value| used | to_bits(value));
        });
        Self { shift: used.trailing_zeros().min(Self::sign::<T>()) }
    }

    #[inline(always)]
    fn key<T: Real>(self, value: T) -> i64 {
        let bits = to_bits(value);
        let magnitude = (bits & !(1 << Self::sign::<T>())) >> self.shift;
        magnitude as i64 ^ -((bits >> Self::sign::<T>()) as i64)
    }

    #[inline(always)]
    fn value<T: Real>(self, key: i64) -> T {
        let sign = (key >> 63) as u64;
        from_bits((key as u64 ^ sign) << self.shift | sign << Self::sign::<T>())
    }
}

/// What Lorenzo remembers of the row and the plane before.
#[derive(Default)]
struct Neighbours {
    row: Vec<i64>,
    plane: Vec<i64>,
}

impl Neighbours {
    /// The memory along y and along z for row `y` of plane `z`: zeros where there is no neighbour.
    #[inline(always)]
    fn at(&mut self, shape: [usize; 3], axes: Axes, y: usize, z: usize) -> [&mut [i64]; 2] {
        let [nx, _, nz] = shape;
        let start = if nz > 1 && axes.has(2) { y * nx } else { 0 };
        let (row, plane) =
            (room(&mut self.row, nx), &mut room(&mut self.plane, start + nx)[start..]);
        if y == 0 || !axes.has(1) {
            row.fill(0);
        }
        if z == 0 || !axes.has(2) {
            plane.fill(0);
        }
        [row, plane]
    }
}

/// The lossless codec and its buffers.
#[derive(Default)]
pub struct Lossless {
    lengths: Sparse,
    neighbours: Neighbours,
}

impl Lossless {
    /// Appends the coded values to `out`.
    pub fn encode<T: Real>(&mut self, isa: Isa, views: &[View<'_, T>], out: &mut Vec<u8>) {
        let keys = Keys::of(views);
        let sample = lorenzo::gather(views, T::default());
        let axes = Axes::choose(sample.iter().map(|corners| corners.map(|value| keys.key(value))));
        out.extend([keys.shift as u8, axes.0]);

        let (cells, size_at) = (scan::cells(views), out.len());
        out.extend(0u32.to_le_bytes());
        let start = out.len();
        // A residual has up to three bits more than a value.
        Packer::append(out, cells * (size_of::<T>() + 1), |bits| {
            dispatch!(isa.0, _ => self.difference(views, keys, axes, bits));
        });
        let size = (out.len() - start) as u32;
        out[size_at..start].copy_from_slice(&size.to_le_bytes());
        self.lengths.encode(isa, cells, out);
    }

    #[inline(always)]
    fn difference<T: Real>(
        &mut self,
        views: &[View<'_, T>],
        keys: Keys,
        axes: Axes,
        packer: &mut Packer<'_>,
    ) {
        // A local copy stays in registers.
        let mut bits = std::mem::take(packer);
        let mut lengths = self.lengths.bytes_mut(scan::cells(views));
        let along_x = -i64::from(axes.has(0));
        for view in views {
            let shape @ [nx, ny, nz] = view.region.shape();
            for (z, y) in (0..nz).flat_map(|z| (0..ny).map(move |y| (z, y))) {
                let [row, plane] = self.neighbours.at(shape, axes, y, z);
                let (values, mut left) = (&view.row(y, z)[..nx], 0);
                prefetch(values, AHEAD, nx.min(AHEAD));
                let row_lengths;
                (row_lengths, lengths) = lengths.split_at_mut(nx);
                for x in 0..nx {
                    let mut residual = keys.key(values[x]);
                    for before in [&mut plane[x], &mut row[x], &mut left] {
                        residual = residual.wrapping_sub(std::mem::replace(before, residual));
                    }
                    left &= along_x;
                    let zigzag = (residual << 1 ^ residual >> 63) as u64;
                    row_lengths[x] = (u64::BITS - zigzag.leading_zeros()) as u8;
                    let count = (zigzag | 1).ilog2();
                    bits.put_long(zigzag & ((1 << count) - 1), count);
                }
            }
        }
        *packer = bits;
    }

    /// Takes what `encode` wrote from `input`, and fills `out` box after box.
    pub fn decode<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let keys = Keys { shift: input.at_most(Keys::sign::<T>() as usize)? as u32 };
        let axes = Axes::read(input)?;
        let size: u32 = bytemuck::pod_read_unaligned(input.take(size_of::<u32>())?);
        let mut noise = Reader::new(input.take(size as usize)?);
        let lengths = self.lengths.decode(isa, &SparseParts::read(input, out.len())?, out.len())?;
        if u32::from(lengths.iter().fold(0, |most, &length| length.max(most))) > u64::BITS {
            return Err(Malformed("a residual is too long"));
        }
        let neighbours = &mut self.neighbours;
        Unpacker::take(&mut noise, |bits| {
            dispatch!(isa.0, _ => sum(neighbours, boxes, (keys, axes), lengths, bits, out));
            Ok(())
        })?;
        noise.finish()
    }
}

#[inline(always)]
fn sum<T: Real>(
    neighbours: &mut Neighbours,
    boxes: &[IndexBox],
    (keys, axes): (Keys, Axes),
    lengths: &[u8],
    unpacker: &mut Unpacker<'_>,
    out: &mut [T],
) {
    // A local copy stays in registers.
    let mut bits = unpacker.clone();
    let along_x = -i64::from(axes.has(0));
    let mut cell = 0;
    for shape @ [nx, ny, nz] in boxes.iter().map(IndexBox::shape) {
        for (z, y) in (0..nz).flat_map(|z| (0..ny).map(move |y| (z, y))) {
            let [row, plane] = neighbours.at(shape, axes, y, z);
            let (lengths, out, mut left) = (&lengths[cell..][..nx], &mut out[cell..][..nx], 0i64);
            prefetch(out, AHEAD, nx.min(AHEAD));
            for x in 0..nx {
                let count = u32::from(lengths[x].saturating_sub(1));
                let zigzag = u64::from(lengths[x] > 0) << count | bits.get_long(count);
                let mut key = (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64);
                for before in [&mut left, &mut row[x], &mut plane[x]] {
                    key = key.wrapping_add(*before);
                    *before = key;
                }
                left &= along_x;
                out[x] = keys.value(key);
            }
            cell += nx;
        }
    }
    *unpacker = bits;
}
