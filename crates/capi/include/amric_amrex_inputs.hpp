// A part of amric_amrex.hpp: the context and the options that the inputs file asks for.

#ifndef AMRIC_AMREX_INPUTS_HPP
#define AMRIC_AMREX_INPUTS_HPP

#include <amric.h>

#include <AMReX.H>
#include <AMReX_GpuDevice.H>
#include <AMReX_ParallelDescriptor.H>
#include <AMReX_ParmParse.H>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

namespace amric::detail {

template <class T> using Owned = std::unique_ptr<T, void (*)(T *)>;

inline void check(amric_status status, const std::string &where = "amric") {
    if (status != AMRIC_OK) amrex::Abort(where + ": " + amric_last_error());
}

// The keys that tune writes under MPI.
inline const std::array<std::string, 4> tuning{"memory_cap", "aggregators", "stripe", "buffer"};

inline amric_device device() {
#ifdef AMREX_USE_CUDA
    std::string name = "cuda";
    const amric_device gpu = amrex::Gpu::Device::deviceId();
#else
    std::string name = "cpu";
    const amric_device gpu = AMRIC_CUDA;
#endif
    amrex::ParmParse("amric").query("device", name);
    if (name != "cpu" && name != "cuda") amrex::Abort("amric.device is cpu or cuda, not " + name);
    return name == "cpu" ? AMRIC_CPU : gpu;
}

// One context serves all writes, until amrex::Finalize.
inline amric_context *context() {
    static amric_context *kept = nullptr;
    if (kept != nullptr) return kept;
    const amrex::ParmParse inputs("amric");
    int threads = 0;
    inputs.query("threads", threads);
#ifdef AMREX_USE_MPI
    const int communicator = MPI_Comm_c2f(amrex::ParallelDescriptor::Communicator());
    check(amric_context_new_mpi(communicator, device(), threads, &kept));
#else
    check(amric_context_new(device(), threads, &kept));
#endif
    amrex::ExecOnFinalize([] {
        amric_context_free(kept);
        kept = nullptr;
    });
    for (const std::string &key : tuning) {
        std::string text;
        if (!inputs.query(key.c_str(), text)) continue;
        if (amric_context_set_text(kept, key.c_str(), text.c_str()) == AMRIC_OK) continue;
        // AMReX also reads arithmetic, such as 1024*1024.
        long number = 0;
        inputs.get(key.c_str(), number);
        check(amric_context_set(kept, key.c_str(), number), "amric." + key);
    }
    return kept;
}

// Every other key goes to the library as it is, once for each of its values.
inline Owned<amric_options> options() {
    amric_options *made = nullptr;
    check(amric_options_new(AMRIC_LOSSLESS, 0, &made));
    Owned<amric_options> owned(made, amric_options_free);

    const std::string prefix = "amric.";
    std::vector<std::string> keys;
    for (const std::string &entry : amrex::ParmParse::getEntries("amric")) {
        const std::string key = entry.substr(prefix.size());
        const bool tunes = std::find(tuning.begin(), tuning.end(), key) != tuning.end();
        if (tunes || key == "device" || key == "threads") continue;
        // A file of settings comes first, so that the other keys override it.
        keys.insert(key == "config" ? keys.begin() : keys.end(), key);
    }
    for (const std::string &key : keys) {
        std::vector<std::string> values;
        amrex::ParmParse("amric").queryarr(key.c_str(), values);
        const char *name = key == "fields" ? "field" : key.c_str();
        for (const std::string &value : values) {
            check(amric_options_set(made, name, value.c_str()), prefix + key);
        }
    }
    return owned;
}

} // namespace amric::detail

#endif
