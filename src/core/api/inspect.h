/* ---- Inspection ------------------------------------------------------------------------------------- */
#ifndef TENSOR_CORE_API_INSPECT_H
#define TENSOR_CORE_API_INSPECT_H

#include "core/api/types.h"

TENSOR_API int tensor_dim(const tensor_t *t);
TENSOR_API int64_t tensor_numel(const tensor_t *t);
/* Here and everywhere, a negative `dim` counts from the end. */
TENSOR_API int64_t tensor_size(const tensor_t *t, int dim);
/* On failure the count is -1, which every call refuses. Strides and the offset are in elements. */
TENSOR_API tensor_dims tensor_shape(const tensor_t *t);
TENSOR_API tensor_dims tensor_strides(const tensor_t *t);
TENSOR_API int64_t tensor_stride(const tensor_t *t, int dim);
TENSOR_API int64_t tensor_storage_offset(const tensor_t *t);
TENSOR_API int64_t tensor_element_size(const tensor_t *t);
/* These three fail with TENSOR_DEFAULT. */
TENSOR_API tensor_dtype tensor_dtype_of(const tensor_t *t);
TENSOR_API tensor_device tensor_device_of(const tensor_t *t);
TENSOR_API tensor_options tensor_options_of(const tensor_t *t); /* dtype | device */
TENSOR_API bool tensor_is_floating_point(const tensor_t *t);
TENSOR_API bool tensor_is_contiguous(const tensor_t *t);
/* True if both look into the same storage, as a view and its source do. */
TENSOR_API bool tensor_is_alias_of(const tensor_t *a, const tensor_t *b);
/* The first element. Autograd does not notice writes through it. */
TENSOR_API void *tensor_data_ptr(const tensor_t *t);
/* "[2, 3]"; returns as snprintf does. */
TENSOR_API int tensor_snprint_dims(char *buffer, size_t size, tensor_dims dims);

#endif
