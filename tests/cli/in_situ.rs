//! A simulation's memory becomes an ordinary archive. Many ranks are in `mpi`, and in the C tests.

use crate::support::{Scratch, data};
use amric::ndarray::s;
use amric::{Archive, Bound, BoxValues, CompressOptions, Covered, Engine, ErrorKind, Hierarchy};
use amric::{IndexBox, Plotfile, Precision, Ranks, Real, Snapshot};

/// It would ruin a relative bound if a ghost cell counted.
const GHOST_VALUE: f64 = 1e30;

/// Each box of a plotfile inside an array with two more ghost cells, fields apart or interleaved.
fn arrays<T: Real>(
    plotfile: &Plotfile,
    interleaved: bool,
) -> Vec<(usize, usize, IndexBox, Vec<T>)> {
    let (Hierarchy { levels, fields, .. }, mut all) = (plotfile.hierarchy(), Vec::new());
    for (n, level) in levels.iter().enumerate() {
        for index in 0..level.boxes.len() {
            let cells = level.stored_box(index).grow([2; 3]);
            let ([nx, ny, nz], ghost) = (cells.shape(), T::from_f64(GHOST_VALUE));
            let mut array = amric::ndarray::Array4::from_elem((fields.len(), nz, ny, nx), ghost);
            for field in 0..fields.len() {
                let inner = s![field, 2..nz - 2, 2..ny - 2, 2..nx - 2];
                array.slice_mut(inner).assign(&plotfile.read_box(field, n, index).unwrap());
            }
            let axes = if interleaved { [1, 2, 3, 0] } else { [0, 1, 2, 3] };
            all.push((n, index, cells, array.permuted_axes(axes).iter().copied().collect()));
        }
    }
    all
}

fn write<T: Real>(
    engine: &mut Engine,
    scratch: &Scratch,
    options: &CompressOptions,
    interleaved: bool,
) {
    let plotfile = Plotfile::open(scratch.path("plt")).unwrap();
    let (arrays, count) = (arrays::<T>(&plotfile, interleaved), plotfile.hierarchy().fields.len());
    let mut snapshot = Snapshot::new(plotfile.hierarchy().clone());
    for (level, index, cells, array) in arrays.iter().rev() {
        let [nx, ny, _] = cells.shape();
        if interleaved {
            let strides = [count, count * nx, count * nx * ny, 1];
            snapshot.add(
                *level,
                *index,
                0..count,
                BoxValues::host(*cells, array).with_strides(strides),
            );
            continue;
        }
        for (field, values) in array.chunks(cells.cells()).enumerate().rev() {
            snapshot.add(*level, *index, field..field + 1, BoxValues::host(*cells, values));
        }
    }
    engine.write(&Ranks::alone(), &snapshot, scratch.path("a.h5"), options).unwrap();
}

#[test]
fn arrays_with_ghost_cells_restore_to_their_plotfile() {
    let mut engine = Engine::cpu(2).unwrap();
    let names = ["three-levels", "float32", "ghost-cells", "nodal", "empty-fine-level", "warpx-rz"];
    for (n, name) in names.into_iter().chain(["1d-three-levels", "special-values"]).enumerate() {
        let scratch = Scratch::with(&format!("formats/{name}"));
        let original = Plotfile::open(scratch.path("plt")).unwrap();
        let (hierarchy, options) = (original.hierarchy(), CompressOptions::new(Bound::Lossless));
        match hierarchy.levels[0].precision {
            Precision::F32 => write::<f32>(&mut engine, &scratch, &options, n % 2 == 1),
            Precision::F64 => write::<f64>(&mut engine, &scratch, &options, n % 2 == 1),
        }
        scratch.ok("decompress a.h5 -o out");
        let restored = Plotfile::open(scratch.path("out")).unwrap();
        assert_eq!(restored.hierarchy(), hierarchy, "{name}");
        let bits = |plotfile| {
            let values = arrays::<f64>(plotfile, false).into_iter().flat_map(|array| array.3);
            values.map(f64::to_bits).collect::<Vec<_>>()
        };
        assert!(bits(&restored) == bits(&original), "{name}");
    }
}

#[test]
fn bounds_and_dropped_cells_are_those_of_a_file() {
    let (scratch, mut engine) = (Scratch::with("nyx32"), Engine::cpu(2).unwrap());
    let mut options = CompressOptions::new(Bound::Rel(1e-3));
    options.fields = vec![("Temp".into(), Bound::PwRel(1e-2)), ("density".into(), Bound::Lossless)];
    options.force = true;
    for covered in [Covered::Keep, Covered::Drop] {
        options.covered = covered;
        write::<f64>(&mut engine, &scratch, &options, false);
        engine.compress(data("nyx32"), scratch.path("b.h5"), &options).unwrap();
        let [from_memory, from_file] = ["a.h5", "b.h5"].map(|name| {
            let archive = Archive::open(scratch.path(name)).unwrap();
            let domain = archive.hierarchy().levels[0].domain;
            (0..6)
                .map(|field| archive.read_region::<f64>(field, 0, domain).unwrap())
                .collect::<Vec<_>>()
        });
        assert!(from_memory == from_file, "{covered:?}");
    }
}

