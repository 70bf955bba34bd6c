//! Particles to test with, and a check of a round trip that shares no code with the codec.

use amric_core::Precision;
use amric_particles::{Bound, Decoder, Encoder, Geometry, Layout, Order, Settings, Summary};

/// SplitMix64, whose numbers no release of a library can change.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }

    /// From 0 to 1.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Nearly normal, with variance 1.
    pub fn normal(&mut self) -> f64 {
        2.0 * (self.unit() + self.unit() + self.unit() - 1.5)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }
}

#[derive(Clone, Debug)]
pub struct Particle {
    pub ints: Vec<i32>,
    pub reals: Vec<f64>,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub layout: Layout,
    pub runs: Vec<Vec<Particle>>,
    pub bounds: Vec<Bound>,
    pub geometry: Option<Geometry>,
    pub order: Order,
}

/// A domain from `lo` with `cells` cells of a size along each axis, and levels finer by 2 and 6.
pub fn geometry(lo: f64, size: f64, cells: usize) -> Geometry {
    let cell_sizes = vec![[size; 3], [size / 2.0; 3], [size / 6.0; 3]];
    Geometry { lo: [lo; 3], hi: [lo + size * cells as f64; 3], cell_sizes }
}

/// A smooth wave of period 1 and height 1, from the basic operations alone.
pub fn wave(phase: f64) -> f64 {
    let t = 2.0 * (phase - phase.floor()) - 1.0;
    4.0 * t * (1.0 - t.abs())
}

impl Case {
    /// One run of id, cpu, position, mass and velocity: a cubic lattice of unit spacing that a
    /// smooth flow has displaced, with the usual bounds.
    pub fn lattice(side: usize, precision: Precision) -> Self {
        let particle = |n: usize| {
            let [x, y, z] = [n % side, n / side % side, n / (side * side)].map(|i| i as f64 + 0.5);
            let flow = [wave((x + y) / 29.0), wave((y - z) / 23.0), wave((z + x) / 31.0)];
            let position = [x + 0.4 * flow[0], y + 0.4 * flow[1], z + 0.4 * flow[2]];
            Particle { ints: vec![n as i32 + 1, 0], reals: [&position[..], &[3.0], &flow].concat() }
        };
        let (position, velocity) = ([Bound::Abs(0.01); 3], [Bound::Abs(0.002); 3]);
        let cell_sizes = vec![[1.0; 3]];
        Self {
            layout: Layout { ints: 2, reals: 7, dims: 3, precision, packed_ids: false },
            runs: vec![(0..side.pow(3)).map(particle).collect()],
            bounds: [&position[..], &[Bound::Exact], &velocity].concat(),
            geometry: Some(Geometry { lo: [0.0; 3], hi: [side as f64; 3], cell_sizes }),
            order: Order::Keep,
        }
    }

    pub fn counts(&self) -> Vec<usize> {
        self.runs.iter().map(Vec::len).collect()
    }

    pub fn rows(&self) -> Vec<u8> {
        let mut rows = Vec::new();
        for run in &self.runs {
            rows.extend(run.iter().flat_map(|p| &p.ints).flat_map(|int| int.to_le_bytes()));
            for &real in run.iter().flat_map(|particle| &particle.reals) {
                match self.layout.precision {
                    Precision::F64 => rows.extend(real.to_le_bytes()),
                    // A cast would make a signalling NaN quiet.
                    _ if real.is_nan() => {
                        rows.extend((real.to_bits() as u32 | 0x7f80_0001).to_le_bytes())
                    }
                    _ => rows.extend((real as f32).to_le_bytes()),
                }
            }
        }
        rows
    }

