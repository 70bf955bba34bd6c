// From residuals back to values. A running sum along each of the axes undoes Lorenzo; the sums wrap
// and commute, so they may be taken in any order.
//
// A warp takes a strip of a box: STRIP cells along x, and all of y and z. It works through bands of
// rows, and through each band plane by plane. A lane has one x and a few rows, whose sums along z
// stay in its registers, and the sum along y passes from lane to lane. So a cell is read once and
// written once.

constexpr u32 GROUPS = WARP / STRIP;
constexpr u32 ROWS_PER_LANE = BAND / GROUPS;

// The sum along x is the running sum over the chunk, less that before the row.
DEVICE u32 sum_along_x(const Inverse &task, u32 index, u32 x) {
    auto running = [&](u32 i) {
        return task.residuals[i] + tally(task.tallies, task.cells, TILE_SUMS, i / TILE);
    };
    u32 row = index - x;
    return running(index) - (task.axes & 1 && row ? running(row - 1) : 0);
}

// The sum along y of all rows before this lane's, whose own add up to `own`. The last group of
// lanes keeps the sum over earlier bands at `carry`, if the box has several.
DEVICE u32 sum_of_rows_before(u32 own, u32 *carry, bool is_first_band) {
    u32 sum = own;
#pragma unroll
    for (u32 distance = STRIP; distance < WARP; distance *= 2) {
        u32 below = __shfl_up_sync(ALL_LANES, sum, distance);
        if (lane() >= distance) sum += below;
    }
    u32 carried = carry && !is_first_band ? *carry : 0;
    if (carry) *carry = carried + sum;
    return sum - own + __shfl_sync(ALL_LANES, carried, lane() | (WARP - STRIP));
}

DEVICE void store_value(const Inverse &task, u32 index, i32 integer) {
    u64 bits = bits_of(task.cells, hold((task.origin + integer) * task.step, task.low, task.high));
    if (task.run_count) {
        auto first_of = [&](u32 i) { return task.runs[i].first; };
        ExactRun run = task.runs[last_at_most(index, task.run_count, first_of)];
        if (run.first <= index && index < run.end) bits = run.bits;
    }
    store_bits(task.cells, task.values, index, bits);
}

KERNEL(restore, Inverse) {
    u32 strip = block * WARPS + warp();
    if (strip >= task.strips) return;
    const u32 *firsts = task.first_strips;
    u32 which = last_at_most(strip, task.cells.box_count, [=](u32 i) { return firsts[i]; });
    Box box = task.cells.boxes[which];
    u32 x = (strip - firsts[which]) * STRIP + lane() % STRIP, group = lane() / STRIP;
    // In a box of few rows, each lane takes fewer, so that all have work.
    u32 rows = min(div_ceil(box.ny, GROUPS), ROWS_PER_LANE);
    bool has_carry = box.ny > BAND && x < box.nx && group == GROUPS - 1;
    for (u32 band = 0; band < box.ny; band += BAND) {
        u32 y = band + group * rows;
        u32 own_rows = x < box.nx && y < box.ny ? min(rows, box.ny - y) : 0;
        u32 along_z[ROWS_PER_LANE] = {};
        for (u32 z = 0; z < box.nz; z++) {
            u32 first = box.first + (z * box.ny + y) * box.nx + x;
            u32 along_y[ROWS_PER_LANE], sum = 0;
#pragma unroll
            for (u32 i = 0; i < ROWS_PER_LANE; i++) {
                u32 term = i < own_rows ? sum_along_x(task, first + i * box.nx, x) : 0;
                along_z[i] = (task.axes & 4 ? along_z[i] : 0) + term;
                along_y[i] = sum = (task.axes & 2 ? sum : 0) + along_z[i];
            }
            // A box with a carry has over BAND cells for each, so the boxes' carries lie apart.
            u32 *carry = has_carry ? task.carries + box.first / BAND + z * box.nx + x : nullptr;
            u32 before = task.axes & 2 ? sum_of_rows_before(sum, carry, band == 0) : 0;
#pragma unroll
            for (u32 i = 0; i < ROWS_PER_LANE; i++)
                if (i < own_rows) store_value(task, first + i * box.nx, before + along_y[i]);
        }
    }
}
