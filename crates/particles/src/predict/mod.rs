//! Predicts heads from those of the particles that started next to each, and codes what is left.
//!
//! `strides` finds the lattice on which ids were dealt out, and `links` each particle's neighbours
//! on it. `model` is the prediction, which `fit` and `partners` choose. `group` codes eight
//! columns at a time, one in each lane of a vector.

mod fit;
pub mod group;
pub mod links;
mod model;
mod partners;
pub mod strides;
