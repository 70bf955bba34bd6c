// A stand-in for NVRTC: it gives the source to the host's C++ compiler, with device.h in front. The
// "cubin" is the path of the resulting library, which is kept under the hash of its source.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <regex>
#include <sstream>
#include <string>

#include "journal.h"

struct Program {
    std::string source, library, log;
};

namespace {

enum Result { SUCCESS = 0, COMPILATION = 6 };

std::string with_entry_points(const std::string &source) {
    std::string text = source;
    std::regex kernel(R"(\n(?:\w*KERNEL\(|extern "C" __global__ void \S+ )(\w+))");
    for (std::sregex_iterator at(source.begin(), source.end(), kernel), end; at != end; ++at)
        text += "\nSTAND_IN_ENTRY(" + at->str(1) + ")";
    return text + "\n";
}

Result build(Program &program, const std::string &stem, const std::string &flags) {
    std::ofstream(stem + ".cpp") << with_entry_points(program.source);
    std::string command =
        COMPILER
        " -std=c++17 -O2 -fPIC -shared -fno-strict-aliasing -fvisibility=hidden"
        " -fsanitize=alignment,shift-exponent,bounds -fsanitize-undefined-trap-on-error"
        " -include '" SOURCES "/device.h'" +
        flags + " '" + stem + ".cpp' -o '" + stem + ".new' 2>'" + stem + ".log'";
    bool built = system(command.c_str()) == 0;
    program.log = (std::stringstream() << std::ifstream(stem + ".log").rdbuf()).str();
    if (!built || rename((stem + ".new").c_str(), program.library.c_str())) return COMPILATION;
    return SUCCESS;
}

}  // namespace

extern "C" {

Result nvrtcCreateProgram(Program **program, const char *source, const char *, int, void *,
                          void *) {
    *program = new Program{source, "", ""};
    return SUCCESS;
}

Result nvrtcDestroyProgram(Program **program) {
    delete *program;
    return SUCCESS;
}

Result nvrtcCompileProgram(Program *program, int count, const char **options) {
    note("compile");
    // Like NVRTC, the host compiler may fuse multiply and add unless it is told not to.
    std::string flags;
    for (int i = 0; i < count; i++) {
        if (!strcmp(options[i], "--fmad=false")) flags += " -ffp-contract=off";
    }
    size_t hash = std::hash<std::string>()(flags + program->source);
    std::string stem = CACHE "/kernels-" + std::to_string(hash);
    program->library = stem + ".so";
    int lock = open((stem + ".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0644);
    flock(lock, LOCK_EX);
    Result result = access(program->library.c_str(), R_OK) ? build(*program, stem, flags) : SUCCESS;
    close(lock);
    return result;
}

// No real NVRTC has this version, and no other build of this one, so their caches never mix.
Result nvrtcVersion(int *major, int *minor) {
    *major = 0;
    *minor = int(STAMP);
    return SUCCESS;
}

Result nvrtcGetNumSupportedArchs(int *count) {
    *count = 2;
    return SUCCESS;
}

Result nvrtcGetSupportedArchs(int *architectures) {
    architectures[0] = 80;
    architectures[1] = 90;
    return SUCCESS;
}

#define TEXT_OF(Name, member)                                     \
    Result nvrtcGet##Name##Size(Program *program, size_t *size) { \
        *size = program->member.size() + 1;                       \
        return SUCCESS;                                           \
    }                                                             \
    Result nvrtcGet##Name(Program *program, char *text) {         \
        strcpy(text, program->member.c_str());                    \
        return SUCCESS;                                           \
    }

TEXT_OF(ProgramLog, log)
TEXT_OF(CUBIN, library)
TEXT_OF(PTX, library)

}  // extern "C"
