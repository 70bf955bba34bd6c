//! The `amric` command, tried as a user would. Each module holds the tests of one promise.

mod support;

mod round_trip;
