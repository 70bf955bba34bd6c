//! Fuzzes an archive's index and origin.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("metadata"), |bytes: &[u8]| {
    amric_fuzz::try_input("metadata", bytes);
});
