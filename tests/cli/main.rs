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
mod in_situ;
mod manual;
mod memory;
#[cfg(feature = "mpi")]
mod mpi;
mod particles;
mod plot;
mod reports;
mod round_trip;
mod science;
mod sweep;
mod untidy;
mod untrusted;
mod whole_run;
