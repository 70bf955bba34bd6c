// Runs a kernel's threads as fibers. Each warp runs as far ahead of the others as the barriers let
// it, and each lane likewise, so a missing barrier reads stale data in one order or the other.
#include <setjmp.h>
#include <ucontext.h>

#include "stand_in.h"

namespace {

constexpr unsigned WARP = 32, MAX_THREADS = 1024, STACK_BYTES = 64 << 10;
const char *const DROPPED_BARRIER = getenv("STAND_IN_DROP_BARRIER");
using stand_in::Site;

enum State { READY, AT_WARP, AT_BLOCK, DONE };

struct Fiber {
    jmp_buf resume;
    bool started;
    State state;
    Site site;
    unsigned exchanges;
};

Fiber fibers[MAX_THREADS];
jmp_buf scheduler;
const stand_in::Kernel *running;
void *running_argument;
// Two sets, since a lane may give its next value before the others have read its last.
unsigned long long given[MAX_THREADS / WARP][2][WARP];
extern stand_in::Machine machine;

void suspend(State state, Site site) {
    Fiber &self = fibers[machine.thread.x];
    self.state = state;
    self.site = site;
    if (!_setjmp(self.resume)) _longjmp(scheduler, 1);
}

bool is_dropped(Site site) { return DROPPED_BARRIER && !strcmp(site, DROPPED_BARRIER); }

void block_barrier(Site site) {
    if (!is_dropped(site)) suspend(AT_BLOCK, site);
}

void warp_barrier(Site site) {
    if (!is_dropped(site)) suspend(AT_WARP, site);
}

const unsigned long long *exchange(unsigned long long value, Site site) {
    unsigned thread = machine.thread.x;
    unsigned long long *values = given[thread / WARP][fibers[thread].exchanges++ % 2];
    values[thread % WARP] = value;
    suspend(AT_WARP, site);
    return values;
}

stand_in::Machine machine = {{}, {}, {}, {}, block_barrier, warp_barrier, exchange};

void fiber_main() {
    for (;;) {
        running->run(running_argument);
        suspend(DONE, "the end");
    }
}

// Only the first entry goes through ucontext, whose switch costs a system call.
[[noreturn]] void start(Fiber &fiber) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {malloc(STACK_BYTES), 0, STACK_BYTES};
    makecontext(&context, fiber_main, 0);
    fiber.started = true;
    setcontext(&context);
    fault("a fiber did not start");
}

__attribute__((noinline)) void resume(unsigned thread) {
    machine.thread.x = thread;
    if (_setjmp(scheduler)) return;
    if (fibers[thread].started) _longjmp(fibers[thread].resume, 1);
    start(fibers[thread]);
}

unsigned in_order(unsigned i, unsigned count) { return REVERSED ? count - 1 - i : i; }

void expect_together(const Fiber &a, const Fiber &b) {
    if (a.state == b.state && a.site == b.site) return;
    fprintf(stderr, "%s and %s\n", a.site, b.site);
    fault("threads that must meet wait in different places");
}

void run_warp(unsigned warp) {
    Fiber *lanes = fibers + warp * WARP;
    do {
        for (unsigned i = 0; i < WARP; i++) resume(warp * WARP + in_order(i, WARP));
        for (unsigned i = 1; i < WARP; i++) expect_together(lanes[0], lanes[i]);
    } while (lanes[0].state == AT_WARP);
}

void run_block(unsigned threads) {
    unsigned warps = threads / WARP;
    memset(running->shared_begin, 0xa5, running->shared_end - running->shared_begin);
    for (unsigned i = 0; i < threads; i++) fibers[i].exchanges = 0;
    do {
        for (unsigned i = 0; i < warps; i++) run_warp(in_order(i, warps));
        for (unsigned i = 1; i < warps; i++) expect_together(fibers[0], fibers[i * WARP]);
    } while (fibers[0].state == AT_BLOCK);
}

}  // namespace

void run_grid(const stand_in::Kernel &kernel, unsigned blocks, unsigned threads, void *argument) {
    if (threads % WARP || threads > MAX_THREADS) fault("a block must be 1 to 32 whole warps");
    running = &kernel;
    running_argument = argument;
    *kernel.machine = &machine;
    machine.block_size.x = threads;
    machine.grid_size.x = blocks;
    for (unsigned i = 0; i < blocks; i++) {
        machine.block.x = in_order(i, blocks);
        run_block(threads);
    }
}
