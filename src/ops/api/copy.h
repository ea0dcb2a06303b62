/* ---- Casts and copies ------------------------------------------------------------------------------------
 *
 * Casts round to nearest even, and only once: unlike PyTorch's, float64 to a 16-bit float does not go through
 * float32. Float to integer saturates and NaN becomes 0. Integer to integer wraps. */
#ifndef TENSOR_OPS_API_COPY_H
#define TENSOR_OPS_API_COPY_H

#include "core/api/types.h"

/* The tensor itself if it has that dtype and device already; otherwise a copy in the same memory order.
 * With TENSOR_REQUIRES_GRAD, a result that would not require gradients is a new leaf that does. */
TENSOR_API tensor_t *tensor_to(const tensor_t *t, tensor_options options);
TENSOR_API tensor_t *tensor_type_as(const tensor_t *t, const tensor_t *other);
TENSOR_API tensor_t *tensor_bool(const tensor_t *t);
TENSOR_API tensor_t *tensor_byte(const tensor_t *t);  /* uint8 */
TENSOR_API tensor_t *tensor_char(const tensor_t *t);  /* int8 */
TENSOR_API tensor_t *tensor_short(const tensor_t *t); /* int16 */
TENSOR_API tensor_t *tensor_int(const tensor_t *t);   /* int32 */
TENSOR_API tensor_t *tensor_long(const tensor_t *t);  /* int64 */
TENSOR_API tensor_t *tensor_half(const tensor_t *t);  /* float16 */
TENSOR_API tensor_t *tensor_bfloat16(const tensor_t *t);
TENSOR_API tensor_t *tensor_float(const tensor_t *t);  /* float32 */
TENSOR_API tensor_t *tensor_double(const tensor_t *t); /* float64 */
TENSOR_API tensor_t *tensor_cpu(const tensor_t *t);
TENSOR_API tensor_t *tensor_cuda(const tensor_t *t);

/* A copy between a GPU and pinned memory may be left to run on the current stream. Until that has been waited
 * for, do not write the source on the host, nor read the result there. A result on the CPU is then pinned. */
typedef struct {
    bool non_blocking;
} tensor_copy_options;

TENSOR_API tensor_t *tensor_to_with(const tensor_t *t, tensor_options options,
                                    const tensor_copy_options *copy);
/* The tensor itself if it is pinned already, or if tensor_cuda_init has not succeeded. */
TENSOR_API tensor_t *tensor_pin_memory(const tensor_t *t);
TENSOR_API bool tensor_is_pinned(const tensor_t *t);

/* A copy in the same memory order. */
TENSOR_API tensor_t *tensor_clone(const tensor_t *t);
/* The tensor itself if it is contiguous, and otherwise a copy that is. */
TENSOR_API tensor_t *tensor_contiguous(const tensor_t *t);
/* Broadcasts and casts `source`. If the two overlap, all of it is read first. */
TENSOR_API tensor_t *tensor_copy_(tensor_t *t, const tensor_t *source);
TENSOR_API tensor_t *tensor_copy_with_(tensor_t *t, const tensor_t *source, const tensor_copy_options *copy);
/* A value that overflows the dtype is an error. */
TENSOR_API tensor_t *tensor_fill_(tensor_t *t, double value);
TENSOR_API tensor_t *tensor_fill_int_(tensor_t *t, int64_t value);
TENSOR_API tensor_t *tensor_zero_(tensor_t *t);

#endif
