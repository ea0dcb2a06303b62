/* Dtypes: their sets, traits and promotion. Each dtype is one bit, so a set of them is a mask. */
#ifndef TENSOR_CORE_DTYPE_H
#define TENSOR_CORE_DTYPE_H

#include "base/error.h"
#include "core/api/settings.h"

#define TENSOR_DTYPE_COUNT 10

#define TENSOR_INTEGERS (TENSOR_UINT8 | TENSOR_INT8 | TENSOR_INT16 | TENSOR_INT32 | TENSOR_INT64)
#define TENSOR_HALVES (TENSOR_FLOAT16 | TENSOR_BFLOAT16)
#define TENSOR_FLOATS (TENSOR_HALVES | TENSOR_FLOAT32 | TENSOR_FLOAT64)
#define TENSOR_NUMBERS (TENSOR_INTEGERS | TENSOR_FLOATS)
#define TENSOR_ALL_DTYPES (TENSOR_BOOL | TENSOR_NUMBERS)

/* The fields of tensor_options. */
#define TENSOR_DTYPE_BITS 0x0000ffffu
#define TENSOR_DEVICE_BITS 0x00ff0000u

typedef struct {
    const char *name; /* "float32" */
    const char *cast; /* the call that converts to it, for messages: "tensor_float" */
    int bytes;
    int64_t lowest, highest; /* of bool and the integers */
    double largest;          /* finite value */
} tensor_dtype_traits;

/* All that follows takes dtypes that are known to be valid. */

/* From 0 to TENSOR_DTYPE_COUNT - 1, in the order of the enum. Of a set, it is that of the first. */
TENSOR_INLINE int tensor_dtype_index(tensor_dtype dtype) {
#ifdef __GNUC__
    return __builtin_ctz(dtype);
#else
    int index = 0;
    for (; dtype > 1 && !(dtype & 1); dtype >>= 1)
        index++;
    return index;
#endif
}

TENSOR_PRIVATE const tensor_dtype_traits *tensor_traits(tensor_dtype dtype);

TENSOR_INLINE int tensor_dtype_bytes(tensor_dtype dtype) {
    return tensor_traits(dtype)->bytes;
}

/* The type in which kernels compute on it: float32, float64 or int64. */
TENSOR_INLINE tensor_dtype tensor_compute_dtype(tensor_dtype dtype) {
    if (dtype & TENSOR_FLOATS) return dtype == TENSOR_FLOAT64 ? TENSOR_FLOAT64 : TENSOR_FLOAT32;
    return TENSOR_INT64;
}

TENSOR_PRIVATE tensor_dtype tensor_promote(tensor_dtype a, tensor_dtype b);
/* PyTorch's rule for writing a result: never floating to integer, nor anything else to bool. */
TENSOR_PRIVATE bool tensor_dtype_fits(tensor_dtype from, tensor_dtype to);

/* True for exactly one dtype and nothing else; raises otherwise. */
TENSOR_PRIVATE bool tensor_check_dtype(tensor_dtype dtype);
/* True if `dtype` is in the set. Raises otherwise, with a cast that would do. `what` is "the input". */
TENSOR_PRIVATE bool tensor_check_dtype_in(tensor_dtype dtype, tensor_dtype allowed, const char *what);

#endif
