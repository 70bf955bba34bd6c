//! The kernels that belong to no codec.

use super::program::{Kernel, Program, source_file};
use super::records::{Fetch, Gathering, Reading, Sizes};

pub(crate) static GENERAL: Program =
    Program { name: "general", declarations: String::new, files: &[source_file!("general.cu")] };

pub(crate) const FETCH: Kernel<Fetch> = GENERAL.kernel(c"fetch");
pub(crate) const PREFIX_SUMS: Kernel<Sizes> = GENERAL.kernel(c"prefix_sums");
pub(crate) const SURVEY: Kernel<Reading> = GENERAL.kernel(c"survey");
pub(crate) const GATHER: Kernel<Gathering> = GENERAL.kernel(c"gather");
