//! What a caller chooses for compressing, and what that asks of each field.

use crate::bound::{Bound, Terms};
use crate::error::{Error, Result};
use crate::science::Need;
use amric_kernels::{Covered, Preset};

/// How to compress. Start from [`new`](Self::new) and set what differs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompressOptions {
    /// The bound of every field that `fields` does not name.
    pub bound: Bound,
    /// Bounds for named fields. A name stands for all fields that bear it; if there are none, `*`
    /// and `?` in it stand for any text and any character. The last match wins. A field that is
    /// given by its very name gets its bound even if it is a mask or a volume fraction.
    /// [`Bound::Omit`] leaves a field out.
    pub fields: Vec<(String, Bound)>,
    /// `None` is `balanced` on the CPU and `fast` on a GPU.
    pub preset: Option<Preset>,
    /// What becomes of coarse cells under a finer level.
    pub covered: Covered,
    /// The bound of particles' positions. No particle leaves its cell under any.
    pub positions: Bound,
    /// The bound of particles' other reals, except those named `mass` or `weight`.
    pub particles: Bound,
    /// Bounds for components, as `SPECIES/COMPONENT` with patterns as in `fields`. Positions, masses
    /// and weights get one only by their very name.
    pub components: Vec<(String, Bound)>,
    /// What becomes of the order of the particles in each grid.
    pub particle_order: ParticleOrder,
    /// Bounds for extra MultiFabs, by a pattern of their path, such as `raw_fields/*`. The others
    /// are exact.
    pub extras: Vec<(String, Bound)>,
    /// The share of the archive's size that is added as parity, from 0 to 0.5.
    pub parity: f64,
    /// Read the archive back and check it against the original before it gets its name.
    pub verify: bool,
    /// Replace an existing archive.
    pub force: bool,
    /// Archive a folder whose particle or extra files are cut short or missing, as it is.
    pub allow_incomplete: bool,
    /// The needs of the fields that match each pattern, which are [set](Self::set) as `keep`.
    pub(super) needs: Vec<(String, Need)>,
    /// The parts of `bound` that were [set](Self::set) one by one.
    pub(super) terms: Terms,
}

/// What becomes of the order of the particles in each grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParticleOrder {
    /// It is stored.
    Keep,
    /// It is not: particles come back by cpu and id, in runs of up to 2^17.
    Drop,
}

impl ParticleOrder {
    /// Every choice.
    pub const ALL: &'static [Self] = &[Self::Keep, Self::Drop];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Drop => "drop",
        }
    }
}

impl CompressOptions {
    /// One bound for all fields. Particles and everything else are exact.
    pub fn new(bound: Bound) -> Self {
        Self {
            bound,
            fields: Vec::new(),
            preset: None,
            covered: Covered::Keep,
            positions: Bound::Lossless,
            particles: Bound::Lossless,
            components: Vec::new(),
            particle_order: ParticleOrder::Keep,
            extras: Vec::new(),
            parity: 0.0,
            verify: false,
            force: false,
            allow_incomplete: false,
            needs: Vec::new(),
            terms: Terms::default(),
        }
    }

    /// Whether everything is to come back bit for bit.
    pub(crate) fn is_exact(&self) -> bool {
        let mut named = self.fields.iter().chain(&self.extras).map(|(_, bound)| bound);
        self.bound.is_lossless() && named.all(|b| b.is_lossless()) && !self.changes_particles()
    }

    /// Whether anything is asked of particles but to keep them as they are.
    pub(crate) fn changes_particles(&self) -> bool {
        let named = self.components.iter().map(|(_, bound)| bound);
        [&self.positions, &self.particles].into_iter().chain(named).any(|b| !b.is_lossless())
            || self.particle_order != ParticleOrder::Keep
    }

    /// Whether `other` asks the same of particles.
    pub(crate) fn same_particles(&self, other: &Self) -> bool {
        (self.positions, self.particles, &self.components, self.particle_order)
            == (other.positions, other.particles, &other.components, other.particle_order)
    }

    /// The same options with no bound on anything.
    pub(crate) fn exact(&self) -> Self {
        let Self { preset, parity, verify, force, allow_incomplete, .. } = *self;
        Self { preset, parity, verify, force, allow_incomplete, ..Self::new(Bound::Lossless) }
    }

    /// The options of an extra mesh.
    pub(crate) fn for_extra(&self, bound: Bound) -> Self {
        Self { bound, ..self.exact() }
    }
}

pub(crate) fn checked_parity(share: f64) -> Result<f64> {
    let advice = || Error::usage("parity is a share from 0% to 50%, such as 2%");
    (0.0..=amric_parity::MAX_SHARE).contains(&share).then_some(share).ok_or_else(advice)
}
