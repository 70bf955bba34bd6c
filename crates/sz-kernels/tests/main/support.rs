//! What the tests share: generated fields, a round trip, and the judge of its result.

use amric_core::{IndexBox, Point, Range, Real, View};
use amric_kernels::{Bound, Decoder, Encoder, Header, Layout, Mixed, Preset, Settings, Summary};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub const PRESETS: [Preset; 5] =
    [Preset::Fast, Preset::Balanced, Preset::SzLr, Preset::SzInterp, Preset::Mgard];

/// Calls a generic test for `f32` and for `f64`.
macro_rules! both_precisions {
    ($test:ident $(, $argument:expr)*) => {{
        $test::<f32>($($argument),*);
        $test::<f64>($($argument),*);
    }};
}
pub(crate) use both_precisions;

/// Seeded, so that a failure repeats.
pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Each of these bounds under each preset.
pub fn all_settings(bounds: &[Bound]) -> impl Iterator<Item = Settings> {
    bounds.iter().flat_map(|&bound| PRESETS.map(|preset| Settings::new(bound, preset)))
}

/// Both a distance and a fraction of the value.
pub fn both(ceiling: f64, relative: f64) -> Bound {
    Bound::Mixed(Mixed { relative, floor: 0.0, ceiling })
}

/// A fraction of the value, or a distance if that is more.
pub fn floored(relative: f64, floor: f64) -> Bound {
    Bound::Mixed(Mixed { relative, floor, ceiling: f64::INFINITY })
}

/// Boxes of these shapes, side by side along x.
pub fn layout_of(shapes: &[[usize; 3]]) -> Layout {
    let mut x = -8;
    let place = |&shape: &[usize; 3]| {
        x += shape[0] as i64;
        IndexBox::with_shape([x - shape[0] as i64, 0, 0], shape)
    };
    Layout::new(shapes.iter().map(place).collect()).unwrap()
}

/// Three boxes: aligned, ragged and flat.
pub fn ragged() -> Layout {
    layout_of(&[[16, 8, 8], [7, 5, 9], [19, 6, 1]])
}

/// A few boxes of 1 to 3 dimensions.
pub fn any_layout() -> impl Strategy<Value = Layout> {
    (1..=3usize, vec([1..36usize, 1..12usize, 1..9usize], 1..5)).prop_map(|(dims, mut shapes)| {
        shapes.iter_mut().for_each(|shape| shape[dims..].fill(1));
        layout_of(&shapes)
    })
}

/// The cells of a layout, in the order of their values.
pub fn cells(layout: &Layout) -> impl Iterator<Item = Point> {
    layout
        .boxes()
        .iter()
        .flat_map(|b| b.rows().flat_map(|[_, y, z]| (b.lo[0]..=b.hi[0]).map(move |x| [x, y, z])))
}

/// Bits that look random.
pub fn scramble(index: usize) -> u64 {
    let stir = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    stir(stir(stir(index as u64 + 1)))
}

/// A number in [-1, 1) that looks random.
pub fn noise(index: usize) -> f64 {
    scramble(index) as i64 as f64 / (1u64 << 63) as f64
}

/// A smooth function of a cell, roughly from -1 to 1, with the same bits on every platform.
pub fn wave([x, y, z]: Point) -> f64 {
    let bump = |t: f64| t / (0.25 + t * t);
    bump(0.043 * x as f64 - 0.3) * bump(0.031 * y as f64 + 0.05 * z as f64 + 0.2)
}

/// A field whose values are a function of each cell's number and its [`wave`].
pub fn field<T: Real>(layout: &Layout, value: impl Fn(usize, f64) -> f64) -> Vec<T> {
    cells(layout).enumerate().map(|(i, cell)| T::from_f64(value(i, wave(cell)))).collect()
}

/// A wave with noise, spikes, zeros and values that are not finite: some of all that a codec meets.
pub fn mixed<T: Real>(layout: &Layout) -> Vec<T> {
    field(layout, |i, wave| match scramble(i) % 200 {
        0 => f64::INFINITY,
        1 => f64::from_bits(0xfff8 << 48),
        2 => -0.0,
        3 => 1e12,
        4..8 => 50.0 * noise(i + 1),
        _ => wave + 2e-3 * noise(i + 1),
    })
}

pub fn bits<T: Real>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

