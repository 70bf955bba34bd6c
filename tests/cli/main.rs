//! The `amric` command, tried as a user would. Each module holds the tests of one promise.

mod support;

mod approval;
mod covered;
#[cfg(feature = "cuda-tests")]
mod cuda;
mod damage;
mod examples;
mod failures;
mod folders;
mod frozen;
mod harm;
mod in_situ;
mod manual;
mod memory;
#[cfg(feature = "mpi")]
mod mpi;
mod parity;
mod particles;
mod plot;
mod recompress;
mod reports;
mod round_trip;
mod run_folder;
mod salvage;
mod science;
mod sweep;
mod untidy;
mod untrusted;
mod whole_run;
