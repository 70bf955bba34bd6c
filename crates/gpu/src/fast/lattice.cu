// Rounding to the error lattice, and choosing its origin and axes. This must agree bit for bit with
// `Lattice` and `Axes` on the CPU.

// Adding and subtracting this, 1.5 * 2^52, rounds to the nearest integer.
constexpr double ROUNDER = 6755399441055744.0;
constexpr double REACH = 2147483648.0;
// A cell and its neighbours behind it. A set of axes has the number of the corner along them.
constexpr u32 CORNERS = 8;

struct Lattice {
    double inverse, step, bound, origin;
    u32 axes;
};

// The lattice that `choose` has found.
DEVICE Lattice lattice_of(const Forward &task) {
    return {task.inverse, task.step, task.bound, task.report->origin, u32(task.report->axes)};
}

DEVICE double nearest_point(double value, double inverse) {
    return (value * inverse + ROUNDER) - ROUNDER;
}

struct Rounded {
    double point, restored;
    // Steps from the origin, or 0 if out of reach.
    i32 integer;
    bool fits;
};

DEVICE Rounded round_to(const Lattice &lattice, const Cells &cells, u64 bits) {
    double value = value_of(cells, bits), point = nearest_point(value, lattice.inverse);
    double offset = point - lattice.origin, restored = narrow(cells, point * lattice.step);
    bool in_reach = fabs(offset) < REACH;
    return {point, restored, in_reach ? i32(offset) : 0,
            in_reach && fabs(value - restored) <= lattice.bound};
}

// Adds to `costs` roughly the bits of a site's residual under each set of axes.
DEVICE void weigh_site(const Lattice &lattice, const Cells &cells, Site site, u32 *costs) {
    Box box = cells.boxes[site.index];
    i64 corners[CORNERS];
#pragma unroll
    for (u32 i = 0; i < CORNERS; i++) {
        Cell cell = {site.at[0] - (i & 1), site.at[1] - (i >> 1 & 1), site.at[2] - (i >> 2)};
        corners[i] = 0;
        if (i32(cell.x | cell.y | cell.z) < 0) continue;
        u64 bits = load_offset(cells, box, offset_of(box, cell));
        corners[i] = round_to(lattice, cells, bits).integer;
    }
    // After a difference along each axis in turn, corner `i` holds the residual under axes `i`.
#pragma unroll
    for (u32 axis = 1; axis < CORNERS; axis *= 2)
#pragma unroll
        for (u32 i = 0; i < CORNERS; i++)
            if (i & axis) corners[i] = corners[i ^ axis] - corners[i];
#pragma unroll
    for (u32 i = 0; i < CORNERS; i++)
        if (corners[i]) atomicAdd(&costs[i], 2u * (63 - __clzll(max(corners[i], -corners[i]))) + 4);
}

// The origin is the median point of a sample, and the axes are those that leave it the smallest
// residuals. One block does a chunk.
KERNEL(choose, Forward) {
    __shared__ double points[MAX_SITES], origin;
    __shared__ u32 costs[CORNERS];
    const Cells &cells = task.cells;
    if (threadIdx.x < CORNERS) costs[threadIdx.x] = 0;
    if (threadIdx.x == 0) origin = 0;
    for (u32 i = threadIdx.x; i < task.site_count; i += THREADS) {
        Site site = task.sites[i];
        const Box &box = cells.boxes[site.index];
        u64 bits = load_offset(cells, box, offset_of(box, {site.at[0], site.at[1], site.at[2]}));
        double point = nearest_point(value_of(cells, bits), task.inverse);
        // A point that cannot be the origin sorts last, and is not counted.
        points[i] = fabs(point) <= 1ull << ORIGIN_BITS ? point : infinity();
    }
    __syncthreads();
    // A point's rank is the number of points before it, with ties in their own order. For so few,
    // counting is quicker than sorting.
    for (u32 i = threadIdx.x; i < task.site_count; i += THREADS) {
        u32 rank = 0, count = 0;
        for (u32 j = 0; j < task.site_count; j++) {
            rank += points[j] < points[i] || (points[j] == points[i] && j < i);
            count += points[j] < infinity();
        }
        if (count > 0 && rank == count / 2) origin = points[i];
    }
    __syncthreads();
    Lattice lattice = {task.inverse, task.step, task.bound, origin, 0};
    for (u32 i = threadIdx.x; i < task.site_count; i += THREADS)
        weigh_site(lattice, cells, task.sites[i], costs);
    __syncthreads();
    if (threadIdx.x > 0) return;
    u32 best = 0;
    for (u32 axes = 1; axes < CORNERS; axes++)
        if (costs[axes] <= costs[best]) best = axes;
    task.report->origin = origin;
    task.report->axes = best;
}
