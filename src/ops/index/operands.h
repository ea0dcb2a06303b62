/* Small steps that the ops of this folder share. Each fails if a tensor is NULL. */
#ifndef TENSOR_OPS_INDEX_OPERANDS_H
#define TENSOR_OPS_INDEX_OPERANDS_H

#include "core/body.h"

/* Contiguous zeros. */
TENSOR_PRIVATE tensor_t *tensor_new_zeroed(const tensor_dims *shape, tensor_options options);
/* A contiguous copy with this shape, which has as many elements. Unlike a reshape it is never a view. */
TENSOR_PRIVATE tensor_t *tensor_copy_as(const tensor_t *t, const tensor_dims *shape);
/* A contiguous copy. */
TENSOR_PRIVATE tensor_t *tensor_row_major_copy(const tensor_t *t);

/* It has 4 or 5 dimensions, and its strides are in channels-last order. `t` is known to be valid. */
TENSOR_PRIVATE bool tensor_suggests_channels_last(const tensor_t *t);
/* An uninitialised tensor, contiguous or channels-last. */
TENSOR_PRIVATE tensor_t *tensor_new_formatted(const tensor_dims *shape, tensor_options options,
                                              bool channels_last);
/* `result`, which is dense, or a copy of it: channels-last if `t` suggests that, and otherwise contiguous. */
TENSOR_PRIVATE tensor_t *tensor_format_like(tensor_t *result, const tensor_t *t);

/* A 0-dim `value` with the dtype and device of `t`. A number that overflows the dtype is an error. */
TENSOR_PRIVATE tensor_t *tensor_filler_for(const tensor_t *t, const tensor_t *value);
/* A 0-dim tensor with the dtype and device of `t`. */
TENSOR_PRIVATE tensor_t *tensor_number_like(const tensor_t *t, tensor_number number);

/* tensor_deliver, for an op whose `out` must have the dtype of the result. */
TENSOR_PRIVATE tensor_t *tensor_deliver_uncast(tensor_t *out, const tensor_t *result);

/* It is a tensor of at least this many dimensions. */
TENSOR_PRIVATE bool tensor_check_rank(const tensor_t *t, int least);
/* There is at least one, and tensor_all_valid holds. */
TENSOR_PRIVATE bool tensor_check_some(tensor_list tensors);
/* After that check, scratch memory for as many handles. */
TENSOR_PRIVATE tensor_t **tensor_room_for(tensor_list tensors);

/* Add to or multiply a size that is not negative, and raise if it overflows. Only `more` may be negative. */
TENSOR_PRIVATE bool tensor_lengthen(int64_t *size, int64_t more);
TENSOR_PRIVATE bool tensor_magnify(int64_t *size, int64_t factor);

#endif
