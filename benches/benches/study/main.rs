//! Repeats the comparisons of the AMRIC paper on a plotfile, as tables and plots of rate against
//! distortion. `docs/study.md` explains the settings and the methods.

mod chunk;
mod methods;
mod plot;
mod sweep;
mod table;

use amric_core::Hierarchy;
use amric_plotfile::Folder;
use methods::Method;
use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use sweep::{Curve, Sweep};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Cells along each axis of the generated plotfile, under `cargo bench` and under `cargo test`.
const SAMPLE_SIDE: usize = 64;
const TEST_SIDE: usize = 16;

/// One of the paper's figures or tables.
struct Comparison {
    file: &'static str,
    title: &'static str,
    /// The last is the one whose PSNR the others are compared at.
    methods: &'static [Method],
    by_level: bool,
}

const COMPARISONS: [Comparison; 3] = [
    Comparison {
        file: "arrangement",
        title: "Arrangement of unit blocks for interpolation (figure 5)",
        methods: &[Method::Linear, Method::Clustered, Method::SzInterp],
        by_level: true,
    },
    Comparison {
        file: "merging",
        title: "Merging, shared encoding and block size (figure 7)",
        methods: &[Method::Flat, Method::Merged, Method::Shared6, Method::Shared4, Method::SzLr],
        by_level: true,
    },
    Comparison {
        file: "stock",
        title: "AMReX's stock compression (tables 2 and 3)",
        methods: &[Method::Stock, Method::StockFieldBound, Method::SzInterp, Method::SzLr],
        by_level: false,
    },
];

/// The curves of one table, or of one panel of a plot.
struct Panel {
    title: String,
    curves: Vec<Curve>,
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let root = path_setting("STUDY_PLOTFILE").unwrap_or_else(|| {
        let benching = env::args().any(|argument| argument == "--bench");
        let root = scratch.path().join("sample");
        amric_benches::sample(&root, if benching { SAMPLE_SIDE } else { TEST_SIDE });
        root
    });
    let out =
        path_setting("STUDY_OUT").unwrap_or(Path::new(env!("CARGO_TARGET_TMPDIR")).join("study"));
    std::fs::create_dir_all(&out).map_err(|error| format!("{}: {error}", out.display()))?;

    let folder = Folder::open(&root)?;
    let mesh = folder.main().ok_or_else(|| format!("{} is not a plotfile", root.display()))?;
    let sweep = Sweep::run(mesh, &chosen_fields(&mesh.hierarchy)?)?;
    let name = root.file_name().unwrap_or("plotfile".as_ref()).display();
    for comparison in &COMPARISONS {
        let panels = comparison.panels(&sweep);
        println!("## {}\n", comparison.title);
        panels.iter().for_each(table::print);
        let path = out.join(format!("study-{name}-{}.svg", comparison.file));
        plot::write(&path, &panels).map_err(|error| format!("{}: {error}", path.display()))?;
        eprintln!("wrote {}", path.display());
    }
    Ok(())
}

impl Comparison {
    fn panels(&self, sweep: &Sweep) -> Vec<Panel> {
        let panel = |title, level| Panel {
            title,
            curves: self.methods.iter().map(|&method| sweep.curve(method, level)).collect(),
        };
        if !self.by_level {
            return vec![panel("All levels".into(), None)];
        }
        let of_level = |(n, unit)| panel(format!("Level {n}, unit blocks of {unit}"), Some(n));
        sweep.units().map(of_level).collect()
    }
}

/// A path from the environment. Cargo runs a benchmark in its package's folder, so a relative path
/// is taken from the shell's.
fn path_setting(name: &str) -> Option<PathBuf> {
    Some(PathBuf::from(env::var_os("PWD").unwrap_or_default()).join(env::var_os(name)?))
}

/// The fields of the name in `STUDY_FIELD`, or all.
fn chosen_fields(hierarchy: &Hierarchy) -> Result<Vec<usize>> {
    let (names, all) = (&hierarchy.fields, 0..hierarchy.fields.len());
    let Ok(name) = env::var("STUDY_FIELD") else { return Ok(all.collect()) };
    if !names.contains(&name) {
        return Err(format!("no field is named {name}; there are: {}", names.join(", ")).into());
    }
    Ok(all.filter(|&field| names[field] == name).collect())
}
