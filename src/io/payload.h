/* Tensors' elements as files hold them. */
#ifndef TENSOR_IO_PAYLOAD_H
#define TENSOR_IO_PAYLOAD_H

#include "core/body.h"

/* The bytes of the elements of a shape without negative sizes, or -1 if they are too many to count. */
TENSOR_HELPER int64_t tensor_payload_bytes(const tensor_dims *shape, tensor_dtype dtype) {
    int64_t bytes = tensor_dtype_bytes(dtype);
    for (int axis = 0; axis < shape->count; axis++)
        if (!tensor_multiply_sizes(bytes, tensor_greater(shape->at[axis], 1), &bytes)) return -1;
    /* Half the range is left, so that a position may be added. */
    if (bytes > INT64_MAX / 2) return -1;
    return tensor_dims_product(shape) == 0 ? 0 : bytes;
}

/* Of a contiguous tensor on the CPU. */
TENSOR_HELPER void tensor_swap_byte_order(const tensor_t *t) {
    const tensor_array *array = tensor_array_of(t);
    int bytes = tensor_dtype_bytes(array->dtype);
    char *end = array->data + tensor_body_of(t)->numel * bytes;
    for (char *element = array->data; element < end; element += bytes) {
        for (int low = 0, high = bytes - 1; low < high; low++, high--) {
            char moved = element[low];
            element[low] = element[high];
            element[high] = moved;
        }
    }
}

#endif
