// CUDA's built-in names for the host compiler, on top of the scheduler in threads.cpp. Warp
// primitives must be reached by all 32 lanes, which the kernels keep to anyway.
#pragma once

#include "threads.h"

// The zero-initialized data of a kernel library is exactly its shared memory.
extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];

namespace stand_in {

__attribute__((section(".data"))) static Machine *machine;

template <class To, class From>
To bits_as(From from) {
    To to{};
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

inline unsigned lane() { return machine->thread.x % 32; }

// The value that lane `source` gave, or this lane's own if there is no such lane.
template <class T>
T shuffle(T value, unsigned source, Site site) {
    auto given = machine->exchange(bits_as<unsigned long long>(value), site);
    return source < 32 ? bits_as<T>(given[source]) : value;
}

inline unsigned ballot(bool vote, Site site) {
    auto given = machine->exchange(vote, site);
    unsigned votes = 0;
    for (unsigned i = 0; i < 32; i++) votes |= unsigned(given[i]) << i;
    return votes;
}

template <class Argument>
constexpr Kernel describe(void (*)(Argument), void (*run)(void *)) {
    return {run, sizeof(Argument), &machine, __bss_start, _end};
}

template <class Argument>
void call(void (*kernel)(Argument), void *argument) {
    kernel(*static_cast<Argument *>(argument));
}

}  // namespace stand_in

#define STAND_IN_ENTRY(name)                                                                   \
    extern "C" __attribute__((visibility("default"))) const stand_in::Kernel stand_in_##name = \
        stand_in::describe(name, [](void *argument) { stand_in::call(name, argument); });

#define STAND_IN_TEXT(x) #x
#define STAND_IN_LINE(line) STAND_IN_TEXT(line)
#define STAND_IN_SITE __FILE__ ":" STAND_IN_LINE(__LINE__)

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static

#define threadIdx (stand_in::machine->thread)
#define blockIdx (stand_in::machine->block)
#define blockDim (stand_in::machine->block_size)
#define gridDim (stand_in::machine->grid_size)

#define __syncthreads() stand_in::machine->block_barrier(STAND_IN_SITE)
#define __syncwarp() stand_in::machine->warp_barrier(STAND_IN_SITE)
#define __ballot_sync(mask, vote) stand_in::ballot(vote, STAND_IN_SITE)
#define __shfl_sync(mask, value, source) stand_in::shuffle(value, (source) % 32, STAND_IN_SITE)
#define __shfl_up_sync(mask, value, distance) \
    stand_in::shuffle(value, stand_in::lane() - (distance), STAND_IN_SITE)
#define __shfl_xor_sync(mask, value, bits) \
    stand_in::shuffle(value, stand_in::lane() ^ (bits), STAND_IN_SITE)

// Fibers switch only at barriers, so plain updates are atomic.
#define STAND_IN_ATOMIC(name, updated) \
    template <class T>                 \
    T name(T *at, T value) {           \
        T old = *at;                   \
        *at = updated;                 \
        return old;                    \
    }

template <class T>
T min(T a, T b) {
    return b < a ? b : a;
}

template <class T>
T max(T a, T b) {
    return a < b ? b : a;
}

STAND_IN_ATOMIC(atomicAdd, old + value)
STAND_IN_ATOMIC(atomicOr, old | value)
STAND_IN_ATOMIC(atomicMax, max(old, value))

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline double fabs(double x) { return __builtin_fabs(x); }
inline double floor(double x) { return __builtin_floor(x); }
inline double rint(double x) { return __builtin_rint(x); }
inline long long __double_as_longlong(double x) { return stand_in::bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return stand_in::bits_as<double>(x); }
inline unsigned __float_as_uint(float x) { return stand_in::bits_as<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return stand_in::bits_as<float>(x); }
