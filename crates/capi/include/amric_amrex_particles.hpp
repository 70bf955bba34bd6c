// A part of amric_amrex.hpp: a copy of a particle container's particles, for a snapshot.

#ifndef AMRIC_AMREX_PARTICLES_HPP
#define AMRIC_AMREX_PARTICLES_HPP

#include "amric_amrex_boxes.hpp"

#include <AMReX_GpuContainers.H>

namespace amric::detail {

// The particles of one tile as a particle file has them: a row of integers and a row of reals each.
struct Tile {
    int level = 0;
    int grid = 0;
    size_t count = 0;
    amrex::Gpu::PinnedVector<int> integers;
    amrex::Gpu::PinnedVector<amrex::ParticleReal> reals;
};

struct Species {
    std::string name;
    amrex::Vector<std::string> integer_names;
    amrex::Vector<std::string> real_names;
    amrex::Long next_id = 1;
    std::vector<size_t> box_counts;
    std::vector<int64_t> boxes;
    std::deque<Tile> tiles;

    [[nodiscard]] size_t integer_columns() const { return 2 + integer_names.size(); }
    [[nodiscard]] size_t real_columns() const { return AMREX_SPACEDIM + real_names.size(); }

    // `number` is its place among the snapshot's species.
    void add_to(amric_snapshot *snapshot, size_t number) const {
        std::vector<const char *> integers, reals;
        for (const std::string &one : integer_names) integers.push_back(one.c_str());
        for (const std::string &one : real_names) reals.push_back(one.c_str());
        const amric_type type = sizeof(amrex::ParticleReal) == sizeof(float) ? AMRIC_F32 : AMRIC_F64;
        check(amric_snapshot_add_species(snapshot, name.c_str(), type, integers.size(),
                                         integers.data(), reals.size(), reals.data(), next_id,
                                         box_counts.size(), box_counts.data(), boxes.data()));
        std::vector<size_t> strides(integer_columns(), integer_columns() * sizeof(int));
        strides.insert(strides.end(), real_columns(), real_columns() * sizeof(amrex::ParticleReal));
        for (const Tile &tile : tiles) {
            std::vector<const void *> columns;
            for (size_t n = 0; n < integer_columns(); ++n) columns.push_back(tile.integers.data() + n);
            for (size_t n = 0; n < real_columns(); ++n) columns.push_back(tile.reals.data() + n);
            check(amric_snapshot_add_particles(snapshot, number, tile.level, tile.grid, tile.count,
                                               columns.data(), strides.data()));
        }
    }
};

// A container that is a pure struct of arrays counts the position among its reals.
template <class Container>
constexpr int reals_in_position = Container::ParticleType::is_soa_particle ? AMREX_SPACEDIM : 0;

// Fills `tile` with the valid particles of `from`. Pinned memory is within reach of the CPU and
// of the GPU, whichever has the particles.
template <class Container, class From> void copy_tile(const From &from, const Species &of, Tile &tile) {
    const size_t total = from.numParticles();
    const size_t integer_width = of.integer_columns(), real_width = of.real_columns();
    amrex::Gpu::PinnedVector<int> validity(total);
    tile.integers.resize(total * integer_width);
    tile.reals.resize(total * real_width);
    int *const valid = validity.data(), *const integers = tile.integers.data();
    amrex::ParticleReal *const reals = tile.reals.data();
    const auto data = from.getConstParticleTileData();
    amrex::ParallelFor(from.numParticles(), [=] AMREX_GPU_DEVICE(int n) noexcept {
        using Whole = typename Container::SuperParticleType;
        const Whole particle = data.getSuperParticle(n);
        const amrex::Long id = particle.id();
        valid[n] = id > 0;
        int *integer = integers + n * integer_width;
        *integer++ = static_cast<int>(id);
        *integer++ = particle.cpu();
        if constexpr (Whole::NInt > 0) {
            for (int c = 0; c < Whole::NInt; ++c) *integer++ = particle.idata(c);
        }
        for (int c = 0; c < data.m_num_runtime_int; ++c) *integer++ = data.m_runtime_idata[c][n];
        amrex::ParticleReal *real = reals + n * real_width;
        for (int axis = 0; axis < AMREX_SPACEDIM; ++axis) *real++ = particle.pos(axis);
        if constexpr (Whole::NReal > 0) {
            for (int c = reals_in_position<Container>; c < Whole::NReal; ++c) *real++ = particle.rdata(c);
        }
        for (int c = 0; c < data.m_num_runtime_real; ++c) *real++ = data.m_runtime_rdata[c][n];
    });
    amrex::Gpu::streamSynchronize();
    for (size_t n = 0; n < total; ++n) {
        if (!valid[n]) continue;
        if (tile.count < n) {
            std::copy_n(integers + n * integer_width, integer_width, integers + tile.count * integer_width);
            std::copy_n(reals + n * real_width, real_width, reals + tile.count * real_width);
        }
        ++tile.count;
    }
}

// Completes a species that has its names.
template <class Container> void copy_particles(const Container &container, Species &species) {
    const int reals = Container::NStructReal + container.NumRealComps() - reals_in_position<Container>;
    const int integers = Container::NStructInt + container.NumIntComps();
    if (species.real_names.size() != reals || species.integer_names.size() != integers) {
        amrex::Abort("amric: " + species.name + " needs names for " + std::to_string(reals) +
                     " reals and " + std::to_string(integers) + " integers");
    }
    // Asking for the next id uses it up, so it is put back.
    species.next_id = Container::ParticleType::NextID();
    Container::ParticleType::NextID(species.next_id);
    for (int level = 0; level <= container.finestLevel(); ++level) {
        const amrex::BoxArray &boxes = container.ParticleBoxArray(level);
        species.box_counts.push_back(boxes.size());
        for (int grid = 0; grid < boxes.size(); ++grid) append(species.boxes, boxes[grid]);
        if (level >= container.GetParticles().size()) continue;
        for (const auto &[place, from] : container.GetParticles(level)) {
            if (from.numParticles() == 0) continue;
            Tile &tile = species.tiles.emplace_back();
            tile.level = level;
            tile.grid = place.first;
            copy_tile<Container>(from, species, tile);
        }
    }
}

} // namespace amric::detail

#endif
