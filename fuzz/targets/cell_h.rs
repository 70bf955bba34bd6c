//! Fuzzes `Cell_H`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("cell_h"), |bytes: &[u8]| {
    amric_fuzz::try_input("cell_h", bytes);
});
