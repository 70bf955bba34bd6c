//! Reports: how they are printed, and the lines that several commands share.

mod damage;
mod lines;
mod print;

pub use damage::{damage_line, margin_line, parity_line};
pub use lines::{
    archive_lines, device_line, field_table, gain, omitted_line, other_tables, summary,
    verification_lines,
};
#[cfg(feature = "mpi")]
pub use print::silence;
pub use print::{ReportFlags, complain, fail, file_name, plain, say, size, table, warn, write};
