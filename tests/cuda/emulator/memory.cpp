/* Device and pinned memory. Each device has an arena whose pages are inaccessible except while its work runs.
 * Allocations start as garbage, and AddressSanitizer guards the gaps between them. */
#include "machine.h"

#include <map>
#include <sys/mman.h>

namespace emulator {

constexpr size_t alignment = 256, red_zone = 1024;
constexpr size_t huge_page = size_t(2) << 20;
constexpr int pinned = max_devices;

struct arena {
    char *start;
    size_t extent, live_bytes; /* no allocation has reached past the extent */
    bool is_open;
    std::map<const char *, size_t> blocks;
};

struct arenas {
    arena of[max_devices + 1] = {};

    arenas() {
        for (arena &each : of) {
            int access = &each == &of[pinned] ? PROT_READ | PROT_WRITE : PROT_NONE;
            void *mapped = mmap(nullptr, device_bytes + huge_page, access,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
            if (mapped == MAP_FAILED) fault("cannot reserve its memory");
            each.start = (char *)mapped + (-(uintptr_t)mapped & (huge_page - 1));
            /* Huge pages make a change of protection cheap. */
            madvise(each.start, device_bytes, MADV_HUGEPAGE);
        }
    }
};

static int running_device = -1;
static long allocations_left = -1;

static arena &arena_of(int device) {
    return lasting<arenas>().of[device];
}

static bool holds(const arena &in, const void *data) {
    return (uintptr_t)data - (uintptr_t)in.start < device_bytes;
}

static void set_open(int device, bool is_open) {
    arena &changed = arena_of(device);
    if (changed.is_open == is_open) return;
    changed.is_open = is_open;
    mprotect(changed.start, changed.extent, is_open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

opened::opened(int device) : before(running_device) {
    running_device = device;
    set_open(device, true);
}

opened::~opened() {
    running_device = before;
}

void close_memory() {
    if (running_device >= 0) return;
    for (int device = 0; device < max_devices; device++)
        set_open(device, false);
}

bool is_reachable(const void *data) {
    return holds(arena_of(running_device), data) || holds(arena_of(pinned), data);
}

place locate(const void *data, size_t bytes) {
    for (int device = 0; device <= pinned; device++) {
        const arena &in = arena_of(device);
        if (!holds(in, data)) continue;
        auto block = in.blocks.upper_bound((const char *)data);
        bool fits = block != in.blocks.begin() &&
                    (--block, (const char *)data + bytes <= block->first + block->second);
        if (device == pinned) return {cudaMemoryTypeHost, 0, fits};
        return {cudaMemoryTypeDevice, device, fits};
    }
    return {cudaMemoryTypeUnregistered, -2, true};
}

void require_device_bytes(const void *data, size_t bytes, const char *what) {
    if (bytes && !(is_reachable(data) && locate(data, bytes).fits))
        fault("%s, %zu bytes at %p, is not inside one of this device's allocations", what, bytes, data);
}

void fail_allocation(long after) {
    allocations_left = after;
}

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

/* The first gap that is wide enough, or else what follows the last allocation. */
static size_t find_gap(const arena &in, size_t bytes) {
    size_t offset = red_zone;
    for (const auto &[block, size] : in.blocks) {
        if (in.start + offset + bytes + red_zone <= block) break;
        offset = round_up((size_t)(block - in.start) + size + red_zone, alignment);
    }
    return offset;
}

static cudaError_t allocate(int device, void **block, size_t bytes) {
    if (cudaError_t error = check_unsafe_call()) return error;
    arena &in = arena_of(device);
    *block = nullptr;
    if (bytes == 0) return cudaSuccess;
    if (bytes > device_bytes) return cudaErrorMemoryAllocation;
    size_t offset = find_gap(in, bytes);
    size_t extent = round_up(offset + bytes + red_zone, huge_page);
    if (extent > device_bytes) return cudaErrorMemoryAllocation;
    if (extent > in.extent) {
        if (__asan_poison_memory_region)
            __asan_poison_memory_region(in.start + in.extent, extent - in.extent);
        in.extent = extent;
    }
    *block = in.start + offset;
    in.blocks[in.start + offset] = bytes;
    in.live_bytes += bytes;
    if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(*block, bytes);
    if (device != pinned) set_open(device, true);
    memset(*block, garbage, bytes);
    return cudaSuccess;
}

static cudaError_t release(void *block, cudaMemoryType type) {
    if (cudaError_t error = check_unsafe_call()) return error;
    if (!block) return cudaSuccess;
    place where = locate(block, 0);
    if (where.type != type) return cudaErrorInvalidValue;
    arena &in = arena_of(type == cudaMemoryTypeHost ? pinned : where.device);
    auto found = in.blocks.find((const char *)block);
    if (found == in.blocks.end()) return cudaErrorInvalidValue;
    wait_for_device(type == cudaMemoryTypeHost ? current_device : where.device);
    if (__asan_poison_memory_region) __asan_poison_memory_region(block, found->second);
    in.live_bytes -= found->second;
    in.blocks.erase(found);
    return cudaSuccess;
}

} // namespace emulator

using namespace emulator;

cudaError_t cudaMalloc(void **block, size_t bytes) {
    return call([&] {
        if (allocations_left == 0) return cudaErrorMemoryAllocation;
        if (allocations_left > 0) allocations_left--;
        counts.allocations++;
        return allocate(current_device, block, bytes);
    });
}

cudaError_t cudaFree(void *block) {
    return call([&] { return release(block, cudaMemoryTypeDevice); });
}

cudaError_t cudaMallocHost(void **block, size_t bytes) {
    return call([&] { return allocate(pinned, block, bytes); });
}

cudaError_t cudaHostAlloc(void **block, size_t bytes, unsigned /*flags*/) {
    return cudaMallocHost(block, bytes);
}

cudaError_t cudaFreeHost(void *block) {
    return call([&] { return release(block, cudaMemoryTypeHost); });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
    return call([&] {
        place where = locate(pointer, 0);
        void *address = const_cast<void *>(pointer);
        *attributes = {where.type, where.device, where.type == cudaMemoryTypeUnregistered ? nullptr : address,
                       where.type == cudaMemoryTypeDevice ? nullptr : address};
        return cudaSuccess;
    });
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    return call([&] {
        *free_bytes = device_bytes - arena_of(current_device).live_bytes;
        *total_bytes = device_bytes;
        return cudaSuccess;
    });
}
