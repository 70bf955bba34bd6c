// Writes an AMReX code's plotfiles as amric archives. The manual is docs/in-situ.md. Replace
//
//     amrex::WriteMultiLevelPlotfile(name, nlevels, mf, varnames, geom, time, steps, ref_ratio);
//
// with amric::WriteMultiLevelPlotfile and the same arguments, and say in the inputs file:
//
//     amric.bound = rel:1e-3                    # or abs:X, pwrel:X, lossless
//     amric.field = "density=pwrel:1e-2" ...    # and so for any flag of `amric compress`
//
// The archive is name + ".h5". As in AMReX, an old one is renamed, and a failure aborts the run.
// A code that is built on amrex::Amr includes amric_amrex_amr.hpp instead.

#ifndef AMRIC_AMREX_HPP
#define AMRIC_AMREX_HPP

#include "amric_amrex_boxes.hpp"

#include <AMReX_Geometry.H>
#include <AMReX_PlotFileUtil.H>
#include <AMReX_Print.H>
#include <AMReX_Utility.H>
#ifdef AMREX_USE_EB
#include <AMReX_EBFabFactory.H>
#endif

namespace amric {
namespace detail {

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

    Mesh() = default;

    Mesh(int nlevels, const amrex::Vector<const amrex::MultiFab *> &mf,
         const amrex::Vector<std::string> &varnames, const amrex::Vector<amrex::Geometry> &geom,
         amrex::Real now, const amrex::Vector<int> &steps)
        : names(varnames.begin(), varnames.end()), time(now) {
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
        }
    }
#endif

    // A snapshot with its fields and levels, and no values yet.
    [[nodiscard]] Owned<amric_snapshot> describe() const {
        const amrex::Geometry &base = levels[0].geometry;
        const amrex::IndexType centring = levels[0].components[0].values->ixType();
        std::array<double, 3> lo{}, hi{};
        std::array<int, 3> nodal{};
        for (int axis = 0; axis < AMREX_SPACEDIM; ++axis) {
            lo[axis] = base.ProbLo(axis);
            hi[axis] = base.ProbHi(axis);
            nodal[axis] = centring.nodeCentered(axis);
        }
        const amric_type type = sizeof(amrex::Real) == sizeof(float) ? AMRIC_F32 : AMRIC_F64;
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

// Collective: the folders that AMReX would make, which codes go on to write into. What is in them
// stays, since it may be AMReX's own plotfile of the same name.
inline void make_folders(const std::string &name, int nlevels, const std::string &levelPrefix,
                         const amrex::Vector<std::string> &extra_dirs) {
    std::vector<std::string> folders{name};
    for (const std::string &extra : extra_dirs) folders.push_back(name + "/" + extra);
    for (int level = 0; level < nlevels && amrex::ParallelDescriptor::IOProcessor(); ++level) {
        for (const std::string &folder : folders) {
            const std::string path = amrex::LevelFullPath(level, folder, levelPrefix);
            if (!amrex::UtilCreateDirectory(path, 0755)) amrex::CreateDirectoryFailed(path);
        }
    }
    amrex::ParallelDescriptor::Barrier();
}

} // namespace detail

// Collective. The refinement ratios follow from the levels' domains, and the archive restores with
// AMReX's default version and prefixes.
inline void WriteMultiLevelPlotfile(
    const std::string &name, int nlevels, const amrex::Vector<const amrex::MultiFab *> &mf,
    const amrex::Vector<std::string> &varnames, const amrex::Vector<amrex::Geometry> &geom,
    amrex::Real time, const amrex::Vector<int> &level_steps,
    const amrex::Vector<amrex::IntVect> & /*ref_ratio*/,
    const std::string & /*versionName*/ = "HyperCLaw-V1.1", const std::string &levelPrefix = "Level_",
    const std::string & /*mfPrefix*/ = "Cell", const amrex::Vector<std::string> &extra_dirs = {}) {
    const detail::Mesh mesh(nlevels, mf, varnames, geom, time, level_steps);
    detail::make_folders(name, nlevels, levelPrefix, extra_dirs);
    mesh.write(mesh.describe().get(), name);
}

// Collective.
inline void WriteSingleLevelPlotfile(
    const std::string &name, const amrex::MultiFab &mf, const amrex::Vector<std::string> &varnames,
    const amrex::Geometry &geom, amrex::Real time, int level_step,
    const std::string &versionName = "HyperCLaw-V1.1", const std::string &levelPrefix = "Level_",
    const std::string &mfPrefix = "Cell", const amrex::Vector<std::string> &extra_dirs = {}) {
    amric::WriteMultiLevelPlotfile(name, 1, {&mf}, varnames, {geom}, time, {level_step}, {},
                                   versionName, levelPrefix, mfPrefix, extra_dirs);
}

#ifdef AMREX_USE_EB
// Collective: like WriteMultiLevelPlotfile, with the volume fraction as the last field, "vfrac".
inline void EB_WriteMultiLevelPlotfile(
    const std::string &name, int nlevels, const amrex::Vector<const amrex::MultiFab *> &mf,
    const amrex::Vector<std::string> &varnames, const amrex::Vector<amrex::Geometry> &geom,
    amrex::Real time, const amrex::Vector<int> &level_steps,
    const amrex::Vector<amrex::IntVect> & /*ref_ratio*/,
    const std::string & /*versionName*/ = "HyperCLaw-V1.1", const std::string &levelPrefix = "Level_",
    const std::string & /*mfPrefix*/ = "Cell", const amrex::Vector<std::string> &extra_dirs = {}) {
    detail::Mesh mesh(nlevels, mf, varnames, geom, time, level_steps);
    mesh.add_volume_fraction();
    detail::make_folders(name, nlevels, levelPrefix, extra_dirs);
    mesh.write(mesh.describe().get(), name);
}

// Collective.
inline void EB_WriteSingleLevelPlotfile(
    const std::string &name, const amrex::MultiFab &mf, const amrex::Vector<std::string> &varnames,
    const amrex::Geometry &geom, amrex::Real time, int level_step,
    const std::string &versionName = "HyperCLaw-V1.1", const std::string &levelPrefix = "Level_",
    const std::string &mfPrefix = "Cell", const amrex::Vector<std::string> &extra_dirs = {}) {
    amric::EB_WriteMultiLevelPlotfile(name, 1, {&mf}, varnames, {geom}, time, {level_step}, {},
                                      versionName, levelPrefix, mfPrefix, extra_dirs);
}
#endif

} // namespace amric

#endif
