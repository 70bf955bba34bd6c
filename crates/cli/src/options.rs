//! The flags that several commands share, and the library's types that they become.

use crate::failure::{Failure, Outcome};
use crate::terminal;
use amric::{Bound, CompressOptions, Covered, Engine, ParticleOrder, Preset, Ranks, Selection};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

/// A parser for one of the library's named choices.
pub fn choice<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    let find =
        move |word: String| all.iter().copied().find(|&one| name(one) == word).ok_or("unknown");
    PossibleValuesParser::new(all.iter().map(|&one| name(one))).try_map(find)
}

pub fn bound(kind: &'static str) -> impl Fn(&str) -> amric::Result<Bound> + Clone {
    move |size| format!("{kind}:{size}").parse()
}

/// Checks a flag's text by the library's parser, so that a mistake is shown beside its flag.
fn setting(key: &'static str) -> impl Fn(&str) -> amric::Result<Setting> + Clone {
    move |value| {
        CompressOptions::new(Bound::Lossless).set(key, value)?;
        Ok(Setting { key, value: value.into() })
    }
}

/// Like [`setting`], for a flag whose choices the help lists.
fn one_of<T>(
    key: &'static str,
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = Setting>
where
    T: Copy + Send + Sync + 'static,
{
    choice(all, name).map(move |one| Setting { key, value: name(one).into() })
}

/// One flag for [`CompressOptions::set`].
#[derive(Clone)]
struct Setting {
    key: &'static str,
    value: String,
}

#[derive(Args)]
#[group(multiple = true)]
#[command(next_help_heading = "Bound (choose one, or --pwrel with --rel, --abs or --floor)")]
struct BoundFlags {
    /// Every value within this fraction of its field's range
    #[arg(long, value_name = "X", allow_hyphen_values = true, value_parser = setting("rel"))]
    rel: Option<Setting>,
    /// Every value within this distance
    #[arg(long, value_name = "X", allow_hyphen_values = true, value_parser = setting("abs"))]
    #[arg(conflicts_with = "rel")]
    abs: Option<Setting>,
    /// Every value within this fraction of itself; zeros and signs are exact
    #[arg(long, value_name = "X", allow_hyphen_values = true, value_parser = setting("pwrel"))]
    pwrel: Option<Setting>,
    /// Or within this distance, if that is more; zeros and signs below it may change
    #[arg(long, value_name = "F", allow_hyphen_values = true, value_parser = setting("floor"))]
    #[arg(requires = "pwrel", conflicts_with_all = ["rel", "abs"])]
    floor: Option<Setting>,
    /// No bound on any one value, but each field's PSNR is at least this many dB
    #[arg(long, value_name = "DB", allow_hyphen_values = true, value_parser = setting("psnr"))]
    #[arg(conflicts_with_all = ["rel", "abs", "pwrel"])]
    psnr: Option<Setting>,
    /// No bound at all: every value takes this many bits
    #[arg(long, value_name = "BITS", allow_hyphen_values = true, value_parser = setting("rate"))]
    #[arg(conflicts_with_all = ["rel", "abs", "pwrel", "psnr"])]
    rate: Option<Setting>,
    /// Every bit kept
    #[arg(long, conflicts_with_all = ["rel", "abs", "pwrel", "psnr", "rate"])]
    lossless: bool,
}

/// How to code, apart from the bound of all fields.
#[derive(Args)]
#[command(next_help_heading = "Coding")]
pub struct DetailFlags {
    /// Another bound for the fields with this name or pattern, such as 'Y(*)=abs:1e-8'; or omit,
    /// to leave them out. May be repeated
    #[arg(long, value_name = "NAME=BOUND", value_parser = setting("field"))]
    field: Vec<Setting>,
    /// Keep a field's integral, spectrum, histogram or gradient within a share, such as
    /// density:integral=1e-6. May be repeated
    #[arg(long, value_name = "NAME:MEASURE=X", value_parser = setting("keep"))]
    keep: Vec<Setting>,
    /// A TOML file with any of these options, which flags override
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
    /// The codec [default: balanced, or fast with --device cuda]
    #[arg(long, value_parser = one_of("preset", Preset::ALL, Preset::name))]
    preset: Option<Setting>,
    /// Store coarse cells under a finer level, or restore them as its average, outside the bound
    /// [default: keep]
    #[arg(long, value_parser = one_of("covered", Covered::ALL, Covered::name))]
    covered: Option<Setting>,
    /// A bound for the extra MultiFabs with this path or pattern, such as 'raw_fields/*=rel:1e-4'.
    /// May be repeated [default: exact]
    #[arg(long, value_name = "PATH=BOUND", value_parser = setting("extra"))]
    extra: Vec<Setting>,
    /// The bound of positions: cells:X of the finest level's cell, or abs:X [default: exact]
    #[arg(long, value_name = "BOUND", value_parser = setting("positions"))]
    #[arg(help_heading = "Particles")]
    positions: Option<Setting>,
    /// The bound of the other reals but mass and weight, such as rel:1e-3 [default: exact]
    #[arg(long, value_name = "BOUND", value_parser = setting("particles"))]
    #[arg(help_heading = "Particles")]
    particles: Option<Setting>,
    /// Another bound for some components, such as 'DM/?vel=abs:1'. May be repeated
    #[arg(long, value_name = "SPECIES/NAME=BOUND", value_parser = setting("component"))]
    #[arg(help_heading = "Particles")]
    component: Vec<Setting>,
    /// Store the order of each grid's particles, or restore them by cpu and id [default: keep]
    #[arg(long, value_name = "ORDER", help_heading = "Particles")]
    #[arg(value_parser = one_of("particle-order", ParticleOrder::ALL, ParticleOrder::name))]
    particle_order: Option<Setting>,
}

impl DetailFlags {
    /// The options. Their bound is [`Bound::Omit`] unless their file has given them one.
    pub fn options(&self) -> Outcome<CompressOptions> {
        let mut options = CompressOptions::new(Bound::Omit);
        self.config.iter().try_for_each(|path| options.set("config", path))?;
        let single =
            [&self.preset, &self.covered, &self.positions, &self.particles, &self.particle_order];
        let repeated = [&self.field, &self.keep, &self.extra, &self.component];
        apply(&mut options, single.into_iter().flatten().chain(repeated.into_iter().flatten()))?;
        Ok(options)
    }
}

fn apply<'a>(
    options: &mut CompressOptions,
    mut all: impl Iterator<Item = &'a Setting>,
) -> amric::Result<()> {
    all.try_for_each(|Setting { key, value }| options.set(key, value))
}

