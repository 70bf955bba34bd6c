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
// amric::Plotfile also takes particles, and what the code writes beside the fields.
// A code that is built on amrex::Amr includes amric_amrex_amr.hpp instead.

#ifndef AMRIC_AMREX_HPP
#define AMRIC_AMREX_HPP

#include "amric_amrex_mesh.hpp"
#include "amric_amrex_particles.hpp"

#include <AMReX_AsyncOut.H>
#include <AMReX_FileSystem.H>
#include <AMReX_PlotFileUtil.H>

#include <map>

namespace amric {
namespace detail {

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

// An output that is put together in steps, and becomes one archive:
//
//     amric::Plotfile plotfile(name, nlevels, mf, varnames, geom, time, steps, ref_ratio);
//     plotfile.addParticles("electrons", container, real_names);
//     write_job_info(name);    // or anything else that writes into the folder `name`
//     plotfile.write();
//
// Every call is collective. The MultiFabs must stay as they are until write() has returned.
class Plotfile {
  public:
    // The arguments are those of WriteMultiLevelPlotfile. It makes the same folders, empty.
    Plotfile(std::string plotfile_name, int nlevels, const amrex::Vector<const amrex::MultiFab *> &mf,
             const amrex::Vector<std::string> &varnames, const amrex::Vector<amrex::Geometry> &geom,
             amrex::Real time, const amrex::Vector<int> &level_steps,
             const amrex::Vector<amrex::IntVect> & /*ref_ratio*/,
             const std::string &versionName = "HyperCLaw-V1.1",
             const std::string &levelPrefix = "Level_", const std::string & /*mfPrefix*/ = "Cell",
             const amrex::Vector<std::string> &extra_dirs = {})
        : name(std::move(plotfile_name)),
          mesh(nlevels, mf, varnames, geom, time, level_steps, versionName) {
        make_empty_folders(nlevels, levelPrefix, extra_dirs);
    }

#ifdef AMREX_USE_EB
    // Adds the field "vfrac", as EB_WriteMultiLevelPlotfile does.
    void addVolumeFraction() { mesh.add_volume_fraction(); }
#endif

    // Adds a small file without writing it. Only rank 0's count, so this call is not collective.
    void addNote(const std::string &path, std::string text) { notes[path] = std::move(text); }

    // Copies the valid particles of a container into pinned memory, from which they are compressed.
    // The names are those that its WritePlotFile takes.
    template <class Container>
    void addParticles(const std::string &species_name, const Container &container,
                      const amrex::Vector<std::string> &real_names,
                      const amrex::Vector<std::string> &integer_names = {}) {
        detail::Species &added = species.emplace_back();
        added.name = species_name;
        added.real_names = real_names;
        added.integer_names = integer_names;
        detail::copy_particles(container, added);
    }

    // Writes name + ".h5", which also takes all that is in the folder, and then removes the folder.
    void write() {
        const auto snapshot = mesh.describe();
        detail::check(amric_snapshot_set_folder(snapshot.get(), name.c_str()));
        for (const auto &[path, text] : notes) {
            detail::check(amric_snapshot_add_note(snapshot.get(), path.c_str(), text.data(), text.size()));
        }
        for (size_t n = 0; n < species.size(); ++n) species[n].add_to(snapshot.get(), n);
        if (amrex::AsyncOut::UseAsyncOut()) amrex::AsyncOut::Finish();
        mesh.write(snapshot.get(), name);
        if (amrex::ParallelDescriptor::IOProcessor()) amrex::FileSystem::RemoveAll(name);
        amrex::ParallelDescriptor::Barrier();
    }

  private:
    friend class Amr;

    // Its mesh is still to be set.
    Plotfile(std::string plotfile_name, int nlevels) : name(std::move(plotfile_name)) {
        make_empty_folders(nlevels, "Level_", {});
    }

    // An old folder is renamed, so write() removes nothing but what the archive has taken.
    void make_empty_folders(int nlevels, const std::string &levelPrefix,
                            const amrex::Vector<std::string> &extra_dirs) const {
        amrex::UtilCreateCleanDirectory(name, false);
        detail::make_folders(name, nlevels, levelPrefix, extra_dirs);
    }

    std::string name;
    detail::Mesh mesh;
    std::map<std::string, std::string> notes;
    std::deque<detail::Species> species;
};

// Collective. The refinement ratios follow from the levels' domains, and the archive restores with
// AMReX's default prefixes.
inline void WriteMultiLevelPlotfile(
    const std::string &name, int nlevels, const amrex::Vector<const amrex::MultiFab *> &mf,
    const amrex::Vector<std::string> &varnames, const amrex::Vector<amrex::Geometry> &geom,
    amrex::Real time, const amrex::Vector<int> &level_steps,
    const amrex::Vector<amrex::IntVect> & /*ref_ratio*/,
    const std::string & versionName = "HyperCLaw-V1.1", const std::string &levelPrefix = "Level_",
    const std::string & /*mfPrefix*/ = "Cell", const amrex::Vector<std::string> &extra_dirs = {}) {
    const detail::Mesh mesh(nlevels, mf, varnames, geom, time, level_steps, versionName);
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
    const std::string & versionName = "HyperCLaw-V1.1", const std::string &levelPrefix = "Level_",
    const std::string & /*mfPrefix*/ = "Cell", const amrex::Vector<std::string> &extra_dirs = {}) {
    detail::Mesh mesh(nlevels, mf, varnames, geom, time, level_steps, versionName);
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
