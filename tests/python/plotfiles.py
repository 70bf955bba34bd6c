"""Writes and reads AMReX's and Chombo's plotfiles, sharing no code with the product.

A box is its first and its last cell. Its values have the axes field, z, y, x.
"""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

VALUES, OFFSETS = "data:datatype=0", "data:offsets=0"
FAB_FORMATS = {
    "<f8": "(8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1))",
    "<f4": "(8, (32 8 23 0 1 9 0 127)),(4, (4 3 2 1))",
}


def tiles(*cuts):
    """The boxes between these cuts along each axis, x fastest."""
    spans = itertools.product(*(itertools.pairwise(axis) for axis in reversed(cuts)))
    return [np.array(span[::-1]).T - [[0], [1]] for span in spans]


@dataclass
class Plot:
    """A hierarchy whose first level fills its domain, with smooth values."""

    levels: list
    fields: tuple = ("density", "xmom")
    ratios: tuple = (2, 2, 2)
    prob_lo: tuple = (-1.5, 0.25, 3.0)
    cell_size: tuple = (0.125, 0.25, 0.5)
    ghost: int = 0
    dtype: str = "<f8"
    coordinate_system: int = 0
    time: float = 1.75

    @property
    def dims(self):
        return len(self.levels[0][0][0])

    def scale(self, level):
        return int(np.prod(self.ratios[:level]))

    def domain(self, level):
        boxes = np.array(self.levels[0])
        return np.array([boxes[:, 0].min(0), boxes[:, 1].max(0) + 1]) * self.scale(level) - [
            [0],
            [1],
        ]

    def spacing(self, level):
        return np.array(self.cell_size[: self.dims]) / self.scale(level)

    def extent(self, level, box):
        cells = box + np.array([[0], [1]]) - self.domain(level)[0]
        return self.prob_lo[: self.dims] + cells * self.spacing(level)

    def values(self, level, box):
        axes = [np.arange(lo - self.ghost, hi + self.ghost + 1) for lo, hi in box.T]
        grids = enumerate(np.ix_(*axes[::-1]))
        wave = sum(np.sin(0.07 * (n + 1) * (axis + 0.5) / self.scale(level)) for n, axis in grids)
        return np.array([4 + n + (n + 1) * wave for n in range(len(self.fields))], self.dtype)

    def all_values(self):
        return [[self.values(n, box) for box in boxes] for n, boxes in enumerate(self.levels)]


def _box_text(box):
    return "(" + " ".join(f"({','.join(map(str, p))})" for p in (*box, 0 * box[0])) + ")"


def _spaced(words):
    return " ".join(map(str, words))


def _write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def write_native(plot, folder="plotfile"):
    folder, numbers, count = Path(folder).absolute(), range(len(plot.levels)), len(plot.fields)
    header = ["HyperCLaw-V1.1", count, *plot.fields, plot.dims, plot.time, numbers[-1]]
    header += [*map(_spaced, plot.extent(0, plot.domain(0))), _spaced(plot.ratios[: numbers[-1]])]
    header += [_spaced(_box_text(plot.domain(n)) for n in numbers), _spaced(7 for _ in numbers)]
    header += [*(_spaced(plot.spacing(n)) for n in numbers), plot.coordinate_system, 0]
    for n, boxes in enumerate(plot.levels):
        header += [f"{n} {len(boxes)} {plot.time}", 7]
        corner, spacing = plot.extent(n, 0 * boxes[0])[0], plot.spacing(n)
        faces = corner + (np.array(boxes) + np.array([[0], [1]])) * spacing
        header += [*map(_spaced, faces.transpose(0, 2, 1).reshape(-1, 2)), f"Level_{n}/Cell"]
        (folder / f"Level_{n}").mkdir(parents=True)
        index = [
            1,
            1,
            count,
            plot.ghost,
            f"({len(boxes)} 0",
            *map(_box_text, boxes),
            ")",
            len(boxes),
        ]
        lows, highs = [], []
        with open(folder / f"Level_{n}/Cell_D_00000", "wb") as data:
            for box in boxes:
                index.append(f"FabOnDisk: Cell_D_00000 {data.tell()}")
                stored, values = box + np.array([[-1], [1]]) * plot.ghost, plot.values(n, box)
                line = f"FAB ({FAB_FORMATS[plot.dtype]}){_box_text(stored)} {count}\n"
                data.write(line.encode() + values.tobytes())
                lows.append("".join(f"{field.min():.17e}," for field in values))
                highs.append("".join(f"{field.max():.17e}," for field in values))
        size = f"{len(boxes)},{count}"
        _write_lines(folder / f"Level_{n}/Cell_H", [*index, "", size, *lows, "", size, *highs, ""])
    _write_lines(folder / "Header", header)
    return folder