/// The value that has these low bits.
pub fn from_bits<T: Real>(bits: u64) -> T {
    bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
}

pub fn finite_range<T: Real>(values: &[T]) -> Range {
    let finite = values.iter().map(|v| v.to_f64()).filter(|v| v.is_finite());
    finite.map(Range::at).fold(Range::EMPTY, Range::union)
}

/// Panics unless each value keeps its bits, or is finite, within the bound and inside the range.
pub fn judge<T: Real>(original: &[T], restored: &[T], settings: &Settings) {
    assert_eq!(original.len(), restored.len());
    let Range { min, max } = finite_range(original);
    for (i, (a, b)) in original.iter().zip(restored).enumerate() {
        let same = bits(&[*a]) == bits(&[*b]);
        let (a, b) = (a.to_f64(), b.to_f64());
        let close = match settings.bound {
            Bound::Abs(bound) => bound > 0.0 && (a - b).abs() <= bound,
            Bound::PwRel(bound) => {
                bound > 0.0
                    && a != 0.0
                    && b != 0.0
                    && a.signum() == b.signum()
                    && (a - b).abs() <= bound * a.abs()
            }
            Bound::Mixed(Mixed { relative, floor, ceiling }) => {
                (a - b).abs() <= (relative * a.abs()).max(floor).min(ceiling)
                    && (floor > 0.0 && a.abs() <= floor
                        || a != 0.0 && b != 0.0 && a.signum() == b.signum())
            }
            Bound::Rms(_) | Bound::Rate(_) => true,
            Bound::Lossless => false,
        };
        let within = a.is_finite() && close && (min..=max).contains(&b);
        assert!(same || within, "value {i}, {a:e}, became {b:e} under {settings:?}");
    }
}

pub fn encode<T: Real>(layout: &Layout, values: &[T], settings: &Settings) -> (Vec<u8>, Summary) {
    let (views, mut chunk) = (View::packed(layout.boxes(), values), Vec::new());
    let summary = Encoder::default().encode(layout, &views, settings, &mut chunk).unwrap();
    (chunk, summary)
}

/// The result of a round trip.
pub struct Trip<T> {
    pub chunk: Vec<u8>,
    pub summary: Summary,
    pub header: Header,
    pub restored: Vec<T>,
}

/// Encodes and decodes, and checks every promise on the cells that were stored.
pub fn round_trip<T: Real>(layout: &Layout, values: &[T], settings: &Settings) -> Trip<T> {
    let (chunk, summary) = encode(layout, values, settings);
    assert!(chunk.len() <= layout.max_chunk_bytes(T::PRECISION));
    assert_eq!(summary.range, finite_range(values));
    let mut restored = vec![T::from_f64(123.0); values.len()];
    let header = Decoder::default().decode(&chunk, &mut restored).unwrap();
    assert_eq!((header.codec, header.dropped), (summary.codec, summary.dropped));
    assert_eq!(header.layout.boxes(), layout.boxes());
    if header.dropped {
        let [(kept, _), (back, _)] = [values, &restored].map(|v| split_covered(layout, v));
        judge(&kept, &back, settings);
    } else {
        judge(values, &restored, settings);
    }
    assert!(!summary.exact || bits(values) == bits(&restored));
    Trip { chunk, summary, header, restored }
}

/// The values of the uncovered cells, and those of the covered ones.
pub fn split_covered<T: Real>(layout: &Layout, values: &[T]) -> (Vec<T>, Vec<T>) {
    let (holes, mut parts) = (layout.covered().concat(), (Vec::new(), Vec::new()));
    for (cell, &value) in cells(layout).zip(values) {
        let covered = holes.iter().any(|hole| hole.contains(&IndexBox::new(cell, cell)));
        if covered { &mut parts.1 } else { &mut parts.0 }.push(value);
    }
    parts
}

/// [`ragged`], with parts of the first box and all of the last covered.
pub fn partly_covered() -> Layout {
    let boxes = ragged().boxes().to_vec();
    let holes = vec![IndexBox::new([-8, 0, 0], [-1, 3, 7]), IndexBox::new([2, 2, 4], [5, 5, 5])];
    let covered = vec![holes, Vec::new(), vec![boxes[2]]];
    Layout::with_covered(boxes, covered).unwrap()
}
