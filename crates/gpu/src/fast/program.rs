//! The kernels of `fast`, and the type of each one's tasks.

use super::records::{self, Forward, HuffmanStream, Inverse};
use crate::kernels::program::{Kernel, Program, source_file};

pub(super) static FAST: Program = Program {
    name: "fast",
    declarations: || records::constants() + records::RECORDS,
    files: &[
        source_file!("lattice.cu"),
        source_file!("predict.cu"),
        source_file!("compact.cu"),
        source_file!("huffman.cu"),
        source_file!("expand.cu"),
        source_file!("restore.cu"),
    ],
};

pub(super) const CHOOSE: Kernel<Forward> = FAST.kernel(c"choose");
pub(super) const PREDICT: Kernel<Forward> = FAST.kernel(c"predict");
pub(super) const SUM_UP: Kernel<Forward> = FAST.kernel(c"sum_up");
pub(super) const COMPACT: Kernel<Forward> = FAST.kernel(c"compact");
pub(super) const LIST: Kernel<Forward> = FAST.kernel(c"list");
pub(super) const MEASURE: Kernel<HuffmanStream> = FAST.kernel(c"measure");
pub(super) const PACK: Kernel<HuffmanStream> = FAST.kernel(c"pack");
pub(super) const UNPACK: Kernel<HuffmanStream> = FAST.kernel(c"unpack");
pub(super) const LOCATE: Kernel<Inverse> = FAST.kernel(c"locate");
pub(super) const EXPAND: Kernel<Inverse> = FAST.kernel(c"expand");
pub(super) const RESTORE: Kernel<Inverse> = FAST.kernel(c"restore");
