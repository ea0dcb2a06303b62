/* Watches each load and store of a kernel. AddressSanitizer is told to make a call for every access, and the
 * linker sends those calls here first.
 *
 * A kernel may touch its own stack, its device's memory, pinned memory and constants. A static that starts as
 * zero is shared memory: threads must not race on it, and each block leaves garbage there for the next. */
#include "machine.h"

#include <stdlib.h>

extern "C" char __ehdr_start[], __bss_start[], _end[];

namespace emulator {

struct history {
    moment written, read;
    bool was_atomic;
};

static bool is_atomic;
static auto &written_bytes = lasting<std::vector<char *>>();

void scramble_shared_memory() {
    for (char *byte : written_bytes)
        *byte = garbage;
    written_bytes.clear();
}

void begin_atomic() {
    is_atomic = true;
}

void end_atomic() {
    is_atomic = false;
}

static bool races_with(const moment &earlier) {
    if (earlier.block != now.block || earlier.block_barriers != now.block_barriers) return false;
    if (earlier.thread / warpSize != now.thread / warpSize) return true;
    return earlier.thread != now.thread && earlier.warp_barriers == now.warp_barriers;
}

static void watch_shared(const char *address, size_t bytes, bool writes) {
    static auto *histories = (history *)calloc((size_t)(_end - __bss_start), sizeof(history));
    history *first = histories + (address - __bss_start);
    for (history *byte = first; byte < first + bytes; byte++) {
        if (writes && byte->written.block != now.block)
            written_bytes.push_back(__bss_start + (byte - histories));
        if (races_with(byte->written) && !(is_atomic && byte->was_atomic))
            fault("a race on shared memory with a write by thread %d", byte->written.thread);
        if (writes && races_with(byte->read))
            fault("a race on shared memory with a read by thread %d", byte->read.thread);
        if (writes) *byte = {now, byte->read, is_atomic};
        if (!writes && !is_atomic && !races_with(byte->read)) byte->read = now;
    }
}

static void watch(const char *address, size_t bytes, bool writes) {
    if (now.thread < 0 || is_kernel_stack(address)) return;
    if (address >= __ehdr_start && address < __bss_start && !writes) return;
    if (address >= __bss_start && address < _end) return watch_shared(address, bytes, writes);
    if (is_reachable(address)) return;
    fault("a kernel %s %s, at %p", writes ? "writes" : "reads",
          locate(address, 0).type == cudaMemoryTypeDevice ? "another device's memory" : "the host's memory",
          (const void *)address);
}

} // namespace emulator

#define WATCH(name, writes, bytes, parameters, ...)                        \
    extern "C" __attribute__((weak)) void __real___asan_##name parameters; \
    extern "C" void __wrap___asan_##name parameters {                      \
        __real___asan_##name(__VA_ARGS__);                                 \
        emulator::watch(address, bytes, writes);                           \
    }
#define WATCH_SIZE(bytes)                                            \
    WATCH(load##bytes, false, bytes, (const char *address), address) \
    WATCH(store##bytes, true, bytes, (const char *address), address)

WATCH_SIZE(1)
WATCH_SIZE(2)
WATCH_SIZE(4)
WATCH_SIZE(8)
WATCH_SIZE(16)
WATCH(loadN, false, bytes, (const char *address, size_t bytes), address, bytes)
WATCH(storeN, true, bytes, (const char *address, size_t bytes), address, bytes)
