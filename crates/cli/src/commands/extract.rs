//! `amric extract`.

use crate::failure::{Failure, Outcome};
use crate::options::ThreadFlags;
use crate::report::say;
use amric::internal::Staging;
use amric::{Dataset, Hierarchy, IndexBox, Level, Mesh, Particles, Precision, Real};
use std::array::from_fn;
use std::io::Write;
use std::path::PathBuf;

/// Write one field, or one component of particles, as a NumPy array
///
/// Only the chunks that it touches are decoded. A field has the axes z, y, x. Without --box or --lo
/// and --hi it takes the level's whole domain, where cells that no box of the level holds are NaN,
/// unless --covering-grid is given. A component is one column: of a grid, of the particles of all
/// levels in a region, or of all particles.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub struct Extract {
    /// An archive or a plotfile
    input: PathBuf,
    /// The .npy file to write
    #[arg(short, long)]
    output: PathBuf,
    /// The field's name
    #[arg(long, value_name = "NAME", group = "what")]
    field: Option<String>,
    /// Read an extra MultiFab, such as raw_fields/Level_0/Ex_aux [default field: component_0]
    #[arg(long, value_name = "PATH", group = "what")]
    extra: Option<String>,
    /// A component of particles, such as DM/xvel
    #[arg(long, value_name = "SPECIES/NAME", group = "what")]
    #[arg(conflicts_with_all = ["field", "extra", "covering_grid"])]
    component: Option<String>,
    /// The level
    #[arg(long, value_name = "L", default_value_t = 0)]
    level: usize,
    /// One box of the level, with its ghost cells, or one grid of particles, by its number
    #[arg(long = "box", visible_alias = "grid", value_name = "N", conflicts_with = "lo")]
    box_index: Option<usize>,
    /// The region's first cell, in the level's indices
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(requires = "hi")]
    lo: Vec<i32>,
    /// The region's last cell
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(requires = "lo")]
    hi: Vec<i32>,
    /// For particles, the lower corner of a region as a position, instead of --lo
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(requires = "max", conflicts_with_all = ["field", "extra", "box_index", "lo"])]
    min: Vec<f64>,
    /// Its upper corner, which is outside it
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(requires = "min", conflicts_with_all = ["field", "extra", "box_index", "lo"])]
    max: Vec<f64>,
    /// Fill the cells that the level lacks from the coarser levels
    #[arg(long, conflicts_with = "box_index")]
    covering_grid: bool,
    /// Replace an existing file
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    threads: ThreadFlags,
}

impl Extract {
    pub fn run(self) -> Outcome {
        let dataset = Dataset::open(&self.input)?;
        if let Some(name) = &self.component {
            return self.extract_component(&dataset, name);
        }
        let mesh = match &self.extra {
            Some(name) => extra_mesh(&dataset, name)?,
            None => dataset.mesh(),
        };
        let mesh = mesh.with_threads(self.threads.count());
        let coarsest = if self.covering_grid { 0 } else { self.level };
        let used = mesh.hierarchy().levels.get(coarsest..=self.level).unwrap_or_default();
        if used.iter().all(|level| level.precision == Precision::F32) {
            self.extract_field::<f32>(&mesh)
        } else {
            self.extract_field::<f64>(&mesh)
        }
    }

    fn extract_field<T: Real>(&self, mesh: &Mesh<'_>) -> Outcome {
        let field = mesh.field(self.field.as_deref().unwrap_or("component_0"))?;
        let (hierarchy, level) = (mesh.hierarchy(), self.level);
        let array = match self.box_index {
            Some(index) => mesh.read_box::<T>(field, level, index)?,
            None if self.covering_grid => {
                mesh.read_covering_grid(field, level, self.cells(hierarchy)?)?
            }
            None => mesh.read_region(field, level, self.cells(hierarchy)?)?,
        };
        let shape = array.shape()[3 - hierarchy.dims..].to_vec();
        self.save('f', &shape, &array.into_raw_vec_and_offset().0)
    }

    fn extract_component(&self, dataset: &Dataset, name: &str) -> Outcome {
        let (particles, component) = find_component(dataset, name)?;
        let (particles, wanted) = (particles.with_threads(self.threads.count()), [component]);
        let columns = if let Some(grid) = self.box_index {
            particles.read_grid(&wanted, self.level, grid)?
        } else if !self.min.is_empty() {
            let dims = particles.position().len();
            particles.read_region(&wanted, point(&self.min, dims)?, point(&self.max, dims)?)?
        } else if !self.lo.is_empty() {
            let [lo, hi] = self.corners(dataset.mesh().hierarchy())?;
            particles.read_region(&wanted, lo, hi)?
        } else {
            particles.read_all(&wanted)?
        };
        let (column, shape) = (&columns[0], [columns[0].len()]);
        // The library has widened each value, so narrowing it is exact.
        if component < particles.position().start {
            self.save('i', &shape, &column.iter().map(|&value| value as i32).collect::<Vec<_>>())
        } else if particles.precision() == Precision::F32 {
            self.save('f', &shape, &column.iter().map(|&value| value as f32).collect::<Vec<_>>())
        } else {
            self.save('f', &shape, column)
        }
    }

