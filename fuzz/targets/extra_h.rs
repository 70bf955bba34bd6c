//! Fuzzes the index file of an extra mesh.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("extra_h"), |bytes: &[u8]| {
    amric_fuzz::try_input("extra_h", bytes);
});
