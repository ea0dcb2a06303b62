/* The iteration plan: visits several arrays in step. It broadcasts them, orders the axes by memory, merges
 * those that it can and splits the work among threads, so that an inner loop sees only pointers, strides and
 * a count. */
#ifndef TENSOR_CORE_PLAN_H
#define TENSOR_CORE_PLAN_H

#include "core/array.h"

#define TENSOR_MAX_OPERANDS 8

typedef enum {
    TENSOR_MEMORY_ORDER,   /* whatever is fastest; the earlier an operand, the more it counts */
    TENSOR_ROW_MAJOR_ORDER /* positions keep their row-major numbers */
} tensor_plan_order;

/* Axis 0 is the innermost. There is at least one. */
typedef struct {
    int operands, axes;
    int64_t count; /* positions in all */
    char *data[TENSOR_MAX_OPERANDS];
    tensor_dtype dtypes[TENSOR_MAX_OPERANDS];
    int64_t sizes[TENSOR_MAX_DIMS];
    int64_t strides[TENSOR_MAX_DIMS][TENSOR_MAX_OPERANDS]; /* in bytes; 0 where an operand is broadcast */
} tensor_plan;

/* Each array broadcasts to `shape`. Outputs come first. */
TENSOR_PRIVATE void tensor_plan_build(tensor_plan *plan, const tensor_dims *shape,
                                      const tensor_array *const *arrays, int count, tensor_plan_order order);

/* One run along axis 0: `count` positions, each operand's `strides[operand]` bytes apart. */
typedef void tensor_run_fn(void *context, char *const *data, const int64_t *strides, int64_t count);

/* Visits positions `begin` to `end` in order, on this thread. */
TENSOR_PRIVATE void tensor_plan_visit(const tensor_plan *plan, int64_t begin, int64_t end, tensor_run_fn *run,
                                      void *context);
/* Visits all positions, on the pool if there are enough. `grain` is as for tensor_parallel_for. */
TENSOR_PRIVATE void tensor_plan_run(const tensor_plan *plan, int64_t grain, tensor_run_fn *run,
                                    void *context);

/* Dense strides for a result of `shape` that keep the memory order of its inputs, as PyTorch's do. */
TENSOR_PRIVATE void tensor_result_strides(const tensor_dims *shape, const tensor_array *const *inputs,
                                          int count, tensor_dims *strides);
/* True if writing `output` position by position could change what is still to be read of `input`. */
TENSOR_PRIVATE bool tensor_write_disturbs(const tensor_array *output, const tensor_array *input);

#endif
