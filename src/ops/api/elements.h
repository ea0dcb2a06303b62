/* ---- Numbers in and out --------------------------------------------------------------------------------
 *
 * A double acts as a Python float. The twin named _int takes or gives int64_t and acts as a Python int. */
#ifndef TENSOR_OPS_API_ELEMENTS_H
#define TENSOR_OPS_API_ELEMENTS_H

#include "core/api/types.h"

/* A number as an operand: it does not widen a tensor's dtype. */
TENSOR_API tensor_t *tensor_scalar(double value);
TENSOR_API tensor_t *tensor_scalar_int(int64_t value);
TENSOR_API tensor_t *tensor_scalar_bool(bool value);

/* The value of a tensor that has one element. */
TENSOR_API double tensor_item(const tensor_t *t);
TENSOR_API int64_t tensor_item_int(const tensor_t *t);
/* `position` has one index for each dimension; a negative one counts from the end. */
TENSOR_API double tensor_at(const tensor_t *t, tensor_dims position);
TENSOR_API int64_t tensor_at_int(const tensor_t *t, tensor_dims position);
TENSOR_API tensor_t *tensor_set_at_(tensor_t *t, tensor_dims position, double value);
TENSOR_API tensor_t *tensor_set_at_int_(tensor_t *t, tensor_dims position, int64_t value);
/* Copies all `count` elements out in row-major order, as `dtype`; TENSOR_DEFAULT is the tensor's own. */
TENSOR_API bool tensor_read(const tensor_t *t, void *destination, size_t count, tensor_dtype dtype);

#endif
