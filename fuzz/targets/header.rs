//! Fuzzes `Header`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("header"), |bytes: &[u8]| {
    amric_fuzz::try_input("header", bytes);
});
