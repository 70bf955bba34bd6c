//! One array to bytes in memory and back, for the C interface. The form is in `docs/format/array.md`.

use super::tune::prepare;
use crate::error::{Error, ErrorKind, Result};
use crate::options::CompressOptions;
use crate::pipeline::{Encoding, Plan, Workers};
use crate::ranks::Ranks;
use crate::source::{BoxValues, Snapshot};
use amric_archive::format::blob;
use amric_core::limits::{MAX_BOX_CELLS, MAX_INDEX};
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Hierarchy, IndexBox, Level, Precision, Real, View, copy_region};
use amric_kernels::{Decoder, Header};

const SIGNATURE: &[u8] = b"AMRA";
const VERSION: u8 = 1;

/// The bytes of an array whose `values` have this `precision` and hold `cells`.
pub fn compress_array(
    workers: &Workers,
    cells: IndexBox,
    precision: Precision,
    values: BoxValues<'_>,
    options: &CompressOptions,
) -> Result<Vec<u8>> {
    let (ghost, nodal, cell_size) = ([0; 3], [false; 3], [1.0; 3]);
    let level =
        Level { domain: cells, boxes: vec![cells], ghost, nodal, precision, cell_size, step: 0 };
    let mut snapshot = Snapshot::new(Hierarchy {
        dims: 3,
        fields: vec!["array".into()],
        time: 0.0,
        prob_lo: [0.0; 3],
        prob_hi: [1.0; 3],
        coordinate_system: 0,
        levels: vec![level],
    });
    snapshot.add(0, 0, 0..1, values);
    snapshot.check()?;
    workers.install(|| {
        let mut encoding =
            Encoding::new(workers, &snapshot, Plan::of(snapshot.hierarchy()), options)?;
        let jobs = encoding.plan.all_jobs(snapshot.hierarchy());
        prepare(workers, &Ranks::alone(), &mut encoding, &jobs)?;
        let mut bytes = [SIGNATURE, &[VERSION, precision.bytes() as u8]].concat();
        cells.shape().into_iter().for_each(|side| bytes.put_varint(side as u64));
        encoding.encode(&jobs, |_, chunk| {
            bytes.put_block(&chunk);
            Ok(())
        })?;
        Ok(blob::seal(bytes))
    })
}

/// A compressed array whose checksum holds.
pub struct CompressedArray<'a> {
    /// The width of its values.
    pub precision: Precision,
    /// Its cells, from the origin on.
    pub cells: IndexBox,
    chunks: &'a [u8],
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Damaged, format!("the compressed array is damaged: {why}"))
}

fn unreadable(why: amric_kernels::Error) -> Error {
    match why {
        amric_kernels::Error::Unknown(..) => Error::new(ErrorKind::Unsupported, why.to_string()),
        _ => damaged(why),
    }
}

impl<'a> CompressedArray<'a> {
    /// Checks the bytes and reads what they say of the array.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(SIGNATURE) {
            return Err(Error::new(
                ErrorKind::Input,
                "the bytes are no array that amric compressed",
            ));
        }
        let mut input = Reader::new(blob::unseal(bytes).map_err(damaged)?);
        match input.take(SIGNATURE.len()).and_then(|_| input.byte()).map_err(damaged)? {
            VERSION => Self::read(input).map_err(damaged),
            other => {
                let problem = format!("the array has format version {other}; use a newer amric");
                Err(Error::new(ErrorKind::Unsupported, problem))
            }
        }
    }

    fn read(mut input: Reader<'a>) -> std::result::Result<Self, Malformed> {
        let width = usize::from(input.byte()?);
        let precision = [Precision::F32, Precision::F64].into_iter().find(|p| p.bytes() == width);
        let mut side = || input.at_most(MAX_INDEX as usize + 1);
        let cells = IndexBox::with_shape([0; 3], [side()?, side()?, side()?]);
        match precision.filter(|_| (1..=MAX_BOX_CELLS).contains(&(cells.cells() as u64))) {
            Some(precision) => Ok(Self { precision, cells, chunks: input.rest() }),
            None => Err(Malformed("its precision or shape makes no sense")),
        }
    }

    /// Restores the values into the start of `into`, x fastest.
    pub fn restore<T: Real>(&self, into: &mut [T]) -> Result<()> {
        let mut missing = self.cells.cells();
        if T::PRECISION != self.precision || into.len() < missing {
            let bits = 8 * self.precision.bytes();
            return Err(Error::usage(format!(
                "the array needs room for {missing} {bits}-bit values"
            )));
        }
        let (mut input, mut decoder) = (Reader::new(self.chunks), Decoder::default());
        let mut values = Vec::new();
        while missing > 0 {
            let chunk = input.block().map_err(damaged)?;
            let Header { layout, dropped, .. } = Header::read(chunk).map_err(unreadable)?;
            let inside = layout.boxes().iter().all(|part| self.cells.contains(part));
            let left = missing.checked_sub(layout.values()).filter(|_| inside && !dropped);
            missing = left.ok_or_else(|| damaged("a chunk is no part of it"))?;
            values.resize(layout.values(), T::default());
            decoder.decode(chunk, &mut values).map_err(unreadable)?;
            let parts = View::packed(layout.boxes(), &values);
            parts.iter().for_each(|part| copy_region(part, &self.cells, into));
        }
        input.finish().map_err(damaged)
    }
}
