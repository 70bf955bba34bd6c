//! The promises of the chunk stream, each checked for every preset, bound and precision.

mod huffman;
mod support;
