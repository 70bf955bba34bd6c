// Finding a chunk's cells in its boxes, and reading and writing their values.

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

// The box that holds the cell of this number.
DEVICE const Box *box_at(const Cells &cells, u32 index) {
    const Box *boxes = cells.boxes;
    return boxes + last_at_most(index, cells.box_count, [=](u32 i) { return boxes[i].first; });
}

// The values from a box's first cell to this one.
DEVICE u64 offset_of(const Box &box, Cell cell) {
    return cell.x + cell.y * box.row_stride + cell.z * box.plane_stride;
}

DEVICE u64 load_offset(const Cells &cells, const Box &box, u64 offset) {
    return cells.is_double ? ((const u64 *)box.values)[offset] : ((const u32 *)box.values)[offset];
}

DEVICE u64 load_bits(const Cells &cells, const Box &box, u32 index) {
    return load_offset(cells, box, offset_of(box, cell_at(box, index)));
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

// The bits of `value`, rounded to the chunk's precision.
DEVICE u64 bits_of(const Cells &cells, double value) {
    return cells.is_double ? __double_as_longlong(value) : __float_as_uint(value);
}

// Rounds to the chunk's precision.
DEVICE double narrow(const Cells &cells, double value) {
    return cells.is_double ? value : (float)value;
}

// NaN becomes `low`, as on the CPU.
template <class Real>
DEVICE Real hold(Real value, Real low, Real high) {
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

// Loads each of this lane's cells. Past the end, the last repeats.
DEVICE void load_tile(const Cells &cells, u32 tile, u64 (&bits)[CELLS_PER_LANE]) {
    Box box = *box_at(cells, tile * TILE);
    if ((tile + 1) * TILE <= box.end) {
        // Within one box there are no branches, so all loads are in flight at once.
#pragma unroll
        for (u32 round = 0; round < CELLS_PER_LANE; round++)
            bits[round] = load_bits(cells, box, index_in(tile, round));
        return;
    }
    for (u64 &cell : bits) cell = 0;
    walk_tile(cells, tile, [&](u32, const Box &box, u32 index) {
        // Each is shifted in, since an index that is not a constant would move the array to memory.
#pragma unroll
        for (u32 i = 1; i < CELLS_PER_LANE; i++) bits[i - 1] = bits[i];
        bits[CELLS_PER_LANE - 1] = load_bits(cells, box, index);
    });
}
