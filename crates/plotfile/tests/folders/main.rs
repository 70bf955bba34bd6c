//! Takes folders apart and puts them together again.

mod copy;
mod kinds;
mod made;
mod parts;
mod samples;
mod shortfalls;
mod variants;
