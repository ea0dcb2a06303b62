/* The kernel for evenly spaced values. Each depends only on its position, so threads share the work freely.
 */
#include "base/pool.h"
#include "cpu/convert.h"
#include "cpu/kernels.h"

/* Values made at a time: they stay in the first-level cache until they are converted. */
#define TENSOR_SEQUENCE_BLOCK 512
/* Values that repay waking a thread. */
#define TENSOR_SEQUENCE_GRAIN 32768

static void tensor_spread_values(const tensor_sequence_task *task, int64_t first, int count, double *values) {
    int64_t length = task->target->shape.at[0];
    bool is_cut = task->target->dtype & TENSOR_INTEGERS;
    for (int i = 0; i < count; i++) {
        bool is_early = first + i < length / 2;
        double origin = is_early ? task->start.real : task->stop;
        double steps = (double)(is_early ? first + i : first + i - (length - 1));
        /* The last bit decides which integer a value is cut to, and PyTorch's comes from a fused operation.
         */
        values[i] = is_cut ? fma(task->step.real, steps, origin) : origin + task->step.real * steps;
    }
    if (task->kind != TENSOR_SEQUENCE_POWERS) return;
    for (int i = 0; i < count; i++)
        values[i] = pow(task->base, values[i]);
}

static void tensor_sequence_range(void *context, int64_t begin, int64_t end) {
    const tensor_sequence_task *task = (const tensor_sequence_task *)context;
    const tensor_array *target = task->target;
    int64_t bytes = tensor_dtype_bytes(target->dtype);
    union {
        double reals[TENSOR_SEQUENCE_BLOCK];
        uint64_t integers[TENSOR_SEQUENCE_BLOCK];
    } block;

    for (int64_t first = begin; first < end; first += TENSOR_SEQUENCE_BLOCK) {
        int count = (int)tensor_lesser(end - first, TENSOR_SEQUENCE_BLOCK);
        if (task->kind != TENSOR_SEQUENCE_STEPS) {
            tensor_spread_values(task, first, count, block.reals);
        } else if (task->start.is_float) {
            for (int i = 0; i < count; i++)
                block.reals[i] = task->start.real + task->step.real * (double)(first + i);
        } else {
            for (int i = 0; i < count; i++)
                block.integers[i] =
                    (uint64_t)task->start.integer + (uint64_t)task->step.integer * (uint64_t)(first + i);
        }
        tensor_cpu_convert(target->data + first * bytes, target->dtype, bytes, &block,
                           task->start.is_float ? TENSOR_FLOAT64 : TENSOR_INT64, sizeof(double), count);
    }
}

bool tensor_cpu_sequence(const tensor_sequence_task *task) {
    tensor_parallel_for(task->target->shape.at[0], TENSOR_SEQUENCE_GRAIN, tensor_sequence_range,
                        (void *)task);
    return true;
}
