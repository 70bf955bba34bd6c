//! Values that have broken other compressors, and every setting.

use crate::case::{Case, Setup, boxes, noise, wave};
use crate::compare::both_ways;
use crate::outcome::{Result, ensure};
use crate::sample;
use amric_backend::Backend;
use amric_core::{IndexBox, Point, Precision, Real};
use amric_gpu::Cuda;
use amric_kernels::{Bound, Covered, Layout, Preset};

fn awkward_values<T: Real>(max: f64, tiny: f64, epsilon: f64, nans: [T; 3]) -> Result<Vec<Case>> {
    let layout = Layout::new(boxes(&[[17, 11, 9], [5, 7, 3], [8, 8, 8]]))?;
    let mut cases = Vec::new();
    let mut add = |name: &str, bound: f64, field: &dyn Fn(Point) -> T| {
        let case = Case::new(layout.clone(), 1, bound, field);
        cases.push(Case { name: format!("{name}, {}", case.name), ..case });
    };
    let real = T::from_f64;
    let random = |cell| noise(7, cell);
    let rarely = |cell, rare: T, usual: f64| if noise(3, cell) < 0.03 { rare } else { real(usual) };
    let one_of = |cell, values: &[T]| values[(random(cell) * values.len() as f64) as usize];
    let special = [nans[0], nans[1], nans[2], real(f64::INFINITY), real(f64::NEG_INFINITY)];
    for units in [0.1, 0.5, 1.0, 1.7, 3.0] {
        let near_one = |cell| real(1.0 + 40.0 * epsilon * wave(cell));
        add("a bound near the last place", units * epsilon, &near_one);
    }
    add("NaN and infinities", 1e-3, &|cell| rarely(cell, one_of(cell, &special), wave(cell)));
    add("a box of NaN", 1e-3, &|cell| if cell[0] < 12 { nans[1] } else { real(wave(cell)) });
    add("nothing finite", 1e-3, &|cell| one_of(cell, &special));
    add("one finite value", 1e-3, &|cell| rarely(cell, nans[0], 2.5));
    for constant in [real(0.0), real(-0.0), real(-7.25), nans[2]] {
        add("a constant", 1e-3, &|_| constant);
    }
    add("both zeros", 1e-3, &|cell| rarely(cell, real(-0.0), 0.0));
    add("a range that ends at -0", 1e-2, &|cell| rarely(cell, real(-0.0), -random(cell).powi(9)));
    add("a range that starts at -0", 1e-2, &|cell| rarely(cell, real(-0.0), random(cell).powi(9)));
    for bound in [tiny, 30.0 * tiny, 1e-3] {
        add("subnormals", bound, &|cell| real(1e3 * tiny * wave(cell)));
    }
    add("the smallest normal numbers", 1e3 * tiny / epsilon, &|cell| {
        real(1e5 * tiny / epsilon * wave(cell))
    });
    for bound in [1e-3 * max, 0.4 * max, f64::MAX, f64::INFINITY] {
        add("a range that overflows", bound, &|cell| rarely(cell, real(-max), max * wave(cell)));
    }
    for scale in [3e9, 1e13, 1e17, 1e25] {
        add("values far above the bound", 0.5, &|cell| {
            rarely(cell, real(scale * wave(cell)), wave(cell))
        });
        add("an offset far above the bound", 0.5, &|cell| real(scale + 300.0 * wave(cell)));
    }
    let edges = [2147483647.0, 2147483648.0, -2147483647.0, -2147483648.0].map(real);
    add("the edge of 32 bits", 0.5, &|cell| rarely(cell, one_of(cell, &edges), 0.0));
    add("ties", 0.25, &|cell| real((40.0 * wave(cell)).round() * 0.25));
    for bound in [1e-4, 1e-8, 1e-15] {
        add("noise", bound, &|cell| real(random(cell)));
    }
    add("a sentinel", 1e35, &|cell| rarely(cell, real(1e38), wave(cell)));
    add("a heavy tail", 10.0, &|cell| real(random(cell).powi(-2)));
    Ok(cases)
}

