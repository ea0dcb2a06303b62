/* The linker sends tensor_install_backend here (--wrap), and the op list does the rest. */
#include "probe.h"

#include "tensor.h"

#include "core/host.h"

#include <cuda_runtime_api.h>

static tensor_backend_fill_fn *fill_real;
static tensor_backend real;
static const tensor_host *host;
static bool is_bypassing;

/* ---- Kernels ---- */

static tensor_dtype map_dtypes_reached[TENSOR_MAP_COUNT];

static bool watch_map(const tensor_map_task *task) {
    map_dtypes_reached[task->op] |= task->dtype;
    return real.map[task->op](task);
}

#define WATCH(name)                                              \
    static bool has_reached_##name;                              \
    static bool watch_##name(const tensor_##name##_task *task) { \
        has_reached_##name = true;                               \
        return real.name(task);                                  \
    }
TENSOR_KERNELS(WATCH)

/* The user's own loop is code for the CPU. */
static bool is_for_devices(int op) {
    return op != TENSOR_MAP_CUSTOM;
}

std::string empty_slots() {
    std::string names;
    for (int op = 0; op < TENSOR_MAP_COUNT; op++)
        if (is_for_devices(op) && !real.map[op])
            names.append(" ").append(tensor_map_traits_of((tensor_map)op)->name);
#define NAME_IF_EMPTY(name) names += real.name ? "" : " " #name;
    TENSOR_KERNELS(NAME_IF_EMPTY)
    return names;
}

/* On bools, these are done by the bitwise ops. */
static tensor_dtype dtypes_dispatched(int op) {
    bool is_logical =
        op == TENSOR_MAP_LOGICAL_AND || op == TENSOR_MAP_LOGICAL_OR || op == TENSOR_MAP_LOGICAL_XOR;
    return tensor_map_traits_of((tensor_map)op)->dtypes & ~(is_logical ? TENSOR_BOOL : 0);
}

std::string unreached_slots() {
    std::string names;
    for (int op = 0; op < TENSOR_MAP_COUNT; op++) {
        const tensor_map_traits *traits = tensor_map_traits_of((tensor_map)op);
        for (tensor_dtype dtype = TENSOR_BOOL; is_for_devices(op) && dtype <= TENSOR_FLOAT64; dtype <<= 1)
            if (dtypes_dispatched(op) & dtype & ~map_dtypes_reached[op])
                names.append(" ").append(traits->name).append(":").append(tensor_dtype_name(dtype));
    }
#define NAME_IF_UNREACHED(name) names += has_reached_##name ? "" : " " #name;
    TENSOR_KERNELS(NAME_IF_UNREACHED)
    return names;
}

/* ---- Memory ---- */

void bypass_cache(bool bypasses) {
    is_bypassing = bypasses;
}

static void *allocate(tensor_device device, size_t bytes, void **ticket) {
    if (!is_bypassing || device == TENSOR_CPU) return real.allocate(device, bytes, ticket);
    void *block = nullptr;
    *ticket = &is_bypassing;
    if (real.select(device) && cudaMalloc(&block, bytes ? bytes : 1) != cudaSuccess)
        host->raise(TENSOR_ERROR_MEMORY, "cudaMalloc failed: %s", cudaGetErrorString(cudaGetLastError()));
    return block;
}

static void deallocate(tensor_device device, void *block, size_t bytes, void *ticket) {
    if (ticket != &is_bypassing) return real.deallocate(device, block, bytes, ticket);
    cudaFree(block);
}

/* ---- Installation ---- */

static bool fill_watched(tensor_backend *backend, const tensor_host *given) {
    if (!fill_real(backend, given)) return false;
    real = *backend;
    host = given;
    backend->allocate = allocate;
    backend->deallocate = deallocate;
    for (auto &slot : backend->map)
        if (slot) slot = watch_map;
#define INSTALL_WATCH(name) backend->name = real.name ? watch_##name : nullptr;
    TENSOR_KERNELS(INSTALL_WATCH)
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
extern "C" bool __real_tensor_install_backend(const char *caller, uint64_t version,
                                              tensor_backend_fill_fn *fill);

extern "C" bool __wrap_tensor_install_backend(const char *caller, uint64_t version,
                                              tensor_backend_fill_fn *fill) {
    fill_real = fill;
    return __real_tensor_install_backend(caller, version, fill_watched);
}
/* NOLINTEND(bugprone-reserved-identifier) */
