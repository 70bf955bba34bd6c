//! Recognizes the archive that an earlier command made of a plotfile, and keeps it from being
//! replaced by one that holds less.

use super::damage::parity_info;
use super::sample::{Sample, sample};
use super::verify::{compare, difference, misfit};
use crate::archive::Archive;
use crate::bound::Bound;
use crate::error::{Error, ErrorKind, Result};
use crate::options::{CompressOptions, Format, ParticleOrder, Request};
use crate::pipeline::{Record, Workers};
use crate::ranks::{Ranks, Turn};
use crate::source::Plotfile;
use amric_archive::format::Origin;
use amric_kernels::Covered;
use amric_plotfile::{DifferenceKind, Run};
use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

/// A quick check reads every block of side bytes that holds a shorter stretch of a file than this.
const SMALL_FILE_BYTES: u64 = 1 << 20;

impl Archive {
    /// Whether this looks like the result of compressing `plotfile` with `options`: the same bounds,
    /// geometry, text, file names and sizes, the same small side files, and a sample of every field
    /// on every level and of the particles within its bound. It is a quick check; only
    /// [`Engine::verify`](crate::Engine::verify) is certain.
    pub fn matches(&self, plotfile: &Plotfile, options: &CompressOptions) -> Result<bool> {
        let workers = Workers::cpu(1)?;
        workers.install(|| {
            Ok(quick_check(&workers, &Ranks::alone(), plotfile, self, options)?.is_none())
        })
    }
}

/// Collective: fails, and says what to do, unless `archive` is that of `input` with these options.
pub fn check_done(
    workers: &Workers,
    ranks: &Ranks,
    input: &Plotfile,
    archive: &Archive,
    options: &CompressOptions,
) -> Result<()> {
    let refusal = |problem: String| Error::about(ErrorKind::Exists, archive.path(), problem);
    let refuse = |fault: Option<String>| {
        let advice = "--force replaces it, and what it holds is lost";
        ranks.first(workers, || input.check_unchanged())?;
        ranks.agree(fault.map_or(Ok(()), |it| Err(refusal(format!("exists, but {it}; {advice}")))))
    };
    ranks.first(workers, || check_holds_no_more(workers, input, archive))?;
    refuse(quick_check(workers, ranks, input, archive, options)?)?;
    if options.verify {
        refuse(compare(workers, ranks, Some(input), archive)?.first_fault())?;
    }
    let check_parity = || {
        if options.parity > 0.0 && parity_info(archive.path())?.is_none() {
            return Err(refusal("exists, but has no parity; `amric protect` adds it".into()));
        }
        Ok(())
    };
    ranks.first(workers, check_parity).map(drop)
}

/// Fails if `output` is an archive of `input` that holds something which `input` no longer does.
pub fn check_nothing_lost(workers: &Workers, input: &Plotfile, output: &Path) -> Result<()> {
    if output.is_symlink() {
        return Ok(());
    }
    match Archive::open(output).and_then(|archive| check_holds_no_more(workers, input, &archive)) {
        Err(error) if matches!(error.kind(), ErrorKind::Exists | ErrorKind::Interrupted) => {
            Err(error)
        }
        // What cannot be read is no copy of anything.
        _ => Ok(()),
    }
}

/// The error for an archive that holds `what`, which its input lacks.
pub fn would_lose(archive: &Archive, input: &Plotfile, what: impl Display) -> Error {
    let input = input.path().display();
    let problem = format!(
        "holds {what}, which {input} lacks; it may be the only copy, so it is never replaced: \
         keep it, or move it away first"
    );
    Error::about(ErrorKind::Exists, archive.path(), problem)
}

fn check_holds_no_more(workers: &Workers, input: &Plotfile, archive: &Archive) -> Result<()> {
    match first_only_in(archive, input)? {
        Some(what) if sample(workers, Turn::ALWAYS, input, archive)? == Sample::Agrees => {
            Err(would_lose(archive, input, what))
        }
        _ => Ok(()),
    }
}

/// A field, level or file that only the archive has. It may be the archive of another plotfile.
fn first_only_in(archive: &Archive, input: &Plotfile) -> Result<Option<String>> {
    let (stored, own) = (archive.hierarchy(), input.hierarchy());
    if let Some(field) = stored.fields.iter().find(|field| !own.fields.contains(field)) {
        return Ok(Some(format!("the field {field:?}")));
    } else if stored.levels.iter().skip(own.levels.len()).any(|level| !level.boxes.is_empty()) {
        return Ok(Some(format!("level {}", own.levels.len())));
    }
    let (root, outline) = (input.path(), archive.index.outline());
    let is_gone = |path: &Path| path.symlink_metadata().is_err();
    let Origin::Folder(recipe) = archive.origin()? else {
        let mut names = outline.species.iter().map(|species| &species.name);
        return Ok(names.find(|name| is_gone(&root.join(name))).cloned());
    };
    // The mesh is whole, so it has lost nothing if it lies in other files now.
    let places = recipe.places(root);
    let mut of_mesh = HashSet::new();
    if outline.main.is_some() {
        let data = places.meshes[0].levels.iter().flat_map(|level| &level.boxes);
        let files: HashSet<_> = data.map(|place| place.file).chain(recipe.index_files(0)).collect();
        of_mesh.extend(files.into_iter().flat_map(|file| places.files.path(file).ancestors()));
    }
    let header = root.join("Header");
    let mut paths = (0..places.files.count()).map(|file| places.files.path(file));
    let gone = paths.find(|path| !of_mesh.contains(path) && *path != header && is_gone(path));
    Ok(gone.map(|path| path.strip_prefix(root).unwrap_or(path).display().to_string()))
}

