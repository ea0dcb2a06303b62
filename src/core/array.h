/* Shapes, strides and strided arrays: what kernels see of a tensor. */
#ifndef TENSOR_CORE_ARRAY_H
#define TENSOR_CORE_ARRAY_H

#include "core/dtype.h"

/* Strides are in elements and never negative. Entries of a tensor_dims past its count are undefined. */
typedef struct {
    char *data; /* the first element, in the device's memory; never NULL */
    tensor_dtype dtype;
    tensor_device device;
    tensor_dims shape, strides;
} tensor_array;

/* A set of axes, one bit each. */
typedef uint32_t tensor_axes;

/* "[2, 3]", for a message. Up to four can be in use at once. */
TENSOR_PRIVATE const char *tensor_dims_text(const tensor_dims *dims);

TENSOR_INLINE void tensor_dims_assign(tensor_dims *to, const tensor_dims *from) {
    /* Most tensors have few dimensions, and a copy of fixed size takes a handful of instructions. */
    if (TENSOR_LIKELY(from->count <= 4))
        memcpy(to, from, offsetof(tensor_dims, at) + 4 * sizeof(int64_t));
    else
        *to = *from;
}

TENSOR_INLINE void tensor_array_assign(tensor_array *to, const tensor_array *from) {
    to->data = from->data;
    to->dtype = from->dtype;
    to->device = from->device;
    tensor_dims_assign(&to->shape, &from->shape);
    tensor_dims_assign(&to->strides, &from->strides);
}

TENSOR_INLINE bool tensor_dims_equal(const tensor_dims *a, const tensor_dims *b) {
    if (a->count != b->count) return false;
    for (int axis = 0; axis < a->count; axis++)
        if (a->at[axis] != b->at[axis]) return false;
    return true;
}

/* Of a shape that is known not to overflow. */
TENSOR_INLINE int64_t tensor_dims_product(const tensor_dims *shape) {
    int64_t product = 1;
    for (int axis = 0; axis < shape->count; axis++)
        product *= shape->at[axis];
    return product;
}

/* Raises if there is no room. */
TENSOR_PRIVATE bool tensor_dims_insert(tensor_dims *dims, int position, int64_t value);
TENSOR_PRIVATE void tensor_dims_remove(tensor_dims *dims, int position);

TENSOR_HELPER bool tensor_array_insert_axis(tensor_array *array, int axis, int64_t size, int64_t stride) {
    return tensor_dims_insert(&array->shape, axis, size) && tensor_dims_insert(&array->strides, axis, stride);
}

TENSOR_HELPER void tensor_array_remove_axis(tensor_array *array, int axis) {
    tensor_dims_remove(&array->shape, axis);
    tensor_dims_remove(&array->strides, axis);
}

/* Moves the start `steps` along an axis. Unsigned, since the start of an empty array may be anywhere. */
TENSOR_HELPER void tensor_array_advance(tensor_array *array, int axis, int64_t steps) {
    uint64_t elements = (uint64_t)steps * (uint64_t)array->strides.at[axis];
    uintptr_t bytes = (uintptr_t)(elements * (uint64_t)tensor_dtype_bytes(array->dtype));
    array->data = (char *)((uintptr_t)array->data + bytes); /* NOLINT(performance-no-int-to-ptr) */
}

/* The checks below raise when they are false. Any tensor_dims from the user needs one of them. */

/* The count is from 0 to TENSOR_MAX_DIMS. */
TENSOR_PRIVATE bool tensor_check_dims(const tensor_dims *dims);
/* Also, no size is negative, and the product of those that are not zero does not overflow. */
TENSOR_PRIVATE bool tensor_check_shape(const tensor_dims *shape);
/* Makes *dim count from the front. As in PyTorch, 0 and -1 are allowed when `count` is 0. */
TENSOR_PRIVATE bool tensor_wrap_dim(int *dim, int count);
/* Makes an index along `axis` count from the front. */
TENSOR_PRIVATE bool tensor_wrap_index(int64_t *index, int64_t size, int axis);
/* Wraps each of a list of axes, and refuses one that is repeated. */
TENSOR_PRIVATE bool tensor_wrap_axes(tensor_dims *dims, int count, tensor_axes *axes);
/* Widens *shape to what it and `other` broadcast to. */
TENSOR_PRIVATE bool tensor_broadcast_shape(tensor_dims *shape, const tensor_dims *other);
/* `from` broadcasts to exactly `to`. */
TENSOR_PRIVATE bool tensor_check_expands(const tensor_dims *from, const tensor_dims *to);

TENSOR_PRIVATE void tensor_contiguous_strides(const tensor_dims *shape, tensor_dims *strides);
TENSOR_PRIVATE bool tensor_array_is_contiguous(const tensor_array *array);
/* Contiguous under some order of its axes. */
TENSOR_PRIVATE bool tensor_array_is_dense(const tensor_array *array);
/* Elements from the first to the last, gaps included; 0 when it is empty. */
TENSOR_PRIVATE int64_t tensor_array_span(const tensor_array *array);
/* False only if no two positions share an element. A quick test that may err toward true. */
TENSOR_PRIVATE bool tensor_array_may_overlap_itself(const tensor_array *array);
/* The exact answer. Where the quick test cannot clear it, this may search the overlapping axes. */
TENSOR_PRIVATE bool tensor_array_overlaps_itself(const tensor_array *array);
/* False only if they share no byte. May err toward true. */
TENSOR_PRIVATE bool tensor_arrays_may_overlap(const tensor_array *a, const tensor_array *b);

#endif
