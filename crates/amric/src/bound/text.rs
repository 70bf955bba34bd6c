//! From text to a bound.

use super::kinds::{Bound, check_size};
use crate::error::{Error, Result};
use std::collections::BTreeMap;
use std::str::FromStr;

/// The terms of a bound, such as `rel:1e-3`, which may come one by one and in any order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Terms(BTreeMap<String, f64>);

impl Terms {
    /// Adds a term, or gives the one of its `kind` another size.
    pub fn add(&mut self, kind: &str, size: &str) -> Result<()> {
        let number = size.trim().parse();
        let size = number.map_err(|_| Error::usage(format!("{size:?} is not a number")))?;
        check_size(size)?;
        self.0.insert(kind.trim().into(), size);
        Ok(())
    }

    /// The bound that they make together; `None` if there are none.
    pub fn bound(&self) -> Result<Option<Bound>> {
        let terms: Vec<_> = self.0.iter().map(|(kind, &size)| (kind.as_str(), size)).collect();
        // They are in the order of the alphabet.
        let bound = match terms[..] {
            [] => return Ok(None),
            [("rel", share)] => Bound::Rel(share),
            [("abs", distance)] => Bound::Abs(distance),
            [("pwrel", share)] => Bound::PwRel(share),
            [("pwrel", pwrel), ("rel", rel)] => Bound::RelAndPwRel { rel, pwrel },
            [("abs", abs), ("pwrel", pwrel)] => Bound::AbsAndPwRel { abs, pwrel },
            [("floor", floor), ("pwrel", pwrel)] => Bound::PwRelWithFloor { pwrel, floor },
            [("psnr", decibels)] => Bound::Psnr(decibels),
            [("rms", limit)] => Bound::Rms(limit),
            [("rate", bits)] => Bound::Rate(bits),
            [("cells", share)] => Bound::Cells(share),
            _ => {
                let kinds: Vec<_> = terms.iter().map(|(kind, _)| *kind).collect();
                return Err(no_bound(&kinds.join(" with ")));
            }
        };
        bound.checked().map(Some)
    }
}

fn no_bound(text: &str) -> Error {
    Error::usage(format!(
        "{text:?} is not rel:X, abs:X, pwrel:X or lossless; nor rel:X,pwrel:Y, abs:X,pwrel:Y, \
         pwrel:Y,floor:F, psnr:DB or rate:BITS"
    ))
}

impl FromStr for Bound {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim() {
            "lossless" => return Ok(Self::Lossless),
            "omit" => return Ok(Self::Omit),
            _ => {}
        }
        let mut terms = Terms::default();
        for (before, term) in text.split(',').enumerate() {
            let (kind, size) = term.split_once(':').ok_or_else(|| no_bound(text))?;
            terms.add(kind, size)?;
            if terms.0.len() == before {
                return Err(Error::usage(format!("{text:?} gives {kind} twice")));
            }
        }
        terms.bound()?.ok_or_else(|| no_bound(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bound_is_its_own_text() {
        let texts = "rel:1e-3 abs:5e-1 pwrel:1e-2 lossless rel:1e-3,pwrel:1e-1 abs:2e0,pwrel:1e-1 \
                     pwrel:1e-2,floor:1e-9 psnr:66.5 rms:1e-3 rate:2.5 cells:1e-2 omit";
        for text in texts.split(' ') {
            assert_eq!(text.parse::<Bound>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn terms_that_make_no_bound_are_refused() {
        for text in ["", "floor:1", "rel:1,abs:1", "rel:1,rel:2", "rate:0", "rel:nan", "real:1"] {
            assert!(text.parse::<Bound>().is_err(), "{text}");
        }
    }
}
