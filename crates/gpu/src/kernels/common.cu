// What all kernels share: how a launch is split over tasks, and sums across a warp or a block.
//
// A task is one chunk or one of its streams. A tile is TILE consecutive cells of a chunk, and the
// work of one warp.

constexpr u32 ALL_LANES = 0xffffffff;
constexpr u32 CELLS_PER_LANE = TILE / WARP;

#define DEVICE __device__ __forceinline__

struct __align__(16) Vector {
    u32 words[4];
};

DEVICE u32 lane() { return threadIdx.x % WARP; }
DEVICE u32 warp() { return threadIdx.x / WARP; }
DEVICE u32 div_ceil(u32 n, u32 d) { return (n + d - 1) / d; }
DEVICE u32 lanes_below() { return (1u << lane()) - 1; }
DEVICE u32 byte_of(const Vector &bytes, u32 i) { return bytes.words[i / 4] >> i % 4 * 8 & 0xff; }

// The last of `count` items whose key is at most `most`. Keys rise, and the first is 0.
template <class Key>
DEVICE u32 last_at_most(u32 most, u32 count, Key key) {
    u32 found = 0;
    while (count > 1) {
        u32 half = count / 2;
        if (key(found + half) <= most) found += half;
        count -= half;
    }
    return found;
}

// One launch serves all tasks of a batch: each thread block looks up the task that it belongs to.
// `min_blocks` must fit a multiprocessor together, and so share its 65,536 registers.
#define OPEN_TASK(name, Task, min_blocks)                                                   \
    DEVICE void name##_block(const Task task, u32 block);                                   \
    extern "C" __global__ void __launch_bounds__(THREADS, min_blocks) name(Launch launch) { \
        const u32 *firsts = launch.first_blocks;                                            \
        u32 i = last_at_most(blockIdx.x, launch.count, [=](u32 i) { return firsts[i]; });   \
        name##_block(((const Task *)launch.tasks)[i], blockIdx.x - firsts[i]);              \
    }                                                                                       \
    DEVICE void name##_block(const Task task, u32 block)

// Opens a kernel whose body gets its `task`, and the number of its `block` within that task. A
// thread has 80 registers, or up to 255 in a large kernel.
#define KERNEL(name, Task) OPEN_TASK(name, Task, 3)
#define LARGE_KERNEL(name, Task) OPEN_TASK(name, Task, 1)

// Joins the values of all lanes in a butterfly, so that each lane has the result.
template <class T, class Join>
DEVICE T across_warp(T value, Join join) {
    for (u32 bit = WARP / 2; bit; bit /= 2)
        value = join(value, __shfl_xor_sync(ALL_LANES, value, bit));
    return value;
}

template <class T>
DEVICE T warp_sum(T value) {
    return across_warp(value, [](T a, T b) { return a + b; });
}

struct Prefix {
    u32 before, total;
};

// The sums over the lanes below this one and over all, by doubling (Hillis and Steele).
DEVICE Prefix warp_prefix(u32 value) {
    u32 sum = value;
    for (u32 distance = 1; distance < WARP; distance *= 2) {
        u32 below = __shfl_up_sync(ALL_LANES, sum, distance);
        if (lane() >= distance) sum += below;
    }
    return {sum - value, __shfl_sync(ALL_LANES, sum, WARP - 1)};
}

// The sum of the values of the threads before this one, on top of `running`, which then takes in
// the values of the whole block.
DEVICE u32 block_prefix(u32 value, u32 &running) {
    __shared__ u32 totals[WARPS];
    Prefix own = warp_prefix(value);
    if (lane() == 0) totals[warp()] = own.total;
    __syncthreads();
    u32 before = running + own.before;
    for (u32 i = 0; i < WARPS; i++) {
        if (i < warp()) before += totals[i];
        running += totals[i];
    }
    __syncthreads();
    return before;
}

// Turns sizes into offsets. It is the work of one whole block.
DEVICE void sum_sizes(const Sizes &sizes) {
    u32 running = 0;
    for (u32 first = 0; first < sizes.count; first += THREADS) {
        u32 i = first + threadIdx.x;
        u32 before = block_prefix(i < sizes.count ? sizes.items[i] : 0, running);
        if (i < sizes.count) sizes.items[i] = before;
    }
    if (threadIdx.x == 0) *sizes.total = running;
}
