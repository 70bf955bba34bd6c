//! The entropy coders that all codecs share.
//!
//! | Coder | Suits |
//! |---|---|
//! | [`huffman`] | Many symbols of one distribution, on a CPU or a GPU |
//! | [`sparse`] | The same, where most are zero and so must cost less than a bit |
//! | [`rans`] | Residuals whose size both ends can estimate, sixteen at a time |
//! | [`binary`] | A few flags and numbers, whose probabilities are learnt |
//! | [`section`] | Bytes that repeat themselves, through zstd |
//! | [`bits`] | Bits as they are, and Elias's gamma code |

pub mod binary;
pub mod bits;
pub mod huffman;
pub mod rans;
pub mod section;
pub mod sparse;
