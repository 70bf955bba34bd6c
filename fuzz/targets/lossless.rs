//! Fuzzes chunks of the codec `lossless`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("lossless"), |bytes: &[u8]| {
    amric_fuzz::try_input("lossless", bytes);
});
