//! Takes folders apart and puts them together again.

mod copy;
mod damage;
mod kinds;
mod made;
mod parts;
mod samples;
mod shortfalls;
mod variants;
