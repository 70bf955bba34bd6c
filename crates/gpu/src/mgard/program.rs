//! The kernels of `mgard`, and the type of each one's tasks.

use super::records::{self, Collection, Multilevel, Pass, Piece};
use crate::kernels::program::{Kernel, Program, source_file};

pub(super) static MGARD: Program = Program {
    name: "mgard",
    declarations: || records::constants() + &records::other_constants() + records::RECORDS,
    files: &[
        source_file!("staging.cu"),
        source_file!("lifting.cu"),
        source_file!("steps.cu"),
        source_file!("pieces.cu"),
    ],
};

pub(super) const LOAD_POINTS: Kernel<Multilevel> = MGARD.kernel(c"load_points");
pub(super) const BLANK: Kernel<Multilevel> = MGARD.kernel(c"blank");
pub(super) const MEASURE_ERRORS: Kernel<Multilevel> = MGARD.kernel(c"measure_errors");
pub(super) const STORE_VALUES: Kernel<Multilevel> = MGARD.kernel(c"store_values");
pub(super) const STORE_EXACT: Kernel<Multilevel> = MGARD.kernel(c"store_exact");
pub(super) const DECOMPOSE: Kernel<Pass> = MGARD.kernel(c"decompose");
pub(super) const RECOMPOSE: Kernel<Pass> = MGARD.kernel(c"recompose");
pub(super) const QUANTIZE: Kernel<Multilevel> = MGARD.kernel(c"quantize");
pub(super) const DEQUANTIZE: Kernel<Multilevel> = MGARD.kernel(c"dequantize");
pub(super) const CORRECT: Kernel<Multilevel> = MGARD.kernel(c"correct");
pub(super) const WRITE_PIECE: Kernel<Piece> = MGARD.kernel(c"write_piece");
pub(super) const READ_PIECE: Kernel<Piece> = MGARD.kernel(c"read_piece");
pub(super) const COLLECT: Kernel<Collection> = MGARD.kernel(c"collect");
