//! Reed-Solomon parity that follows a file's bytes as a trailer. It knows nothing of what they mean.
//!
//! The data is cut into blocks, and a table of their checksums tells which are damaged. Those are
//! then *erasures*, of which a group with m blocks of parity can rebuild any m.
//! `docs/format/parity.md` gives the bytes. This crate is a part of `amric`, which re-exports what
//! is stable.

mod layout;
mod medium;
mod protect;
mod record;
mod repair;
mod survey;

pub use layout::{Layout, MAX_SHARE};
pub use medium::{Watcher, copy_start};
pub use protect::protect;
pub use record::Trailer;
pub use repair::repair;
pub use survey::Survey;
