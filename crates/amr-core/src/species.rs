//! What a particle folder describes, apart from its particles.

use crate::hierarchy::Invalid;
use crate::index_box::IndexBox;
use crate::limits::*;
use crate::real::Precision;
use crate::wire::{Malformed, Put, Reader};

/// How the first two integers of a particle say which particle it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// No integers are stored at all.
    Absent = 0,
    /// They are its id and its cpu. Neither need be positive or unique.
    Plain = 1,
    /// They are the high and the low half of one word: 1 bit "valid", 39 of id and 24 of cpu.
    Packed = 2,
}

/// The grids of a species on one level. A grid is the particles that were written for one box.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpeciesLevel {
    /// The number of particles in each grid.
    pub counts: Vec<u64>,
    /// The box of each grid, or none if the folder does not list them. They need not be the mesh's,
    /// and a particle need not lie in its own.
    pub boxes: Vec<IndexBox>,
}

/// One kind of particle. Each particle has a row of 32-bit integers (its identity, then the integer
/// components) and a row of reals (its position, then the real components).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Species {
    /// The path of its folder, such as `DM`; `.` if that is the very folder that was opened.
    pub name: String,
    /// The axes of a position: 1, 2 or 3.
    pub dims: usize,
    /// The width of the reals.
    pub precision: Precision,
    /// What starts a row of integers.
    pub identity: Identity,
    /// The names of the reals after the position. They may repeat and hold any character.
    pub reals: Vec<String>,
    /// The names of the integers after the identity.
    pub integers: Vec<String>,
    /// The id that the simulation would give out next.
    pub next_id: i64,
    /// The levels, coarsest first. They may be more or fewer than the mesh's.
    pub levels: Vec<SpeciesLevel>,
}

/// Consecutive particles of one grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridSpan {
    /// The grid's level.
    pub level: usize,
    /// The grid's place in its level.
    pub grid: usize,
    /// The place of the first particle in its grid.
    pub first: u64,
    /// The number of particles.
    pub count: usize,
}

impl Species {
    /// The integers in a particle's row, with its identity.
    pub fn integer_columns(&self) -> usize {
        if self.identity == Identity::Absent { 0 } else { 2 + self.integers.len() }
    }

    /// The reals in a particle's row, with its position.
    pub fn real_columns(&self) -> usize {
        self.dims + self.reals.len()
    }

    /// The bytes in a row of integers.
    pub fn integer_row_bytes(&self) -> usize {
        self.integer_columns() * size_of::<i32>()
    }

    /// The bytes in a row of reals.
    pub fn real_row_bytes(&self) -> usize {
        self.real_columns() * self.precision.bytes()
    }

    /// The bytes in both rows of `particles` particles, held to `u64::MAX`.
    pub fn bytes_of(&self, particles: u64) -> u64 {
        particles.saturating_mul((self.integer_row_bytes() + self.real_row_bytes()) as u64)
    }

    /// The number of particles on all levels.
    pub fn particles(&self) -> u64 {
        self.levels.iter().flat_map(|level| &level.counts).fold(0, |n, &c| n.saturating_add(c))
    }

    /// The bytes of all particles.
    pub fn raw_bytes(&self) -> u64 {
        self.bytes_of(self.particles())
    }

