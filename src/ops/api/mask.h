/* ---- Masks ---------------------------------------------------------------------------------------------
 *
 * A mask is bool, and broadcasts with `t`. Elements are taken in row-major order. */
#ifndef TENSOR_OPS_API_MASK_H
#define TENSOR_OPS_API_MASK_H

#include "core/api/types.h"

/* `value` is 0-dim, such as tensor_scalar(-INFINITY). One that overflows the dtype of `t` is an error. */
TENSOR_API tensor_t *tensor_masked_fill(const tensor_t *t, const tensor_t *mask, const tensor_t *value);
TENSOR_API tensor_t *tensor_masked_fill_(tensor_t *t, const tensor_t *mask, const tensor_t *value);
/* A vector of the elements where the mask is true. */
TENSOR_API tensor_t *tensor_masked_select(const tensor_t *t, const tensor_t *mask);
TENSOR_API tensor_t *tensor_masked_select_out(tensor_t *out, const tensor_t *t, const tensor_t *mask);
/* Replaces those elements with the first ones of `source`, which has enough of them. */
TENSOR_API tensor_t *tensor_masked_scatter(const tensor_t *t, const tensor_t *mask, const tensor_t *source);
TENSOR_API tensor_t *tensor_masked_scatter_(tensor_t *t, const tensor_t *mask, const tensor_t *source);

/* int64 [count, dimensions]: the position of each element that is not zero. Each column is contiguous, so
 * tensor_unbind along axis 1 gives PyTorch's as_tuple=True. */
TENSOR_API tensor_t *tensor_nonzero(const tensor_t *t);
TENSOR_API tensor_t *tensor_nonzero_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_argwhere(const tensor_t *t);

#endif
