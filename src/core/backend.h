/* The op table. A backend gives a kind of device its memory and one kernel for each entry of the op list.
 *
 * A kernel gets checked operands, all on its device, in a task struct of its own. It knows nothing of
 * autograd or handles. The CPU's may take tensor_scratch. It returns false after raising an error (out of
 * memory, an index out of range), and then has written to nothing that the user can see. An accelerator's may
 * only queue the work, and leave what that finds wrong to the next call that waits. */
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
#include "core/kernels/vision.h"

/* The op list, beside the elementwise ops of core/kernels/map.h. X(name) takes a tensor_<name>_task. */
#define TENSOR_KERNELS(X)      \
    TENSOR_COPY_KERNELS(X)     \
    TENSOR_GENERATE_KERNELS(X) \
    TENSOR_INDEX_KERNELS(X)    \
    TENSOR_REDUCE_KERNELS(X)   \
    TENSOR_ORDER_KERNELS(X)    \
    TENSOR_PRODUCT_KERNELS(X)  \
    TENSOR_FUSED_KERNELS(X)

/* Entries that a backend may leave empty. Their ops then compose the same result from the entries above. */
#define TENSOR_OPTIONAL_KERNELS(X) TENSOR_JOIN_KERNELS(X) TENSOR_VISION_KERNELS(X) TENSOR_LOSS_KERNELS(X)

#define TENSOR_KERNEL_SLOT(name) bool (*name)(const tensor_##name##_task *task);

#define TENSOR_EVERY_STREAM (-1)

/* All that returns false, NULL or -1 has raised an error. */
typedef struct tensor_backend {
    int device_count;
    /* `ticket` is the backend's own note, which it gets back. An accelerator that is asked for memory on the
     * CPU gives pinned memory. Work that uses a block may still be queued when it is freed. */
    void *(*allocate)(tensor_device device, size_t bytes, void **ticket);
    void (*deallocate)(tensor_device device, void *block, size_t bytes, void *ticket);
    size_t (*cached_bytes)(tensor_device device);
    /* Copies bytes between this backend's devices, or between one of them and the CPU. When it returns, it is
     * done with the host's memory. */
    bool (*transfer)(void *to, tensor_device to_device, const void *from, tensor_device from_device,
                     size_t bytes);

    /* Any of the rest may be NULL. */

    bool (*map[TENSOR_MAP_COUNT])(const tensor_map_task *task);
    TENSOR_KERNELS(TENSOR_KERNEL_SLOT)
    TENSOR_OPTIONAL_KERNELS(TENSOR_KERNEL_SLOT)
    /* Comes before each kernel, on its thread: a task does not say which device it is for. */
    bool (*select)(tensor_device device);

    /* Only queues the copy. The host's memory is pinned. */
    bool (*queue_transfer)(void *to, tensor_device to_device, const void *from, tensor_device from_device,
                           size_t bytes);
    /* Waits for what has been queued, and raises what its kernels have found wrong. */
    bool (*synchronize)(tensor_device device, int stream);
    /* Waits for every stream and raises nothing, so that a destructor can call it. */
    void (*drain)(tensor_device device);
    bool (*limit_cache)(tensor_device device, size_t bytes);
    void (*empty_caches)(void);
    void (*shut_down)(void);
    void (*allow_tf32)(bool allowed);

    /* Streams, all or none, and `synchronize` with them. They are numbered; 0 is the default one. */
    int (*new_stream)(tensor_device device);
    int (*get_stream)(tensor_device device);
    void (*set_stream)(tensor_device device, int stream);
    bool (*wait_stream)(tensor_device device, int stream, tensor_device other_device, int other);
    void *(*native_stream)(tensor_device device, int stream);

    /* Graphs, all or none. A thread makes one recording at a time, and ends it before discarding it. */
    void *(*begin_recording)(tensor_device device);
    bool (*end_recording)(void);
    bool (*replay)(void *recording);
    void (*discard_recording)(void *recording);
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
/* The same, and it is not the CPU. */
TENSOR_PRIVATE bool tensor_check_accelerator(tensor_device device);
TENSOR_PRIVATE void tensor_set_accelerator(const tensor_backend *backend);
/* "cpu" or "cuda:1", for a message. */
TENSOR_PRIVATE const char *tensor_device_text(tensor_device device);

/* True if `device` is an accelerator that has filled this slot; raises otherwise. */
#define TENSOR_OFFERS(device, slot)      \
    (tensor_check_accelerator(device) && \
     TENSOR_REQUIRE(tensor_backend_of(device)->slot, TENSOR_ERROR_DEVICE, "this backend has no " #slot))

/* Raises if there is no kernel, and otherwise selects the device. */
TENSOR_PRIVATE bool tensor_select_device(tensor_device device, bool has_kernel, const char *name);

TENSOR_INLINE bool tensor_prepare_launch(tensor_device device, bool has_kernel, const char *name) {
    if (TENSOR_LIKELY(device == TENSOR_CPU && has_kernel)) return true;
    return tensor_select_device(device, has_kernel, name) && has_kernel;
}

/* Runs a kernel:  if (!TENSOR_LAUNCH(device, copy, &task)) return NULL; */
#define TENSOR_LAUNCH(device, name, task)                                             \
    (tensor_prepare_launch(device, tensor_backend_of(device)->name != NULL, #name) && \
     tensor_backend_of(device)->name(task))

#endif
