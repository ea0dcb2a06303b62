/* How an op takes part in autocast. It passes each tensor through one of these, inside its own frame:
 *
 *     return TENSOR_CALL(tensor_convolve(tensor_lowered(input), tensor_lowered(weight), ...));
 *
 * They cast only in a call that the user made, or a module's forward. The ops of which another op or a
 * derivative is composed never do, so those can rely on the dtypes that they chose. */
#ifndef TENSOR_OPS_AUTOCAST_H
#define TENSOR_OPS_AUTOCAST_H

#include "core/body.h"
#include "ops/api/autocast.h"

/* What it casts from. */
#define TENSOR_AUTOCAST_DTYPES ((tensor_dtype)(TENSOR_HALVES | TENSOR_FLOAT32))

/* The dtype of products for the op whose frame is the innermost, or TENSOR_DEFAULT if it casts nothing. */
TENSOR_INLINE tensor_dtype tensor_autocast_here(void) {
    const tensor_thread *thread = &tensor_this_thread;
    if (TENSOR_LIKELY(!thread->autocast)) return TENSOR_DEFAULT;
    return thread->depth == thread->call.depth ? thread->autocast : 0;
}

/* A tensor of one of those dtypes as `dtype`. Anything else passes through, NULL and TENSOR_NONE too.
 */
TENSOR_PRIVATE const tensor_t *tensor_autocast_to(const tensor_t *t, tensor_dtype dtype);

/* The same for a list, which it points at scratch memory. TENSOR_DEFAULT leaves it as it is. */
TENSOR_PRIVATE bool tensor_autocast_all(tensor_list *tensors, tensor_dtype dtype);

/* For an op that runs in 16 bits. */
TENSOR_INLINE const tensor_t *tensor_lowered(const tensor_t *t) {
    tensor_dtype dtype = tensor_autocast_here();
    return dtype ? tensor_autocast_to(t, dtype) : t;
}

/* For an op that runs in float32. */
TENSOR_INLINE const tensor_t *tensor_raised(const tensor_t *t) {
    return tensor_autocast_here() ? tensor_autocast_to(t, TENSOR_FLOAT32) : t;
}

/* For an op that needs one dtype: `t` in float32 if either is, and otherwise in 16 bits. */
TENSOR_PRIVATE const tensor_t *tensor_matched(const tensor_t *t, const tensor_t *other);

#endif
