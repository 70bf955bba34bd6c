//! Fuzzes chunks under a pointwise-relative bound.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("pwrel"), |bytes: &[u8]| {
    amric_fuzz::try_input("pwrel", bytes);
});
