// From values to Lorenzo residuals in one pass, and the sums over a whole chunk.
//
// No integer is stored. Each cell rounds its neighbours again, whose values the caches still hold,
// since arithmetic costs less than writing and reading four more bytes a cell.

// Each tally has a number for every tile.
DEVICE u32 &tally(u32 *tallies, const Cells &cells, u32 which, u32 tile) {
    return tallies[which * div_ceil(cells.count, TILE) + tile];
}

struct Differenced {
    u64 bits;
    bool fits;
    // The cell's integer, differenced along whichever of y and z are among the axes.
    u32 across;
    // Whether the residual is `across` less that of the cell before, or `across` itself.
    bool has_left;
};

DEVICE Differenced difference(const Lattice &lattice, const Cells &cells, const Box &box,
                              u32 index) {
    Cell cell = cell_at(box, index);
    bool y = lattice.axes & 2 && cell.y, z = lattice.axes & 4 && cell.z;
    u64 here = offset_of(box, cell), bits = load_offset(cells, box, here);
    // A neighbour that does not count is replaced by the cell itself, so no load needs a branch.
    auto behind = [&](bool counts, u64 distance) -> u32 {
        u64 neighbour = load_offset(cells, box, counts ? here - distance : here);
        return counts ? round_to(lattice, cells, neighbour).integer : 0;
    };
    Rounded own = round_to(lattice, cells, bits);
    u32 across = own.integer - behind(y, box.row_stride) - behind(z, box.plane_stride) +
                 behind(y && z, box.row_stride + box.plane_stride);
    return {bits, own.fits, across, lattice.axes & 1 && cell.x};
}

DEVICE u32 zigzag(u32 residual) { return residual << 1 ^ i32(residual) >> 31; }

