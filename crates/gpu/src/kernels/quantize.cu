// Rounding to the error lattice, with the check of the bound. The arithmetic is that of
// docs/format/fast.md, operation for operation.

// Adding and subtracting this rounds to the nearest integer.
constexpr double ROUNDER = 6755399441055744.0;
constexpr double REACH = 2147483648.0;

struct Rounded {
    double point, restored;
    i32 integer;
    bool fits;
};

DEVICE Rounded round_to_lattice(const Encoding &task, double value) {
    double point = (value * task.inverse + ROUNDER) - ROUNDER;
    double offset = point - task.origin, restored = narrow(task.cells, point * task.step);
    bool in_reach = fabs(offset) < REACH;
    return {point, restored, in_reach ? i32(offset) : 0,
            in_reach && fabs(value - restored) <= task.bound};
}

struct Edge {
    bool starts, ends;
    u64 bits;
};

// Whether a run of exact values starts or ends at a cell. Equal bits fit or miss alike.
DEVICE Edge edge_at(const Encoding &task, u32 index) {
    const Cells &cells = task.cells;
    if (index >= cells.count) return {};
    u64 bits = bits_at(cells, index);
    if (round_to_lattice(task, value_of(cells, bits)).fits) return {};
    return {index == 0 || bits_at(cells, index - 1) != bits,
            index + 1 == cells.count || bits_at(cells, index + 1) != bits, bits};
}

// Each tally has a number for every tile.
DEVICE u32 &tally(u32 *tallies, const Cells &cells, u32 which, u32 tile) {
    return tallies[which * div_ceil(cells.count, TILE) + tile];
}

KERNEL(quantize, Encoding) {
    u32 tile = tile_of(block);
    if (!has_tile(task.cells, tile)) return;
    u64 bits[CELLS_PER_LANE];
    load_tile(task.cells, tile, bits);
    bool all_fit = true;
#pragma unroll
    for (u32 round = 0; round < CELLS_PER_LANE; round++) {
        Rounded rounded = round_to_lattice(task, value_of(task.cells, bits[round]));
        task.integers[index_in(tile, round)] = rounded.integer;
        all_fit &= rounded.fits;
    }
    u32 starts = 0, ends = 0;
    if (__ballot_sync(ALL_LANES, !all_fit)) {
#pragma unroll 1
        for (u32 round = 0; round < CELLS_PER_LANE; round++) {
            Edge edge = edge_at(task, index_in(tile, round));
            starts += __popc(__ballot_sync(ALL_LANES, edge.starts));
            ends += __popc(__ballot_sync(ALL_LANES, edge.ends));
        }
    }
    if (lane() > 0) return;
    tally(task.tallies, task.cells, RUN_STARTS, tile) = starts;
    tally(task.tallies, task.cells, RUN_ENDS, tile) = ends;
}

// The place in a list of this lane's item, if it has one. The warp's items start at `next`.
DEVICE u32 claim(bool has_item, u32 &next) {
    u32 votes = __ballot_sync(ALL_LANES, has_item), place = next + __popc(votes & lanes_below());
    next += __popc(votes);
    return place;
}

// The start of a tile's items in the list of this tally, and whether it has any.
DEVICE bool has_items(const Encoding &task, u32 which, u32 tile, u32 &start) {
    start = tally(task.tallies, task.cells, which, tile);
    bool is_last = !has_tile(task.cells, tile + 1);
    return start < (is_last ? task.report->totals[which]
                            : tally(task.tallies, task.cells, which, tile + 1));
}

// The n-th start and the n-th end belong to the same run, whichever tiles they lie in.
KERNEL(list_runs, Encoding) {
    u32 tile = tile_of(block), starts, ends;
    if (!has_tile(task.cells, tile)) return;
    bool has_starts = has_items(task, RUN_STARTS, tile, starts);
    if (!has_items(task, RUN_ENDS, tile, ends) && !has_starts) return;
#pragma unroll 1
    for (u32 round = 0; round < CELLS_PER_LANE; round++) {
        u32 index = index_in(tile, round);
        Edge edge = edge_at(task, index);
        u32 start = claim(edge.starts, starts), end = claim(edge.ends, ends);
        if (edge.starts) task.runs[start].first = index;
        if (edge.starts) task.runs[start].bits = edge.bits;
        if (edge.ends) task.runs[end].end = index + 1;
    }
}

// Sums the errors of the cells that no finer level covers. Integers add alike in any order.
KERNEL(sum_errors, Encoding) {
    u32 tile = tile_of(block);
    if (!has_tile(task.kept, tile)) return;
    u64 bits[CELLS_PER_LANE];
    load_tile(task.kept, tile, bits);
    u64 all = 0, own = 0;
    u32 zeros = 0;
#pragma unroll
    for (u32 round = 0; round < CELLS_PER_LANE; round++) {
        double value = value_of(task.kept, bits[round]);
        Rounded rounded = round_to_lattice(task, value);
        if (!rounded.fits || index_in(tile, round) >= task.kept.count) continue;
        double scaled =
            (value - hold(rounded.restored, task.low, task.high)) * task.inverse * UNITS_PER_STEP;
        u64 error = __double_as_longlong(scaled + ROUNDER) - __double_as_longlong(ROUNDER);
        all += error;
        own += rounded.point == 0 ? error : 0;
        zeros += rounded.point == 0;
    }
    all = warp_sum(all), own = warp_sum(own), zeros = warp_sum(zeros);
    if (lane() > 0) return;
    atomicAdd(&task.report->all, all);
    atomicAdd(&task.report->own, own);
    atomicAdd(&task.report->zeros, u64(zeros));
}
