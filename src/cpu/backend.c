/* The CPU's entries in the op table. */
#include "base/machine.h"
#include "base/memory.h"
#include "cpu/kernels.h"

static void *tensor_cpu_allocate(tensor_device device, size_t bytes, void **ticket) {
    (void)device;
    (void)ticket;
    return tensor_allocate(bytes);
}

static void tensor_cpu_deallocate(tensor_device device, void *block, size_t bytes, void *ticket) {
    (void)device;
    (void)ticket;
    tensor_deallocate(block, bytes);
}

static size_t tensor_cpu_cached_bytes(tensor_device device) {
    (void)device;
    return tensor_cached_bytes();
}

static bool tensor_cpu_transfer(void *to, tensor_device to_device, const void *from,
                                tensor_device from_device, size_t bytes) {
    (void)to_device;
    (void)from_device;
    memmove(to, from, bytes);
    return true;
}

void tensor_cpu_fill_backend(tensor_backend *backend) {
    backend->device_count = 1;
    backend->allocate = tensor_cpu_allocate;
    backend->deallocate = tensor_cpu_deallocate;
    backend->cached_bytes = tensor_cpu_cached_bytes;
    backend->transfer = tensor_cpu_transfer;
    for (int op = 0; op < TENSOR_MAP_COUNT; op++)
        backend->map[op] = tensor_cpu_map;
#define TENSOR_FILL_SLOT(name) backend->name = tensor_cpu_##name;
    TENSOR_KERNELS(TENSOR_FILL_SLOT)
    /* The optional kernels are laid out for vectors, so portable C takes the compositions. */
    if (tensor_machine_isa() == TENSOR_ISA_GENERIC) return;
    TENSOR_OPTIONAL_KERNELS(TENSOR_FILL_SLOT)
#undef TENSOR_FILL_SLOT
}