/// Collective: why `archive` is not what compressing `input` gives, if this rank's part of a quick
/// look shows it.
fn quick_check(
    workers: &Workers,
    ranks: &Ranks,
    input: &Plotfile,
    archive: &Archive,
    options: &CompressOptions,
) -> Result<Option<String>> {
    let open = || Ok((input.without(&archive.index.omitted)?, archive.origin()?));
    let (kept, origin) = ranks.each(workers, open)?;
    let (input, turn) = (kept.as_ref().unwrap_or(input), ranks.turn());
    let fault = ranks.first(workers, || other_shape(input, archive, &origin))?.flatten();
    if ranks.broadcast_flag(fault.is_some()) {
        return Ok(fault);
    }
    ranks.each(workers, || {
        Ok(if let Some(file) = changed_small_file(turn, input, archive, &origin)? {
            Some(format!("{} is not as it was when the archive was made", file.display()))
        } else if let Sample::Differs(what) = sample(workers, turn, input, archive)? {
            Some(format!("it holds other values of {what} than {}", input.path().display()))
        } else {
            let alike = has_options(input, archive, options)?;
            (!alike).then(|| "it was made with other options".into())
        })
    })
}

/// How the two differ in their boxes, text, or the names and sizes of their files.
fn other_shape(input: &Plotfile, archive: &Archive, origin: &Origin) -> Result<Option<String>> {
    let other_format = (Format::of(origin) != Some(input.format())).then_some("formats");
    if let Some(what) = misfit(input.hierarchy(), archive.hierarchy()).or(other_format) {
        let name = input.path().display();
        return Ok(Some(format!("it was not made from {name}: their {what} differ")));
    }
    Ok(difference(input, archive, origin)?.map(|difference| match difference.kind {
        DifferenceKind::OnlyInRecipe => {
            format!("it holds {}, which the input lacks", difference.path.display())
        }
        DifferenceKind::OnlyInFolder | DifferenceKind::Changed => difference.to_string(),
    }))
}

fn changed_small_file<'a>(
    turn: Turn,
    input: &'a Plotfile,
    archive: &Archive,
    origin: &Origin,
) -> Result<Option<&'a Path>> {
    let side = origin.side();
    for block in turn.of(0..side.blocks()) {
        let runs = side.runs(block);
        if runs.iter().any(|run| run.extent.length < SMALL_FILE_BYTES) {
            let stored = archive.store.side_block(side, block)?;
            let mut bytes = vec![0; stored.len()];
            input.files().read(&runs, &mut bytes)?;
            let differs = |run: &&Run| bytes[run.span()] != stored[run.span()];
            if let Some(run) = runs.iter().find(differs) {
                return Ok(Some(input.file_name(run.extent.file)));
            }
        }
    }
    Ok(None)
}

/// Whether the options ask of each field and component what the archive's did.
fn has_options(input: &Plotfile, archive: &Archive, options: &CompressOptions) -> Result<bool> {
    let (index, own) = (&archive.index, &archive.contents.index);
    if options.preset.is_some_and(|preset| preset.name() != own.preset) {
        return Ok(false);
    } else if index.provenance.as_ref().is_some_and(|made| made.options == options.flags()) {
        return Ok(true);
    }
    let bounds = |records: &[Record]| records.iter().map(|record| record.bound).collect::<Vec<_>>();
    let fields = options.requests(&[&own.hierarchy.fields[..], &index.omitted].concat())?;
    let (kept, omitted) = fields.split_at(own.fields.len());
    let is_met = |(asked, stored): (&Request, &Record)| {
        let needs = asked.needs.iter().map(|need| (need.measure.name(), need.limit));
        asked.bound == stored.bound
            && needs.eq(stored.needs.iter().map(|need| (&need.measure[..], need.limit)))
    };
    let species = options.species_requests(&index.outline().species, true)?;
    let names: Vec<_> = input.extras().iter().map(|extra| extra.name.clone()).collect();
    let extras: Vec<_> = names.iter().zip(options.extra_bounds(&names)?).collect();
    Ok(kept.iter().zip(&own.fields).all(is_met)
        && omitted.iter().all(|asked| asked.bound == Bound::Omit)
        && (options.covered == Covered::Drop) == own.dropped
        && species.iter().zip(&index.species).all(|(asked, stored)| {
            asked.bounds == bounds(&stored.columns)
                && (asked.order == ParticleOrder::Keep) == stored.order_kept
        })
        && index.meshes[1..].iter().all(|mesh| {
            mesh.fields.iter().all(|field| extras.contains(&(&mesh.name, field.bound)))
        }))
}
