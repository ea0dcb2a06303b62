/* The search kernel: a binary search without branches, so that the searches for neighbouring values overlap.
 */
#include "base/pool.h"
#include "cpu/kernels.h"
#include "cpu/vector/target.h"

/* A search takes some tens of cycles. */
#define TENSOR_SEARCH_GRAIN 2048

TENSOR_KERNELS_BEGIN

/* True if values[value] goes after sorted[place]. NaN goes after everything, as in PyTorch. */
TENSOR_INLINE bool tensor_goes_after(const tensor_search_task *task, tensor_dtype dtype, int64_t place,
                                     int64_t value) {
    if (dtype == TENSOR_INT64) {
        int64_t bound = ((const int64_t *)task->sorted)[place], x = ((const int64_t *)task->values)[value];
        return (x > bound) | (task->right & (x == bound));
    }
    bool narrow = dtype == TENSOR_FLOAT32;
    double bound = narrow ? ((const float *)task->sorted)[place] : ((const double *)task->sorted)[place];
    double x = narrow ? ((const float *)task->values)[value] : ((const double *)task->values)[value];
    return (x > bound) | (task->right & (x >= bound)) | (isnan(x) != 0);
}

TENSOR_INLINE void tensor_search_values(const tensor_search_task *task, tensor_dtype dtype, int64_t begin,
                                        int64_t end) {
    for (int64_t value = begin; value < end; value++) {
        int64_t start = task->rows > 1 ? value / task->values_length * task->sorted_length : 0, place = start;
        for (int64_t left = task->sorted_length; left > 0; left /= 2) {
            int64_t half = left - left / 2;
            place += half & -(int64_t)tensor_goes_after(task, dtype, place + half - 1, value);
        }
        task->places[value] = place - start;
    }
}

static void tensor_search_range(void *context, int64_t begin, int64_t end) {
    const tensor_search_task task = *(const tensor_search_task *)context;
    if (task.dtype == TENSOR_INT64)
        tensor_search_values(&task, TENSOR_INT64, begin, end);
    else if (task.dtype == TENSOR_FLOAT32)
        tensor_search_values(&task, TENSOR_FLOAT32, begin, end);
    else
        tensor_search_values(&task, TENSOR_FLOAT64, begin, end);
}

TENSOR_KERNELS_END

bool tensor_cpu_search(const tensor_search_task *task) {
    tensor_parallel_for(task->rows * task->values_length, TENSOR_SEARCH_GRAIN, tensor_search_range,
                        (void *)task);
    return true;
}
