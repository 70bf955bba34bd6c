//! Fuzzes chunks of the codec `balanced`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("balanced"), |bytes: &[u8]| {
    amric_fuzz::try_input("balanced", bytes);
});
