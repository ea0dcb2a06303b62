/* The kernel that copies, casts and fills. */
#include "cpu/convert.h"
#include "cpu/kernels.h"

#define TENSOR_COPY_GRAIN 65536

static void tensor_copy_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_plan *plan = (const tensor_plan *)context;
    tensor_cpu_convert(data[0], plan->dtypes[0], strides[0], data[1], plan->dtypes[1], strides[1], count);
}

bool tensor_cpu_copy(const tensor_copy_task *task) {
    tensor_plan_run(&task->plan, TENSOR_COPY_GRAIN, tensor_copy_run, (void *)&task->plan);
    return true;
}
