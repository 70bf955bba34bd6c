//! Error bounds: as users state them, as text, and what they come to for some values.

mod kinds;
mod resolve;
mod text;

pub use kinds::Bound;
pub(crate) use kinds::Target;
pub(crate) use text::Terms;
