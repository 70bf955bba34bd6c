//! Fuzzes the `Header` of a species.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("species_header"), |bytes: &[u8]| {
    amric_fuzz::try_input("species_header", bytes);
});
