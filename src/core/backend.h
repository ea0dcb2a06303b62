/* The op table. A backend gives a kind of device its memory and one kernel for each entry of the op list.
 *
 * A kernel gets checked operands, all on its device, in a task struct of its own. It knows nothing of
 * autograd or handles, and may take tensor_scratch. It returns false after raising an error (out of memory,
 * an index out of range), and then has written to nothing that the user can see. */
#ifndef TENSOR_CORE_BACKEND_H
#define TENSOR_CORE_BACKEND_H

#include "core/kernels/copy.h"
#include "core/kernels/fused.h"
#include "core/kernels/generate.h"
#include "core/kernels/index.h"
#include "core/kernels/map.h"
#include "core/kernels/order.h"
#include "core/kernels/product.h"
#include "core/kernels/reduce.h"

/* The op list, beside the elementwise ops of core/kernels/map.h. X(name) takes a tensor_<name>_task. */
#define TENSOR_KERNELS(X)      \
    TENSOR_COPY_KERNELS(X)     \
    TENSOR_GENERATE_KERNELS(X) \
    TENSOR_INDEX_KERNELS(X)    \
    TENSOR_REDUCE_KERNELS(X)   \
    TENSOR_ORDER_KERNELS(X)    \
    TENSOR_PRODUCT_KERNELS(X)  \
    TENSOR_FUSED_KERNELS(X)

/* Grows with any change to the struct below, the op list or a task. */
#define TENSOR_BACKEND_VERSION 1

#define TENSOR_KERNEL_SLOT(name) bool (*name)(const tensor_##name##_task *task);

typedef struct {
    int version;
    /* NULL, with an error, when memory runs out. */
    void *(*allocate)(tensor_device device, size_t bytes);
    void (*deallocate)(tensor_device device, void *block, size_t bytes);
    size_t (*cached_bytes)(tensor_device device);
    /* Copies bytes between this backend's devices, or between one of them and the CPU. */
    bool (*transfer)(void *to, tensor_device to_device, const void *from, tensor_device from_device,
                     size_t bytes);
    /* Waits for the kernels launched so far. */
    bool (*synchronize)(tensor_device device);
    bool (*map[TENSOR_MAP_COUNT])(const tensor_map_task *task);
    TENSOR_KERNELS(TENSOR_KERNEL_SLOT)
} tensor_backend;

/* The backend that every build has. The cpu layer defines it. */
TENSOR_PRIVATE void tensor_cpu_fill_backend(tensor_backend *backend);

/* Of a device that is known to be valid, such as a tensor's. */
TENSOR_PRIVATE const tensor_backend *tensor_backend_of(tensor_device device);
/* Below TENSOR_MAX_DEVICES, for tables: 0 is the CPU. */
#define TENSOR_MAX_DEVICES 65
TENSOR_PRIVATE int tensor_device_number(tensor_device device);
/* True if it names one device whose backend is installed; raises otherwise. */
TENSOR_PRIVATE bool tensor_check_device(tensor_device device);
/* "cpu" or "cuda:1", for a message. */
TENSOR_PRIVATE const char *tensor_device_text(tensor_device device);
/* Raises, and is false. */
TENSOR_PRIVATE TENSOR_COLD bool tensor_missing_kernel(tensor_device device, const char *name);

/* Runs a kernel:  if (!TENSOR_LAUNCH(device, copy, &task)) return NULL; */
#define TENSOR_LAUNCH(device, name, task)                                    \
    (tensor_backend_of(device)->name ? tensor_backend_of(device)->name(task) \
                                     : tensor_missing_kernel(device, #name))

#endif
