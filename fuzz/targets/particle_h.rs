//! Fuzzes `Particle_H`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("particle_h"), |bytes: &[u8]| {
    amric_fuzz::try_input("particle_h", bytes);
});
