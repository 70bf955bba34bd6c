//! Whole files, from the page cache to the disk and back, on every core. `AMRIC_PLOTFILE` names
//! the plotfile; a generated one is the default.

use amric::{Archive, Bound, CompressOptions, Engine, Plotfile, Preset, RestoreOptions};
use criterion::{Criterion, Throughput};
use std::path::PathBuf;

fn main() -> amric::Result<()> {
    let scratch = tempfile::tempdir().expect("a scratch folder");
    let [sample, archive, restored] = ["plt", "a.h5", "out"].map(|name| scratch.path().join(name));
    let input = std::env::var_os("AMRIC_PLOTFILE").map(PathBuf::from).unwrap_or_else(|| {
        amric_benches::sample(&sample, 96);
        sample
    });
    let (mut criterion, mut engine) = (Criterion::default().configure_from_args(), Engine::cpu(0)?);
    let mut group = criterion.benchmark_group("pipeline");
    group
        .sample_size(10)
        .throughput(Throughput::BytesDecimal(Plotfile::open(&input)?.hierarchy().raw_bytes()));
    let (mut options, mut restoring) =
        (CompressOptions::new(Bound::Rel(1e-3)), RestoreOptions::default());
    (options.force, restoring.force) = (true, true);
    for &preset in Preset::ALL {
        options.preset = Some(preset);
        engine.compress(&input, &archive, &options)?;
        group.bench_function(format!("compress/{}", preset.name()), |timer| {
            timer.iter(|| engine.compress(&input, &archive, &options).expect("it worked before"));
        });
        let archive = Archive::open(&archive)?;
        group.bench_function(format!("decompress/{}", preset.name()), |timer| {
            timer.iter(|| {
                engine.decompress(&archive, &restored, &restoring).expect("room to restore")
            });
        });
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
