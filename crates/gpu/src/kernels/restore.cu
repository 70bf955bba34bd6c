// From symbols back to values: the sparse layers are expanded, and running sums undo Lorenzo.
// The symbols are not trusted. If they do not fit each other, `locate` raises the chunk's fault,
// and nothing reads by their counts.

// Sums `weigh` over a layer's symbols from `first` on, as far as the layer goes.
template <class Weigh>
DEVICE u32 weigh_symbols(const Decoding &task, u32 layer, u32 first, u32 count, Weigh weigh) {
    u32 sum = 0, end = min(first + count, task.counts[layer]);
    for (u32 i = first; i < end; i++) sum += weigh(task.symbols[layer][i]);
    return sum;
}

// Finds where each tile's symbols start in every layer. One block does a chunk.
KERNEL(locate, Decoding) {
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
    if (!fits && threadIdx.x == 0) task.faults->counts = 1;
}

// The inverse of `compact_tile`: the residuals of this lane's 16 consecutive cells.
DEVICE void expand_tile(const Decoding &task, u32 tile, u32 (&residuals)[CELLS_PER_LANE]) {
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
        atomicOr(&task.faults->symbols, 1u);
    if (task.wide_count)
        at = tally(task.tallies, task.cells, WIDE_CELLS, tile) + warp_prefix(wide).before;
#pragma unroll
    for (u32 i = 0; i < CELLS_PER_LANE; i++) {
        u32 zigzag = residuals[i];
        if (zigzag == WIDE && task.wide_count) zigzag += task.wide[at++];
        residuals[i] = zigzag >> 1 ^ -(zigzag & 1);
    }
}

// Writes the residuals; if x is one of the axes, their running sum within each tile.
KERNEL(expand, Decoding) {
    u32 tile = tile_of(block), sums[CELLS_PER_LANE] = {};
    if (!has_tile(task.cells, tile)) return;
    if (!task.faults->counts) expand_tile(task, tile, sums);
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

// Calls `store(index, sum)` with the running sum of `load(index)` along a line of cells, or with
// each term if `summed` is false. Lines lie side by side along x, so a warp's accesses coalesce.
template <class Load, class Store>
DEVICE void sum_line(u32 first, u32 stride, u32 length, bool summed, Load load, Store store) {
    constexpr u32 AHEAD = 8;
    u32 sum = 0;
    for (u32 done = 0; done < length; done += AHEAD) {
        u32 terms[AHEAD];
#pragma unroll
        for (u32 i = 0; i < AHEAD; i++)
            terms[i] = done + i < length ? load(first + (done + i) * stride) : 0;
#pragma unroll
        for (u32 i = 0; i < AHEAD; i++) {
            sum = (summed ? sum : 0) + terms[i];
            if (done + i < length) store(first + (done + i) * stride, sum);
        }
    }
}

// The sum along x is the chunk's running sum less that before the row, since the sums wrap.
KERNEL(sum_xy, Decoding) {
    u32 line = block * THREADS + threadIdx.x;
    if (line >= task.y_lines) return;
    Box box = *box_at(task.cells, line, &Box::first_y_line);
    Division start = divide(line - box.first_y_line, box.nx, box.reciprocal_nx);
    auto running = [&](u32 index) {
        return task.residuals[index] + tally(task.tallies, task.cells, TILE_SUMS, index / TILE);
    };
    auto load = [&](u32 index) {
        u32 row = index - start.rest;
        return running(index) - (task.axes & 1 && row ? running(row - 1) : 0);
    };
    u32 first = box.first + start.quotient * box.nx * box.ny + start.rest;
    sum_line(first, box.nx, box.ny, task.axes & 2, load,
             [&](u32 i, u32 sum) { task.integers[i] = sum; });
}

KERNEL(sum_z, Decoding) {
    u32 line = block * THREADS + threadIdx.x;
    if (line >= task.z_lines) return;
    Box box = *box_at(task.cells, line, &Box::first_z_line);
    auto store = [&](u32 index, u32 integer) {
        double value = hold((task.origin + i32(integer)) * task.step, task.low, task.high);
        if (task.cells.is_double) ((double *)task.values)[index] = value;
        else ((float *)task.values)[index] = value;
    };
    u32 first = box.first + line - box.first_z_line;
    sum_line(
        first, box.nx * box.ny, box.nz, task.axes & 4, [&](u32 i) { return task.integers[i]; },
        store);
}

// Writes the exact values over the restored ones. One warp does a run.
KERNEL(patch, Decoding) {
    u32 number = block * WARPS + warp();
    if (number >= task.run_count) return;
    Run run = task.runs[number];
    for (u32 i = run.first + lane(); i < run.end; i += WARP)
        store_bits(task.cells, task.values, i, run.bits);
}
