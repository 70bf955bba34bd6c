//! PNG pictures. They need nothing from the system, not even a font.

mod canvas;
mod frame;
mod panels;
mod plane;
mod scale;
mod trials;

pub use panels::{Figure, Panel};
pub use plane::{AXIS_NAMES, Cut, Plane};
pub use scale::short;
pub use trials::draw_trials;
