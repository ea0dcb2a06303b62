/* The kernel of all elementwise ops. It finds the loop, and then the shortest way to bring the operands to
 * it. */
#include "cpu/kernels.h"
#include "cpu/map_rows.h"
#include "cpu/stream.h"

/* A few microseconds of work, which repays handing it to a thread. */
#define TENSOR_MAP_CHEAP_GRAIN 16384
#define TENSOR_MAP_COSTLY_GRAIN 4096
/* Shorter runs gain more by being gathered than by going past the cache. */
#define TENSOR_MAP_STREAMED_RUN 128

TENSOR_INLINE tensor_dtype tensor_map_loop_dtype(const tensor_map_loop *loop, int operand) {
    return operand == 0 ? loop->result : operand == 1 ? loop->first : loop->others;
}

static TENSOR_NO_INLINE void tensor_map_in_stages(const tensor_map_task *task, tensor_map_loop *loop) {
    const tensor_plan *plan = &task->plan;
    if (plan->count == 0) return;
    if (task->custom) {
        loop->result = loop->first = loop->others = task->custom->dtype;
        loop->is_costly = true;
    }
    tensor_dtype dtypes = task->dtype;
    for (int k = 0; k < plan->operands; k++)
        dtypes |= plan->dtypes[k];
    if (dtypes == TENSOR_FLOAT16 || dtypes == TENSOR_BFLOAT16) tensor_prefer_half_loop(loop, dtypes);
    if (!task->custom) tensor_prefer_narrow_division(loop);

    tensor_map_job job;
    job.plan = plan;
    job.custom = task->custom;
    job.loop = loop;
    for (int k = 0; k < plan->operands; k++) {
        job.dtypes[k] = tensor_map_loop_dtype(loop, k);
        job.bytes[k] = tensor_dtype_bytes(job.dtypes[k]);
    }

    int64_t grain = loop->is_costly ? TENSOR_MAP_COSTLY_GRAIN : TENSOR_MAP_CHEAP_GRAIN;
    if (plan->axes == 1 && plan->count <= grain) {
        tensor_map_run(&job, plan->data, plan->strides[0], plan->count);
        return;
    }
    if (tensor_map_across(&job, grain)) return;
    if (tensor_plan_should_stream(plan) && plan->sizes[0] >= TENSOR_MAP_STREAMED_RUN)
        tensor_plan_stream(plan, grain, tensor_map_run, &job);
    else if (!tensor_map_by_rows(&job, grain))
        tensor_plan_run(plan, grain, tensor_map_run, &job);
}

/* Whether it is one short run of whole groups, which the loop can take as they are. */
TENSOR_INLINE bool tensor_map_needs_no_stage(const tensor_map_task *task, const tensor_map_loop *loop) {
    const tensor_plan *plan = &task->plan;
    if (plan->axes != 1 || plan->count % TENSOR_MAP_GROUP != 0 || task->custom) return false;
    if (plan->count == 0 || plan->count > TENSOR_MAP_COSTLY_GRAIN) return false;
    const tensor_dtype dtype = loop->others;
    const int64_t bytes = tensor_dtype_bytes(dtype);
    for (int k = 0; k < plan->operands; k++)
        if (plan->dtypes[k] != dtype || plan->strides[0][k] != bytes) return false;
    return loop->result == loop->first && loop->first == dtype;
}

bool tensor_cpu_map(const tensor_map_task *task) {
    tensor_map_loop loop;
    tensor_find_map_loop(&loop, task->op, task->dtype);
    if (tensor_map_needs_no_stage(task, &loop))
        tensor_map_whole_groups(&loop, task->plan.data, task->plan.strides[0], task->plan.count);
    else
        tensor_map_in_stages(task, &loop);
    return true;
}
