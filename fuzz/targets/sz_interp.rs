//! Fuzzes chunks of the codec `sz-interp`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: amric_fuzz::seed("sz_interp"), |bytes: &[u8]| {
    amric_fuzz::try_input("sz_interp", bytes);
});
