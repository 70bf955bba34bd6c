// Between a chunk's values and the points in the blocks of level 0. NaN marks a cell without one.

// Adding one of these to a smaller number leaves no bits for a fraction.
constexpr f32 SINGLE_ROUNDER = 3 << 22;
constexpr f64 DOUBLE_ROUNDER = 3ull << 51;

DEVICE f32 missing() { return __uint_as_float(0x7fc00000); }
DEVICE bool is_number(f32 value) { return value == value; }
DEVICE f32 or_else(f32 value, f32 fallback) { return is_number(value) ? value : fallback; }
DEVICE f32 magnitude(f32 value) { return __uint_as_float(__float_as_uint(value) & 0x7fffffff); }
DEVICE f32 whole(f32 value) { return (value + SINGLE_ROUNDER) - SINGLE_ROUNDER; }
DEVICE bool has(const u64 *set, u64 cell) { return set[cell / BAND] >> cell % BAND & 1; }
DEVICE u32 count_of(u64 cells) { return __popc(u32(cells)) + __popc(u32(cells >> 32)); }

// The binary logarithms of a block's cells, and of its side.
DEVICE u32 block_bits(u32 dims) { return 6 + dims; }
DEVICE u32 side_bits(u32 dims) { return dims == 3 ? 3 : dims == 2 ? 4 : 7; }

// A cell of a block.
struct Spot {
    u32 block, cell;

    DEVICE u64 offset(u32 dims) const { return (u64(block) << block_bits(dims)) + cell; }
};

DEVICE Spot spot_of(const Multilevel &task, const Box &box, u32 index) {
    const Placed &placed = task.placed[&box - task.cells.boxes];
    Cell cell = cell_at(box, index);
    u32 x = placed.start[0] + cell.x, y = placed.start[1] + cell.y, z = placed.start[2] + cell.z;
    u32 x_bits = task.bits[0], y_bits = task.bits[1], z_bits = task.bits[2];
    u32 row = (z >> z_bits) * placed.blocks_y + (y >> y_bits);
    auto within = [](u32 at, u32 bits) { return at & ((1u << bits) - 1); };
    return {task.slots[placed.first_slot + row * placed.blocks_x + (x >> x_bits)],
            within(x, x_bits) | (within(y, y_bits) | within(z, z_bits) << y_bits) << x_bits};
}

// Calls `visit(box, index, spot)` for each cell of this warp's tile.
template <class Visit>
DEVICE void each_cell(const Multilevel &task, u32 tile, Visit visit) {
    walk_tile(task.cells, tile, [&](u32 round, const Box &box, u32 index) {
        if (index == index_in(tile, round)) visit(box, index, spot_of(task, box, index));
    });
}

// The corrections of a block of level 0 count as a block after all of the grid's.
DEVICE Spot correction_of(const Multilevel &task, Spot spot) {
    return {task.block_count + spot.block, spot.cell};
}

// A point also waits where its correction will be.
KERNEL(load_points, Multilevel) {
    if (!has_tile(task.cells, tile_of(block))) return;
    each_cell(task, tile_of(block), [&](const Box &box, u32 index, Spot spot) {
        f64 value = value_of(task.cells, load_bits(task.cells, box, index));
        if (!(fabs(value) < infinity())) atomicMax(&task.findings->is_special, 1ull);
        f32 point = ((value - task.origin) * task.per_unit + DOUBLE_ROUNDER) - DOUBLE_ROUNDER;
        task.coefficients[spot.offset(task.dims)] = point;
        if (task.correction_step > 0)
            task.codes[correction_of(task, spot).offset(task.dims)] = __float_as_uint(point);
    });
}

// Marks the cells that the grid lacks, on all levels. A warp takes a block.
KERNEL(blank, Multilevel) {
    u32 own = tile_of(block);
    if (own >= task.block_count) return;
    for (u32 cell = lane(); cell < 1u << block_bits(task.dims); cell += WARP)
        if (!has(task.blocks[own].cells, cell))
            task.coefficients[Spot{own, cell}.offset(task.dims)] = missing();
}

// The point nearest to what a cell has been recomposed to. NaN stays.
DEVICE f32 nearest_point(const Multilevel &task, Spot spot) {
    f32 value = task.recomposed[spot.offset(task.dims)];
    value = task.low_point > value ? task.low_point : value;
    return whole(task.high_point < value ? task.high_point : value);
}

DEVICE f64 restored_value(const Multilevel &task, Spot spot) {
    f32 point = nearest_point(task, spot);
    Spot correction = correction_of(task, spot);
    if (task.correction_step > 0 && task.classes[correction.block * MAX_BANDS + spot.cell / BAND])
        point += f32(task.codes[correction.offset(task.dims)]) * task.correction_step;
    return narrow(task.cells, hold(f64(point) * task.unit + task.origin, task.min, task.max));
}

// The sums are of whole numbers, so their order does not matter.
KERNEL(measure_errors, Multilevel) {
    if (!has_tile(task.cells, tile_of(block))) return;
    u64 all = 0, covered = 0, largest = 0;
    each_cell(task, tile_of(block), [&](const Box &box, u32 index, Spot spot) {
        f64 value = value_of(task.cells, load_bits(task.cells, box, index));
        f64 error = fabs(value - restored_value(task, spot)), scaled = error * task.error_scale;
        u64 square = u64(__double_as_longlong(scaled * scaled + DOUBLE_ROUNDER)) -
                     u64(__double_as_longlong(DOUBLE_ROUNDER));
        all += square;
        if (has(task.covered + u64(spot.block) * MAX_BANDS, spot.cell)) covered += square;
        largest = max(largest, u64(__double_as_longlong(error)));
    });
    all = warp_sum(all);
    covered = warp_sum(covered);
    largest = across_warp(largest, [](u64 a, u64 b) { return max(a, b); });
    if (lane() > 0) return;
    atomicAdd(&task.findings->all_squares, all);
    atomicAdd(&task.findings->covered_squares, covered);
    atomicMax(&task.findings->largest, largest);
}

KERNEL(store_values, Multilevel) {
    if (!has_tile(task.cells, tile_of(block))) return;
    each_cell(task, tile_of(block), [&](const Box &, u32 index, Spot spot) {
        store_bits(task.cells, task.restored, index, bits_of(task.cells, restored_value(task, spot)));
    });
}

// A warp takes a run.
KERNEL(store_exact, Multilevel) {
    if (tile_of(block) >= task.run_count) return;
    ExactRun run = task.runs[tile_of(block)];
    for (u32 index = run.first + lane(); index < run.end; index += WARP)
        store_bits(task.cells, task.restored, index, run.bits);
}
