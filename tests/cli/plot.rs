//! A picture shows the right cell in each place, whatever the data, and harms nothing.

use crate::support::{Scratch, data};
use amric::IndexBox;
use amric_benches::{hierarchy, tiles, write};

type Rgb = [u8; 3];

const LOWEST: Rgb = [0x44, 0x01, 0x54];
const HIGHEST: Rgb = [0xfd, 0xe7, 0x25];
const NOT_FINITE: Rgb = [0xff, 0x00, 0xff];
const NOT_POSITIVE: Rgb = [0xc8; 3];
const LEVEL_1: Rgb = [0xff, 0x9d, 0x2e];

/// The top left corner of the first panel, and the side of a square one at `--size 256`.
const CORNER: (usize, usize) = (92, 72);
const SIDE: usize = 256;

#[derive(PartialEq)]
pub struct Picture {
    width: usize,
    pixels: Vec<Rgb>,
}

impl Picture {
    pub fn read(scratch: &Scratch, name: &str) -> Self {
        let bytes = std::io::Cursor::new(std::fs::read(scratch.path(name)).unwrap());
        let mut reader = png::Decoder::new(bytes).read_info().unwrap();
        let mut channels = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut channels).unwrap().width as usize;
        Self { width, pixels: channels.as_chunks().0.to_vec() }
    }

    fn of(scratch: &Scratch, arguments: &str) -> Self {
        scratch.ok(&format!("plot {arguments} -o p.png --force --size {SIDE}"));
        Self::read(scratch, "p.png")
    }

    pub fn count(&self, colour: Rgb) -> usize {
        self.pixels.iter().filter(|&&pixel| pixel == colour).count()
    }

    /// The pixel at these fractions of a square panel, from its bottom left corner.
    fn at(&self, panel: usize, across: f64, up: f64) -> Rgb {
        let [x, y] = [across, 1.0 - up].map(|fraction| (fraction * SIDE as f64) as usize);
        self.pixels[(CORNER.1 + y) * self.width + CORNER.0 + panel * (SIDE + 32) + x]
    }
}

/// A cube that is 0 except in one fine box, at x from 1/2, y to 1/4, and z from 1/4 to 1/2.
fn marked_cube(mark: f64) -> Scratch {
    let (scratch, domain) = (Scratch::new(), IndexBox::with_shape([-8; 3], [16; 3]));
    let fine = vec![IndexBox::with_shape([0, -16, -8], [16, 8, 8])];
    let cube = hierarchy(3, domain, &["mark"], vec![tiles(domain, 8), fine]);
    write(&scratch.path("plt"), &cube, |level, _, _| if level == 1 { mark } else { 0.0 });
    scratch
}

#[test]
fn the_finest_level_shows_in_its_place_on_every_axis() {
    let scratch = marked_cube(1.0);
    scratch.ok("compress plt -o a.h5 --rel 1e-3 --covered drop");
    for input in ["plt", "a.h5"] {
        for (axis, (u, v)) in [("x", (0.1, 0.4)), ("y", (0.8, 0.4)), ("z", (0.8, 0.1))] {
            let picture = Picture::of(&scratch, &format!("{input} --axis {axis}"));
            assert_eq!(picture.at(0, u, v), HIGHEST, "{input} {axis}");
            for (u, v) in [(1.0 - u, v), (u, 1.0 - v), (v, u)] {
                assert_eq!(picture.at(0, u, v), LOWEST, "{input} {axis}");
            }
            assert!(picture.count(LEVEL_1) > SIDE);
        }
        let beside = Picture::of(&scratch, &format!("{input} --at 0.6 --range 0,1"));
        assert_eq!((beside.at(0, 0.8, 0.1), beside.count(LEVEL_1)), (LOWEST, 0));
    }
    assert_eq!(Picture::of(&scratch, "plt --no-boxes").count(LEVEL_1), 0);
}

#[test]
fn a_tall_plane_lies_on_its_side() {
    let (scratch, domain) = (Scratch::new(), IndexBox::with_shape([0; 3], [8, 16, 1]));
    let mut tall = hierarchy(2, domain, &["mark"], vec![vec![domain]]);
    (tall.prob_hi[1], tall.levels[0].cell_size[1]) = (2.0, 0.125);
    write(&scratch.path("plt"), &tall, |_, _, [x, y, _]| f64::from(x >= 4 && y < 4));
    let picture = Picture::of(&scratch, "plt");
    let seen = [(0.1, 0.9), (0.4, 0.9), (0.1, 0.6)].map(|(u, v)| picture.at(0, u, v));
    assert_eq!(seen, [HIGHEST, LOWEST, LOWEST]);
}

#[test]
fn the_error_is_restored_minus_original() {
    let (scratch, other) = (marked_cube(1.0), marked_cube(3.0));
    std::fs::rename(other.path("plt"), scratch.path("more")).unwrap();
    let picture = Picture::of(&scratch, "plt more");
    assert_ne!(picture.at(0, 0.8, 0.1), HIGHEST, "both share one scale");
    assert_eq!(picture.at(1, 0.8, 0.1), HIGHEST);
    let ([red, _, blue], nil) = (picture.at(2, 0.8, 0.1), picture.at(2, 0.2, 0.8));
    assert!(red > blue && nil.iter().all(|&channel| channel > 0xe0));
    let [red, _, blue] = Picture::of(&scratch, "more plt").at(2, 0.8, 0.1);
    assert!(blue > red);
}

