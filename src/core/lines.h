/* Lines: arrays seen as many runs along one axis. It is how kernels reduce, scan, normalise and sort. */
#ifndef TENSOR_CORE_LINES_H
#define TENSOR_CORE_LINES_H

#include "core/plan.h"

#define TENSOR_LINE_OPERANDS 3

/* Operand 0 is the source. Its memory order decides the order of the lines. */
typedef struct {
    tensor_plan plan;                    /* one position for each line: that of its first element */
    int64_t length;                      /* of a line of the source */
    int64_t steps[TENSOR_LINE_OPERANDS]; /* bytes from one element of a line to the next */
} tensor_lines;

/* The arrays have one shape, except along `axis`. A 0-dim array is one line of one element. */
TENSOR_PRIVATE void tensor_lines_build(tensor_lines *lines, const tensor_array *const *arrays, int count,
                                       int axis);

#endif
