/* Runs a plan whose result is too large for the cache. */
#ifndef TENSOR_CPU_STREAM_H
#define TENSOR_CPU_STREAM_H

#include "core/plan.h"

/* Whether operand 0 is that large, lies in long enough runs, and is not an input as well. */
TENSOR_PRIVATE bool tensor_plan_should_stream(const tensor_plan *plan);
/* Whether this machine writes such a result in order faster past the cache than through it. */
TENSOR_PRIVATE bool tensor_plan_should_bypass(const tensor_plan *plan);
/* As tensor_plan_run, but `run` may be given a buffer in place of operand 0. Without `run`, the plan is one
 * contiguous run, and operand 1 is copied. */
TENSOR_PRIVATE void tensor_plan_stream(const tensor_plan *plan, int64_t grain, tensor_run_fn *run,
                                       void *context);

#endif
