//! Fuzzes chunks of particles.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("particles"), |bytes: &[u8]| {
    amric_fuzz::try_input("particles", bytes);
});