// One bit for each byte of `word` that is not 0. The sum carries into a byte's top bit unless the
// byte is 0, and the product gathers the four top bits.
DEVICE u32 nonzero_bytes(u32 word) {
    u32 tops = (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
    return tops * 0x00204081 >> 28;
}

struct Edge {
    bool starts, ends;
    u64 bits;
};

// Whether a run of exact values starts or ends at a cell. Equal bits fit or miss alike.
DEVICE Edge edge_at(const Lattice &lattice, const Cells &cells, u32 index) {
    if (index >= cells.count) return {};
    u64 bits = bits_at(cells, index);
    if (round_to(lattice, cells, bits).fits) return {};
    return {index == 0 || bits_at(cells, index - 1) != bits,
            index + 1 == cells.count || bits_at(cells, index + 1) != bits, bits};
}

// Counts the runs of exact values that start in a tile, and those that end there.
DEVICE void count_runs(const Forward &task, const Lattice &lattice, u32 tile, bool has_any) {
    u32 starts = 0, ends = 0;
#pragma unroll 1
    for (u32 round = 0; has_any && round < CELLS_PER_LANE; round++) {
        Edge edge = edge_at(lattice, task.cells, index_in(tile, round));
        starts += __popc(__ballot_sync(ALL_LANES, edge.starts));
        ends += __popc(__ballot_sync(ALL_LANES, edge.ends));
    }
    if (lane() > 0) return;
    tally(task.tallies, task.cells, RUN_STARTS, tile) = starts;
    tally(task.tallies, task.cells, RUN_ENDS, tile) = ends;
}

// A warp's way through its tile, a round of WARP consecutive cells at a time.
struct TileCoder {
    Surveyor surveyor;
    // This lane's `across` in the round before.
    u32 earlier;
    bool all_fit;
    // The tile's symbols in layers 0 to 2, and this lane's wide residuals.
    u32 counts[3], wide;

    // Writes a cell's code, and returns which lanes' codes are not 0.
    DEVICE u32 code(const Forward &task, const Differenced &cell, u32 index) {
        surveyor.see(cell.bits, value_of(task.cells, cell.bits));
        all_fit &= cell.fits;
        // The cell before is the next lane down's; for lane 0, the last lane's of the round before.
        u32 offered = lane() == WARP - 1 ? earlier : cell.across;
        u32 left = __shfl_sync(ALL_LANES, offered, lane() + WARP - 1);
        earlier = cell.across;
        u32 residual = cell.across - (cell.has_left ? left : 0);
        u32 code = index < task.cells.count ? min(zigzag(residual), WIDE) : 0;
        task.codes[index] = code;
        u32 marks = __ballot_sync(ALL_LANES, code != 0);
        counts[0] += __popc(marks);
        counts[1] += __popc(nonzero_bytes(marks));
        wide += code == WIDE;
        return marks;
    }

    // `box_of` is asked for cells in rising order. Past the end, the last cell repeats.
    template <class BoxOf>
    DEVICE void code_tile(const Forward &task, const Lattice &lattice, u32 tile, BoxOf box_of) {
        auto read = [&](u32 index) {
            index = min(index, task.cells.count - 1);
            return difference(lattice, task.cells, box_of(index), index);
        };
        // Two rounds have their loads in flight together, and make one byte of layer 2.
#pragma unroll 1
        for (u32 round = 0; round < CELLS_PER_LANE; round += 2) {
            u32 index = index_in(tile, round);
            Differenced first = read(index), second = read(index + WARP);
            u32 marks = code(task, first, index);
            marks |= code(task, second, index + WARP);
            counts[2] += marks != 0;
        }
    }
};

// Surveys the values, writes each cell's code, and counts what its tile adds to each list.
LARGE_KERNEL(predict, Forward) {
    const Cells &cells = task.cells;
    u32 tile = tile_of(block);
    if (!has_tile(cells, tile)) return;
    Lattice lattice = lattice_of(task);
    u32 before_tile = max(tile * TILE, 1u) - 1;
    const Box *box = box_at(cells, before_tile);
    u32 earlier = difference(lattice, cells, *box, before_tile).across;
    TileCoder coder = {start_survey(cells), earlier, true, {}, 0};
    auto advance = [&](u32 index) -> const Box & {
        while (index >= box->end) box++;
        return *box;
    };
    // Most tiles lie in one box, which then stays in registers.
    Box only = advance(tile * TILE);
    auto stay = [&](u32) { return only; };
    if ((tile + 1) * TILE <= only.end) coder.code_tile(task, lattice, tile, stay);
    else coder.code_tile(task, lattice, tile, advance);

    coder.surveyor.report(&task.report->survey);
    count_runs(task, lattice, tile, __ballot_sync(ALL_LANES, !coder.all_fit));
    u32 wide = warp_sum(coder.wide);
    if (lane() > 0) return;
    for (u32 layer = 0; layer < 3; layer++)
        tally(task.tallies, cells, layer, tile) = coder.counts[layer];
    tally(task.tallies, cells, WIDE_CELLS, tile) = wide;
}

// Sums the errors of a tile of the cells that no finer level covers, as `Bias` does. They are
// integers, which add alike in any order.
DEVICE void sum_errors(const Forward &task, u32 tile) {
    double low = least_of(task.report->survey), high = greatest_of(task.report->survey);
    bool matters = (low >= 0 && low <= task.bound) || (high <= 0 && -high <= task.bound);
    if (!matters || !has_tile(task.kept, tile)) return;
    Lattice lattice = lattice_of(task);
    u64 bits[CELLS_PER_LANE];
    load_tile(task.kept, tile, bits);
    u64 all = 0, own = 0;
    u32 zeros = 0;
#pragma unroll
    for (u32 round = 0; round < CELLS_PER_LANE; round++) {
        Rounded rounded = round_to(lattice, task.kept, bits[round]);
        if (!rounded.fits || index_in(tile, round) >= task.kept.count) continue;
        double error = value_of(task.kept, bits[round]) - hold(rounded.restored, low, high);
        double scaled = error * task.inverse * UNITS_PER_STEP;
        u64 units = __double_as_longlong(scaled + ROUNDER) - __double_as_longlong(ROUNDER);
        all += units;
        own += rounded.point == 0 ? units : 0;
        zeros += rounded.point == 0;
    }
    all = warp_sum(all);
    own = warp_sum(own);
    zeros = warp_sum(zeros);
    if (lane() > 0) return;
    atomicAdd(&task.report->all, all);
    atomicAdd(&task.report->own, own);
    atomicAdd(&task.report->zeros, u64(zeros));
}

// The sums that need all of `predict`: the first blocks turn a tally each into offsets, and the
// others meanwhile sum the errors, which are taken within the whole chunk's range.
KERNEL(sum_up, Forward) {
    if (block >= TALLIES) return sum_errors(task, tile_of(block - TALLIES));
    u32 *sizes = &tally(task.tallies, task.cells, block, 0);
    sum_sizes({sizes, &task.report->totals[block], div_ceil(task.cells.count, TILE)});
}
