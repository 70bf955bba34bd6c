// The layers of the sparse stream, which leave out zeros, and the lists of what no code can hold.
// The tallies, now offsets, say where each tile's share goes.

// Each lane holds 16 consecutive codes, and so two bytes of layer 1 and a quarter of one of
// layer 2.
template <class Put>
DEVICE void compact_tile(const Forward &task, u32 tile, Put put) {
    Vector codes = ((const Vector *)task.codes)[tile * WARP + lane()];
    u32 marks = 0;
    for (u32 i = 0; i < 4; i++) marks |= nonzero_bytes(codes.words[i]) << 4 * i;
    u32 quarter = nonzero_bytes(marks), second = quarter << lane() % 4 * 2;
    second |= __shfl_xor_sync(ALL_LANES, second, 1);
    second |= __shfl_xor_sync(ALL_LANES, second, 2);
    u32 third = __ballot_sync(ALL_LANES, __shfl_sync(ALL_LANES, second, lane() * 4) && lane() < 8);
    if (lane() == 0) put(3, tile, third);
    if (third == 0) return;

    u32 at = tally(task.tallies, task.cells, 2, tile) + __popc(third & (1 << lane() / 4) - 1);
    if (second && lane() % 4 == 0) put(2, at, second);
    u32 before = warp_prefix(__popc(quarter) << 16 | __popc(marks)).before;
    at = tally(task.tallies, task.cells, 1, tile) + (before >> 16);
    if (quarter & 1) put(1, at++, marks & 0xff);
    if (quarter & 2) put(1, at, marks >> 8);
    at = tally(task.tallies, task.cells, 0, tile) + (before & 0xffff);
#pragma unroll
    for (u32 i = 0; i < CELLS_PER_LANE; i++)
        if (marks >> i & 1) put(0, at++, byte_of(codes, i));
}

// Writes the symbols of all four layers, and counts them in histograms in shared memory.
KERNEL(compact, Forward) {
    static_assert(THREADS == ALPHABET, "each thread owns one symbol");
    __shared__ u32 histograms[LAYERS][ALPHABET];
    for (u32 layer = 0; layer < LAYERS; layer++) histograms[layer][threadIdx.x] = 0;
    __syncthreads();
    for (u32 pass = 0; pass < COMPACT_PASSES; pass++) {
        u32 tile = tile_of(block * COMPACT_PASSES + pass);
        if (!has_tile(task.cells, tile)) break;
        compact_tile(task, tile, [&](u32 layer, u32 at, u32 symbol) {
            task.symbols[layer][at] = symbol;
            atomicAdd(&histograms[layer][symbol], 1u);
        });
    }
    __syncthreads();
    for (u32 layer = 0; layer < LAYERS; layer++)
        if (u32 count = histograms[layer][threadIdx.x])
            atomicAdd(&task.report->histograms[layer][threadIdx.x], count);
}

// The place in a list of this lane's item, if it has one. The warp's items start at `next`.
DEVICE u32 claim(bool has_item, u32 &next) {
    u32 votes = __ballot_sync(ALL_LANES, has_item), place = next + __popc(votes & lanes_below());
    next += __popc(votes);
    return place;
}

// The start of a tile's items in the list of this tally, and whether it has any.
DEVICE bool has_items(const Forward &task, u32 which, u32 tile, u32 &start) {
    start = tally(task.tallies, task.cells, which, tile);
    bool is_last = !has_tile(task.cells, tile + 1);
    return start < (is_last ? task.report->totals[which]
                            : tally(task.tallies, task.cells, which, tile + 1));
}

// The n-th start and the n-th end belong to the same run, whichever tiles they lie in.
DEVICE void list_runs(const Forward &task, const Lattice &lattice, u32 tile) {
    u32 starts, ends;
    bool has_starts = has_items(task, RUN_STARTS, tile, starts);
    if (!has_items(task, RUN_ENDS, tile, ends) && !has_starts) return;
#pragma unroll 1
    for (u32 round = 0; round < CELLS_PER_LANE; round++) {
        u32 index = index_in(tile, round);
        Edge edge = edge_at(lattice, task.cells, index);
        u32 start = claim(edge.starts, starts), end = claim(edge.ends, ends);
        if (edge.starts) task.runs[start].first = index;
        if (edge.starts) task.runs[start].bits = edge.bits;
        if (edge.ends) task.runs[end].end = index + 1;
    }
}

// Residuals that are too large for a code are few, so they are worked out again.
DEVICE void list_wide(const Forward &task, const Lattice &lattice, u32 tile) {
    u32 next;
    if (!has_items(task, WIDE_CELLS, tile, next)) return;
    walk_tile(task.cells, tile, [&](u32 round, const Box &box, u32 index) {
        bool is_wide = task.codes[index_in(tile, round)] == WIDE;
        u32 place = claim(is_wide, next);
        if (!is_wide) return;
        Differenced cell = difference(lattice, task.cells, box, index);
        u32 left = cell.has_left ? difference(lattice, task.cells, box, index - 1).across : 0;
        task.wide[place] = zigzag(cell.across - left) - WIDE;
    });
}

KERNEL(list, Forward) {
    u32 tile = tile_of(block);
    if (!has_tile(task.cells, tile)) return;
    Lattice lattice = lattice_of(task);
    list_runs(task, lattice, tile);
    list_wide(task, lattice, tile);
}
