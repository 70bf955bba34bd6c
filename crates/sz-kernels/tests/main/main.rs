//! The promises of the chunk stream, each checked for every preset, bound and precision.

mod balanced;
mod bound;
mod conserve;
mod covered;
mod damage;
mod determinism;
mod frozen;
mod huffman;
mod mixed;
mod reference;
mod repeats;
mod rewriting;
mod rms;
mod size;
mod support;
mod values;
mod zfp;
