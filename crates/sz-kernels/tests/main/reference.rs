//! The vector kernels of `fast` agree with a plain version, at every length and instruction set.

use crate::support::*;
use amric_core::wire::Reader;
use amric_core::{IndexBox, Real, View};
use amric_kernels::entropy::huffman::{self, Stream};
use amric_kernels::parts::{self, Bias, Body, Isa, LAYERS, Lattice, Site, SparseParts, WIDE};
use amric_kernels::{Bound, Codec, Decoder, Encoder, Layout, Preset, Settings};
use std::array::from_fn;

/// The eight values around a site, with NaN outside its box.
fn corners<T: Real>(views: &[View<'_, T>], site: Site) -> [T; 8] {
    let value = |[x, y, z]: [usize; 3]| views[site.index].row(y, z)[x];
    from_fn(|corner| site.corner(corner).map_or(T::from_f64(f64::NAN), value))
}

/// The zigzag of each cell's Lorenzo residual, as the signed sum over its corners.
fn zigzags<T: Real>(views: &[View<'_, T>], lattice: &Lattice) -> Vec<u32> {
    let mut all = Vec::new();
    for (index, view) in views.iter().enumerate() {
        let [nx, ny, _] = view.region.shape();
        for i in 0..view.region.cells() {
            let around = corners(views, Site { index, at: [i % nx, i / nx % ny, i / (nx * ny)] });
            let used = (0..8u8).filter(|corner| corner & !lattice.axes.0 == 0);
            let term = |c: u8| {
                lattice
                    .round(around[usize::from(c)])
                    .steps
                    .wrapping_mul((-1i32).pow(c.count_ones()))
            };
            let residual = used.map(term).fold(0, i32::wrapping_add);
            all.push((residual << 1 ^ residual >> 31) as u32);
        }
    }
    all
}

fn bias<T: Real>(uncovered: &[T], body: &Body) -> Bias {
    let (lattice, mut bias) = (body.lattice, Bias::default());
    for &value in uncovered.iter().filter(|&&value| lattice.round(value).fits) {
        let restored: T = lattice.restore(lattice.round(value).steps, body.range);
        let steps = (value.to_f64() - restored.to_f64()) * lattice.inverse();
        let units = (steps * parts::UNITS_PER_STEP).round_ties_even() as i64;
        bias.all += units;
        if lattice.number(value.to_f64()) == 0.0 {
            (bias.own, bias.zeros) = (bias.own + units, bias.zeros + 1);
        }
    }
    bias
}

/// The chunk, the values it restores to, and its axes; unless `fast` is not certain to be chosen.
fn plain<T: Real>(layout: &Layout, values: &[T], bound: f64) -> Option<(Vec<u8>, Vec<T>, u8)> {
    let views = View::packed(layout.boxes(), values);
    let sites = parts::sample(layout.boxes().iter().copied());
    let sample: Vec<_> = sites.into_iter().map(|site| corners(&views, site)).collect();
    let (lattice, mut range) = (Lattice::choose(bound, &sample), finite_range(values));
    (range.min, range.max) = (range.min + 0.0, range.max + 0.0);
    let zigzags = zigzags(&views, &lattice);
    let wide = zigzags.iter().filter_map(|zigzag| zigzag.checked_sub(WIDE)).collect();
    let mut body = Body { lattice, range, exact: Default::default(), wide };
    if Bias::matters(bound, range) {
        body.range = bias(&split_covered(layout, values).0, &body).cancel::<T>(&lattice, range);
    }
    let mut restored = Vec::new();
    for (cell, &value) in values.iter().enumerate() {
        let rounded = lattice.round(value);
        if !rounded.fits {
            body.exact.push(cell, value);
        }
        restored.push(if rounded.fits {
            lattice.restore(rounded.steps, body.range)
        } else {
            value
        });
    }

    let mut layer: Vec<u8> = zigzags.iter().map(|&zigzag| zigzag.min(WIDE) as u8).collect();
    let coded: [_; LAYERS] = from_fn(|k| {
        let symbols: Vec<u8> =
            layer.iter().copied().filter(|&b| b != 0 || k + 1 == LAYERS).collect();
        let flags =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &b| bits << 1 | u8::from(b != 0));
        layer = layer.chunks(8).map(flags).collect();
        let mut bytes = Vec::new();
        huffman::encode(&symbols, &mut bytes);
        (symbols.len(), bytes)
    });
    let streams = coded.each_ref().map(|(count, bytes)| {
        (*count > 0).then(|| Stream::read::<u8>(&mut Reader::new(bytes), *count).unwrap())
    });
    let (codes, mut chunk) = (SparseParts { counts: from_fn(|k| coded[k].0), streams }, Vec::new());
    parts::assemble::<T>(layout, range, &body, &codes, &mut chunk)?;
    let parsed = parts::parse::<T>(&chunk, values.len()).unwrap().unwrap();
    assert_eq!((parsed.body, parsed.codes.counts), (body, codes.counts));
    Some((chunk, restored, lattice.axes.0))
}

/// Returns the axes that were chosen, if `fast` was.
fn agree<T: Real>(layout: &Layout, values: &[T], bound: f64) -> Option<u8> {
    let (expected, restored, axes) = plain(layout, values, bound)?;
    let (views, mut chunk) = (View::packed(layout.boxes(), values), Vec::new());
    let settings = Settings::new(Bound::Abs(bound), Preset::Fast);
    assert_eq!(parts::device_bound(layout, &settings), Some(bound));
    for isa in Isa::available() {
        assert_eq!(parts::range(isa, &views), finite_range(values));
        let summary = Encoder::with_isa(isa).encode(layout, &views, &settings, &mut chunk).unwrap();
        assert!(summary.codec == Codec::Fast && chunk == expected, "{isa:?} {:?}", layout.boxes());
        let mut decoded = vec![T::default(); values.len()];
        Decoder::with_isa(isa).decode(&chunk, &mut decoded).unwrap();
        assert!(bits(&decoded) == bits(&restored), "{isa:?} {:?}", layout.boxes());
    }
    Some(axes)
}

#[test]
fn at_every_length() {
    fn test<T: Real>() {
        let rows = (1..=70).flat_map(|n| [[n, 1, 1], [n, 3, 2]]);
        for shape in rows.chain([[2049, 2, 2], [100, 45, 2], [1, 1, 70]]) {
            let layout = layout_of(&[[8, 8, 8], shape, [3, 2, 1], shape]);
            assert!(agree::<T>(&layout, &mixed(&layout), 4e-3).is_some());
        }
    }
    both_precisions!(test);
}

#[test]
fn along_every_set_of_axes() {
    fn test<T: Real>(axes: u8) {
        let layout = layout_of(&[[21, 20, 19], [16, 16, 16]]);
        // For each axis, a term that only a difference along it removes.
        let term = |cell: [i64; 3], a: usize| {
            noise((cell[(a + 1) % 3] * 64 + cell[(a + 2) % 3] + 999) as usize)
        };
        let value = |(i, cell)| {
            let terms: f64 = (0..3).filter(|a| axes >> a & 1 == 1).map(|a| term(cell, a)).sum();
            T::from_f64(60.0 * terms + 0.6 * noise(i))
        };
        let values: Vec<T> = cells(&layout).enumerate().map(value).collect();
        assert_eq!(agree(&layout, &values, 0.5), Some(axes));
    }
    for axes in 0..8 {
        both_precisions!(test, axes);
    }
}

#[test]
fn with_a_bias_and_at_the_edge_of_reach() {
    fn test<T: Real>() {
        let layout = partly_covered();
        for sign in [1.0, -1.0] {
            let mut tail: Vec<T> = field(&layout, |i, _| sign * (6.0 * noise(i) - 4.0).exp());
            assert!(agree(&layout, &tail, 0.3).is_some());
            tail[1100] = from_bits(u64::MAX);
            assert!(agree(&layout, &tail, 0.3).is_some());
            let edge = |i: usize| sign * (parts::REACH - 4.0 + (i / 100) as f64 / 2.0);
            let values: Vec<T> = field(&layout, |i, _| if i % 100 == 0 { edge(i) } else { 0.0 });
            assert!(agree(&layout, &values, 0.5).is_some());
        }
    }
    both_precisions!(test);
}

#[test]
fn a_constant_chunk_needs_only_its_value() {
    let layout = Layout::new(vec![IndexBox::with_shape([0; 3], [5; 3])]).unwrap();
    let (mut chunk, settings) = (Vec::new(), Settings::new(Bound::Abs(1.0), Preset::Fast));
    let summary = parts::constant(&layout, -2.5f32, &mut chunk);
    let (expected, told) = encode(&layout, &[-2.5f32; 125], &settings);
    assert_eq!((chunk, summary.range, summary.exact), (expected, told.range, told.exact));
}
