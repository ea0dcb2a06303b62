/* Cuts each run into blocks that end at cache lines of the result. */
#include "cpu/stream.h"

#include "base/pool.h"
#include "cpu/move.h"

/* Of the widest operand: little, so that the loads of a block overlap the stores of the last. */
#define TENSOR_STREAM_BLOCK_BYTES 4096

typedef struct {
    const tensor_plan *plan;
    tensor_run_fn *run;
    void *context;
    int64_t block; /* in elements */
} tensor_stream_job;

bool tensor_plan_should_stream(const tensor_plan *plan) {
    int64_t bytes = tensor_dtype_bytes(plan->dtypes[0]), strides = 0;
    if (plan->strides[0][0] != bytes || !tensor_is_worth_streaming(plan->count * bytes)) return false;
    for (int k = 1; k < plan->operands; k++)
        if (plan->data[k] == plan->data[0]) return false;
    for (int axis = 1; axis < plan->axes; axis++)
        strides |= plan->strides[axis][0];
    return (uintptr_t)plan->data[0] % (uintptr_t)bytes == 0 &&
           tensor_pieces_can_stream(plan->data[0], strides, plan->sizes[0] * bytes);
}

static void tensor_stream_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_stream_job *job = (const tensor_stream_job *)context;
    if (!job->run) {
        tensor_stream_bytes(data[0], data[1], count * strides[0]);
        return;
    }
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) double buffer[TENSOR_STREAM_BLOCK_BYTES / sizeof(double)];
    char *pointers[TENSOR_MAX_OPERANDS] = {(char *)buffer};
    int64_t end = job->block - (int64_t)((uintptr_t)data[0] % TENSOR_CACHE_LINE) / strides[0];
    for (int64_t done = 0; done < count; done = end, end += job->block) {
        int64_t size = tensor_lesser(end, count) - done;
        for (int k = 1; k < job->plan->operands; k++)
            pointers[k] = data[k] + done * strides[k];
        job->run(job->context, pointers, strides, size);
        tensor_stream_bytes(data[0] + done * strides[0], pointers[0], size * strides[0]);
    }
}

static void tensor_stream_range(void *context, int64_t begin, int64_t end) {
    tensor_plan_visit(((const tensor_stream_job *)context)->plan, begin, end, tensor_stream_run, context);
    tensor_finish_streaming();
}

void tensor_plan_stream(const tensor_plan *plan, int64_t grain, tensor_run_fn *run, void *context) {
    int64_t widest = 1;
    for (int k = 0; k < plan->operands; k++)
        widest = tensor_greater(widest, tensor_dtype_bytes(plan->dtypes[k]));
    tensor_stream_job job = {plan, run, context, TENSOR_STREAM_BLOCK_BYTES / widest};
    tensor_parallel_for(plan->count, grain, tensor_stream_range, &job);
}
