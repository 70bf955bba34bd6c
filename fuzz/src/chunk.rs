//! Chunks whose checksum is made to match, so that inputs reach the codecs.

use amric_core::{IndexBox, Real, View, with_real};
use amric_kernels::rms::Limit;
use amric_kernels::{Bound, Covered, Decoder, Encoder, Header, Layout, Mixed, Preset, Settings};

/// Larger chunks only make each run slow.
const MOST_VALUES: usize = 1 << 15;
const CHECKSUM_BYTES: usize = 4;

pub fn try_chunk(body: &[u8]) -> bool {
    let chunk = [body, &crc32fast::hash(body).to_le_bytes()].concat();
    let small = Header::read(&chunk).ok().filter(|header| header.layout.values() <= MOST_VALUES);
    small.is_some_and(|header| {
        with_real!(header.precision, T => {
            let mut values = vec![T::default(); header.layout.values()];
            Decoder::default().decode(&chunk, &mut values).is_ok()
        })
    })
}

pub fn seeds(bound: Bound, preset: Preset) -> Vec<Vec<u8>> {
    let at = |x, shape| IndexBox::with_shape([x, 0, 0], shape);
    let shapes = [
        vec![at(0, [8, 8, 8]), at(8, [8, 4, 8])],
        vec![at(-16, [16, 16, 1]), at(0, [19, 16, 1])],
        vec![at(0, [300, 1, 1])],
        vec![at(0, [17, 9, 5]), at(40, [3, 2, 7])],
        vec![at(0, [12, 8, 4]), at(2, [12, 8, 4])],
    ];
    let mut settings = Settings::new(bound, preset);
    settings.unit = 8;
    let dropping = Settings { covered: Covered::Drop, ..settings };
    let both = |boxes: &Vec<_>| [encode::<f64>(boxes, &settings), encode::<f32>(boxes, &dropping)];
    let variants =
        variants(settings).into_iter().map(|variant| encode::<f64>(&shapes[0], &variant));
    shapes.iter().flat_map(both).chain(variants).collect()
}

/// Settings that reach the other parts of a chunk that go with these.
fn variants(settings: Settings) -> Vec<Settings> {
    let mut bounds = Vec::new();
    if let Bound::PwRel(relative) = settings.bound {
        let mixed = |floor| Bound::Mixed(Mixed { relative, floor, ceiling: 0.02 });
        bounds.extend([mixed(0.0), mixed(0.002)]);
    }
    if settings.preset == Preset::Mgard {
        bounds.push(Bound::Rms(Limit { rms: 0.01, steps: None }));
    }
    let pointwise = !matches!(settings.bound, Bound::Rate(_));
    let conserving = pointwise.then_some(Settings { conserve: Some(1e-7), ..settings });
    bounds.into_iter().map(|bound| Settings { bound, ..settings }).chain(conserving).collect()
}

fn encode<T: Real>(boxes: &[IndexBox], settings: &Settings) -> Vec<u8> {
    let corner = |b: &IndexBox| vec![IndexBox::with_shape(b.lo, b.shape().map(|n| n.div_ceil(2)))];
    let layout = Layout::with_covered(boxes.into(), boxes.iter().map(corner).collect());
    let layout = layout.expect("small boxes");
    let value = |[x, y, z]: [i64; 3]| match (x * 7 + y * 3 + z) % 211 {
        100 => f64::NAN,
        150 => 0.0,
        _ => (x as f64 * 0.2).sin() * (y as f64 * 0.3).cos() + z as f64 * 0.1,
    };
    let row = |b: IndexBox, [_, y, z]: [i64; 3]| (b.lo[0]..=b.hi[0]).map(move |x| [x, y, z]);
    let cells = boxes.iter().flat_map(|&b| b.rows().flat_map(move |first| row(b, first)));
    let values: Vec<T> = cells.map(value).map(T::from_f64).collect();
    let mut chunk = Vec::new();
    let views = View::packed(boxes, &values);
    Encoder::default().encode(&layout, &views, settings, &mut chunk).expect("a chunk");
    chunk.truncate(chunk.len() - CHECKSUM_BYTES);
    chunk
}
