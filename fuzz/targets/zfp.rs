//! Fuzzes chunks of the codec `zfp`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("zfp"), |bytes: &[u8]| {
    amric_fuzz::try_input("zfp", bytes);
});
