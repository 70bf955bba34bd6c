//! Chunks that every release must decode, one for each feature of the stream. None may be replaced.

use crate::balanced::landscape;
use crate::repeats::{rough, with_ghosts};
use crate::support::*;
use amric_core::{IndexBox, Real};
use amric_kernels::{Bound, Codec, Covered, Decoder, Layout, Preset, Settings};
use std::path::Path;

/// `values_crc` is the CRC-32 of the decoded values, which are the same on every platform.
fn check<T: Real>(name: &str, values: &[T], settings: Settings, codec: Codec, values_crc: u32) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/frozen/{name}.chunk"));
    let (chunk, mut restored) = (std::fs::read(path).unwrap(), vec![T::default(); values.len()]);
    let header = Decoder::default().decode(&chunk, &mut restored).unwrap();
    assert_eq!(header.codec, codec);
    let stored = |all| split_covered(&header.layout, all).0;
    judge(&stored(values), &stored(&restored), &settings);
    assert_eq!(crc32fast::hash(bits(&restored)), values_crc, "{name}");
}

#[test]
fn version_1_still_decodes() {
    let (layout, fast) = (partly_covered(), |bound| Settings::new(bound, Preset::Fast));
    let (single, double) = (mixed::<f32>(&layout), mixed::<f64>(&layout));
    let dropping = Settings { covered: Covered::Drop, ..fast(Bound::Abs(0.01)) };
    let noise: Vec<f32> = (0..single.len()).map(|i| from_bits(scramble(i))).collect();
    let smooth: Vec<f32> = field(&layout, |_, wave| wave);
    check("raw", &noise, fast(Bound::Lossless), Codec::Raw, 0xc951_aca1);
    check(
        "constant",
        &vec![0.1; double.len()],
        fast(Bound::Lossless),
        Codec::Constant,
        0x0082_0c03,
    );
    check("lossless", &smooth, fast(Bound::Lossless), Codec::Lossless, 0x5cc7_709f);
    check("fast", &double, fast(Bound::Abs(0.01)), Codec::Fast, 0x3626_2c69);
    check("dropped", &single, dropping, Codec::Fast, 0x905e_d215);
    check("logarithmic", &double, fast(Bound::PwRel(0.01)), Codec::Fast, 0x8b7c_89b6);
}

#[test]
fn version_1_of_balanced_still_decodes() {
    let within = |bound| Settings::new(Bound::Abs(bound), Preset::Balanced);
    let (joined, flat) = (layout_of(&[[40, 24, 17], [5, 9, 3]]), layout_of(&[[100, 70, 1]]));
    let overlapping = [0, 9].map(|lo| IndexBox::with_shape([lo; 3], [18, 13, 10]));
    let separate = Layout::new(overlapping.to_vec()).unwrap();
    let codec = Codec::Balanced;
    check("balanced-joined", &landscape::<f64>(&joined), within(2e-2), codec, 0xa492_5c3b);
    check("balanced-flat", &landscape::<f32>(&flat), within(2e-3), codec, 0xb7a8_652c);
    check("balanced-separate", &landscape::<f64>(&separate), within(1e-5), codec, 0xe9df_4ae5);
}

#[test]
fn mixed_bounds_shifts_repeats_and_copies_still_decode() {
    let (layout, fast) = (partly_covered(), |bound| Settings::new(bound, Preset::Fast));
    let conserving = |bound| Settings { conserve: Some(1e-7), ..fast(bound) };
    let (single, double) = (mixed::<f32>(&layout), mixed::<f64>(&layout));
    let plateau: Vec<f64> = field(&layout, |i, wave| 1.0 + 1e-3 * (wave + noise(i)));
    let tail: Vec<f64> = field(&layout, |i, wave| wave + noise(i) * noise(i) * noise(i));
    let periodic: Vec<f64> = cells(&layout).map(|[x, y, _]| rough([x, y % 2, 0])).collect();
    let balanced = Settings::new(Bound::Abs(2e-3), Preset::Balanced);
    check("ceiling", &double, fast(both(0.01, 0.05)), Codec::Fast, 0xfc99_6109);
    check("floor", &single, fast(floored(0.05, 0.01)), Codec::Fast, 0x28f8_5813);
    check("shifted", &tail, conserving(Bound::Abs(0.01)), Codec::Fast, 0x25a2_2295);
    check("shifted-own-end", &plateau, conserving(Bound::Abs(0.01)), Codec::Fast, 0x917b_fd82);
    check("shifted-mixed", &tail, conserving(both(0.01, 0.05)), Codec::Fast, 0x7727_cd33);
    let rows: Vec<f64> = field(&layout_of(&[[32, 16, 8]]), |i, _| 2.0 + noise(i % 32 + 7));
    check("shifted-classes", &rows, conserving(Bound::Abs(0.01)), Codec::Fast, 0x618a_ead9);
    check("copies", &with_ghosts::<f32>(4).1, fast(Bound::Lossless), Codec::Copies, 0x09ea_7703);
    check("repeats", &periodic, balanced, Codec::Repeats, 0x7597_46cc);
}

#[test]
fn mgard_still_decodes() {
    let (layout, codec) = (partly_covered(), Codec::Mgard);
    let mut double: Vec<f64> = field(&layout, |i, wave| wave + 0.02 * noise(i));
    double[700] = f64::NAN;
    let single: Vec<f32> = field(&layout, |i, wave| wave + 0.02 * noise(i));
    check("mgard", &double, Settings::new(Bound::Abs(0.01), Preset::Mgard), codec, 0xb91a_c2f4);
    check("mgard-rms", &single, crate::rms::within(0.01), codec, 0x7cf5_9a37);
}

#[test]
fn zfp_still_decodes() {
    let (layout, settings) = (ragged(), Settings::new(Bound::Rate(5.3), Preset::Fast));
    check("zfp-single", &mixed::<f32>(&layout), settings, Codec::Zfp, 0x00fb_c97e);
    check("zfp-double", &mixed::<f64>(&layout), settings, Codec::Zfp, 0x04b1_604c);
}
