//! The words for presets and coverage, in command lines, reports and archives.

use crate::{Covered, Preset};

impl Preset {
    /// Every preset, the default first.
    pub const ALL: &'static [Self] = &[Self::Balanced, Self::Fast, Self::SzLr, Self::SzInterp];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Balanced => "balanced",
            Self::Fast => "fast",
            Self::SzLr => "sz-lr",
            Self::SzInterp => "sz-interp",
        }
    }
}

impl Covered {
    /// Every choice, the default first.
    pub const ALL: &'static [Self] = &[Self::Keep, Self::Drop];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Drop => "drop",
        }
    }
}
