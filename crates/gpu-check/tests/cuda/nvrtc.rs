//! NVIDIA's own compiler, which must be on `LD_LIBRARY_PATH`. It needs no GPU.

use amric_gpu::programs;

fn compile_cleanly(capability: u32) {
    for program in programs() {
        let lines = program.files().flat_map(|file| file.text.lines());
        let starts = ["KERNEL(", "LARGE_KERNEL(", "extern \"C\" __global__"];
        let kernels =
            lines.filter(|line| starts.iter().any(|start| line.starts_with(start))).count();
        let compiled = program.compile(capability).unwrap_or_else(|error| panic!("{error}"));
        let log = compiled.log;
        assert!(compiled.image.starts_with(b"\x7fELF"));
        assert_eq!(log.matches(&format!("for 'sm_{capability}'")).count(), kernels, "{log}");
        let clean = " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
        assert_eq!(log.matches(clean).count(), kernels, "{log}");
        assert!(!log.contains("warning"), "{log}");
    }
}

#[test]
fn kernels_compile_for_the_a100_without_spills_or_warnings() {
    compile_cleanly(80);
}

#[test]
fn kernels_compile_for_the_h100_without_spills_or_warnings() {
    compile_cleanly(90);
}

#[test]
fn a_newer_device_gets_ptx_that_never_fuses_multiply_and_add() {
    let ptx = programs().flat_map(|program| program.compile(9999).unwrap().image).collect();
    let ptx = String::from_utf8(ptx).unwrap();
    // With a rounding mode named, the driver's compiler may not fuse them either.
    assert!(ptx.contains("mul.rn.f64"));
    for unsafe_form in ["mul.f64", "mul.f32", "fma.", ".ftz"] {
        assert!(!ptx.contains(unsafe_form), "{unsafe_form}");
    }
}