    pub fn settings(&self) -> Settings<'_> {
        Settings { bounds: &self.bounds, geometry: self.geometry.as_ref(), order: self.order }
    }

    pub fn encode_with(&self, encoder: &mut Encoder) -> (Vec<u8>, Summary) {
        let mut chunk = Vec::new();
        let (counts, rows) = (self.counts(), self.rows());
        let summary = encoder.encode(&self.layout, &counts, &rows, &self.settings(), &mut chunk);
        (chunk, summary.unwrap())
    }

    pub fn encode(&self) -> Vec<u8> {
        self.encode_with(&mut Encoder::default()).0
    }

    /// Checks every promise of a round trip, and returns the bytes per particle.
    pub fn check(&self) -> f64 {
        let (chunk, summary) = self.encode_with(&mut Encoder::default());
        let (layout, counts, rows) = (&self.layout, self.counts(), self.rows());
        assert!(chunk.len() <= rows.len() + 3 * counts.len() + 16);
        assert_eq!(summary.columns.iter().map(|column| column.bytes).sum::<usize>(), chunk.len());
        let restored = self.check_chunk(&chunk);
        let expected = self.expected_rows();
        for ((c, column), range) in
            summary.columns.iter().enumerate().zip(layout.ranges(&counts, &rows))
        {
            assert_eq!(column.range, range);
            let same = layout.bits(&counts, &expected, c).eq(layout.bits(&counts, &restored, c));
            assert!(same || !column.exact, "column {c} is said to be exact");
        }
        chunk.len() as f64 / counts.iter().sum::<usize>() as f64
    }

    /// The rows in the order in which they should come back.
    fn expected_rows(&self) -> Vec<u8> {
        if self.order == Order::Keep {
            return self.rows();
        }
        let mut sorted = self.clone();
        for run in &mut sorted.runs {
            let mut order: Vec<_> = (0..run.len() as u32).collect();
            order.sort_by_key(|&row| match run[row as usize].ints[..] {
                [high, low, ..] if self.layout.packed_ids => {
                    [low & 0xff_ffff, high, low].map(i32::cast_unsigned)
                }
                [id, cpu, ..] => [cpu, id, 0].map(i32::cast_unsigned),
                _ => [0; 3],
            });
            let alone = Self { runs: vec![run.clone()], ..self.clone() };
            assert_eq!(self.layout.sorted_order(&alone.rows()), order);
            *run = order.iter().map(|&row| run[row as usize].clone()).collect();
        }
        sorted.rows()
    }

    /// Checks that a chunk holds these particles, and returns its rows.
    pub fn check_chunk(&self, chunk: &[u8]) -> Vec<u8> {
        let (layout, counts, mut restored) = (&self.layout, self.counts(), vec![7; 5]);
        let header = Decoder::default().decode(chunk, &mut restored).unwrap();
        assert_eq!((header.layout, &header.runs, header.order), (*layout, &counts, self.order));
        let rows = self.expected_rows();
        assert_eq!(restored.len(), rows.len());
        for (c, range) in layout.ranges(&counts, &rows).into_iter().enumerate() {
            let real = c.checked_sub(layout.ints);
            let bound = real.map_or(Bound::Exact, |real| self.bounds[real]);
            let bits = layout.bits(&counts, &rows, c).zip(layout.bits(&counts, &restored, c));
            let values = layout.column(&counts, &rows, c).zip(layout.column(&counts, &restored, c));
            for (_, (x, y)) in bits.zip(values).filter(|((a, b), _)| a != b) {
                assert!(is_within(bound, x, y), "column {c}: {x:e} became {y:e} under {bound:?}");
                assert!((range.min..=range.max).contains(&y), "column {c}: {y:e} left {range:?}");
                if let Some(axis) = real.filter(|&real| real < layout.dims) {
                    assert_eq!(self.cells(axis, x), self.cells(axis, y), "{x:e} became {y:e}");
                }
            }
        }
        restored
    }

    /// The cell of a coordinate on each level, in each way that a reader might find it.
    fn cells(&self, axis: usize, x: f64) -> Vec<f64> {
        let Some(Geometry { lo, cell_sizes, .. }) = &self.geometry else { return Vec::new() };
        let mut cells = Vec::new();
        for (lo, dx) in cell_sizes.iter().map(|sizes| (lo[axis], sizes[axis])) {
            let face = ((x - lo) / dx).round();
            let by_faces = if x < lo + face * dx { face - 1.0 } else { face };
            cells.extend([((x - lo) / dx).floor(), ((x - lo) * (1.0 / dx)).floor(), by_faces]);
            if self.layout.precision == Precision::F32 {
                let (from_lo, dx) = (x as f32 - lo as f32, dx as f32);
                cells.extend([from_lo / dx, from_lo * (1.0 / dx)].map(|t| f64::from(t.floor())));
            }
        }
        cells
    }
}

/// Whether a value may come back with other bits.
fn is_within(bound: Bound, x: f64, y: f64) -> bool {
    let same_sign = x.is_sign_negative() == y.is_sign_negative() && y != 0.0;
    let allowed = match bound {
        Bound::Abs(abs) => abs,
        Bound::PwRel(pwrel) if same_sign => pwrel * x.abs(),
        Bound::Both { abs, pwrel } if same_sign => abs.min(pwrel * x.abs()),
        Bound::Floored { pwrel, floor } => floor.max(pwrel * x.abs()),
        _ => 0.0,
    };
    x.is_finite() && allowed > 0.0 && (x - y).abs() <= allowed && (x != 0.0 || y == 0.0)
}
