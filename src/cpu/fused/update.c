/* An optimizer's step on the CPU: one pass over each parameter, its gradient and its state. */
#include "cpu/convert.h"
#include "cpu/fused/lanes.h"
#include "cpu/kernels.h"

/* About 5 microseconds of Adam, which pays for a thread. */
#define TENSOR_UPDATE_GRAIN 8192
/* Elements converted at a time. A block of float64 for each operand fits the smallest usual L1 cache. */
#define TENSOR_UPDATE_BLOCK 512
#define TENSOR_UPDATE_GRADIENT 1 /* the one operand that is not written */

#define TENSOR_TEMPLATE "cpu/fused/update.inc"
#include "cpu/vector/each_float.inc"

typedef void tensor_update_loop_fn(const tensor_update_task *task, const tensor_update_item *item,
                                   char *const *data, int64_t count);

typedef struct {
    const tensor_update_task *task;
    const tensor_update_item *item;
} tensor_update_job;

/* An operand that is strided or 16-bit goes through a block of the compute dtype. */
static void tensor_update_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    static tensor_update_loop_fn *const loops[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_update_loop);
    const tensor_update_job *job = (const tensor_update_job *)context;
    const tensor_plan *plan = &job->item->plan;
    const tensor_dtype dtype = tensor_compute_dtype(plan->dtypes[0]);
    const int64_t bytes = tensor_dtype_bytes(dtype);
    tensor_update_loop_fn *loop = TENSOR_PICK(loops, dtype);
    int direct = 0;
    while (direct < plan->operands && plan->dtypes[direct] == dtype && strides[direct] == bytes)
        direct++;
    if (direct == plan->operands) {
        loop(job->task, job->item, data, count);
        return;
    }

    double blocks[TENSOR_UPDATE_OPERANDS][TENSOR_UPDATE_BLOCK];

    for (int64_t done = 0; done < count; done += TENSOR_UPDATE_BLOCK) {
        int64_t length = tensor_lesser(count - done, TENSOR_UPDATE_BLOCK);
        char *runs[TENSOR_UPDATE_OPERANDS] = {NULL};
        for (int i = 0; i < plan->operands; i++) {
            runs[i] = data[i] + done * strides[i];
            if (plan->dtypes[i] == dtype && strides[i] == bytes) continue;
            tensor_cpu_convert(blocks[i], dtype, bytes, runs[i], plan->dtypes[i], strides[i], length);
            runs[i] = (char *)blocks[i];
        }
        loop(job->task, job->item, runs, length);
        for (int i = 0; i < plan->operands; i++) {
            if (i == TENSOR_UPDATE_GRADIENT || runs[i] != (char *)blocks[i]) continue;
            tensor_cpu_convert(data[i] + done * strides[i], plan->dtypes[i], strides[i], blocks[i], dtype,
                               bytes, length);
        }
    }
}

bool tensor_cpu_update(const tensor_update_task *task) {
    for (size_t i = 0; i < task->count; i++) {
        tensor_update_job job = {task, &task->items[i]};
        tensor_plan_run(&job.item->plan, TENSOR_UPDATE_GRAIN, tensor_update_run, &job);
    }
    return true;
}