    fn level<'a>(&self, hierarchy: &'a Hierarchy) -> Outcome<&'a Level> {
        let (level, count) = (self.level, hierarchy.levels.len());
        let missing = || Failure::usage(format!("there is no level {level} among {count}"));
        hierarchy.levels.get(level).ok_or_else(missing)
    }

    /// The cells from `--lo` to `--hi`, or the level's domain.
    fn cells(&self, hierarchy: &Hierarchy) -> Outcome<IndexBox> {
        let level = self.level(hierarchy)?;
        if self.lo.is_empty() {
            let hi = from_fn(|a| level.domain.hi[a] + i64::from(level.nodal[a]));
            return Ok(IndexBox { hi, ..level.domain });
        }
        let cell = |given| point(given, hierarchy.dims).map(|cell: [i32; 3]| cell.map(i64::from));
        Ok(IndexBox::new(cell(&self.lo)?, cell(&self.hi)?))
    }

    /// The positions of the lower and the upper corner of those cells.
    fn corners(&self, hierarchy: &Hierarchy) -> Outcome<[[f64; 3]; 2]> {
        if hierarchy.levels[0].boxes.is_empty() {
            return Err(Failure::usage(
                "there is no mesh whose cells --lo could count; use --min and --max",
            ));
        }
        let (level, cells) = (self.level(hierarchy)?, self.cells(hierarchy)?);
        let face = |a: usize, index: i64| {
            hierarchy.prob_lo[a] + (index - level.domain.lo[a]) as f64 * level.cell_size[a]
        };
        Ok([from_fn(|a| face(a, cells.lo[a])), from_fn(|a| face(a, cells.hi[a] + 1))])
    }

    /// `kind` is NumPy's letter for the type.
    fn save<T: bytemuck::Pod>(&self, kind: char, shape: &[usize], values: &[T]) -> Outcome {
        Staging::write_file(&self.output, Some(&self.input), self.force, |file| {
            file.write_all(&npy_header(kind, size_of::<T>(), shape))?;
            file.write_all(bytemuck::cast_slice(values))
        })?;
        say(&[format!("{}: shape {shape:?}", self.output.display())])
    }
}

fn point<T: Copy + Default>(given: &[T], dims: usize) -> Outcome<[T; 3]> {
    if given.len() != dims {
        let advice = format!("each corner of a region takes {dims} indices or coordinates here");
        return Err(Failure::usage(advice));
    }
    Ok(from_fn(|a| given.get(a).copied().unwrap_or_default()))
}

fn extra_mesh<'a>(dataset: &'a Dataset, name: &str) -> Outcome<Mesh<'a>> {
    let all = dataset.extra_meshes();
    let names: Vec<_> = all.iter().map(Mesh::name).collect();
    let missing = || Failure::usage(format!("there is no extra MultiFab {name:?} among {names:?}"));
    all.into_iter().find(|mesh| mesh.name() == name).ok_or_else(missing)
}

/// The species and the component that `SPECIES/NAME` stands for. Either name may hold a slash.
fn find_component<'a>(dataset: &'a Dataset, name: &str) -> Outcome<(Particles<'a>, usize)> {
    let all = dataset.particles();
    let split = |&particles: &Particles<'a>| {
        Some((particles, name.strip_prefix(particles.name())?.strip_prefix('/')?))
    };
    let Some((particles, component)) =
        all.iter().filter_map(split).min_by_key(|(_, rest)| rest.len())
    else {
        let names: Vec<_> = all.iter().map(Particles::name).collect();
        let advice = format!("{name:?} is not SPECIES/NAME for any of the species {names:?}");
        return Err(Failure::usage(advice));
    };
    Ok((particles, particles.component(component)?))
}

/// The start of a file in version 1 of NumPy's format, padded so that the values are aligned.
fn npy_header(kind: char, width: usize, shape: &[usize]) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    const TEXT_BYTES: u16 = 192 - 10;
    let shape: String = shape.iter().map(|side| format!("{side},")).collect();
    let text = format!("{{'descr': '<{kind}{width}', 'fortran_order': False, 'shape': ({shape})}}");
    let text = format!("{text:0$}\n", usize::from(TEXT_BYTES) - 1);
    [MAGIC, &TEXT_BYTES.to_le_bytes(), text.as_bytes()].concat()
}
