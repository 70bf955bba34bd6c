//! Fuzzes the recipe of a folder with an extra mesh and a species.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("recipe"), |bytes: &[u8]| {
    amric_fuzz::try_input("recipe", bytes);
});
