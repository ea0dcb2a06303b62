/* ---- Subscripts ----------------------------------------------------------------------------------------
 *
 * Python's x[...], as text: integers, slices with a positive step, None and one "...", between commas. An
 * index out of range is TENSOR_ERROR_INDEX. */
#ifndef TENSOR_OPS_API_SUBSCRIPT_H
#define TENSOR_OPS_API_SUBSCRIPT_H

#include "core/api/types.h"

/* "1:%d, ::2, ..., None, -1". Integers are filled in as by printf, so the compiler checks them. A view. */
TENSOR_API tensor_t *tensor_index(const tensor_t *t, const char *subscript, ...) TENSOR_FORMAT(2, 3);
/* Each @ stands for the next int64, int32 or bool tensor: x[rows, 1:3] is "@, 1:3". A 0-dim integer tensor,
 * such as tensor_scalar_int(i), acts as an integer, also in a slice: "@:@". Always a copy. */
TENSOR_API tensor_t *tensor_index_by(const tensor_t *t, const char *subscript, tensor_list indices);
/* t[subscript] = values, or with `accumulate` a += that counts every repeat of an index. `values` broadcasts
 * and may overlap `t`. It has the dtype of `t`, unless it is 0-dim or the subscript is one that tensor_index
 * would take; for that, `indices` is TENSOR_NO_TENSORS. */
TENSOR_API tensor_t *tensor_index_put_(tensor_t *t, const char *subscript, tensor_list indices,
                                       const tensor_t *values, bool accumulate);
TENSOR_API tensor_t *tensor_index_put(const tensor_t *t, const char *subscript, tensor_list indices,
                                      const tensor_t *values, bool accumulate);

#endif
