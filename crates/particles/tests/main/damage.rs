//! Damage is detected, and no bytes bring the decoder down.

use crate::samples::samples;
use crate::support::Random;
use amric_particles::{Decoder, Header};

fn sealed(content: &[u8]) -> Vec<u8> {
    [content, &crc32fast::hash(content).to_le_bytes()].concat()
}

#[test]
fn any_changed_byte_and_any_cut_is_detected() {
    let mut decoder = Decoder::default();
    let chunk = samples()[0].1.encode();
    for at in 0..chunk.len() {
        let mut changed = chunk.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(Header::read(&changed).is_err());
        assert!(decoder.decode(&changed, &mut Vec::new()).is_err());
        assert!(decoder.decode(&chunk[..at], &mut Vec::new()).is_err());
    }
}

#[test]
fn a_matching_checksum_does_not_let_damage_do_harm() {
    let (mut decoder, mut rows, mut random) = (Decoder::default(), Vec::new(), Random(9));
    for (name, case) in samples() {
        let chunk = case.encode();
        let content = &chunk[..chunk.len() - 4];
        assert!(decoder.decode(&sealed(&[content, &[0]].concat()), &mut rows).is_err(), "{name}");
        for _ in 0..600 {
            let (mut changed, at) = (content.to_vec(), random.below(content.len()));
            changed[at] = [0, 0xff, changed[at] ^ (1 << random.below(8))][random.below(3)];
            if let Ok(header) = decoder.decode(&sealed(&changed), &mut rows) {
                assert_eq!(rows.len(), header.particles() * header.layout.row_bytes());
            }
        }
        for length in (0..content.len()).step_by(content.len() / 100 + 1) {
            assert!(decoder.decode(&sealed(&content[..length]), &mut rows).is_err(), "{name}");
        }
    }
}

#[test]
fn a_header_from_the_future_or_beyond_the_limits_is_refused() {
    let refusal = |content: &[u8]| Header::read(&sealed(content)).unwrap_err().0;
    assert!(refusal(&[2, 0, 3, 2, 3, 0, 0]).contains("version"));
    assert!(refusal(&[1, 8, 3, 2, 3, 0, 0]).contains("flag"));
    assert!(refusal(&[1, 0, 3, 2, 2, 0, 0]).contains("position"));
    assert!(refusal(&[1, 0, 3, 2, 3, 2, 0x80, 0x80, 0x08, 1, 3]).contains("limit"));
}
