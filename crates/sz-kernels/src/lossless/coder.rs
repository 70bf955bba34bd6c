//! The lossless codec: Lorenzo on integers that are ordered like the floats.

use super::residual;
use crate::buffer::room;
use crate::contract::{Coder, Context, Encoded};
use crate::entropy::bits::{Packer, Unpacker};
use crate::entropy::sparse::{Sparse, SparseParts};
use crate::lorenzo::{self, Axes};
use crate::scan::{self, from_bits, to_bits};
use crate::simd::{AHEAD, Isa, dispatch, prefetch};
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Real, View};
use std::mem::replace;

/// Rows are taken in batches of about this many values, so that vector and bit loops each run long.
const BATCH: usize = 512;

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

/// What both directions keep of the rows in hand.
#[derive(Default)]
struct RowBuffers {
    /// Their differences along z and y.
    across: Vec<i64>,
    neighbours: Neighbours,
}

/// The lossless codec and its buffers.
#[derive(Default)]
pub struct Lossless {
    classes: Sparse,
    residuals: Vec<i64>,
    rows: RowBuffers,
}

impl Coder for Lossless {
    type Goal = ();

    fn encode<T: Real>(
        &mut self,
        views: &[View<'_, T>],
        (): (),
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        let isa = context.isa;
        let keys = Keys::of(views);
        let sample = lorenzo::gather(views, T::default());
        let axes = Axes::choose(sample.iter().map(|corners| corners.map(|value| keys.key(value))));
        out.extend([keys.shift as u8, axes.0]);

        let (cells, size_at) = (scan::cells(views), out.len());
        out.extend(0u32.to_le_bytes());
        let start = out.len();
        // A residual has up to three bits more than a value.
        Packer::append(out, cells * (size_of::<T>() + 1), |bits| {
            dispatch!(isa, _ => self.difference(views, keys, axes, bits));
        });
        let size = (out.len() - start) as u32;
        out[size_at..start].copy_from_slice(&size.to_le_bytes());
        self.classes.encode(isa, cells, out);
        Some(Encoded::new(scan::range(isa, views)))
    }

    fn decode<T: Real>(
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
        let parts = SparseParts::read(input, out.len())?;
        let classes = self.classes.decode(isa, &parts, out.len())?;
        Unpacker::take(&mut noise, |bits| {
            dispatch!(isa, _ => sum(&mut self.rows, boxes, keys, axes, classes, bits, out));
            Ok(())
        })?;
        noise.finish()
    }
}

impl Lossless {
    /// Writes the noise of each residual to `bits`, and leaves its class for the sparse coder.
    #[inline(always)]
    fn difference<T: Real>(
        &mut self,
        views: &[View<'_, T>],
        keys: Keys,
        axes: Axes,
        bits: &mut Packer<'_>,
    ) {
        let (classes, mut cell) = (self.classes.bytes_mut(scan::cells(views)), 0);
        for view in views {
            let shape @ [nx, ny, nz] = view.region.shape();
            let rows = (BATCH / nx).max(1);
            let residuals = room(&mut self.residuals, rows * nx);
            let across = room(&mut self.rows.across, nx + 1);
            across[0] = 0;
            let (mut y, mut z) = (0, 0);
            for first in (0..ny * nz).step_by(rows) {
                let residuals = &mut residuals[..rows.min(ny * nz - first) * nx];
                for residuals in residuals.chunks_exact_mut(nx) {
                    let [row, plane] = self.rows.neighbours.at(shape, axes, y, z);
                    prefetch(view.row(y, z), AHEAD, nx.min(AHEAD));
                    subtract(keys, view.row(y, z), row, plane, &mut across[1..]);
                    subtract_left(across, axes, residuals);
                    (y, z) = if y + 1 < ny { (y + 1, z) } else { (0, z + 1) };
                }
                residual::pack(residuals, &mut classes[cell..], bits);
                cell += residuals.len();
            }
        }
    }
}

/// The differences of a row along z and y.
#[inline(always)]
fn subtract<T: Real>(
    keys: Keys,
    values: &[T],
    row: &mut [i64],
    plane: &mut [i64],
    out: &mut [i64],
) {
    for (((&value, above), behind), out) in values.iter().zip(row).zip(plane).zip(out) {
        let key = keys.key(value);
        let along_z = key.wrapping_sub(replace(behind, key));
        *out = along_z.wrapping_sub(replace(above, along_z));
    }
}

/// Undoes [`subtract`].
#[inline(always)]
fn add<T: Real>(keys: Keys, across: &[i64], row: &mut [i64], plane: &mut [i64], out: &mut [T]) {
    for (((across, above), behind), out) in across.iter().zip(row).zip(plane).zip(out) {
        *above = above.wrapping_add(*across);
        *behind = behind.wrapping_add(*above);
        *out = keys.value(*behind);
    }
}

/// The residuals of a row, from a zero and then its differences along z and y.
#[inline(always)]
fn subtract_left(across: &[i64], axes: Axes, out: &mut [i64]) {
    let along_x = -i64::from(axes.has(0));
    for ((left, here), out) in across.iter().zip(&across[1..]).zip(out) {
        *out = here.wrapping_sub(left & along_x);
    }
}

/// Unpacks the residuals of a row, and undoes [`subtract_left`].
#[inline(always)]
fn add_left(classes: &[u8], axes: Axes, bits: &mut Unpacker<'_>, across: &mut [i64]) {
    let (along_x, mut left) = (-i64::from(axes.has(0)), 0i64);
    for (&class, across) in classes.iter().zip(across) {
        left = (left & along_x).wrapping_add(residual::unpack(class, bits));
        *across = left;
    }
}

/// Restores the values: a running sum of the residuals along each axis that was differenced.
#[inline(always)]
fn sum<T: Real>(
    RowBuffers { across, neighbours }: &mut RowBuffers,
    boxes: &[IndexBox],
    keys: Keys,
    axes: Axes,
    classes: &[u8],
    unpacker: &mut Unpacker<'_>,
    out: &mut [T],
) {
    let (mut bits, mut cell) = (unpacker.clone(), 0);
    for shape @ [nx, ny, nz] in boxes.iter().map(IndexBox::shape) {
        let rows = (BATCH / nx).max(1);
        let across = room(across, rows * nx);
        let (mut y, mut z) = (0, 0);
        for first in (0..ny * nz).step_by(rows) {
            let across = &mut across[..rows.min(ny * nz - first) * nx];
            for (row, across) in across.chunks_exact_mut(nx).enumerate() {
                prefetch(out, cell + row * nx, nx.min(AHEAD));
                add_left(&classes[cell + row * nx..], axes, &mut bits, across);
            }
            for across in across.chunks_exact(nx) {
                let [row, plane] = neighbours.at(shape, axes, y, z);
                add(keys, across, row, plane, &mut out[cell..]);
                (y, z) = if y + 1 < ny { (y + 1, z) } else { (0, z + 1) };
                cell += nx;
            }
        }
    }
    *unpacker = bits;
}
