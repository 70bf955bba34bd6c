//! Fuzzes chunks of the codec `sz-lr`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("sz_lr"), |bytes: &[u8]| {
    amric_fuzz::try_input("sz_lr", bytes);
});
