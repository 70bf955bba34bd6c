// Finding a chunk's cells in its boxes, and the kernels that only read them.

struct Division {
    u32 quotient, rest;
};

// `reciprocal` is (2^32 - 1) / d, so the estimate is at most one too low.
DEVICE Division divide(u32 n, u32 d, u32 reciprocal) {
    u32 quotient = __umulhi(n, reciprocal), rest = n - quotient * d;
    return rest < d ? Division{quotient, rest} : Division{quotient + 1, rest - d};
}

struct Cell {
    u32 x, y, z;
};

DEVICE Cell cell_at(const Box &box, u32 index) {
    Division rows = divide(index - box.first, box.nx, box.reciprocal_nx);
    Division planes = divide(rows.quotient, box.ny, box.reciprocal_ny);
    return {rows.rest, planes.rest, planes.quotient};
}

// The box that holds the cell of this number, or the line, if `first` counts lines.
DEVICE const Box *box_at(const Cells &cells, u32 number, u32 Box::*first = &Box::first) {
    const Box *boxes = cells.boxes;
    return boxes + last_at_most(number, cells.box_count, [=](u32 i) { return boxes[i].*first; });
}

DEVICE u64 load_bits(const Cells &cells, const Box &box, u32 index) {
    Cell cell = cell_at(box, index);
    u64 offset = cell.x + cell.y * box.row_stride + cell.z * box.plane_stride;
    return cells.is_double ? ((const u64 *)box.values)[offset] : ((const u32 *)box.values)[offset];
}

DEVICE u64 bits_at(const Cells &cells, u32 index) {
    return load_bits(cells, *box_at(cells, index), index);
}

DEVICE void store_bits(const Cells &cells, u8 *values, u32 index, u64 bits) {
    if (cells.is_double) ((u64 *)values)[index] = bits;
    else ((u32 *)values)[index] = bits;
}

DEVICE double value_of(const Cells &cells, u64 bits) {
    return cells.is_double ? __longlong_as_double(bits) : __uint_as_float(bits);
}

// Rounds to the chunk's precision.
DEVICE double narrow(const Cells &cells, double value) {
    return cells.is_double ? value : (float)value;
}

DEVICE double hold(double value, double low, double high) {
    value = value > low ? value : low;
    return value < high ? value : high;
}

DEVICE u32 tile_of(u32 block) { return block * WARPS + warp(); }
DEVICE bool has_tile(const Cells &cells, u32 tile) { return tile * TILE < cells.count; }

// The lanes take a tile's cells side by side, so that their loads coalesce.
DEVICE u32 index_in(u32 tile, u32 round) { return tile * TILE + round * WARP + lane(); }

// Calls `visit(round, box, index)` for each of this lane's cells. Past the end, the last repeats.
template <class Visit>
DEVICE void walk_tile(const Cells &cells, u32 tile, Visit visit) {
    const Box *box = box_at(cells, tile * TILE);
#pragma unroll 1
    for (u32 round = 0; round < CELLS_PER_LANE; round++) {
        u32 index = min(index_in(tile, round), cells.count - 1);
        while (index >= box->end) box++;
        visit(round, *box, index);
    }
}

// Appends `COUNT` items and drops the first ones. An index that is not a constant would move the
// array out of the registers.
template <u32 COUNT, class T, class Item>
DEVICE void shift_in(T (&items)[CELLS_PER_LANE], Item item) {
#pragma unroll
    for (u32 i = COUNT; i < CELLS_PER_LANE; i++) items[i - COUNT] = items[i];
#pragma unroll
    for (u32 i = 0; i < COUNT; i++) items[CELLS_PER_LANE - COUNT + i] = item(i);
}

// Fills `results` with `read(box, index)` for each of this lane's cells. Within one box there are
// no branches, so the loads for `TOGETHER` cells are in flight at once.
template <u32 TOGETHER, class T, class Read>
DEVICE void read_tile(const Cells &cells, u32 tile, T (&results)[CELLS_PER_LANE], Read read) {
    for (T &result : results) result = 0;
    Box box = *box_at(cells, tile * TILE);
    if ((tile + 1) * TILE <= box.end) {
#pragma unroll 1
        for (u32 round = 0; round < CELLS_PER_LANE; round += TOGETHER)
            shift_in<TOGETHER>(results,
                               [&](u32 i) { return read(box, index_in(tile, round + i)); });
    } else {
        walk_tile(cells, tile, [&](u32, const Box &box, u32 index) {
            shift_in<1>(results, [&](u32) { return read(box, index); });
        });
    }
}

DEVICE void load_tile(const Cells &cells, u32 tile, u64 (&bits)[CELLS_PER_LANE]) {
    auto load = [&](const Box &box, u32 index) { return load_bits(cells, box, index); };
    read_tile<16>(cells, tile, bits, load);
}

// A key that orders as the finite values do, and is never 0.
DEVICE u64 ordered(double value) {
    i64 bits = __double_as_longlong(value);
    return bits ^ (bits >> 63 | 1ull << 63);
}

// The range of the finite values, and whether all values are alike or could be counts.
KERNEL(survey, Reading) {
    u32 tile = tile_of(block);
    if (!has_tile(task.cells, tile)) return;
    u64 bits[CELLS_PER_LANE];
    load_tile(task.cells, tile, bits);
    const double INFINITE = __longlong_as_double(0x7ffull << 52);
    double low = INFINITE, high = -INFINITE;
    u64 first = bits_at(task.cells, 0);
    bool varied = false, fractional = false;
#pragma unroll
    for (u32 round = 0; round < CELLS_PER_LANE; round++) {
        double value = value_of(task.cells, bits[round]);
        varied |= bits[round] != first;
        if (!(fabs(value) < INFINITE)) continue;
        low = value < low ? value : low;
        high = value > high ? value : high;
        fractional |= rint(value) != value;
    }
    auto larger = [](u64 a, u64 b) { return max(a, b); };
    u64 least = across_warp(ordered(-low), larger), greatest = across_warp(ordered(high), larger);
    varied = __ballot_sync(ALL_LANES, varied);
    fractional = __ballot_sync(ALL_LANES, fractional);
    if (lane() > 0) return;
    atomicMax(&task.survey->negated_least, least);
    atomicMax(&task.survey->greatest, greatest);
    if (tile == 0) task.survey->first = first;
    if (varied) atomicOr(&task.survey->varied, 1u);
    if (fractional) atomicOr(&task.survey->fractional, 1u);
}

// Copies the cells that the host chooses a lattice from, with NaN for those outside their box.
KERNEL(pick, Reading) {
    u32 i = block * THREADS + threadIdx.x, corner = i % CORNERS;
    if (i / CORNERS >= task.site_count) return;
    Site site = task.sites[i / CORNERS];
    Box box = task.cells.boxes[site.index];
    i32 x = site.at[0] - (corner & 1), y = site.at[1] - (corner >> 1 & 1),
        z = site.at[2] - (corner >> 2);
    if ((x | y | z) < 0) task.sample[i] = __longlong_as_double(-1);
    else
        task.sample[i] = value_of(
            task.cells, load_bits(task.cells, box, box.first + (z * box.ny + y) * box.nx + x));
}

// Copies a chunk that the CPU must code, without its gaps.
KERNEL(gather, Gathering) {
    u32 tile = tile_of(block);
    if (!has_tile(task.cells, tile)) return;
    walk_tile(task.cells, tile, [&](u32, const Box &box, u32 index) {
        store_bits(task.cells, task.into, index, load_bits(task.cells, box, index));
    });
}