#[test]
fn values_off_the_scale_have_colours_of_their_own() {
    for (mark, options, inside, outside) in [
        (f64::NAN, "", Some(NOT_FINITE), None),
        (f64::NEG_INFINITY, " --log", Some(NOT_FINITE), Some(NOT_POSITIVE)),
        (-1.0, " --log", Some(NOT_POSITIVE), Some(NOT_POSITIVE)),
        (f64::MAX, "", Some(HIGHEST), Some(LOWEST)),
        (5e-324, "", Some(HIGHEST), Some(LOWEST)),
    ] {
        let picture = Picture::of(&marked_cube(mark), &format!("plt{options}"));
        for (seen, due) in [(picture.at(0, 0.8, 0.1), inside), (picture.at(0, 0.2, 0.8), outside)] {
            assert!(due.map_or(seen != NOT_FINITE, |due| seen == due), "{mark}{options}: {seen:?}");
        }
    }
}

#[test]
fn a_vast_domain_costs_no_more_than_its_boxes() {
    let (scratch, side) = (Scratch::new(), 1 << 29);
    let domain = IndexBox::with_shape([0; 3], [8, 8, 1]);
    let speck = vec![IndexBox::with_shape([side / 2, side / 2, 0], [8, 8, 1])];
    let mut levels = vec![Vec::new(); 27];
    (levels[0], levels[26]) = (vec![domain], speck);
    write(&scratch.path("plt"), &hierarchy(2, domain, &["x"], levels), |_, _, cell| cell[0] as f64);
    scratch.ok("compress plt -o a.h5 --lossless");
    let picture = Picture::of(&scratch, "plt a.h5");
    assert_eq!([0.05, 0.95].map(|u| picture.at(1, u, 0.3)), [LOWEST, HIGHEST]);
}

#[test]
fn an_exact_archive_of_any_sample_looks_like_its_plotfile() {
    let samples = ["1d-three-levels", "empty-fine-level", "float32-big-endian", "ghost-cells"];
    let more = ["nodal", "odd-names", "ratio-2-2-1", "special-values", "warpx-rz"];
    for sample in samples.iter().chain(&more) {
        let scratch = Scratch::with(&format!("formats/{sample}"));
        scratch.ok("compress plt -o a.h5 --lossless");
        let [plain, packed] = ["plt plt", "plt a.h5"].map(|inputs| Picture::of(&scratch, inputs));
        let below_titles = CORNER.1 * plain.width..;
        assert!(plain.pixels[below_titles.clone()] == packed.pixels[below_titles], "{sample}");
    }
}

#[test]
fn names_are_only_text() {
    let scratch = marked_cube(1.0);
    let name = format!("\x1b[31m../$x^2$<b>\u{202e}{}", "long".repeat(200));
    scratch.replace("plt/Header", "mark", &name);
    let said = scratch.ok("plot plt -o p.png");
    assert!(!said.contains(['\x1b', '\u{202e}']) && said.contains("$x^2$<b>"), "{said}");
    assert!(Picture::read(&scratch, "p.png").width < 1000);
    assert_eq!(scratch.names(), ["p.png", "plt"]);
}

#[test]
fn it_refuses_what_it_cannot_draw() {
    let scratch = marked_cube(1.0);
    for (link, sample) in [("flat", "formats/warpx-2d"), ("bare", "formats/warpx-particles-only")] {
        std::os::unix::fs::symlink(data(sample), scratch.path(link)).unwrap();
    }
    scratch.ok("compress plt -o a.h5 --lossless");
    scratch.fails("plot plt -o p.png --field nothing", 2, "\"mark\"");
    scratch.fails("plot plt -o p.png --at 1.5", 2, "z runs from 0 to 1");
    scratch.fails("plot plt -o p.png --at nan", 2, "outside the domain");
    scratch.fails("plot plt -o p.png --range 2,1", 2, "smaller one first");
    scratch.fails("plot plt -o p.png --range 0,1 --log", 2, "positive");
    scratch.fails("plot flat -o p.png --axis x", 2, "3D");
    scratch.fails("plot bare -o p.png", 1, "no fields");
    scratch.fails("plot flat a.h5 -o p.png", 1, "not made from");
    scratch.fails("plot plt a.h5 -o plt/Header --force", 2, "overlaps the input");
    scratch.fails("plot plt a.h5 -o a.h5 --force", 1, "is an archive");
    scratch.ok("plot plt -o p.png");
    scratch.fails("plot plt -o p.png", 1, "--force");
}

#[test]
fn a_zoom_shows_only_its_part() {
    let scratch = marked_cube(1.0);
    let mesh = amric::Plotfile::open(scratch.path("plt")).unwrap().hierarchy().clone();
    let corner = |shares: [f64; 3]| {
        let at = |a: usize| mesh.prob_lo[a] + shares[a] * (mesh.prob_hi[a] - mesh.prob_lo[a]);
        format!("{},{},{}", at(0), at(1), at(2))
    };
    // The marked box fills the lower right quarter of this part.
    let (lo, hi) = (corner([0.375, 0.125, 0.25]), corner([0.625, 0.375, 0.5]));
    let picture = Picture::of(&scratch, &format!("plt --axis z --no-boxes --lo {lo} --hi {hi}"));
    let colours = [(0.55, 0.45), (0.45, 0.45), (0.55, 0.55)].map(|(x, y)| picture.at(0, x, y));
    assert_eq!(colours, [HIGHEST, LOWEST, LOWEST]);
    scratch.fails(&format!("plot plt -o q.png --lo {hi} --hi {lo}"), 2, "leave nothing of x");
    scratch.fails("plot plt -o q.png --lo 0,0", 2, "3 coordinate(s)");
}