#[derive(Args)]
pub struct CodingFlags {
    /// Archive a plotfile whose particle or extra files are cut short or missing, as it is
    #[arg(long)]
    allow_incomplete: bool,
    #[command(flatten)]
    bound: BoundFlags,
    #[command(flatten)]
    details: DetailFlags,
}

impl CodingFlags {
    pub fn options(&self) -> Outcome<CompressOptions> {
        let BoundFlags { rel, abs, pwrel, floor, psnr, rate, lossless } = &self.bound;
        let mut options = self.details.options()?;
        apply(&mut options, [rel, abs, pwrel, floor, psnr, rate].into_iter().flatten())?;
        if *lossless {
            options.bound = Bound::Lossless;
        } else if options.bound == Bound::Omit {
            let flags = "--rel X, --abs X, --pwrel X, --psnr DB, --rate BITS or --lossless";
            return Err(Failure::usage(format!("a bound is required: give {flags}")));
        }
        options.allow_incomplete |= self.allow_incomplete;
        Ok(options)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Resources")]
pub struct ThreadFlags {
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl ThreadFlags {
    pub fn count(&self) -> usize {
        self.threads.map_or(0, usize::from)
    }

    /// An engine on the CPU that an interrupt cancels.
    pub fn engine(&self) -> Outcome<Engine> {
        terminal::interruptible(Engine::cpu(self.count())?)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Device {
    Cpu,
    Cuda,
}

#[derive(Args)]
#[command(next_help_heading = "Resources")]
pub struct EngineFlags {
    /// Where chunks are coded. With the same --preset, the result is the same
    #[arg(long, default_value = "cpu")]
    device: Device,
    #[command(flatten)]
    threads: ThreadFlags,
}

impl EngineFlags {
    /// An engine that an interrupt cancels. `place` chooses among the node's GPUs.
    pub fn engine(&self, place: usize) -> Outcome<Engine> {
        self.with_threads(place, self.threads.count())
    }

    /// Collective: an engine for each rank, with its share of the node's cores and GPUs.
    pub fn engine_of(&self, ranks: &Ranks) -> Outcome<Engine> {
        let threads = self.threads.threads.map_or_else(|| ranks.threads(), usize::from);
        crate::mpi::agree(ranks, self.with_threads(ranks.place_on_node(), threads))
    }

    fn with_threads(&self, place: usize, threads: usize) -> Outcome<Engine> {
        terminal::interruptible(match self.device {
            Device::Cpu => Engine::cpu(threads)?,
            Device::Cuda => Engine::cuda(place, threads)?,
        })
    }
}

#[derive(Args)]
pub struct SelectionFlags {
    /// Only these fields, separated by commas. May be repeated
    #[arg(long, value_name = "A,B")]
    fields: Vec<String>,
    /// Only the levels up to this one
    #[arg(long, value_name = "L")]
    max_level: Option<usize>,
}

impl SelectionFlags {
    /// The selection among `known` fields, whose own names may hold commas.
    pub fn selection(&self, known: &[String]) -> Selection {
        let mut selection = Selection::default();
        let names = self.fields.iter().flat_map(|list| split_names(list, known));
        selection.fields = (!self.fields.is_empty()).then(|| names.collect());
        selection.max_level = self.max_level;
        selection
    }
}

/// Cuts a list at its commas, except those inside a known name.
pub fn split_names(list: &str, known: &[String]) -> Vec<String> {
    let (words, mut names): (Vec<_>, _) = (list.split(',').collect(), Vec::new());
    let mut rest = &words[..];
    while !rest.is_empty() {
        let length = (1..=rest.len()).rfind(|&n| known.contains(&rest[..n].join(","))).unwrap_or(1);
        names.push(rest[..length].join(","));
        rest = &rest[length..];
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_may_hold_commas() {
        let known = ["a".to_owned(), "f(x,y)".to_owned()];
        assert_eq!(split_names("a,f(x,y),b", &known), ["a", "f(x,y)", "b"]);
    }
}
