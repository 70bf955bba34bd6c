//! The particle codec's tests, grouped by promise.

mod cells;
mod damage;
mod frozen;
mod samples;
mod size;
mod support;
mod values;
