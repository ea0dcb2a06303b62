/* What tensor.h lends to a backend that is compiled in another file, where its private functions are out of
 * reach. Such a backend includes this header, and installs itself:
 *
 *     static const tensor_host *host;
 *
 *     static bool fill(tensor_backend *backend, const tensor_host *given) {
 *         host = given;
 *         backend->device_count = 1;
 *         backend->allocate = ...
 *         return true;
 *     }
 *
 *     tensor_install_backend(__func__, TENSOR_BACKEND_VERSION, fill);
 *
 * `fill` gets a zeroed table, runs under TENSOR_LOCK_SETUP, and fails by raising an error. The devices are
 * then TENSOR_CUDA and tensor_cuda_device(i), whatever they are made of. */
#ifndef TENSOR_CORE_HOST_H
#define TENSOR_CORE_HOST_H

#include "core/api/cuda.h"
#include "core/backend.h"

/* X(result, name, parameters, arguments) is the private function tensor_<name>. */
/* clang-format off */
#define TENSOR_HOST_SERVICES(X)                                                                              \
    X(void, lock, (tensor_lock_id lock), (lock))                                                             \
    X(void, unlock, (tensor_lock_id lock), (lock))                                                           \
    X(int, device_number, (tensor_device device), (device))                                                  \
    X(const tensor_dtype_traits *, traits, (tensor_dtype dtype), (dtype))                                    \
    X(tensor_number, load_number, (const void *element, tensor_dtype dtype), (element, dtype))               \
    X(void, store_number, (void *element, tensor_dtype dtype, tensor_number number), (element, dtype, number)) \
    X(void, plan_build, (tensor_plan *plan, const tensor_dims *shape, const tensor_array *const *arrays,     \
                         int count, tensor_plan_order order), (plan, shape, arrays, count, order))
/* clang-format on */

#define TENSOR_HOST_SLOT(result, name, parameters, arguments) result(*name) parameters;

typedef struct tensor_host {
    void (*raise)(tensor_status status, const char *format, ...) TENSOR_FORMAT(2, 3);
    /* Of the public call in progress. It lasts as long as the program. */
    const char *(*call_name)(void);
    const tensor_backend *cpu;
    TENSOR_HOST_SERVICES(TENSOR_HOST_SLOT)
} tensor_host;

/* Raise the revision with any change to the meaning of a slot or a task. The sizes catch most others. */
#define TENSOR_BACKEND_REVISION 1
#define TENSOR_TASK_BYTES(name) +sizeof(tensor_##name##_task)
#define TENSOR_BACKEND_VERSION                       \
    ((uint64_t)TENSOR_BACKEND_REVISION << 32 |       \
     (sizeof(tensor_backend) + sizeof(tensor_host) + \
      sizeof(tensor_map_task) TENSOR_KERNELS(TENSOR_TASK_BYTES) TENSOR_OPTIONAL_KERNELS(TENSOR_TASK_BYTES)))

#endif