    /// Checks everything that other code relies on. Call it on any species from outside.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.fault().map_or(Ok(()), |fault| Err(Invalid(fault.into())))
    }

    fn fault(&self) -> Option<&'static str> {
        let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains('\0');
        if self.name != "." && !self.name.split('/').all(is_plain) {
            Some("a species' name is not a path inside its plotfile")
        } else if !(1..=3).contains(&self.dims) {
            Some("a species does not have 1, 2 or 3 dimensions")
        } else if self.identity == Identity::Absent && !self.integers.is_empty() {
            Some("a species has integer components but no ids")
        } else if self.reals.len().max(self.integers.len()) > MAX_COMPONENTS {
            Some("a species has more components than the limit")
        } else if !(1..=MAX_LEVELS).contains(&self.levels.len()) {
            Some("a species has no levels, or more than the limit")
        } else if self.particles() > MAX_PARTICLES || self.raw_bytes() > MAX_RAW_BYTES {
            Some("a species has more particles than the limit")
        } else if !self.levels.iter().all(|level| level.is_valid(self.dims)) {
            Some("a species' boxes are too many, out of range, or not one for each grid")
        } else {
            None
        }
    }

    /// Appends the stored form.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_block(self.name.as_bytes());
        out.extend([self.dims as u8, self.precision.bytes() as u8, self.identity as u8]);
        for names in [&self.reals, &self.integers] {
            out.put_varint(names.len() as u64);
            names.iter().for_each(|name| out.put_block(name.as_bytes()));
        }
        out.put_signed(self.next_id);
        out.put_varint(self.levels.len() as u64);
        for level in &self.levels {
            out.put_varint(level.counts.len() as u64);
            level.counts.iter().for_each(|&count| out.put_varint(count));
            out.put_boxes(&level.boxes);
        }
    }

    /// Reads the stored form. The result is valid.
    pub fn read(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        let name = read_name(input)?;
        let dims = input.byte()?.into();
        let precision = match input.byte()? {
            4 => Precision::F32,
            8 => Precision::F64,
            _ => return Err(Malformed("a species has no known precision")),
        };
        let identity = match input.byte()? {
            0 => Identity::Absent,
            1 => Identity::Plain,
            2 => Identity::Packed,
            _ => return Err(Malformed("a species' ids are of no known kind")),
        };
        let reals = read_names(input)?;
        let integers = read_names(input)?;
        let next_id = input.signed()?;
        let levels = (0..input.at_most(MAX_LEVELS)?).map(|_| SpeciesLevel::read(input));
        let levels = levels.collect::<Result<_, _>>()?;
        let species = Self { name, dims, precision, identity, reals, integers, next_id, levels };
        species.fault().map_or(Ok(species), |fault| Err(Malformed(fault)))
    }
}

impl SpeciesLevel {
    /// Whether the grids are within the limits, and the boxes are none or one for each.
    pub fn is_valid(&self, dims: usize) -> bool {
        let reach = std::array::from_fn(|a| if a < dims { MAX_INDEX } else { 0 });
        let space = IndexBox::new([0; 3], [0; 3]).grow(reach);
        self.counts.len() <= MAX_BOXES
            && (self.boxes.is_empty() || self.boxes.len() == self.counts.len())
            && self.boxes.iter().all(|b| !b.is_empty() && space.contains(b))
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        let counts = (0..input.at_most(MAX_BOXES)?).map(|_| input.varint());
        Ok(Self { counts: counts.collect::<Result<_, _>>()?, boxes: input.boxes()? })
    }
}

fn read_name(input: &mut Reader<'_>) -> Result<String, Malformed> {
    String::from_utf8(input.block()?.into()).map_err(|_| Malformed("a name is not UTF-8"))
}

fn read_names(input: &mut Reader<'_>) -> Result<Vec<String>, Malformed> {
    (0..input.at_most(MAX_COMPONENTS)?).map(|_| read_name(input)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Species {
        let boxes = vec![IndexBox::new([-4, 0, 0], [3, 7, 0]), IndexBox::new([4, 0, 0], [9, 7, 0])];
        Species {
            name: "diags/ions".into(),
            dims: 2,
            precision: Precision::F32,
            identity: Identity::Packed,
            reals: vec!["weight".into(), String::new()],
            integers: vec!["charge state".into()],
            next_id: 1 << 38,
            levels: vec![SpeciesLevel { counts: vec![0, 1 << 33], boxes }, SpeciesLevel::default()],
        }
    }

    fn stored(species: &Species) -> Vec<u8> {
        let mut bytes = Vec::new();
        species.write(&mut bytes);
        bytes
    }

    #[test]
    fn a_species_comes_back_and_no_part_of_one_does() {
        let bytes = stored(&sample());
        assert_eq!(Species::read(&mut Reader::new(&bytes)), Ok(sample()));
        assert!((0..bytes.len()).all(|n| Species::read(&mut Reader::new(&bytes[..n])).is_err()));
        assert_eq!(sample().raw_bytes(), (3 * 4 + 4 * 4) << 33);
    }

    #[test]
    fn what_others_rely_on_is_checked() {
        let faults: [fn(&mut Species); 8] = [
            |s| s.name = "../DM".into(),
            |s| s.name = "/DM".into(),
            |s| s.dims = 1,
            |s| s.identity = Identity::Absent,
            |s| s.reals = vec![String::new(); MAX_COMPONENTS + 1],
            |s| s.levels.clear(),
            |s| s.levels[0].counts = vec![u64::MAX, 2],
            |s| s.levels[0].counts.push(1),
        ];
        for (n, spoil) in faults.into_iter().enumerate() {
            let mut species = sample();
            spoil(&mut species);
            assert!(species.validate().is_err(), "{n}");
            assert!(Species::read(&mut Reader::new(&stored(&species))).is_err(), "{n}");
        }
    }
}
