//! Fuzzes chunks of the codec `mgard`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("mgard"), |bytes: &[u8]| {
    amric_fuzz::try_input("mgard", bytes);
});
