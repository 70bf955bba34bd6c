//! Times each codec, and the kernels that the codecs share, on one generated chunk per field.

use amric_benches::{SAMPLE_FIELDS, hierarchy, noise, sample_value, tiles};
use amric_core::wire::Reader;
use amric_core::{IndexBox, View};
use amric_kernels::entropy::huffman::{self, Symbol};
use amric_kernels::parts::{self, Isa};
use amric_kernels::rms::Limit;
use amric_kernels::{Bound, Decoder, Encoder, Header, Layout, Preset, Settings};
use criterion::{Criterion, Throughput};
use std::time::Duration;

const SIDE: usize = 64;
const RELATIVE: f64 = 1e-3;

/// A cube in boxes of this side, and a sample field on it.
fn chunk(box_side: usize, field: usize) -> (Layout, Vec<f64>) {
    let domain = IndexBox::with_shape([0; 3], [SIDE; 3]);
    let boxes = tiles(domain, box_side);
    let all = hierarchy(3, domain, &SAMPLE_FIELDS, vec![boxes.clone()]);
    let cells = boxes
        .iter()
        .flat_map(|b| b.rows().flat_map(|[_, y, z]| (b.lo[0]..=b.hi[0]).map(move |x| [x, y, z])));
    let values = cells.map(|cell| sample_value(&all, 0, field, cell)).collect();
    (Layout::new(boxes).expect("a valid layout"), values)
}

fn codecs(criterion: &mut Criterion) {
    for (field, field_name) in SAMPLE_FIELDS.iter().enumerate() {
        let (layout, values) = chunk(32, field);
        let views = View::packed(layout.boxes(), &values);
        let bound = RELATIVE * parts::range(Isa::default(), &views).span();
        let absolute = Bound::Abs(bound);
        let mut group = criterion.benchmark_group(*field_name);
        group.throughput(Throughput::BytesDecimal(size_of_val(&values[..]) as u64));
        for (name, bound, preset) in [
            ("fast", absolute, Preset::Fast),
            ("balanced", absolute, Preset::Balanced),
            ("sz-lr", absolute, Preset::SzLr),
            ("sz-interp", absolute, Preset::SzInterp),
            ("pwrel", Bound::PwRel(RELATIVE), Preset::Fast),
            ("mgard", absolute, Preset::Mgard),
            ("mgard-rms", Bound::Rms(Limit { rms: 0.4 * bound, steps: None }), Preset::Mgard),
            ("zfp", Bound::Rate(8.0), Preset::Fast),
            ("lossless", Bound::Lossless, Preset::Fast),
        ] {
            let (mut encoder, mut decoder) = (Encoder::default(), Decoder::default());
            let (settings, mut bytes) = (Settings::new(bound, preset), Vec::new());
            let mut encode = || encoder.encode(&layout, &views, &settings, &mut bytes).unwrap();
            encode();
            group.bench_function(format!("{name}/encode"), |b| b.iter(&mut encode));
            let mut restored = values.clone();
            let mut decode = || decoder.decode(&bytes, &mut restored).unwrap();
            group.bench_function(format!("{name}/decode"), |b| b.iter(&mut decode));
        }
    }
}

fn range_and_layout(criterion: &mut Criterion) {
    let (layout, values) = chunk(8, 0);
    let views = View::packed(layout.boxes(), &values);
    let mut bytes = Vec::new();
    parts::constant(&layout, 0f64, &mut bytes);
    criterion
        .benchmark_group("range")
        .throughput(Throughput::BytesDecimal(size_of_val(&values[..]) as u64))
        .bench_function("scan", |b| b.iter(|| parts::range(Isa::default(), &views)));
    criterion
        .benchmark_group("layout")
        .throughput(Throughput::Elements(views.len() as u64))
        .bench_function("read", |b| b.iter(|| Header::read(&bytes).unwrap()));
}

/// Symbols that fall off like residuals, at about four bits each.
fn huffman<S: Symbol>(criterion: &mut Criterion) {
    let symbol = |i| S::from_index((-6.0 * noise([i, 0, 0, 0]).abs().ln()).min(255.0) as u32);
    let symbols: Vec<S> = (0..SIDE.pow(3) as i64).map(symbol).collect();
    let (mut bytes, mut restored) = (Vec::new(), symbols.clone());
    let mut group = criterion.benchmark_group(format!("huffman/{}", std::any::type_name::<S>()));
    group.throughput(Throughput::Elements(symbols.len() as u64));
    let mut encode = || {
        bytes.clear();
        huffman::encode(&symbols, &mut bytes);
    };
    encode();
    group.bench_function("encode", |b| b.iter(&mut encode));
    let mut decode = || huffman::decode(&mut Reader::new(&bytes), &mut restored).unwrap();
    group.bench_function("decode", |b| b.iter(&mut decode));
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for group in [codecs, range_and_layout, huffman::<u8>, huffman::<u16>] {
        group(&mut criterion);
    }
    criterion.final_summary();
}