/// The awkward values in both precisions, and the smallest chunks.
pub fn awkward_cases() -> Result<Vec<Case>> {
    let nans = [0x7fc0_0000, 0x7f80_0001, 0xffff_ffff].map(f32::from_bits);
    let (max, tiny) = (f32::MAX.into(), f32::from_bits(1).into());
    let mut cases = awkward_values(max, tiny, f32::EPSILON.into(), nans)?;
    let nans = [0x7ff8 << 48, 0x7ff0 << 48 | 1, u64::MAX].map(f64::from_bits);
    cases.extend(awkward_values(f64::MAX, f64::from_bits(1), f64::EPSILON, nans)?);
    for cells in 0..=8 {
        let layout = Layout::new(boxes(&vec![[1; 3]; cells]))?;
        cases.push(Case::rounded(Precision::F64, layout, Setup { ghost: 0, bound: 1e-3 }, &wave));
    }
    Ok(cases)
}

pub fn pitfalls(cuda: &mut Cuda) -> Result {
    both_ways(cuda, &awkward_cases()?).map(drop)
}

/// Chunks that the kernels do not cover go to the CPU, and are counted.
pub fn settings(cuda: &mut Cuda) -> Result {
    let hole = IndexBox::with_shape([0, 0, 4], [4, 6, 2]);
    let layout = Layout::with_covered(boxes(&[[20, 12, 9]]), vec![vec![hole]])?;
    let decades =
        |cell| if noise(1, cell) < 0.1 { 0.0 } else { wave(cell) * 1e50f64.powf(wave(cell)) };
    let tail = |cell| noise(2, cell).powi(30);
    let counts = |scale: f64| move |cell| (scale * wave(cell)).round();
    type Change = fn(&mut amric_kernels::Settings);
    type Field<'a> = &'a dyn Fn(Point) -> f64;
    let table: [(Field<'_>, Change, bool); 10] = [
        (&wave, |settings| settings.bound = Bound::Lossless, true),
        (&wave, |settings| settings.bound = Bound::Abs(0.0), true),
        (&decades, |settings| settings.bound = Bound::PwRel(1e-2), true),
        (&wave, |settings| settings.covered = Covered::Drop, true),
        (&counts(900.0), |settings| settings.exact_counts = true, true),
        (&tail, |settings| settings.conserve = Some(1e-6), true),
        (&counts(9.0), |_| (), false),
        (&|cell| 65536.0 - counts(3.0)(cell).abs(), |settings| settings.exact_counts = true, false),
        (&tail, |settings| settings.rewritable = true, false),
        (&tail, |settings| settings.exact_counts = true, false),
    ];
    for (row, (field, change, on_cpu)) in table.into_iter().enumerate() {
        let mut case =
            Case::rounded(Precision::F64, layout.clone(), Setup { ghost: 1, bound: 0.05 }, field);
        change(&mut case.settings);
        let before = cuda.statistics().cpu_chunks;
        cuda.encode(&[case.on_host()])?;
        let counted = cuda.statistics().cpu_chunks - before;
        ensure(counted == u64::from(on_cpu), || format!("row {row}: {counted} chunks on the CPU"))?;
        both_ways(cuda, &[case])?;
    }
    Ok(())
}

/// A Nyx run at three bounds.
pub fn plotfile(cuda: &mut Cuda) -> Result {
    let (folder, before) = (sample::nyx32()?, cuda.statistics().cpu_chunks);
    for relative in [1e-2, 1e-3, 1e-5] {
        let bound = |span: f64| Bound::Abs(relative * span);
        both_ways(cuda, &sample::read(folder.path(), Preset::Fast, &bound)?)?;
    }
    ensure(cuda.statistics().cpu_chunks == before, || "the CPU coded some chunks".into())
}
