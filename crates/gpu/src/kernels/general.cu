// The kernels that belong to no codec.

extern "C" __global__ void __launch_bounds__(THREADS) fetch(Fetch copy) {
    u32 i = blockIdx.x * THREADS + threadIdx.x;
    if (i < copy.vectors) ((Vector *)copy.to)[i] = ((const Vector *)copy.from)[i];
}

KERNEL(prefix_sums, Sizes) { sum_sizes(task); }

KERNEL(survey, Reading) {
    u32 tile = tile_of(block);
    if (!has_tile(task.cells, tile)) return;
    u64 bits[CELLS_PER_LANE];
    load_tile(task.cells, tile, bits);
    Surveyor surveyor = start_survey(task.cells);
#pragma unroll
    for (u32 round = 0; round < CELLS_PER_LANE; round++)
        surveyor.see(bits[round], value_of(task.cells, bits[round]));
    surveyor.report(task.survey);
}

// Copies a chunk that the CPU must code, without its gaps.
KERNEL(gather, Gathering) {
    u32 tile = tile_of(block);
    if (!has_tile(task.cells, tile)) return;
    walk_tile(task.cells, tile, [&](u32, const Box &box, u32 index) {
        store_bits(task.cells, task.into, index, load_bits(task.cells, box, index));
    });
}
