// Devices, contexts, modules and launches. A module is a shared library that nvrtc.cpp has built.
#include <dlfcn.h>

#include <string>
#include <vector>

#include "stand_in.h"

namespace {
const int DEVICES = setting("STAND_IN_DEVICES", 1);
}

extern "C" {

Result cuInit(unsigned) { return DEVICES ? SUCCESS : NO_DEVICE; }

Result cuGetErrorString(Result result, const char **text) {
    *text = result == OUT_OF_MEMORY ? "out of memory" : "refused by the stand-in driver";
    return SUCCESS;
}

Result cuDeviceGetCount(int *count) {
    *count = DEVICES;
    return SUCCESS;
}

Result cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return ordinal >= 0 && ordinal < DEVICES ? SUCCESS : INVALID_DEVICE;
}

Result cuDeviceGetName(char *name, int size, int) {
    snprintf(name, size, "stand-in (no GPU)");
    return SUCCESS;
}

Result cuDeviceGetAttribute(int *value, int attribute, int) {
    enum { MAJOR = 75, MINOR = 76 };
    switch (attribute) {
        case MAJOR: *value = setting("STAND_IN_CAPABILITY", 90) / 10; return SUCCESS;
        case MINOR: *value = setting("STAND_IN_CAPABILITY", 90) % 10; return SUCCESS;
        default: return INVALID_VALUE;
    }
}

Result cuDevicePrimaryCtxRetain(long *context, int device) {
    *context = device + 1;
    return SUCCESS;
}

Result cuDevicePrimaryCtxRelease_v2(int) { return SUCCESS; }

Result cuCtxPushCurrent_v2(long context) {
    contexts.push_back(context - 1);
    return SUCCESS;
}

Result cuCtxPopCurrent_v2(void **) {
    ENTER;
    contexts.pop_back();
    return SUCCESS;
}

Result cuCtxSynchronize() {
    ENTER;
    note("wait for the whole device");
    drain();
    return SUCCESS;
}

Result cuModuleLoadData(void **module, const char *path) {
    ENTER;
    *module = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    if (!*module) fprintf(stderr, "stand-in driver: %s\n", dlerror());
    return *module ? SUCCESS : INVALID_IMAGE;
}

Result cuModuleUnload(void *module) {
    ENTER;
    dlclose(module);
    return SUCCESS;
}

Result cuModuleGetFunction(void **kernel, void *module, const char *name) {
    ENTER;
    *kernel = dlsym(module, (std::string("stand_in_") + name).c_str());
    return *kernel ? SUCCESS : NOT_FOUND;
}

Result cuLaunchKernel(const stand_in::Kernel *kernel, unsigned blocks, unsigned grid_y,
                      unsigned grid_z, unsigned threads, unsigned block_y, unsigned block_z,
                      unsigned shared_bytes, Stream *stream, char **arguments, void **) {
    ENTER;
    if (!blocks || !threads || grid_y * grid_z * block_y * block_z != 1 || shared_bytes)
        return INVALID_VALUE;
    note("launch");
    std::vector<char> argument(arguments[0], arguments[0] + kernel->argument_size);
    enqueue(stream, [=]() mutable { run_grid(*kernel, blocks, threads, argument.data()); });
    return SUCCESS;
}

}  // extern "C"
