// From symbols back to residuals: the zeros of the sparse layers are put back.
// The symbols are not trusted. If they do not fit each other, `locate` says so, and nothing reads
// by their counts.

// Sums `weigh` over a layer's symbols from `first` on, as far as the layer goes.
template <class Weigh>
DEVICE u32 weigh_symbols(const Inverse &task, u32 layer, u32 first, u32 count, Weigh weigh) {
    u32 sum = 0, end = min(first + count, task.counts[layer]);
    for (u32 i = first; i < end; i++) sum += weigh(task.symbols[layer][i]);
    return sum;
}

// Finds where each tile's symbols start in every layer: a layer has as many for the tile as the
// layer above has bits set. One block does a chunk.
KERNEL(locate, Inverse) {
    u32 tiles = task.counts[3], running[3] = {}, wide = 0;
    for (u32 base = 0; base < tiles; base += THREADS) {
        u32 tile = base + threadIdx.x, first = tile, count = 1;
#pragma unroll
        for (int layer = 2; layer >= 0; layer--) {
            count = weigh_symbols(task, layer + 1, first, count, [](u32 s) { return __popc(s); });
            first = block_prefix(count, running[layer]);
            if (tile < tiles) tally(task.tallies, task.cells, layer, tile) = first;
        }
        if (task.wide_count == 0) count = 0;
        count = weigh_symbols(task, 0, first, count, [](u32 symbol) { return symbol == WIDE; });
        first = block_prefix(count, wide);
        if (tile < tiles) tally(task.tallies, task.cells, WIDE_CELLS, tile) = first;
    }
    bool fits = wide == task.wide_count;
    for (u32 layer = 0; layer < 3; layer++) fits &= running[layer] == task.counts[layer];
    if (!fits && threadIdx.x == 0) *task.disagree = *task.fault = 1;
}

// The inverse of `compact_tile`: the residuals of this lane's 16 consecutive cells.
DEVICE void expand_tile(const Inverse &task, u32 tile, u32 (&residuals)[CELLS_PER_LANE]) {
    u32 third = task.symbols[3][tile], group = lane() / 4;
    if (third == 0) return;
    u32 at = tally(task.tallies, task.cells, 2, tile) + __popc(third & (1 << group) - 1);
    u32 quarter = third >> group & 1 ? task.symbols[2][at] >> lane() % 4 * 2 & 3 : 0;
    at = tally(task.tallies, task.cells, 1, tile) + warp_prefix(__popc(quarter)).before;
    u32 marks = quarter & 1 ? task.symbols[1][at++] : 0;
    if (quarter & 2) marks |= task.symbols[1][at] << 8;
    at = tally(task.tallies, task.cells, 0, tile) + warp_prefix(__popc(marks)).before;
    u32 wide = 0;
#pragma unroll
    for (u32 i = 0; i < CELLS_PER_LANE; i++) {
        if (marks >> i & 1) residuals[i] = task.symbols[0][at++];
        wide += residuals[i] == WIDE;
    }
    u32 end = tile * TILE + lane() * CELLS_PER_LANE + (32 - __clz(marks));
    if ((marks && end > task.cells.count) || (wide && !task.wide_count))
        atomicOr(task.fault, 1u);
    if (task.wide_count)
        at = tally(task.tallies, task.cells, WIDE_CELLS, tile) + warp_prefix(wide).before;
#pragma unroll
    for (u32 i = 0; i < CELLS_PER_LANE; i++) {
        u32 folded = residuals[i];
        if (folded == WIDE && task.wide_count) folded += task.wide[at++];
        residuals[i] = folded >> 1 ^ -(folded & 1);
    }
}

// Writes the residuals; if x is one of the axes, their running sum within each tile.
KERNEL(expand, Inverse) {
    u32 tile = tile_of(block), sums[CELLS_PER_LANE] = {};
    if (!has_tile(task.cells, tile)) return;
    if (!*task.disagree) expand_tile(task, tile, sums);
    Prefix lanes = {};
    if (task.axes & 1) {
#pragma unroll
        for (u32 i = 1; i < CELLS_PER_LANE; i++) sums[i] += sums[i - 1];
        lanes = warp_prefix(sums[CELLS_PER_LANE - 1]);
    }
    if (lane() == 0) tally(task.tallies, task.cells, TILE_SUMS, tile) = lanes.total;
    Vector *out = (Vector *)(task.residuals + tile * TILE + lane() * CELLS_PER_LANE);
#pragma unroll
    for (u32 i = 0; i < CELLS_PER_LANE; i += 4) {
        u32 before = lanes.before;
        *out++ = {
            {before + sums[i], before + sums[i + 1], before + sums[i + 2], before + sums[i + 3]}};
    }
}
