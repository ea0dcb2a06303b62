/* The safetensors format: the length of a JSON header, the header, and each tensor's elements, end to end. */
#ifndef TENSOR_IO_SAFETENSORS_H
#define TENSOR_IO_SAFETENSORS_H

#include "core/body.h"

#define TENSOR_SAFETENSORS_METADATA "__metadata__"
#define TENSOR_SAFETENSORS_LENGTH_BYTES 8
#define TENSOR_SAFETENSORS_MAX_HEADER 100000000 /* the format's own limit */

/* One tensor of a file. Its offsets count from the end of the header. */
typedef struct {
    const char *name;
    const tensor_t *tensor; /* when saving */
    tensor_dtype dtype;
    tensor_dims shape;
    int64_t begin, end;
} tensor_stored;

TENSOR_HELPER const char *tensor_safetensors_code(tensor_dtype dtype) {
    static const char *const codes[TENSOR_DTYPE_COUNT] = {"BOOL", "U8",  "I8",   "I16", "I32",
                                                          "I64",  "F16", "BF16", "F32", "F64"};
    return codes[tensor_dtype_index(dtype)];
}

#endif
