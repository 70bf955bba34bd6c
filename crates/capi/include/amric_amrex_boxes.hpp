// A part of amric_amrex.hpp: handing a MultiFab's boxes to a snapshot, wherever they lie.

#ifndef AMRIC_AMREX_BOXES_HPP
#define AMRIC_AMREX_BOXES_HPP

#include "amric_amrex_inputs.hpp"

#include <AMReX_MultiFab.H>

#include <deque>

namespace amric::detail {

// Some consecutive components of a MultiFab.
struct Components {
    const amrex::MultiFab *values;
    int first;
    int count;
};

inline void append(std::vector<int64_t> &corners, const amrex::Box &box) {
    const amrex::Dim3 lo = amrex::lbound(box), hi = amrex::ubound(box);
    corners.insert(corners.end(), {lo.x, lo.y, lo.z, hi.x, hi.y, hi.z});
}

// Whether the code's own plotfiles would round its doubles to floats, as `fab.format = NATIVE_32` asks.
inline bool narrows() {
    const amrex::FABio::Format format = amrex::FArrayBox::getFormat();
    return sizeof(amrex::Real) > sizeof(float) &&
           (format == amrex::FABio::FAB_NATIVE_32 || format == amrex::FABio::FAB_IEEE_32);
}

// Gives boxes to a snapshot, and must live until that is written. Those that are to be narrowed,
// and those on a GPU that amric does not code on, are copied as they are needed: from a GPU,
// through one buffer in the pinned arena.
class Boxes {
  public:
    Boxes() = default;
    Boxes(const Boxes &) = delete;
    Boxes &operator=(const Boxes &) = delete;
    ~Boxes() {
        if (pinned != nullptr) amrex::The_Pinned_Arena()->free(pinned);
    }

    void add(amric_snapshot *snapshot, int level, int first_field, const Components &components) {
        const amrex::MultiFab &values = *components.values;
        const amrex::Arena &arena = *values.arena();
        const bool on_gpu = arena.isDevice() || arena.isManaged() || !arena.isHostAccessible();
#ifdef AMREX_USE_CUDA
        const bool copied = narrows() || (on_gpu && device() == AMRIC_CPU);
#else
        const bool copied = narrows() || on_gpu;
#endif
        const auto reader = narrows() ? read<float> : read<amrex::Real>;
        if (copied && on_gpu && pinned == nullptr) {
            void *room = amrex::The_Pinned_Arena()->alloc(pinned_values * sizeof(amrex::Real));
            pinned = static_cast<amrex::Real *>(room);
        }
        for (const int index : values.IndexArray()) {
            const amrex::Array4<const amrex::Real> array(values.const_array(index), components.first);
            if (copied) {
                remote.push_back({array, on_gpu ? pinned : nullptr});
                check(amric_snapshot_add_box_reader(snapshot, level, index, first_field,
                                                    components.count, reader, &remote.back()));
                continue;
            }
            const amrex::Dim3 first = amrex::lbound(values.box(index));
            const amrex::Dim3 stored = amrex::length(values.fabbox(index));
            const size_t row = stored.x, plane = row * stored.y;
            const size_t strides[] = {1, row, plane, plane * stored.z};
            check(amric_snapshot_add_box(snapshot, level, index, first_field, components.count,
                                         array.ptr(first.x, first.y, first.z), strides,
                                         on_gpu ? AMRIC_DEVICE_MEMORY : AMRIC_HOST_MEMORY));
        }
    }

  private:
    // As many as a chunk has, so that any row of one fits.
    static constexpr ptrdiff_t pinned_values = 1 << 20;

    struct Remote {
        amrex::Array4<const amrex::Real> array;
        // Null if the CPU can read the array.
        amrex::Real *pinned;
    };

    // A copy from a GPU has a high fixed cost, so rows come many at a time, with what lies between.
    template <class Value>
    static int read(void *user, size_t field, const int64_t *cells, void *values) noexcept {
        const auto &[array, buffer] = *static_cast<const Remote *>(user);
#if defined(AMREX_USE_CUDA)
        if (buffer && cudaSetDevice(amrex::Gpu::Device::deviceId()) != cudaSuccess) return 1;
#elif defined(AMREX_USE_HIP)
        if (buffer && hipSetDevice(amrex::Gpu::Device::deviceId()) != hipSuccess) return 1;
#endif
        std::array<int, 6> at{};
        std::copy_n(cells, at.size(), at.begin());
        const int component = static_cast<int>(field);
        const ptrdiff_t width = at[3] - at[0] + 1;
        if (buffer && width > pinned_values) return 2;
        const amrex::Real *end = array.ptr(at[3], at[4], at[5], component) + 1;
        const amrex::Real *held = array.ptr(at[0], at[1], at[2], component);
        ptrdiff_t held_count = 0;
        auto *into = static_cast<Value *>(values);
        for (int z = at[2]; z <= at[5]; ++z) {
            for (int y = at[1]; y <= at[4]; ++y) {
                const amrex::Real *row = array.ptr(at[0], y, z, component);
                if (buffer && row - held + width > held_count) {
                    held = row;
                    held_count = std::min(pinned_values, end - row);
#ifdef AMREX_USE_GPU
                    amrex::Gpu::dtoh_memcpy(buffer, held, held_count * sizeof(amrex::Real));
#else
                    std::copy_n(held, held_count, buffer);
#endif
                }
                into = std::copy_n(buffer ? buffer + (row - held) : row, width, into);
            }
        }
        return 0;
    }

    amrex::Real *pinned = nullptr;
    // A deque, because the snapshot keeps the address of each.
    std::deque<Remote> remote;
};

} // namespace amric::detail

#endif
