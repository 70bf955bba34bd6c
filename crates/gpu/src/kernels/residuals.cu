// Lorenzo residuals, and the layers of the sparse stream that leave out their zeros.

// The zigzag of the residual at `index`: the cell and its neighbours behind it, with signs.
DEVICE u32 residual_at(const Encoding &task, const Box &box, u32 index) {
    Cell cell = cell_at(box, index);
    bool x = task.axes & 1 && cell.x, y = task.axes & 2 && cell.y, z = task.axes & 4 && cell.z;
    const u32 *integers = task.integers;
    auto along_x = [&](bool there, u32 i) {
        return (there ? integers[i] : 0) - (there && x ? integers[i - 1] : 0);
    };
    auto along_y = [&](bool there, u32 i) {
        return along_x(there, i) - along_x(there && y, i - box.nx);
    };
    u32 residual = along_y(true, index) - along_y(z, index - box.nx * box.ny);
    return residual << 1 ^ i32(residual) >> 31;
}

// One bit for each byte of `word` that is not 0.
DEVICE u32 nonzero_bytes(u32 word) {
    u32 tops = (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
    return tops * 0x00204081 >> 28;
}

// Writes each cell's code, and counts the symbols that its tile adds to each stream.
KERNEL(predict, Encoding) {
    u32 tile = tile_of(block);
    if (!has_tile(task.cells, tile)) return;
    u32 residuals[CELLS_PER_LANE];
    auto residual = [&](const Box &box, u32 index) { return residual_at(task, box, index); };
    read_tile<4>(task.cells, tile, residuals, residual);
    u32 counts[3] = {}, wide = 0, pair = 0;
#pragma unroll
    for (u32 round = 0; round < CELLS_PER_LANE; round++) {
        u32 index = index_in(tile, round);
        u32 code = index < task.cells.count ? min(residuals[round], WIDE) : 0;
        task.codes[index] = code;
        u32 marks = __ballot_sync(ALL_LANES, code != 0);
        counts[0] += __popc(marks);
        counts[1] += __popc(nonzero_bytes(marks));
        // A byte of layer 2 stands for two rounds.
        counts[2] += round % 2 && pair | marks;
        pair = marks;
        wide += __popc(__ballot_sync(ALL_LANES, code == WIDE));
    }
    if (lane() > 0) return;
    for (u32 layer = 0; layer < 3; layer++)
        tally(task.tallies, task.cells, layer, tile) = counts[layer];
    tally(task.tallies, task.cells, WIDE_CELLS, tile) = wide;
}

// Each lane holds 16 consecutive codes, and so two bytes of layer 1 and a quarter of one of
// layer 2.
template <class Put>
DEVICE void compact_tile(const Encoding &task, u32 tile, Put put) {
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
KERNEL(compact, Encoding) {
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

// Lists the residuals that are too large for a code.
KERNEL(list_wide, Encoding) {
    u32 tile = tile_of(block), next;
    if (!has_tile(task.cells, tile) || !has_items(task, WIDE_CELLS, tile, next)) return;
    walk_tile(task.cells, tile, [&](u32 round, const Box &box, u32 index) {
        bool is_wide = task.codes[index_in(tile, round)] == WIDE;
        u32 place = claim(is_wide, next);
        if (is_wide) task.wide[place] = residual_at(task, box, index) - WIDE;
    });
}
