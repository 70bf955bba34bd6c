//! The kernels of `zfp`. Each precision has its own, since `f32` needs half the registers.

use super::records::{self, Coding};
use crate::kernels::program::{Kernel, Program, source_file};

pub(super) static ZFP: Program = Program {
    name: "zfp",
    declarations: || records::constants() + records::RECORDS,
    files: &[source_file!("transform.cu"), source_file!("planes.cu"), source_file!("blocks.cu")],
};

pub(super) const ENCODE_F32: Kernel<Coding> = ZFP.kernel(c"encode_f32");
pub(super) const ENCODE_F64: Kernel<Coding> = ZFP.kernel(c"encode_f64");
pub(super) const DECODE_F32: Kernel<Coding> = ZFP.kernel(c"decode_f32");
pub(super) const DECODE_F64: Kernel<Coding> = ZFP.kernel(c"decode_f64");
pub(super) const PATCH: Kernel<Coding> = ZFP.kernel(c"patch");
