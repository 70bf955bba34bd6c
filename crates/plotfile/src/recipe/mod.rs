//! All that it takes, besides values, particles and side bytes, to write a folder again.

pub mod in_situ;
mod mend;
pub mod multifab;
pub mod part;
pub mod species;
mod text_files;
pub mod whole;
