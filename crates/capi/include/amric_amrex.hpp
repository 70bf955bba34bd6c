// Writes an AMReX code's plotfiles as amric archives. Replace
//
//     amrex::WriteMultiLevelPlotfile(name, nlevels, mf, varnames, geom, time, steps, ref_ratio);
//
// with amric::WriteMultiLevelPlotfile and the same arguments, and say in the inputs file:
//
//     amric.bound   = rel:1e-3                  # required; or abs:X, pwrel:X, lossless
//     amric.fields  = "density=pwrel:1e-2" ...  # bounds of their own
//     amric.preset  = balanced                  # fast is the default, and the only one, under CUDA
//     amric.covered = keep                      # or drop
//     amric.threads = 0                         # 0 is this rank's share of the cores
//
// amric.memory_cap, amric.aggregators, amric.stripe and amric.buffer are as in amric_context_set.
// The archive is name + ".h5". As in AMReX, an old one is renamed, and a failure aborts the run.

#ifndef AMRIC_AMREX_HPP
#define AMRIC_AMREX_HPP

#include <amric.h>

#include <AMReX_Geometry.H>
#include <AMReX_MultiFab.H>
#include <AMReX_ParmParse.H>
#include <AMReX_Print.H>
#include <AMReX_Utility.H>

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace amric {
namespace detail {

template <class T> using Owned = std::unique_ptr<T, void (*)(T *)>;

inline void check(amric_status status) {
    if (status != AMRIC_OK) amrex::Abort(std::string("amric: ") + amric_last_error());
}

// One context serves all writes, until amrex::Finalize.
inline amric_context *context() {
    static amric_context *kept = nullptr;
    if (kept != nullptr) return kept;
    const amrex::ParmParse inputs("amric");
    int threads = 0;
    inputs.query("threads", threads);
#ifdef AMREX_USE_CUDA
    const amric_device device = amrex::Gpu::Device::deviceId();
#else
    const amric_device device = AMRIC_CPU;
#endif
#ifdef AMREX_USE_MPI
    const int communicator = MPI_Comm_c2f(amrex::ParallelDescriptor::Communicator());
    check(amric_context_new_mpi(communicator, device, threads, &kept));
#else
    check(amric_context_new(device, threads, &kept));
#endif
    amrex::ExecOnFinalize([] {
        amric_context_free(kept);
        kept = nullptr;
    });
    for (const char *name : {"memory_cap", "aggregators", "stripe", "buffer"}) {
        long value = 0;
        if (inputs.query(name, value)) check(amric_context_set(kept, name, value));
    }
    return kept;
}

inline Owned<amric_options> options() {
    const amrex::ParmParse inputs("amric");
    std::string text;
    inputs.get("bound", text);
    amric_bound kind = AMRIC_LOSSLESS;
    double size = 0;
    amric_options *made = nullptr;
    check(amric_parse_bound(text.c_str(), &kind, &size));
    check(amric_options_new(kind, size, &made));
    Owned<amric_options> owned(made, amric_options_free);

    std::vector<std::string> fields;
    inputs.queryarr("fields", fields);
    for (const std::string &field : fields) {
        const auto cut = field.rfind('=');
        if (cut == std::string::npos) amrex::Abort("amric.fields takes \"NAME=BOUND\", not " + field);
        check(amric_parse_bound(field.c_str() + cut + 1, &kind, &size));
        check(amric_options_set_field_bound(made, field.substr(0, cut).c_str(), kind, size));
    }
    for (const char *name : {"preset", "covered"}) {
        if (inputs.query(name, text)) check(amric_options_set(made, name, text.c_str()));
    }
    return owned;
}

inline void append(std::vector<int64_t> &corners, const amrex::Box &box) {
    const amrex::Dim3 lo = amrex::lbound(box), hi = amrex::ubound(box);
    corners.insert(corners.end(), {lo.x, lo.y, lo.z, hi.x, hi.y, hi.z});
}

inline amric_memory memory_of(const amrex::MultiFab &values) {
#ifdef AMREX_USE_CUDA
    if (values.arena()->isDevice() || values.arena()->isManaged()) return AMRIC_DEVICE_MEMORY;
#endif
    if (!values.arena()->isHostAccessible()) {
        amrex::Abort("amric reads no GPU but CUDA's; copy the MultiFab to The_Pinned_Arena() first");
    }
    return AMRIC_HOST_MEMORY;
}

inline void add_boxes(amric_snapshot *snapshot, int level, const amrex::MultiFab &values) {
    for (const int index : values.IndexArray()) {
        const auto array = values.const_array(index);
        const amrex::Dim3 first = amrex::lbound(values.box(index));
        const amrex::Dim3 stored = amrex::length(values.fabbox(index));
        const size_t row = stored.x, plane = row * stored.y;
        const size_t strides[] = {1, row, plane, plane * stored.z};
        check(amric_snapshot_add_box(snapshot, level, index, 0, values.nComp(),
                                     array.ptr(first.x, first.y, first.z), strides, memory_of(values)));
    }
}

} // namespace detail

// Collective. The refinement ratios follow from the levels' domains.
inline void WriteMultiLevelPlotfile(const std::string &name, int nlevels,
                                    const amrex::Vector<const amrex::MultiFab *> &mf,
                                    const amrex::Vector<std::string> &varnames,
                                    const amrex::Vector<amrex::Geometry> &geom, amrex::Real time,
                                    const amrex::Vector<int> &level_steps,
                                    const amrex::Vector<amrex::IntVect> & /*ref_ratio*/) {
    using detail::check;
    AMREX_ALWAYS_ASSERT(nlevels >= 1 && nlevels <= mf.size() && nlevels <= geom.size() &&
                        nlevels <= level_steps.size());
    std::array<double, 3> lo{}, hi{};
    std::array<int, 3> nodal{};
    for (int axis = 0; axis < AMREX_SPACEDIM; ++axis) {
        lo[axis] = geom[0].ProbLo(axis);
        hi[axis] = geom[0].ProbHi(axis);
        nodal[axis] = mf[0]->ixType().nodeCentered(axis);
    }
    const amric_type type = sizeof(amrex::Real) == sizeof(float) ? AMRIC_F32 : AMRIC_F64;
    amric_snapshot *snapshot = nullptr;
    check(amric_snapshot_new(AMREX_SPACEDIM, type, time, lo.data(), hi.data(), &snapshot));
    const detail::Owned<amric_snapshot> owned(snapshot, amric_snapshot_free);
    check(amric_snapshot_set_coordinates(snapshot, geom[0].CoordInt()));
    check(amric_snapshot_set_nodal(snapshot, nodal.data()));
    for (const std::string &field : varnames) check(amric_snapshot_add_field(snapshot, field.c_str()));
    for (int level = 0; level < nlevels; ++level) {
        AMREX_ALWAYS_ASSERT(mf[level]->ixType() == mf[0]->ixType());
        std::vector<int64_t> domain, boxes;
        detail::append(domain, geom[level].Domain());
        for (int index = 0; index < mf[level]->size(); ++index) detail::append(boxes, mf[level]->box(index));
        check(amric_snapshot_add_level(snapshot, domain.data(), level_steps[level], mf[level]->size(),
                                       boxes.data()));
    }
    for (int level = 0; level < nlevels; ++level) detail::add_boxes(snapshot, level, *mf[level]);

    const std::string path = name + ".h5";
    const auto options = detail::options();
    amric_context *context = detail::context();
    amrex::Gpu::streamSynchronizeAll();
    amrex::UtilRenameDirectoryToOld(path, true);
    check(amric_write(context, snapshot, options.get(), path.c_str()));
    for (size_t n = 0; const char *warning = amric_context_warning(context, n); ++n) {
        amrex::Print() << "amric: warning: " << warning << "\n";
    }
}

// Collective.
inline void WriteSingleLevelPlotfile(const std::string &name, const amrex::MultiFab &mf,
                                     const amrex::Vector<std::string> &varnames,
                                     const amrex::Geometry &geom, amrex::Real time, int level_step) {
    amric::WriteMultiLevelPlotfile(name, 1, {&mf}, varnames, {geom}, time, {level_step}, {});
}

} // namespace amric

#endif
