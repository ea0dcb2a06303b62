/* ---- Dtypes and devices ----------------------------------------------------------------------------- */
#ifndef TENSOR_CORE_API_SETTINGS_H
#define TENSOR_CORE_API_SETTINGS_H

#include "core/api/types.h"

/* Floating dtypes only; float32 at first. The defaults are shared by all threads. */
TENSOR_API bool tensor_set_default_dtype(tensor_dtype dtype);
TENSOR_API tensor_dtype tensor_get_default_dtype(void);
TENSOR_API bool tensor_set_default_device(tensor_device device);
TENSOR_API tensor_device tensor_get_default_device(void);

/* "float32". Something that is no dtype gives NULL. */
TENSOR_API const char *tensor_dtype_name(tensor_dtype dtype);
/* These two fail with TENSOR_DEFAULT. */
TENSOR_API tensor_dtype tensor_promote_types(tensor_dtype a, tensor_dtype b);
TENSOR_API tensor_dtype tensor_result_type(const tensor_t *a, const tensor_t *b);
TENSOR_API bool tensor_can_cast(tensor_dtype from, tensor_dtype to);

/* True once a CUDA backend is installed. */
TENSOR_API bool tensor_cuda_is_available(void);
/* From 0 to 63. Another index gives a value that every call refuses. */
TENSOR_API tensor_device tensor_cuda_device(int index);

/* The bytes are those of tensors' elements on the device. Objects are counted over all devices. With
 * several threads, the CPU's peak may be off by 16 KiB for each. */
typedef struct {
    size_t live_objects, live_bytes, peak_bytes, cached_bytes;
} tensor_memory;
TENSOR_API tensor_memory tensor_memory_stats(tensor_device device);

#endif
