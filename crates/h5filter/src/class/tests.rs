//! The filter function, called the way HDF5 calls it.

use super::*;
use amric_core::{IndexBox, Precision, View};
use amric_kernels::{Bound, Encoder, Layout, Preset, Settings};

fn run(flags: c_uint, words: &[u32], input: &[u8]) -> Option<Vec<u8>> {
    let mut buffer = padded_copy(input, input.len() + 1).unwrap().as_mut_ptr().cast();
    let mut capacity = input.len() + 1;
    // SAFETY: the buffer is from `malloc`, and is read for the length that the filter reports.
    unsafe {
        let (count, words) = (words.len(), words.as_ptr());
        let length = apply(flags, count, words, input.len(), &mut capacity, &mut buffer);
        let output = slice::<u8>(buffer.cast(), capacity).to_vec();
        libc::free(buffer);
        if length == 0 {
            assert_eq!(output[..input.len()], *input, "a failure must leave the buffer alone");
            return None;
        }
        assert_eq!(length, capacity);
        Some(output)
    }
}

fn wave(count: usize) -> Vec<f64> {
    (0..count).map(|i| 2.0 + (i as f64 * 0.1).sin()).collect()
}

fn read(words: &[u32], chunk: &[u8]) -> Vec<f64> {
    bytemuck::pod_collect_to_vec(&run(READING, words, chunk).unwrap())
}

#[test]
fn a_short_chunk_of_many_boxes_is_padded_with_zeros() {
    let boxes = [([4, 0, 0], [2, 3, 4]), ([-8, 1, 1], [5, 1, 2])];
    let layout = Layout::new(boxes.map(|(lo, n)| IndexBox::with_shape(lo, n)).into()).unwrap();
    let (mut values, mut chunk) = (wave(layout.values()), Vec::new());
    let settings = Settings::new(Bound::Lossless, Preset::Fast);
    let views = View::packed(layout.boxes(), &values);
    Encoder::default().encode(&layout, &views, &settings, &mut chunk).unwrap();
    let words = Parameters::new(Bound::Lossless).dataset_values(Precision::F64, &[100]).unwrap();
    values.resize(100, 0.0);
    assert_eq!(read(&words, &chunk), values);
}

#[test]
fn padding_is_not_stored() {
    let mut parameters = Parameters::new(Bound::Lossless);
    let whole = parameters.dataset_values(Precision::F64, &[4, 5, 6]).unwrap();
    parameters.real_values = 47;
    let short = parameters.dataset_values(Precision::F64, &[4, 5, 6]).unwrap();
    let mut values = wave(120);
    let chunk = run(0, &short, bytemuck::cast_slice(&values)).unwrap();
    values[47..].fill(0.0);
    assert_eq!(read(&whole, &chunk), values);
    assert_eq!(run(0, &whole, bytemuck::cast_slice(&values)).unwrap(), chunk);
}

#[test]
fn every_flipped_or_missing_byte_is_an_error_even_once_the_chunk_is_cached() {
    let words = Parameters::new(Bound::Abs(0.01)).dataset_values(Precision::F64, &[9]).unwrap();
    let chunk = run(0, &words, bytemuck::cast_slice(&wave(9))).unwrap();
    assert!(read(&words, &chunk).iter().zip(wave(9)).all(|(a, b)| (a - b).abs() <= 0.01));
    for at in 0..chunk.len() {
        let mut damaged = chunk.clone();
        damaged[at] ^= 1;
        assert_eq!(run(READING, &words, &damaged), None);
        assert_eq!(run(READING, &words, &chunk[..at]), None);
    }
}

fn with_fill(parameters: Parameters, count: usize, fill: f64) -> Vec<u32> {
    let words = parameters.dataset_values(Precision::F64, &[count as u64]).unwrap();
    [words, Fill::Value(fill).words()].concat()
}

#[test]
fn an_envelope_is_used_only_where_needed_and_damage_to_it_is_an_error() {
    let (parameters, mut values) = (Parameters::new(Bound::Abs(0.25)), wave(20));
    let encode = |fill, values: &[f64]| {
        run(0, &with_fill(parameters, 20, fill), bytemuck::cast_slice(values)).unwrap()
    };
    let plain = encode(0.0, &values);
    assert_eq!(encode(-9999.0, &values), plain);

    // Many values round to 2.5, and one is missing.
    values[7] = 2.5;
    let (words, chunk) = (with_fill(parameters, 20, 2.5), encode(2.5, &values));
    for (was, is) in values.iter().zip(read(&words, &chunk)) {
        assert!((was - is).abs() <= 0.25 && (*was == 2.5) == (is == 2.5), "{was} became {is}");
    }
    for at in 0..chunk.len() {
        let mut damaged = chunk.clone();
        damaged[at] ^= 1;
        assert_eq!(run(READING, &words, &damaged), None);
        assert_eq!(run(READING, &words, &chunk[..at]), None);
    }
}

#[test]
fn no_nan_of_the_data_is_taken_for_the_fill_value() {
    for nans in [3, 100] {
        let mut values = wave(200);
        (0..nans).for_each(|n| values[n] = f64::from_bits(f64::NAN.to_bits() | n as u64));
        values[150] = -9999.0;
        let words = with_fill(Parameters::new(Bound::Abs(0.07)), 200, -9999.0);
        let found = read(&words, &run(0, &words, bytemuck::cast_slice(&values)).unwrap());
        assert!((0..nans).chain([150]).all(|n| found[n].to_bits() == values[n].to_bits()));
    }
}

#[test]
fn reading_ignores_options_that_writing_refuses() {
    let mut words = Parameters::new(Bound::Lossless).dataset_values(Precision::F64, &[9]).unwrap();
    let values = wave(9);
    let chunk = run(0, &words, bytemuck::cast_slice(&values)).unwrap();
    words[1..USER_WORDS].fill(99);
    words.push(99);
    assert_eq!(read(&words, &chunk), values);
    assert_eq!(run(0, &words, bytemuck::cast_slice(&values)), None);
}

#[test]
fn words_that_do_not_describe_the_buffer_are_refused() {
    let parameters = Parameters::new(Bound::Lossless);
    assert_eq!(run(0, &parameters.user_values().unwrap(), &[1; 8]), None);
    assert_eq!(run(0, &parameters.dataset_values(Precision::F32, &[3]).unwrap(), &[1; 8]), None);
}

#[test]
fn a_panic_becomes_a_failure() {
    assert_eq!(guarded::<()>(|| panic!("a bug")), None);
}
