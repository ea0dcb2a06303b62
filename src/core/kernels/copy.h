/* The kernels that copy, cast, fill and join. */
#ifndef TENSOR_CORE_KERNELS_COPY_H
#define TENSOR_CORE_KERNELS_COPY_H

#include "core/plan.h"

/* Operand 0 receives operand 1, converted as core/number.h says; within one dtype every bit is kept. A fill
 * is a source whose strides are 0. The two do not overlap, and the target overlaps itself only in a fill. */
typedef struct {
    tensor_plan plan;
} tensor_copy_task;

typedef struct {
    const char *data;
    int64_t row_bytes; /* positive */
} tensor_join_piece;

/* Each row of the result is that row of each piece in turn. All of them are dense, and none is empty. */
typedef struct {
    char *result;
    int64_t rows, row_bytes;
    const tensor_join_piece *pieces;
    size_t count;
} tensor_join_task;

#define TENSOR_COPY_KERNELS(X) X(copy)
#define TENSOR_JOIN_KERNELS(X) X(join)

#endif
