// Device memory, pinned memory and copies. Fresh memory holds rubbish, ends at a page that faults,
// and, if it is the device's, faults whenever the host touches it.
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "stand_in.h"

namespace {

enum Kind : unsigned { PAGEABLE, PINNED, DEVICE };

struct Allocation {
    Kind kind;
    size_t size;
    char *pages;
    size_t mapped;
    int device;
};

const size_t PAGE = sysconf(_SC_PAGESIZE), CAPACITY = setting("STAND_IN_MEMORY", 1l << 30);
std::map<char *, Allocation> allocations;
size_t used;

size_t round_up(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

Result allocate(char **address, size_t size, Kind kind) {
    if (size == 0) return INVALID_VALUE;
    if (kind == DEVICE && size > CAPACITY - used) return OUT_OF_MEMORY;
    size_t mapped = round_up(size, PAGE);
    void *map = mmap(nullptr, mapped + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (map == MAP_FAILED) return OUT_OF_MEMORY;
    char *pages = static_cast<char *>(map);
    mprotect(pages, mapped, PROT_READ | PROT_WRITE);
    memset(pages, 0xa5, mapped);
    if (kind == DEVICE) {
        mprotect(pages, mapped, PROT_NONE);
        used += size;
    }
    *address = pages + mapped - round_up(size, 16);
    allocations[*address] = {kind, size, pages, mapped, contexts.back()};
    return SUCCESS;
}

Result release(char *address, Kind kind) {
    auto found = allocations.find(address);
    if (found == allocations.end() || found->second.kind != kind) return INVALID_VALUE;
    drain();
    munmap(found->second.pages, found->second.mapped + PAGE);
    if (kind == DEVICE) used -= found->second.size;
    allocations.erase(found);
    return SUCCESS;
}

// The allocation that holds all `size` bytes at `address`, or null.
const std::pair<char *const, Allocation> *holder(char *address, size_t size) {
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin()) return nullptr;
    auto &entry = *--after;
    return address + size <= entry.first + entry.second.size ? &entry : nullptr;
}

Kind kind_of(char *address, size_t size) {
    auto entry = holder(address, size);
    return entry ? entry->second.kind : PAGEABLE;
}

// A real driver makes a copy from pageable memory wait, which would undo the overlap unseen.
Result copy(char *to, Kind to_kind, char *from, Kind from_kind, size_t size, Stream *stream) {
    if (kind_of(to, size) != to_kind || kind_of(from, size) != from_kind) return INVALID_VALUE;
    enqueue(stream, [=] { memcpy(to, from, size); });
    return SUCCESS;
}

Result copy_now(char *to, char *from, size_t size, char *on_device) {
    if (kind_of(on_device, size) != DEVICE) return INVALID_VALUE;
    expose_device_memory(true);
    memcpy(to, from, size);
    expose_device_memory(false);
    return SUCCESS;
}

}  // namespace

void expose_device_memory(bool exposed) {
    for (auto &[address, a] : allocations)
        if (a.kind == DEVICE) mprotect(a.pages, a.mapped, exposed ? PROT_READ | PROT_WRITE : 0);
}

extern "C" {

Result cuMemGetInfo_v2(size_t *free, size_t *total) {
    ENTER;
    *free = CAPACITY - used;
    *total = CAPACITY;
    return SUCCESS;
}

Result cuMemAlloc_v2(char **address, size_t size) {
    ENTER;
    return allocate(address, size, DEVICE);
}

Result cuMemFree_v2(char *address) {
    ENTER;
    return release(address, DEVICE);
}

Result cuMemHostAlloc(char **address, size_t size, unsigned) {
    ENTER;
    return allocate(address, size, PINNED);
}

Result cuMemFreeHost(char *address) {
    ENTER;
    return release(address, PINNED);
}

Result cuPointerGetAttributes(unsigned count, int *attributes, void **values, char *address) {
    enum { MEMORY_TYPE = 2, DEVICE_ORDINAL = 9, RANGE_START = 11, RANGE_SIZE = 12 };
    ENTER;
    auto entry = holder(address, 1);
    for (unsigned i = 0; i < count; i++) {
        switch (attributes[i]) {
            case MEMORY_TYPE: *(unsigned *)values[i] = kind_of(address, 1); break;
            case DEVICE_ORDINAL: *(int *)values[i] = entry ? entry->second.device : -2; break;
            case RANGE_START: *(char **)values[i] = entry ? entry->first : nullptr; break;
            case RANGE_SIZE: *(size_t *)values[i] = entry ? entry->second.size : 0; break;
            default: *(unsigned *)values[i] = 0;
        }
    }
    return SUCCESS;
}

Result cuMemcpyHtoDAsync_v2(char *to, char *from, size_t size, Stream *stream) {
    ENTER;
    return copy(to, DEVICE, from, PINNED, size, stream);
}

Result cuMemcpyDtoHAsync_v2(char *to, char *from, size_t size, Stream *stream) {
    ENTER;
    return copy(to, PINNED, from, DEVICE, size, stream);
}

Result cuMemcpyHtoD_v2(char *to, char *from, size_t size) {
    ENTER;
    return copy_now(to, from, size, to);
}

Result cuMemcpyDtoH_v2(char *to, char *from, size_t size) {
    ENTER;
    return copy_now(to, from, size, from);
}

Result cuMemsetD8Async(char *to, unsigned char value, size_t size, Stream *stream) {
    ENTER;
    if (kind_of(to, size) != DEVICE) return INVALID_VALUE;
    enqueue(stream, [=] { memset(to, value, size); });
    return SUCCESS;
}

}  // extern "C"
