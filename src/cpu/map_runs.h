/* Brings one run of an elementwise op to its loop, which wants whole groups of contiguous elements of its own
 * dtypes. */
#ifndef TENSOR_CPU_MAP_RUNS_H
#define TENSOR_CPU_MAP_RUNS_H

#include "cpu/map_loops.h"

typedef struct {
    const tensor_plan *plan;
    const tensor_map_custom *custom; /* or else */
    const tensor_map_loop *loop;
    tensor_dtype dtypes[TENSOR_MAX_OPERANDS]; /* in which the loop takes each operand */
    int64_t bytes[TENSOR_MAX_OPERANDS];       /* of those dtypes */
} tensor_map_job;

TENSOR_INLINE void tensor_map_whole_groups(const tensor_map_loop *loop, char *const *data,
                                           const int64_t *steps, int64_t count) {
    loop->run(data, steps, count, loop->op);
}

/* Any strides and dtypes. The context is the job. */
TENSOR_PRIVATE void tensor_map_run(void *context, char *const *data, const int64_t *strides, int64_t count);

#endif
