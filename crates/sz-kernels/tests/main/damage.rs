//! Damage is an error, and no bytes make a decoder panic, even under a checksum that matches.

use crate::repeats::{rough, with_ghosts};
use crate::rms::within;
use crate::support::*;
use amric_core::Real;
use amric_kernels::{Bound, Codec, Covered, Decoder, Error, Header, Preset, Settings};

const CHECKSUM: usize = 4;

/// Chunks of every codec, with and without dropped cells.
fn chunks<T: Real>() -> Vec<Vec<u8>> {
    let (layout, exact) = (partly_covered(), Settings::new(Bound::Lossless, Preset::Fast));
    let values: Vec<T> = mixed(&layout);
    let smooth: Vec<T> = field(&layout, |_, wave| wave);
    let mut chunks = Vec::new();
    for settings in all_settings(&[Bound::Abs(0.02), Bound::PwRel(0.05)]) {
        chunks.push(encode(&layout, &values, &settings).0);
        chunks.push(encode(&layout, &smooth, &Settings { covered: Covered::Drop, ..settings }).0);
    }
    for bound in [Bound::Abs(0.02), both(0.02, 0.05), floored(0.05, 0.02)] {
        let settings = Settings { conserve: Some(1e-7), ..Settings::new(bound, Preset::Fast) };
        chunks.push(encode(&layout, &smooth, &settings).0);
    }
    let periodic: Vec<T> =
        cells(&layout).map(|[x, y, _]| T::from_f64(rough([x, y % 2, 0]))).collect();
    let (chunk, summary) =
        encode(&layout, &periodic, &Settings::new(Bound::Abs(2e-3), Preset::Balanced));
    assert_eq!(summary.codec, Codec::Repeats);
    chunks.push(chunk);
    let (overlapping, ghosts) = with_ghosts::<T>(2);
    chunks.push(encode(&overlapping, &ghosts, &exact).0);
    chunks.push(encode(&layout, &smooth, &within(0.01)).0);
    let small = layout_of(&[[9, 5, 3], [4, 4, 1]]);
    chunks.push(encode::<T>(&small, &field(&small, |_, wave| wave), &exact).0);
    chunks.push(encode::<T>(&small, &field(&small, |_, _| 1.0), &exact).0);
    chunks.push(encode::<T>(&layout_of(&[[2, 1, 1]]), &[0.1, 0.7].map(T::from_f64), &exact).0);
    chunks
}

fn sealed(body: &[u8]) -> Vec<u8> {
    [body, &crc32fast::hash(body).to_le_bytes()].concat()
}

#[test]
fn a_changed_or_missing_byte_is_a_checksum_error() {
    let (mut decoder, mut out) = (Decoder::default(), vec![0f64; ragged().values()]);
    for mut chunk in chunks::<f64>() {
        for at in 0..chunk.len() {
            assert!(matches!(decoder.decode(&chunk[..at], &mut out), Err(Error::Checksum)));
            chunk[at] ^= 1 << (at % 8);
            assert!(matches!(decoder.decode(&chunk, &mut out), Err(Error::Checksum)));
            assert!(matches!(Header::read(&chunk), Err(Error::Checksum)));
            chunk[at] ^= 1 << (at % 8);
        }
    }
}

#[test]
fn a_cut_or_padded_chunk_is_malformed_under_a_matching_checksum() {
    let (mut decoder, mut out) = (Decoder::default(), vec![0f64; ragged().values()]);
    for chunk in chunks::<f64>() {
        let body = &chunk[..chunk.len() - CHECKSUM];
        let cuts = (0..body.len()).map(|length| body[..length].to_vec());
        for bad in cuts.chain([[body, &[0]].concat()]) {
            let result = decoder.decode(&sealed(&bad), &mut out);
            assert!(matches!(result, Err(Error::Malformed(_))), "codec {}: {result:?}", chunk[1]);
        }
    }
}

#[test]
fn any_byte_may_change_under_a_matching_checksum() {
    fn test<T: Real>() {
        let (mut decoder, mut out) =
            (Decoder::default(), vec![T::default(); 4 * ragged().values()]);
        for chunk in chunks::<T>() {
            let (mut body, mut refused) = (chunk[..chunk.len() - CHECKSUM].to_vec(), 0);
            for at in 0..body.len() {
                for byte in [chunk[at] ^ 1 << (scramble(at) % 8), 0xff, 0] {
                    body[at] = byte;
                    refused += usize::from(decoder.decode(&sealed(&body), &mut out).is_err());
                }
                body[at] = chunk[at];
            }
            assert!(refused > 0);
            // The failures left nothing behind in the decoder.
            let mut expected = out.clone();
            Decoder::default().decode(&chunk, &mut expected).unwrap();
            decoder.decode(&chunk, &mut out).unwrap();
            assert!(bits(&out) == bits(&expected));
        }
    }
    both_precisions!(test);
}

#[test]
fn a_later_version_codec_or_flag_is_named() {
    let settings = Settings::new(Bound::Abs(0.1), Preset::Fast);
    let (chunk, _) = encode::<f32>(&ragged(), &mixed(&ragged()), &settings);
    for (at, part) in ["version", "codec", "flags"].into_iter().enumerate() {
        let mut body = chunk[..chunk.len() - CHECKSUM].to_vec();
        body[at] = 200;
        let message = Header::read(&sealed(&body)).unwrap_err().to_string();
        assert!(message.contains(&format!("{part} 200")) && message.contains("newer"), "{message}");
    }
}
