//! Fuzzes chunks of the codec `fast`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("fast"), |bytes: &[u8]| {
    amric_fuzz::try_input("fast", bytes);
});
