//! NVIDIA's own compiler, which must be on `LD_LIBRARY_PATH`. It needs no GPU.

use amric_gpu::kernels::{SOURCES, compile};

#[test]
fn kernels_compile_for_a100_and_h100_without_spills_or_warnings() {
    let kernels: usize = SOURCES.iter().map(|(_, text)| text.matches("\nKERNEL(").count()).sum();
    for capability in [80, 90] {
        let compiled = compile(capability).unwrap_or_else(|error| panic!("{error}"));
        let log = compiled.log;
        assert!(compiled.image.starts_with(b"\x7fELF"));
        // `fetch` is the one kernel that is written without the macro.
        assert_eq!(log.matches(&format!("for 'sm_{capability}'")).count(), kernels + 1, "{log}");
        let clean = " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
        assert_eq!(log.matches(clean).count(), kernels + 1, "{log}");
        assert!(!log.contains("warning"), "{log}");
    }
}

#[test]
fn a_newer_device_gets_ptx_that_never_fuses_multiply_and_add() {
    let ptx = String::from_utf8(compile(9999).unwrap().image).unwrap();
    // With a rounding mode named, the driver's compiler may not fuse them either.
    assert!(ptx.contains("mul.rn.f64") && !ptx.contains("mul.f64") && !ptx.contains("fma."));
    assert!(!ptx.contains(".ftz"));
}
