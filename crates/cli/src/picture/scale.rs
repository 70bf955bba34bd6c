//! Where a value lies along an axis or a colour bar, and the round values that mark it.

/// A span below this share of its values is labelled by the distance from its start.
const NARROW_SPAN: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub min: f64,
    pub max: f64,
    pub log: bool,
}

/// The fraction of the scale at which a label stands, and its text.
pub type Tick = (f64, String);

impl Scale {
    /// The scale that just holds those of `values` that it can show, if there are any.
    pub fn around(values: impl IntoIterator<Item = f64>, log: bool) -> Option<Self> {
        let shown = values.into_iter().filter(|&value| value.is_finite() && (!log || value > 0.0));
        let (min, max) = shown.map(|v| (v, v)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(Self { min, max, log })
    }

    /// The linear scale that holds this one and has 0 in its middle.
    pub fn centred(self) -> Self {
        let max = self.max.abs().max(self.min.abs());
        Self { min: -max, max, log: false }
    }

    /// This scale with a margin of `share` at both ends.
    pub fn padded(self, share: f64) -> Self {
        let (min, max) = if self.log {
            let factor = 10f64.powf(share * (self.max.log10() - self.min.log10()));
            ((self.min / factor).max(f64::MIN_POSITIVE).min(self.min), self.max * factor)
        } else {
            let margin = share * self.max - share * self.min;
            (self.min - margin, self.max + margin)
        };
        Self { min: min.max(f64::MIN), max: max.min(f64::MAX), ..self }
    }

    /// From 0 at `min` to 1 at `max`, and no further. `None` if the value has no place.
    pub fn fraction(&self, value: f64) -> Option<f64> {
        if !value.is_finite() || (self.log && value <= 0.0) {
            return None;
        }
        let shrink = if (self.max - self.min).is_finite() { 1.0 } else { 0.5 };
        let warp = |value: f64| if self.log { value.log10() } else { value * shrink };
        let (start, span) = (warp(self.min), warp(self.max) - warp(self.min));
        Some(if span > 0.0 { ((warp(value) - start) / span).clamp(0.0, 1.0) } else { 0.5 })
    }

    /// What the labels leave out of each value, to stay short.
    pub fn offset(&self) -> Option<f64> {
        let span = self.max - self.min;
        (span > 0.0 && span < NARROW_SPAN * self.max.abs()).then_some(self.min)
    }

    /// Round values along the scale, about `most` at most.
    pub fn ticks(&self, most: usize) -> Vec<Tick> {
        let offset = self.offset().unwrap_or(0.0);
        let (min, max) = (self.min - offset, self.max - offset);
        let inside = |values: Vec<f64>| -> Vec<f64> {
            values.into_iter().filter(|value| (min..=max).contains(value)).collect()
        };
        let mut values = Vec::new();
        if self.log && offset == 0.0 {
            values = inside(decades(min, max, most));
        }
        if values.len() < 2 {
            values = inside(multiples(min, max, most));
        }
        if values.is_empty() {
            values = if min < max { vec![min, max] } else { vec![min] };
        }
        let plain = values.iter().all(|value| is_plain(*value));
        let tick = |value: f64| Some((self.fraction(value + offset)?, written(value, plain)));
        values.into_iter().filter_map(tick).collect()
    }
}

/// The number nearest to `digits` times ten to the `power`.
fn decimal(digits: i64, power: i32) -> f64 {
    format!("{digits}e{power}").parse().unwrap_or(f64::NAN)
}

/// The multiples of 1, 2 or 5 times a power of ten, from about `min` to about `max`.
fn multiples(min: f64, max: f64, most: usize) -> Vec<f64> {
    let least_step = max / most.max(2) as f64 - min / most.max(2) as f64;
    if !least_step.is_normal() {
        return Vec::new();
    }
    let power = least_step.log10().floor() as i32;
    let digit = [1, 2, 5].into_iter().find(|&d| decimal(d, power) >= least_step).unwrap_or(10);
    let step = decimal(digit, power);
    ((min / step) as i64..=(max / step) as i64 + 1).map(|n| decimal(n * digit, power)).collect()
}

/// Powers of ten, with their doubles and halves if there is room.
fn decades(min: f64, max: f64, most: usize) -> Vec<f64> {
    let count = max.log10() - min.log10();
    let digits: &[i64] = if 3.0 * count <= most as f64 { &[1, 2, 5] } else { &[1] };
    let stride = (count / most.max(2) as f64).ceil().max(1.0) as i32;
    let powers =
        (min.log10().floor() as i32..=max.log10().ceil() as i32).filter(|p| p % stride == 0);
    powers.flat_map(|power| digits.iter().map(move |&digit| decimal(digit, power))).collect()
}

fn is_plain(value: f64) -> bool {
    value == 0.0 || (1e-3..1e5).contains(&value.abs())
}

fn written(value: f64, plain: bool) -> String {
    let rounded = format!("{value:.4e}").parse().ok().filter(|v: &f64| v.is_finite());
    match rounded.unwrap_or(value) {
        0.0 => "0".into(),
        value if plain => format!("{value}"),
        value => format!("{value:e}"),
    }
}

/// A number in at most five digits.
pub fn short(value: f64) -> String {
    written(value, is_plain(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(min: f64, max: f64, log: bool) -> Vec<String> {
        Scale { min, max, log }.ticks(5).into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn labels_are_round() {
        assert_eq!(labels(-0.35, 0.61, false), ["-0.2", "0", "0.2", "0.4", "0.6"]);
        assert_eq!(labels(0.0, 3e-27, false), ["0", "1e-27", "2e-27", "3e-27"]);
        assert_eq!(labels(3e8, 2e12, true), ["1e9", "1e10", "1e11", "1e12"]);
        assert_eq!(labels(1.5, 30.0, true), ["2", "5", "10", "20"]);
        assert_eq!(labels(7.25, 7.25, false), ["7.25"]);
        assert_eq!(labels(1e6, 1e6 + 2.0, false), ["0", "0.5", "1", "1.5", "2"]);
    }

    #[test]
    fn any_range_has_a_few_rising_ticks() {
        let ends = [f64::MIN, -1.0, -5e-324, 0.0, 5e-324, 1e-300, 1.0, 1f64.next_up(), f64::MAX];
        let pairs = ends.iter().flat_map(|&a| ends.map(|b| [a, b]));
        for (pair, log) in pairs.flat_map(|pair| [(pair, false), (pair, true)]) {
            let Some(scale) = Scale::around(pair, log) else { continue };
            for scale in [scale, scale.padded(0.05), scale.centred()] {
                let at: Vec<_> = scale.ticks(5).into_iter().map(|tick| tick.0).collect();
                assert!((1..=7).contains(&at.len()) && at.is_sorted(), "{scale:?}: {at:?}");
                assert!(at.iter().all(|at| (0.0..=1.0).contains(at)), "{scale:?}: {at:?}");
            }
        }
    }
}