def read_native(folder):
    """The values of each box of each level, ghost cells included."""
    levels = []
    for index in sorted(Path(folder).glob("Level_*/Cell_H")):
        levels.append([])
        for name, offset in re.findall(r"FabOnDisk: (\S+) (\d+)", index.read_text()):
            with open(index.with_name(name), "rb") as data:
                data.seek(int(offset))
                line = data.readline().decode()
                width, order = re.search(r",\((\d), \((\d)", line).groups()
                lo, hi, _ = (
                    np.array(p.split(","), int) for p in re.findall(r"\(([-\d,]+)\)", line)
                )
                shape = (int(line.split()[-1]), *(hi - lo + 1)[::-1])
                dtype = f"{'>' if order == '1' else '<'}f{width}"
                levels[-1].append(np.fromfile(data, dtype, np.prod(shape)).reshape(shape))
    return [boxes for boxes in levels if boxes]


def _records(names, rows, kind="<i4"):
    return np.array([tuple(np.ravel(row)) for row in rows], [(name, kind) for name in names])


def write_chombo(plot, path="chombo.hdf5", **storage):
    """Writes as Chombo does: one cell size, no origin, and boxes stored with `outputGhost`."""
    axes = "ijk"[: plot.dims]
    corners = [f"{end}_{axis}" for end in ("lo", "hi") for axis in axes]
    with h5py.File(path, "w") as file:
        file.create_group("Chombo_global").attrs.update(SpaceDim=np.int32(plot.dims), testReal=0.0)
        file.attrs.update(num_levels=np.int32(len(plot.levels)), time=plot.time)
        file.attrs.update(num_components=np.int32(len(plot.fields)), iteration=np.int32(7))
        for n, name in enumerate(plot.fields):
            file.attrs[f"component_{n}"] = np.bytes_(name)
        for n, (boxes, values) in enumerate(zip(plot.levels, plot.all_values(), strict=True)):
            level = file.create_group(f"level_{n}")
            level.attrs.update(dx=plot.spacing(n)[0], dt=0.5, ref_ratio=np.int32(plot.ratios[n]))
            level.attrs["prob_domain"] = _records(corners, [plot.domain(n)])[0]
            level["boxes"] = _records(corners, boxes)
            level["Processors"] = np.zeros(len(boxes), "<i4")
            level[OFFSETS] = np.cumsum([0] + [box.size for box in values])
            level.create_dataset(VALUES, data=np.concatenate(values, axis=None), **storage)
            ghost = _records([f"intvect{axis}" for axis in axes], [[plot.ghost] * plot.dims])[0]
            about = level.create_group("data_attributes").attrs
            about.update(comps=np.int32(len(plot.fields)), ghost=ghost, outputGhost=ghost)
    return Path(path).absolute()


def read_chombo(path):
    """Like `read_native`, box by box as a viewer reads."""
    levels = []
    with h5py.File(path) as file:
        for n in range(file.attrs["num_levels"]):
            level, boxes = file[f"level_{n}"], []
            about = level["data_attributes"].attrs if "data_attributes" in level else {}
            ghost = np.array(list(about.get("outputGhost", [0])))
            spans, values = itertools.pairwise(level[OFFSETS][...]), level[VALUES]
            for box, (start, end) in zip(level["boxes"][...], spans, strict=True):
                lo, hi = np.reshape(list(box), (2, -1))
                shape = (file.attrs["num_components"], *(hi - lo + 1 + 2 * ghost)[::-1])
                boxes.append(values[start:end].reshape(shape))
            assert end == values.size
            levels.append(boxes)
    return levels


def assert_same(found, expected):
    """Both have the same levels, boxes and bits, in whichever byte order."""
    for level, wanted in zip(found, expected, strict=True):
        for box, other in zip(level, wanted, strict=True):
            assert (box.shape, box.itemsize) == (other.shape, other.itemsize)
            assert box.astype(other.dtype).tobytes() == other.tobytes()


def ragged(count, seed, start=0, step=2):
    """Cuts for `count` boxes of unequal sizes."""
    return start + step * np.cumsum([0, *np.random.default_rng(seed).integers(1, 4, count)])


def shuffled(boxes):
    return [boxes[n] for n in np.random.default_rng(0).permutation(len(boxes))]


# Each fine level reaches over several boxes below it, and the domain starts below index 0.
NESTED = [
    tiles([-8, 0, 8], [-4, 4, 12], [4, 12]),
    tiles([-8, 2, 8], [0, 16], [10, 14, 20]),
    tiles([-4, 12], [8, 12, 24], [24, 32]),
]
# Chunks hold at most 2^20 values, so the last two have several, and the last splits a box.
PLOTS = {
    "nested": Plot(NESTED),
    "float32 with ghosts": Plot(NESTED, dtype="<f4", ghost=2),
    "2d": Plot([tiles([-8, 0, 8], [0, 16]), tiles([-4, 6], [4, 12, 20])]),
    "regular": Plot([tiles(*[range(0, 21, 4)] * 3)]),
    "ragged": Plot([tiles(ragged(6, 1), ragged(5, 2), ragged(5, 3))]),
    "shuffled chunks": Plot([shuffled(tiles(*(ragged(4, n, step=16) for n in (1, 2, 4))))]),
    "split box": Plot(
        [tiles([0, 1100, 1104], [0, 1000]), tiles([800, 1400], [900, 1100])], ghost=1
    ),
}
