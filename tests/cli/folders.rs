//! Extra MultiFabs, checkpoints, and outputs with only particles.

use crate::support::Scratch;

#[test]
fn extra_multifabs_are_exact_unless_they_are_given_a_bound() {
    let scratch = Scratch::with("formats/warpx-raw-fields");
    let exact = scratch.json("compress plt -o a.h5 --rel 1e-3 --verify");
    scratch.ok("decompress a.h5 -o exact");
    assert!(scratch.same("plt/raw_fields", "exact/raw_fields"));

    let bounded =
        scratch.json("compress plt -o b.h5 --rel 1e-3 --extra raw_fields/*/E*=rel:1e-2 --verify");
    assert!(bounded["archive_bytes"].as_u64() < exact["archive_bytes"].as_u64());
    let measured = bounded["verification"]["extras"].as_array().unwrap();
    let errors = |name: &str| measured.iter().find(|e| e["name"] == name).unwrap().clone();
    let electric = errors("raw_fields/Level_0/Ez_fp/component_0");
    assert!(Some(0.0) < electric["max_error"].as_f64());
    assert!(electric["max_error"].as_f64() <= electric["allowed_error"].as_f64());
    scratch.ok("decompress b.h5 -o out");
    let same = |file: &str| {
        scratch.same(
            &format!("plt/raw_fields/Level_0/{file}"),
            &format!("out/raw_fields/Level_0/{file}"),
        )
    };
    assert!(same("jz_fp_D_00000") && same("jz_fp_H") && !same("Ez_fp_D_00000"));
    // Its tables of extremes describe the restored values.
    let again = scratch.json("compress out -o c.h5 --lossless");
    assert_eq!(again["warnings"].as_array().unwrap().len(), 0);
    scratch.fails("compress plt -o d.h5 --rel 1e-3 --extra Nu_nd=abs:1", 2, "\"Nu_nd\"");
}

#[test]
fn a_checkpoint_is_archived_only_exactly() {
    let scratch = Scratch::with("nyx16-checkpoint");
    for lossy in ["--rel 1e-3", "--lossless --positions abs:1", "--lossless --particle-order drop"]
    {
        scratch.fails(&format!("compress plt -o a.h5 {lossy}"), 1, "give --lossless");
    }
    let report = scratch.json("compress plt -o a.h5 --lossless --verify");
    // Its tar through zstd takes this much.
    assert!(report["archive_bytes"].as_u64() < Some(1_400_000));
    assert_eq!(scratch.json("info a.h5")["kind"], "checkpoint");
    scratch.ok("decompress a.h5 -o out");
    assert!(scratch.same("plt", "out"));
    scratch.fails("decompress a.h5 -o out.h5 --to hdf5", 2, "only a mesh");
}

#[test]
fn an_output_with_only_particles_round_trips() {
    let scratch = Scratch::with("nyx32");
    std::fs::create_dir(scratch.path("alone")).unwrap();
    std::fs::rename(scratch.path("plt/DM"), scratch.path("alone/DM")).unwrap();
    for input in ["alone", "alone/DM"] {
        scratch.ok(&format!("compress {input} -o a.h5 --force --rel 1e-3 --verify"));
        assert_eq!(scratch.json("info a.h5")["kind"], "particles");
        scratch.ok("decompress a.h5 -o out");
        assert!(scratch.same(input, "out"));
        for made in ["a.h5", "out"] {
            assert!(scratch.program("rm").args(["-r", made]).status().unwrap().success());
        }
    }
    scratch.fails("compress alone -o b.h5 --lossless --positions cells:0.1", 2, "lies in no mesh");
    let report = scratch.json("compress alone -o b.h5 --lossless --positions abs:0.01 --verify");
    assert_eq!(report["species"][0]["components"][2]["exact"], false);
}
