/* Checks indices, and folds those of several axes into offsets. */
#include "cpu/index/indices.h"
#include "cpu/kernels.h"
#include "cpu/vector/vector.h"

typedef struct {
    const tensor_axis_index *index;
    int failed;
    int64_t culprit;
} tensor_index_check;

#define TENSOR_TEMPLATE "cpu/index/screen.inc"
#include "cpu/vector/each_isa.inc"

static void tensor_find_bad_index(void *context, char *const *data, const int64_t *strides, int64_t count) {
    tensor_index_check *check = (tensor_index_check *)context;
    for (int64_t i = 0; i < count && !check->failed; i++) {
        const char *place = data[0] + i * strides[0];
        check->culprit = *(const int64_t *)place;
        check->failed =
            tensor_read_index(place, tensor_index_wrap(check->index)) >= (uint64_t)check->index->size;
    }
}

bool tensor_cpu_check_indices(const tensor_axis_index *index) {
    static tensor_run_fn *const screens[TENSOR_ISA_COUNT] = TENSOR_ISA_TABLE(tensor_screen_indices);
    tensor_index_check check = {index, 0, 0};
    tensor_plan plan;
    tensor_plan_build(&plan, &index->array->shape, &index->array, 1, TENSOR_ROW_MAJOR_ORDER);
    tensor_plan_run(&plan, 4 * (int64_t)TENSOR_INDEXING_GRAIN, screens[tensor_machine_isa()], &check);
    if (!check.failed) return true;
    /* Look again on one thread, so that the message is the same for any number of them. */
    check.failed = 0;
    tensor_plan_visit(&plan, 0, plan.count, tensor_find_bad_index, &check);
    return !check.failed || tensor_refuse_index(check.culprit, index->axis, index->size);
}

int64_t tensor_fold_rows(tensor_plan *plan) {
    int64_t bytes = tensor_dtype_bytes(plan->dtypes[TENSOR_OPERAND_VALUES]), width = plan->sizes[0];
    const int64_t *strides = plan->strides[0];
    if (strides[TENSOR_OPERAND_INDEX] != 0 || strides[TENSOR_OPERAND_VALUES] != bytes ||
        strides[TENSOR_OPERAND_BASE] != bytes)
        return bytes;
    plan->count /= width;
    plan->sizes[0] = 1;
    if (plan->axes > 1) {
        plan->axes--;
        memmove(plan->sizes, plan->sizes + 1, (size_t)plan->axes * sizeof plan->sizes[0]);
        memmove(plan->strides, plan->strides + 1, (size_t)plan->axes * sizeof plan->strides[0]);
    }
    return width * bytes;
}

static void tensor_locate_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_axis_index *index = (const tensor_axis_index *)context;
    uint64_t wrap = tensor_index_wrap(index);
    int64_t step = index->stride, offset_stride = strides[0], index_stride = strides[1];
    for (int64_t i = 0; i < count; i++) {
        int64_t *offset = (int64_t *)(data[0] + i * offset_stride);
        *offset += (int64_t)tensor_read_index(data[1] + i * index_stride, wrap) * step;
    }
}

bool tensor_cpu_locate(const tensor_locate_task *task) {
    tensor_axis_index index = task->index;
    if (!tensor_cpu_check_indices(&index)) return false;
    tensor_plan_run(&task->plan, TENSOR_INDEXING_GRAIN, tensor_locate_run, &index);
    return true;
}
