// For codes that are built on amrex::Amr, such as Nyx and Castro. Replace
//
//     new amrex::Amr(getLevelBld())
//
// with `new amric::Amr(getLevelBld())`, and plotfiles become archives. Checkpoints and small
// plotfiles stay as they are. The inputs are those of amric_amrex.hpp.

#ifndef AMRIC_AMREX_AMR_HPP
#define AMRIC_AMREX_AMR_HPP

#include "amric_amrex.hpp"

#include <AMReX_Amr.H>
#include <AMReX_AmrLevel.H>
#ifdef AMREX_USE_EB
#include <AMReX_EB2.H>
#endif

#include <sstream>

namespace amric {

class Amr : public amrex::Amr {
  public:
    using amrex::Amr::Amr;

    // The levels' writePlotFilePre and writePlotFilePost run as usual, and the archive takes the
    // particles and notes that they write. Their writePlotFile does not run: the fields are
    // those that AmrLevel's would choose.
    void writePlotFile() override {
        if (!Plot_Files_Output()) return;
        if (first_plotfile) amr_level[0]->setPlotVariables();
        first_plotfile = false;
        if (statePlotVars().empty() && derivePlotVars().empty()) return;

        const std::string name = amrex::Concatenate(plot_file_root, level_steps[0], file_name_digits);
        if (verbose > 0) amrex::Print() << "PLOTFILE: file = " << name << ".h5\n";
        if (record_run_info && amrex::ParallelDescriptor::IOProcessor()) {
            runlog << "PLOTFILE: file = " << name << ".h5\n";
        }
        // Only newer releases of AMReX keep this input in a member.
        int last_level = finest_level;
        amrex::ParmParse("amr").query("plot_max_level", last_level);
        const int levels = std::min(last_level, finest_level) + 1;
        Plotfile plotfile(name, levels);
        std::ostringstream header;
        for (int level = 0; level < levels; ++level) amr_level[level]->writePlotFilePre(name, header);
        std::deque<amrex::MultiFab> derived;
        plotfile.mesh = gather(levels, derived);
        for (int level = 0; level < levels; ++level) amr_level[level]->writePlotFilePost(name, header);
        addToPlotfile(plotfile);
        plotfile.write();
        last_plotfile = level_steps[0];
    }

  protected:
    // The place to add particles straight from memory, or notes that writePlotFile would write.
    virtual void addToPlotfile(Plotfile & /*plotfile*/) {}

  private:
    // State variables are read where they lie. Derived ones are computed into `derived`.
    detail::Mesh gather(int levels, std::deque<amrex::MultiFab> &derived) {
        detail::Mesh mesh;
        mesh.time = cumTime();
        mesh.digits = 15; // As amrex::Amr has them.
        mesh.version = amr_level[0]->thePlotFileType();
        for (int level = 0; level < levels; ++level) {
            mesh.levels.push_back({Geom(level), levelSteps(level), {}});
        }
        const amrex::DescriptorList &states = amrex::AmrLevel::get_desc_lst();
        for (int state = 0; state < states.size(); ++state) {
            if (!states[state].getType().cellCentered()) continue;
            for (int component = 0; component < states[state].nComp(); ++component) {
                if (!isStatePlotVar(states[state].name(component))) continue;
                mesh.names.push_back(states[state].name(component));
                for (int level = 0; level < levels; ++level) {
                    const amrex::MultiFab &values = amr_level[level]->get_new_data(state);
                    mesh.levels[level].components.push_back({&values, component, 1});
                }
            }
        }
        for (const amrex::DeriveRec &recipe : amrex::AmrLevel::get_derive_lst().dlist()) {
            if (!isDerivePlotVar(recipe.name())) continue;
            for (int n = 0; n < recipe.numDerive(); ++n) mesh.names.push_back(recipe.variableName(n));
            for (int level = 0; level < levels; ++level) {
                amrex::AmrLevel &from = *amr_level[level];
                amrex::MultiFab &values =
                    derived.emplace_back(from.boxArray(), from.DistributionMap(), recipe.numDerive(),
                                         0, amrex::MFInfo(), from.Factory());
                from.derive(recipe.name(), from.get_state_data(0).curTime(), values, 0);
                mesh.levels[level].components.push_back({&values, 0, values.nComp()});
            }
        }
        if (mesh.names.empty()) amrex::Abort("amric: no variable is chosen for the plotfile");
#ifdef AMREX_USE_EB
        if (amrex::EB2::TopIndexSpaceIfPresent() != nullptr) mesh.add_volume_fraction();
#endif
        return mesh;
    }
};

} // namespace amric

#endif
