/* The kernel that copies, casts and fills. */
#ifndef TENSOR_CORE_KERNELS_COPY_H
#define TENSOR_CORE_KERNELS_COPY_H

#include "core/plan.h"

/* Operand 0 receives operand 1, converted as core/number.h says; within one dtype every bit is kept. A fill
 * is a source whose strides are 0. The two do not overlap, and the target overlaps itself only in a fill. */
typedef struct {
    tensor_plan plan;
} tensor_copy_task;

#define TENSOR_COPY_KERNELS(X) X(copy)

#endif
