// What the parts of the stand-in driver share: result codes, settings and the lock.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <vector>

#include "journal.h"
#include "threads.h"

enum Result {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    NOT_READY = 600,
};

// The number in the environment variable `name`.
inline long setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text ? atol(text) : otherwise;
}

[[noreturn]] inline void fault(const char *what) {
    fprintf(stderr, "stand-in driver: %s\n", what);
    _Exit(70);
}

inline const bool REVERSED = setting("STAND_IN_REVERSED", 0);
inline std::recursive_mutex driver_lock;
// The devices whose contexts this thread has pushed.
inline thread_local std::vector<int> contexts;

// Opens every entry point that needs a current context.
#define ENTER                          \
    std::lock_guard lock(driver_lock); \
    if (contexts.empty()) return INVALID_CONTEXT

struct Stream;

// Queues work, which runs as late as the program's waits allow.
void enqueue(Stream *stream, std::function<void()> work);
// Runs all queued work.
void drain();
// Makes device memory readable and writable, or neither, so that host code that touches it faults.
void expose_device_memory(bool exposed);
// Runs a kernel to its end.
void run_grid(const stand_in::Kernel &kernel, unsigned blocks, unsigned threads, void *argument);
