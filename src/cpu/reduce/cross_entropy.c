/* The cross-entropy kernel. Forward reads one element of each row, which is too little to share out. */
#include "base/pool.h"
#include "cpu/fetch.h"
#include "cpu/kernels.h"
#include "cpu/reduce/tile.h"
#include "cpu/vector/maths.h"

typedef struct {
    const tensor_cross_entropy_task *task;
    double divisor;
} tensor_cross_entropy_job;

#define TENSOR_TEMPLATE "cpu/reduce/cross_entropy.inc"
#include "cpu/vector/each_float.inc"

TENSOR_KERNELS_BEGIN

static void tensor_store_loss(const tensor_cross_entropy_task *task, int64_t row, double loss) {
    if (task->dtype == TENSOR_FLOAT32)
        ((float *)task->result)[row] = (float)loss;
    else
        ((double *)task->result)[row] = loss;
}

static bool tensor_pick_losses(const tensor_cross_entropy_job *job) {
    const tensor_cross_entropy_task *task = job->task;
    double total = 0;
    for (int64_t row = 0; row < task->rows; row++) {
        const int64_t target = task->targets[row];
        double loss = 0;
        if (target != task->ignored) {
            if (target < 0 || target >= task->classes) return tensor_refuse_index(target, 1, task->classes);
            int64_t at = row * task->classes + target;
            loss = task->dtype == TENSOR_FLOAT32 ? (double)-((const float *)task->log_probabilities)[at]
                                                 : -((const double *)task->log_probabilities)[at];
        }
        total += loss;
        if (!task->reduces) tensor_store_loss(task, row, loss);
    }
    if (task->reduces) tensor_store_loss(task, 0, total / job->divisor);
    return true;
}

TENSOR_KERNELS_END

bool tensor_cpu_cross_entropy(const tensor_cross_entropy_task *task) {
    static tensor_range_fn *const gradients[TENSOR_ISA_COUNT][2] =
        TENSOR_FLOAT_TABLE(tensor_cross_entropy_gradient);
    int64_t counted = 0;
    for (int64_t row = 0; task->averages && row < task->rows; row++)
        counted += task->targets[row] != task->ignored;
    tensor_cross_entropy_job job = {task, task->averages ? (double)counted : 1};
    if (!task->grad) return tensor_pick_losses(&job);
    tensor_parallel_for(task->rows, tensor_divide_up(TENSOR_LINES_GRAIN / 2, task->classes),
                        TENSOR_PICK(gradients, task->dtype), &job);
    return true;
}
