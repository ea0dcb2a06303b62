/* Converts a run of elements between any two dtypes, as core/number.h does one. Kernels use it to bring
 * cache-sized blocks to a compute type and back. */
#ifndef TENSOR_CPU_CONVERT_H
#define TENSOR_CPU_CONVERT_H

#include "core/dtype.h"

/* Strides are in bytes, and the source's may be 0. Sides of different dtypes do not overlap. Safe on any
 * thread. */
TENSOR_PRIVATE void tensor_cpu_convert(void *to, tensor_dtype to_dtype, int64_t to_stride, const void *from,
                                       tensor_dtype from_dtype, int64_t from_stride, int64_t count);

/* One channel of an image into float32, which needs no buffer in spite of its stride. */
#define TENSOR_PIXEL_BYTES 4
TENSOR_INLINE bool tensor_is_channel_cast(tensor_dtype to, tensor_dtype from, int64_t from_stride) {
    return to == TENSOR_FLOAT32 && from == TENSOR_UINT8 && from_stride > 1 &&
           from_stride <= TENSOR_PIXEL_BYTES;
}

#endif