#[test]
fn a_mistake_is_named_and_leaves_nothing() {
    let cube = IndexBox::with_shape([0; 3], [4; 3]);
    let (beside, values) = (cube.shift([4, 0, 0]), [1.0; 128]);
    let two =
        amric_benches::hierarchy(3, cube.hull(&beside), &["a", "b"], vec![vec![cube, beside]]);
    let (scratch, mut engine) = (Scratch::new(), Engine::cpu(1).unwrap());
    let mut refused = |hierarchy: &Hierarchy, (index, fields, given), cause: &str| {
        let mut snapshot = Snapshot::new(hierarchy.clone());
        snapshot.add(0, 0, 0..2, BoxValues::host(cube, &values));
        snapshot.add(0, index, fields, given);
        let options = CompressOptions::new(Bound::Abs(0.1));
        let error =
            engine.write(&Ranks::alone(), &snapshot, scratch.path("a.h5"), &options).unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.to_string().contains(cause), "{error}");
        assert!(scratch.names().is_empty());
    };
    let good = BoxValues::host(beside, &values);
    refused(&two, (2, 0..2, good), "no such box");
    refused(&two, (1, 1..3, good), "no fields 1..3");
    refused(&two, (1, 0..1, good), "1 of 2 fields");
    refused(&two, (0, 1..2, BoxValues::host(cube, &values)), "given twice");
    refused(&two, (1, 0..2, BoxValues::host(cube, &values)), "needs them on");
    refused(&two, (1, 0..2, BoxValues::host(beside, &values[1..])), "need 128");
    refused(&two, (1, 0..2, BoxValues::host(beside, &[1f32; 128])), "F32");
    refused(&two, (1, 0..2, good.with_strides([1, 4, usize::MAX, 64])), "overflow");
    // SAFETY: an engine on the CPU never follows the address.
    let on_device = unsafe { BoxValues::device(beside, Precision::F64, 4096) };
    refused(&two, (1, 0..2, on_device), "partly in device memory");
    let changed = |change: &dyn Fn(&mut Hierarchy)| {
        let mut hierarchy = two.clone();
        change(&mut hierarchy);
        hierarchy
    };
    let third = changed(&|h| h.levels[0].boxes.push(cube.shift([0, 4, 0])));
    refused(&third, (1, 0..2, good), "box 2: no rank gives");
    let twice = changed(&|h| h.levels[0].boxes[1] = cube);
    refused(&twice, (1, 0..2, BoxValues::host(cube, &values)), "overlaps");
    refused(&changed(&|h| h.fields[0] = "a\nb".into()), (1, 0..2, good), "one line");
    refused(&changed(&|h| h.dims = 4), (1, 0..2, good), "4 dimensions");
}

#[test]
#[cfg(not(feature = "mpi"))]
fn without_the_feature_mpi_says_how_to_get_it() {
    let scratch = Scratch::with("formats/single-level");
    for arguments in
        ["compress plt -o a.h5 --rel 1e-3 --mpi", "decompress a -o b --mpi", "bench io"]
    {
        scratch.fails(arguments, 2, "--features mpi");
    }
}

#[test]
fn an_archive_stands_for_the_codes_own_plotfile_if_it_holds_its_notes() {
    let scratch = Scratch::with("formats/three-levels");
    let plotfile = Plotfile::open(scratch.path("plt")).unwrap();
    let arrays = arrays::<f64>(&plotfile, false);
    let mut snapshot = Snapshot::new(plotfile.hierarchy().clone());
    for (level, index, cells, array) in &arrays {
        snapshot.add(*level, *index, 0..3, BoxValues::host(*cells, array));
    }
    snapshot.set_periodic([true; 3]);
    snapshot.add_note("notes", "as it was");
    let options = CompressOptions::new(Bound::Rel(1e-3));
    Engine::cpu(1)
        .unwrap()
        .write(&Ranks::alone(), &snapshot, scratch.path("a.h5"), &options)
        .unwrap();
    std::fs::write(scratch.path("plt/notes"), "as it was").unwrap();
    scratch.ok("verify plt a.h5");
    std::fs::write(scratch.path("plt/notes"), "otherwise").unwrap();
    scratch.fails("verify plt a.h5", 1, "plt/notes is not in the archive");
}
