// The interface between compiled kernels and the scheduler that runs their threads.
#pragma once

namespace stand_in {

// A place in the kernel source, as "file:line".
using Site = const char *;

struct Index {
    unsigned x;
};

struct Machine {
    Index thread, block, block_size, grid_size;
    // Waits for the block, or for the warp.
    void (*block_barrier)(Site site);
    void (*warp_barrier)(Site site);
    // Waits for the warp, and returns the value that each of its 32 lanes gave.
    const unsigned long long *(*exchange)(unsigned long long value, Site site);
};

struct Kernel {
    void (*run)(void *argument);
    unsigned long argument_size;
    Machine **machine;
    char *shared_begin, *shared_end;
};

}  // namespace stand_in
