//! Particle folders of every variant, written without the crate's help.

use amric_core::{Identity, Precision};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// A seeded generator.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    pub fn toss(&mut self) -> bool {
        self.below(2) == 1
    }
}

/// The first lines that AMReX and BoxLib have written.
pub const VERSIONS: [&str; 7] = [
    "Version_Two_Dot_Zero_single",
    "Version_Two_Dot_Zero_double",
    "Version_Two_Dot_One_single",
    "Version_Two_Dot_One_double",
    "Version_One_Dot_One_single",
    "Version_One_Dot_One_double",
    "Version_One_Dot_Zero",
];

/// What is special about a folder. All else is left to the dice.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub version: &'static str,
    pub flag: bool,
    pub has_integers: bool,
    pub big_endian: bool,
}

/// What was written.
pub struct Made {
    pub dims: usize,
    pub integer_columns: usize,
    pub real_columns: usize,
    pub has_boxes: bool,
    pub counts: Vec<Vec<u64>>,
    /// The bytes of each grid, level after level.
    pub grids: Vec<Vec<u8>>,
    /// The bytes that are neither particles nor their description.
    pub other_bytes: u64,
}

impl Variant {
    pub fn precision(&self) -> Precision {
        if self.version.ends_with("single") { Precision::F32 } else { Precision::F64 }
    }

    pub fn identity(&self) -> Identity {
        match self.version.contains("Two_Dot_One") {
            _ if !self.has_integers => Identity::Absent,
            true => Identity::Packed,
            false => Identity::Plain,
        }
    }

    /// Writes a species into the new folder `root`. Its first grid has particles.
    pub fn write(&self, root: &Path, dice: &mut Dice) -> Made {
        let boxlib = self.version.starts_with("Version_One");
        let dims = 1 + dice.below(3);
        let reals = dice.below(4);
        let integers = if boxlib { dims } else { dice.below(3) };
        let mut header = format!("{}\n{dims}\n{reals}\n", self.version);
        if !boxlib {
            header += &"a name / twice\n".repeat(reals);
            header += &format!("{integers}\n{}{}\n", "n\n".repeat(integers), u8::from(self.flag));
        }
        let mut counts = Vec::new();
        for _ in 0..=dice.below(3) {
            let most = [1, 40, 40][dice.below(3)];
            let level = (0..=dice.below(6)).map(|_| (dice.below(most) * dice.below(2)) as u64);
            counts.push(level.collect::<Vec<_>>());
        }
        counts[0][0] += 1;
        let total: u64 = counts.iter().flatten().sum();
        header += &format!("{total}\n{}\n{}\n", 1u64 << 35, counts.len() - 1);
        header.extend(counts.iter().map(|level| format!("{}\n", level.len())));
        let mut made = Made {
            dims,
            integer_columns: if self.has_integers { 2 + integers } else { 0 },
            real_columns: dims + reals,
            has_boxes: dice.toss(),
            counts,
            grids: Vec::new(),
            other_bytes: 0,
        };
        fs::create_dir_all(root).unwrap();
        for level in 0..made.counts.len() {
            header +=
                &self.write_level(&root.join(format!("Level_{level}")), level, &mut made, dice);
        }
        let ending = ["\n", "\n", "\r\n"][dice.below(3)];
        fs::write(root.join("Header"), header.replace('\n', ending) + "more").unwrap();
        fs::write(root.join("precision"), "FLOAT\n").unwrap();
        made.other_bytes += 10;
        made
    }

    /// Returns the level's lines of `Header`.
    fn write_level(&self, folder: &Path, level: usize, made: &mut Made, dice: &mut Dice) -> String {
        let counts = made.counts[level].clone();
        // Where sizes must tell whether there are integers, nothing may lie between the grids.
        let has_gaps = self.flag && self.version.starts_with("Version_Two") && dice.toss();
        let grids: Vec<_> = counts.iter().map(|&count| self.rows(count, made, dice)).collect();
        let mut files = BTreeMap::<usize, Vec<u8>>::new();
        let mut lines = vec![String::new(); grids.len()];
        for (grid, rows) in grids.iter().enumerate().rev() {
            if rows.is_empty() {
                lines[grid] = ["0 0 0\n", "77 0 123456\n", "-1 0 -1\n"][dice.below(3)].into();
                continue;
            }
            let number = [0, 2, 255][dice.below(3)];
            let file = files.entry(number).or_default();
            lines[grid] = format!("{number} {} {}\n", counts[grid], file.len());
            let gap = if has_gaps { dice.below(9) } else { 0 };
            file.extend(rows.iter().copied().chain([0xee].repeat(gap)));
            made.other_bytes += gap as u64;
        }
        made.grids.extend(grids);
        let digits = 4 + dice.below(2);
        for (number, bytes) in &files {
            fs::create_dir_all(folder).unwrap();
            fs::write(folder.join(format!("DATA_{number:0digits$}")), bytes).unwrap();
        }
        if made.has_boxes && !files.is_empty() {
            let point = |index: usize| vec![index.to_string(); made.dims].join(",");
            let line = |b| format!("(({}) ({}) ({}))\n", point(8 * b), point(8 * b + 7), point(0));
            let boxes: String = (0..counts.len()).map(line).collect();
            fs::write(folder.join("Particle_H"), format!("({} 0\n{boxes})\n", counts.len()))
                .unwrap();
        }
        lines.concat()
    }

    fn rows(&self, count: u64, made: &Made, dice: &mut Dice) -> Vec<u8> {
        let mut rows = Vec::new();
        let mut put = |bytes: &mut [u8]| {
            if self.big_endian {
                bytes.reverse();
            }
            rows.extend_from_slice(bytes);
        };
        for n in 0..count as usize * made.integer_columns {
            let is_high_half = self.identity() == Identity::Packed && n % made.integer_columns == 0;
            let valid = if is_high_half { 1 << 31 } else { 0 };
            put(&mut (valid | (1 + dice.below(100)) as u32).to_le_bytes());
        }
        for _ in 0..count as usize * made.real_columns {
            let value = (1 + dice.below(1000)) as f64 / 64.0;
            match self.precision() {
                Precision::F32 => put(&mut (value as f32).to_le_bytes()),
                Precision::F64 => put(&mut value.to_le_bytes()),
            }
        }
        rows
    }
}
