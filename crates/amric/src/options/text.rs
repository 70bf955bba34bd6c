//! Options as text: the one parser behind the command line, C, Python and AMReX's inputs file.

use super::compress::{CompressOptions, ParticleOrder, checked_parity};
use super::config;
use crate::bound::{Bound, Terms};
use crate::error::{Error, Result};
use crate::science::Need;
use amric_kernels::{Covered, Preset};
use std::path::Path;

/// The keys that [`CompressOptions::set`] takes.
const KEYS: &str = "rel, abs, pwrel, floor, psnr, rate, lossless, bound, field, keep, preset, covered, \
    positions, particles, component, particle-order, extra, config, parity, verify, \
    force, allow-incomplete";

impl CompressOptions {
    /// Sets an option from text. The `key` is the command line's flag without its dashes, and may
    /// have `_` for `-`; the key `bound` takes a whole [`Bound`]. A flag that takes no value is
    /// given `true` or `false`, and one that may be repeated adds an entry each time. The first
    /// of `rel`, `abs`, `pwrel` and the like replaces the bound, and later ones are added to it.
    /// Set `config` first, since what follows overrides its file.
    ///
    /// ```
    /// use amric::{Bound, CompressOptions};
    ///
    /// let mut options = CompressOptions::new(Bound::Lossless);
    /// options.set("rel", "1e-3")?;
    /// options.set("field", "Y(*)=abs:1e-8")?;
    /// assert_eq!(options.bound, Bound::Rel(1e-3));
    /// # Ok::<(), amric::Error>(())
    /// ```
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key.replace('_', "-").as_str() {
            kind @ ("rel" | "abs" | "pwrel" | "floor" | "psnr" | "rate") => {
                self.add_term(kind, value)?
            }
            "keep" => self.needs.push(named_need(value)?),
            "config" => self.configure(value.as_ref())?,
            "lossless" if switch(value)? => self.replace_bound(Bound::Lossless),
            "lossless" => {}
            "bound" => self.replace_bound(value.parse()?),
            "field" => self.fields.push(named_bound(value)?),
            "preset" => self.preset = Some(choice(Preset::ALL, Preset::name, value)?),
            "covered" => self.covered = choice(Covered::ALL, Covered::name, value)?,
            "positions" => self.positions = value.parse()?,
            "particles" => self.particles = value.parse()?,
            "component" => self.components.push(named_bound(value)?),
            "particle-order" => {
                self.particle_order = choice(ParticleOrder::ALL, ParticleOrder::name, value)?;
            }
            "extra" => self.extras.push(named_bound(value)?),
            "parity" => self.parity = parity(value)?,
            "verify" => self.verify = switch(value)?,
            "force" => self.force = switch(value)?,
            "allow-incomplete" => self.allow_incomplete = switch(value)?,
            _ => {
                return Err(Error::usage(format!("there is no option {key:?}; there are {KEYS}")));
            }
        }
        Ok(())
    }

    /// A floor may come before its `pwrel`, so it makes a mistake only if it is still alone when the
    /// options are used.
    fn add_term(&mut self, kind: &str, size: &str) -> Result<()> {
        let mut terms = self.terms.clone();
        terms.add(kind, size)?;
        match terms.bound() {
            Err(_) if kind == "floor" => {}
            bound => self.bound = bound?.unwrap_or(self.bound),
        }
        self.terms = terms;
        Ok(())
    }

    fn configure(&mut self, path: &Path) -> Result<()> {
        self.terms = Terms::default();
        for (key, value) in config::read(path)? {
            if ["config", "force"].contains(&key.as_str()) {
                return Err(config::about(path, format_args!("{key} cannot be given in a file")));
            }
            self.set(&key, &value).map_err(|why| config::about(path, why))?;
        }
        std::mem::take(&mut self.terms).bound().map(drop).map_err(|why| config::about(path, why))
    }

    /// The options that decide what is stored and are not at their default, as flags.
    pub(crate) fn flags(&self) -> String {
        let terms = self.bound.to_string();
        let mut flags: Vec<_> = terms.split(',').map(|term| term.replace(':', " ")).collect();
        let named =
            [("field", &self.fields), ("extra", &self.extras), ("component", &self.components)];
        for (key, list) in named {
            flags.extend(list.iter().map(|(pattern, bound)| format!("{key} {pattern}={bound}")));
        }
        let keep = |(pattern, need): &(String, Need)| {
            format!("keep {pattern}:{}={:e}", need.measure.name(), need.limit)
        };
        flags.extend(self.needs.iter().map(keep));
        for (key, bound) in [("positions", self.positions), ("particles", self.particles)] {
            flags.extend((bound != Bound::Lossless).then(|| format!("{key} {bound}")));
        }
        flags.extend(
            (self.particle_order == ParticleOrder::Drop).then(|| "particle-order drop".into()),
        );
        flags.extend((self.covered == Covered::Drop).then(|| "covered drop".into()));
        format!("--{}", flags.join(" --"))
    }

    fn replace_bound(&mut self, bound: Bound) {
        self.bound = bound;
        self.terms = Terms::default();
    }
}

/// `PATTERN=BOUND`. A name may hold `=`, and a bound does not.
fn named_bound(text: &str) -> Result<(String, Bound)> {
    let advice = || Error::usage(format!("write {text:?} as NAME=rel:1e-3"));
    let (pattern, bound) = text.rsplit_once('=').ok_or_else(advice)?;
    Ok((pattern.into(), bound.parse()?))
}

/// `PATTERN:MEASURE=X`. A name may hold `:`, and a need does not.
fn named_need(text: &str) -> Result<(String, Need)> {
    let advice = || Error::usage(format!("write {text:?} as NAME:integral=1e-6"));
    let (pattern, need) = text.rsplit_once(':').ok_or_else(advice)?;
    Ok((pattern.into(), need.parse()?))
}

/// `X%`. A bare number could mean a share as well, so it is refused.
fn parity(text: &str) -> Result<f64> {
    let percent = text.trim().strip_suffix('%').and_then(|number| number.trim().parse().ok());
    checked_parity(percent.unwrap_or(f64::NAN) / 100.0)
}

fn switch(word: &str) -> Result<bool> {
    match word {
        "true" | "yes" | "1" => Ok(true),
        "false" | "no" | "0" => Ok(false),
        _ => Err(Error::usage(format!("{word:?} is not true or false"))),
    }
}

fn choice<T: Copy>(all: &[T], name: fn(T) -> &'static str, word: &str) -> Result<T> {
    all.iter().copied().find(|&one| name(one) == word).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|&one| name(one)).collect();
        Error::usage(format!("{word:?} is not one of {}", names.join(", ")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_hold_an_equals_sign() {
        assert_eq!(named_bound("E=mc2=abs:1").unwrap(), ("E=mc2".into(), Bound::Abs(1.0)));
    }

    #[test]
    fn an_unknown_key_is_named() {
        let error = CompressOptions::new(Bound::Lossless).set("presett", "fast").unwrap_err();
        assert!(error.to_string().starts_with("there is no option \"presett\""));
    }
}
