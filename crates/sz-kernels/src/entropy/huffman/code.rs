//! The code table: lengths from counts, their stored form, and the canonical words.

use super::symbol::Symbol;
use crate::entropy::bits::{MAX_GAMMA_BYTES, Packer, Unpacker};
use amric_core::wire::{Malformed, Reader};

const LONGEST: usize = <u16 as Symbol>::MAX_LENGTH as usize;

/// One symbol's code word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    /// The symbol.
    pub symbol: u16,
    /// The word, with its first bit lowest.
    pub bits: u16,
    /// The number of bits; 0 if the code has no other symbol.
    pub length: u8,
}

/// A complete prefix code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code(Vec<Word>);

impl Code {
    /// The code for symbols that occur `counts[symbol]` times. At least one must occur.
    pub fn from_counts(counts: &[u32]) -> Self {
        let used = counts.iter().enumerate().filter(|(_, count)| **count > 0);
        let mut words: Vec<_> =
            used.map(|(symbol, _)| Word { symbol: symbol as u16, bits: 0, length: 0 }).collect();
        let key =
            |(i, w): (usize, &Word)| u64::from(counts[usize::from(w.symbol)]) << 16 | i as u64;
        let mut rarest_first: Vec<_> = words.iter().enumerate().map(key).collect();
        rarest_first.sort_unstable();

        // Short words keep the decoder's table in the first cache, and cost little while the rare
        // symbols take at most a sixteenth of the code space.
        let limit = words.len().next_power_of_two().ilog2() + 4;
        let limit = limit.clamp(u8::MAX_LENGTH, u16::MAX_LENGTH) as usize;
        let census = census(rarest_first.iter().map(|key| key >> 16).collect(), limit);
        let lengths = (0..=limit).rev().flat_map(|n| std::iter::repeat_n(n as u8, census[n]));
        for (key, length) in rarest_first.iter().zip(lengths) {
            words[usize::from(*key as u16)].length = length;
        }
        Self::canonical(words)
    }

    /// Numbers the words: shorter ones first, and among equals the smaller symbol.
    fn canonical(mut words: Vec<Word>) -> Self {
        let mut next = [0u32; LONGEST + 2];
        for word in &words {
            next[usize::from(word.length) + 1] += 1;
        }
        for length in 1..=LONGEST {
            next[length] = (next[length] + next[length - 1]) << 1;
        }
        for word in words.iter_mut().filter(|word| word.length > 0) {
            let number = &mut next[usize::from(word.length)];
            word.bits = (number.reverse_bits() >> (32 - word.length)) as u16;
            *number += 1;
        }
        Self(words)
    }

    /// The words, by rising symbol.
    pub fn words(&self) -> &[Word] {
        &self.0
    }

    /// The symbol of a code that has just one. It takes no bits.
    pub fn only_symbol(&self) -> Option<u16> {
        (self.0.len() == 1).then(|| self.0[0].symbol)
    }

    /// The length of the longest word.
    pub fn longest(&self) -> u32 {
        self.0.iter().map(|word| word.length).max().unwrap_or(0).into()
    }

    /// Appends the table: each symbol's gap from the last, and the change in length.
    pub fn write(&self, out: &mut Vec<u8>) {
        Packer::append(out, self.0.len() * MAX_GAMMA_BYTES, |bits| {
            let (mut symbol, mut length) = (0, 0);
            for word in &self.0 {
                bits.gamma(u64::from(word.symbol) - symbol);
                bits.signed(i64::from(word.length) - length);
                (symbol, length) = (u64::from(word.symbol) + 1, word.length.into());
            }
        });
    }

    /// Takes a table from `input`. It ends with the word that completes the code.
    pub fn read<S: Symbol>(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        const INVALID: Malformed = Malformed("a Huffman table is invalid");
        Unpacker::take(input, |bits| {
            let (mut symbol, mut length, mut space) = (0, 0, 1u32 << LONGEST);
            let mut words = Vec::new();
            while space > 0 {
                symbol += bits.gamma()?;
                length += bits.signed()?;
                if symbol >= S::ALPHABET as u64 || !(0..=S::MAX_LENGTH.into()).contains(&length) {
                    return Err(INVALID);
                }
                space = space.checked_sub(1 << (LONGEST - length as usize)).ok_or(INVALID)?;
                words.push(Word { symbol: symbol as u16, bits: 0, length: length as u8 });
                symbol += 1;
            }
            Ok(Self::canonical(words))
        })
    }
}

/// How many words have each length up to `limit`, for weights in rising order.
fn census(mut weights: Vec<u64>, limit: usize) -> [usize; LONGEST + 1] {
    // Huffman's merging, with two queues: the leaves, and the inner nodes in order of birth.
    let leaves = weights.len();
    let mut parents = vec![0; 2 * leaves - 1];
    let (mut leaf, mut inner) = (0, leaves);
    for node in leaves..parents.len() {
        let mut weight = 0;
        for _ in 0..2 {
            let take_leaf = leaf < leaves && (inner == node || weights[leaf] <= weights[inner]);
            let child = if take_leaf { &mut leaf } else { &mut inner };
            weight += weights[*child];
            parents[*child] = node;
            *child += 1;
        }
        weights.push(weight);
    }
    // A parent is born after its children, so walking backwards turns parents into depths.
    let mut depths = parents;
    for node in (0..depths.len() - 1).rev() {
        depths[node] = depths[depths[node]] + 1;
    }
    let mut census = [0; LONGEST + 1];
    for depth in &depths[..leaves] {
        census[limit.min(*depth)] += 1;
    }
    // Cutting words to the limit overfills the code space. Each round frees one longest word's
    // worth, by making it the sibling of the longest word that can still grow.
    let filled: usize = (0..=limit).map(|length| census[length] << (limit - length)).sum();
    for _ in 1 << limit..filled {
        let length = (1..limit).rfind(|&n| census[n] > 0).expect("the symbols fit the limit");
        census[length] -= 1;
        census[length + 1] += 2;
        census[limit] -= 1;
    }
    census
}
