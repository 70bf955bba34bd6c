// A part of amric_amrex.hpp: the fields and levels of one output.

#ifndef AMRIC_AMREX_MESH_HPP
#define AMRIC_AMREX_MESH_HPP

#include "amric_amrex_boxes.hpp"

#include <AMReX_Geometry.H>
#include <AMReX_Print.H>
#include <AMReX_Utility.H>
#ifdef AMREX_USE_EB
#include <AMReX_EBFabFactory.H>
#endif

namespace amric::detail {

inline const std::string usual_version = "HyperCLaw-V1.1";

struct Level {
    amrex::Geometry geometry;
    int step;
    // In the order of the fields. All have the same boxes.
    std::vector<Components> components;
};

// The fields of one output. It borrows their values.
struct Mesh {
    std::vector<std::string> names;
    amrex::Real time = 0;
    std::vector<Level> levels;
    // The first line of Header, the digits of its floats, and what follows its last level.
    std::string version = usual_version;
    size_t digits = 17;
    std::string trailer;

    Mesh() = default;

    Mesh(int nlevels, const amrex::Vector<const amrex::MultiFab *> &mf,
         const amrex::Vector<std::string> &varnames, const amrex::Vector<amrex::Geometry> &geom,
         amrex::Real now, const amrex::Vector<int> &steps, std::string first_line)
        : names(varnames.begin(), varnames.end()), time(now), version(std::move(first_line)) {
        AMREX_ALWAYS_ASSERT(nlevels >= 1 && nlevels <= mf.size() && nlevels <= geom.size() &&
                            nlevels <= steps.size());
        for (int level = 0; level < nlevels; ++level) {
            levels.push_back({geom[level], steps[level], {{mf[level], 0, mf[level]->nComp()}}});
        }
    }

#ifdef AMREX_USE_EB
    void add_volume_fraction() {
        names.emplace_back("vfrac");
        for (Level &level : levels) {
            const auto &any = level.components[0].values->Factory();
            const auto *factory = dynamic_cast<const amrex::EBFArrayBoxFactory *>(&any);
            if (factory == nullptr) amrex::Abort("amric: a MultiFab has no embedded boundary");
            level.components.push_back({&factory->getVolFrac(), 0, 1});
            // The fraction below which AMReX tells viewers that a cell is covered.
            trailer += "1.0e-6\n";
        }
    }
#endif

    // A snapshot with its fields and levels, and no values yet.
    [[nodiscard]] Owned<amric_snapshot> describe() const {
        const amrex::Geometry &base = levels[0].geometry;
        const amrex::IndexType centring = levels[0].components[0].values->ixType();
        std::array<double, 3> lo{}, hi{};
        std::array<int, 3> nodal{}, periodic{};
        for (int axis = 0; axis < AMREX_SPACEDIM; ++axis) {
            lo[axis] = base.ProbLo(axis);
            hi[axis] = base.ProbHi(axis);
            nodal[axis] = centring.nodeCentered(axis);
            periodic[axis] = base.isPeriodic(axis);
        }
        const bool single = sizeof(amrex::Real) == sizeof(float) || narrows();
        const amric_type type = single ? AMRIC_F32 : AMRIC_F64;
        amric_snapshot *snapshot = nullptr;
        check(amric_snapshot_new(AMREX_SPACEDIM, type, time, lo.data(), hi.data(), &snapshot));
        Owned<amric_snapshot> owned(snapshot, amric_snapshot_free);
        check(amric_snapshot_set_coordinates(snapshot, base.CoordInt()));
        check(amric_snapshot_set_nodal(snapshot, nodal.data()));
        for (const std::string &name : names) check(amric_snapshot_add_field(snapshot, name.c_str()));
        for (const Level &level : levels) {
            const amrex::MultiFab &values = *level.components[0].values;
            AMREX_ALWAYS_ASSERT(values.ixType() == centring);
            std::vector<int64_t> domain, boxes;
            append(domain, level.geometry.Domain());
            for (int index = 0; index < values.size(); ++index) append(boxes, values.box(index));
            check(amric_snapshot_add_level(snapshot, domain.data(), level.step, values.size(),
                                           boxes.data()));
        }
        check(amric_snapshot_set_periodic(snapshot, periodic.data()));
        if (version != usual_version || digits != 17 || !trailer.empty()) {
            check(amric_snapshot_set_header(snapshot, version.c_str(), digits, trailer.c_str()));
        }
        return owned;
    }

    // Collective: adds the values to `snapshot`, and writes it.
    void write(amric_snapshot *snapshot, const std::string &name) const {
        Boxes boxes;
        for (size_t level = 0; level < levels.size(); ++level) {
            int field = 0;
            for (const Components &components : levels[level].components) {
                boxes.add(snapshot, static_cast<int>(level), field, components);
                field += components.count;
            }
        }
        const std::string path = name + ".h5";
        amrex::Gpu::streamSynchronizeAll();
        amrex::UtilRenameDirectoryToOld(path, true);
        check(amric_write(context(), snapshot, options().get(), path.c_str()));
        for (size_t n = 0; const char *warning = amric_context_warning(context(), n); ++n) {
            amrex::Print() << "amric: warning: " << warning << "\n";
        }
    }
};

} // namespace amric::detail

#endif
