//! What is stored for each small block: whether it has a plane, and the plane's coefficients.

use super::plane::{Coefficients, TERMS};
use crate::entropy::section::{self, Effort};
use crate::paper::flags::Flags;
use crate::paper::quantizer::LANES;
use amric_core::wire::{Malformed, Put, Reader};

/// The longest varint.
const MAX_VARINT_BYTES: usize = 10;

/// The choices of a chunk, being written or being read.
#[derive(Default)]
pub struct Choices {
    /// Each lane's latest plane. The next is stored as the change from it.
    pub latest: Coefficients,
    planar: Flags,
    /// Each term's changes as varints.
    changes: [Vec<u8>; TERMS],
    /// Bytes of `changes` read so far.
    taken: [usize; TERMS],
}

impl Choices {
    pub fn clear(&mut self) {
        (self.latest, self.taken) = ([[0.0; LANES]; TERMS], [0; TERMS]);
        self.planar = Flags::default();
        self.changes.iter_mut().for_each(Vec::clear);
    }

    /// Adds the small block of one lane, with that lane's plane or with none.
    #[inline]
    pub fn push(&mut self, lane: usize, fitted: Option<&Coefficients>) {
        self.planar.push(fitted.is_some());
        if let Some(fitted) = fitted {
            for (term, changes) in self.changes.iter_mut().enumerate() {
                changes.put_signed((fitted[term][lane] - self.latest[term][lane]) as i64);
                self.latest[term][lane] = fitted[term][lane];
            }
        }
    }

    /// Takes the small block of one lane, and says whether it has a plane. That is then in `latest`.
    #[inline]
    pub fn pull(&mut self, lane: usize) -> Result<bool, Malformed> {
        let planar = self.planar.pull()?;
        if planar {
            for (term, changes) in self.changes.iter().enumerate() {
                let mut rest = Reader::new(&changes[self.taken[term]..]);
                self.latest[term][lane] += rest.signed()? as f64;
                self.taken[term] = changes.len() - rest.rest().len();
            }
        }
        Ok(planar)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        self.planar.write(out);
        self.changes.iter().for_each(|changes| section::write(changes, Effort::Least, out));
    }

    /// Takes the choices for `count` small blocks.
    pub fn read(&mut self, input: &mut Reader<'_>, count: usize) -> Result<(), Malformed> {
        self.clear();
        self.planar = Flags::read(input, count)?;
        for changes in &mut self.changes {
            *changes = section::read(input, count * MAX_VARINT_BYTES)?;
        }
        Ok(())
    }

    /// Succeeds if every coefficient has been taken.
    pub fn finish(&self) -> Result<(), Malformed> {
        let used = self.changes.iter().map(Vec::len).eq(self.taken);
        if used { Ok(()) } else { Err(Malformed("coefficients are left over")) }
    }
}
