/* The kernel for evenly spaced values. Each depends only on its position, so threads can share the work. */
#include "base/pool.h"
#include "cpu/convert.h"
#include "cpu/kernels.h"
#include "cpu/vector/vector.h"

/* A constant count, which compilers vectorise. */
#define TENSOR_SEQUENCE_GROUP 16
/* Values made at a time: they stay in the first-level cache until they are converted. Whole groups. */
#define TENSOR_SEQUENCE_BLOCK 512
/* Values that repay waking a thread. */
#define TENSOR_SEQUENCE_GRAIN 65536

#define TENSOR_TEMPLATE "cpu/sequence.inc"
#include "cpu/vector/each_isa.inc"

typedef union {
    double reals[TENSOR_SEQUENCE_BLOCK];
    uint64_t integers[TENSOR_SEQUENCE_BLOCK];
} tensor_sequence_block;

/* Values that are `first` and more steps from `origin`. */
static void tensor_sequence_reals(const tensor_sequence_task *task, double *values, int64_t count,
                                  double origin, int64_t first) {
    static void (*const ramps[TENSOR_ISA_COUNT])(double *, int64_t, double, double, int64_t) =
        TENSOR_ISA_TABLE(tensor_ramp_reals);
    if (task->target->dtype & TENSOR_FLOATS) {
        ramps[tensor_machine_isa()](values, count, origin, task->step.real, first);
    } else {
        /* The last bit decides which integer a value is cut to, and PyTorch's comes from a fused operation.
         */
        for (int64_t i = 0; i < count; i++)
            values[i] = fma(task->step.real, (double)(first + i), origin);
    }
    if (task->kind != TENSOR_SEQUENCE_POWERS) return;
    for (int64_t i = 0; i < count; i++)
        values[i] = pow(task->base, values[i]);
}

static void tensor_sequence_integers(const tensor_sequence_task *task, uint64_t *values, int64_t count,
                                     int64_t first) {
    static void (*const ramps[TENSOR_ISA_COUNT])(uint64_t *, int64_t, uint64_t, uint64_t) =
        TENSOR_ISA_TABLE(tensor_ramp_integers);
    uint64_t step = (uint64_t)task->step.integer;
    ramps[tensor_machine_isa()](values, count, (uint64_t)task->start.integer + step * (uint64_t)first, step);
}

static void tensor_sequence_range(void *context, int64_t begin, int64_t end) {
    const tensor_sequence_task *task = (const tensor_sequence_task *)context;
    const tensor_array *target = task->target;
    int64_t bytes = tensor_dtype_bytes(target->dtype);
    int64_t length = target->shape.at[0];
    int64_t turn = task->kind == TENSOR_SEQUENCE_STEPS ? length : length / 2; /* where counting back starts */
    tensor_sequence_block block;

    while (begin < end) {
        int64_t count = tensor_lesser(end - begin, TENSOR_SEQUENCE_BLOCK);
        if (begin < turn) count = tensor_lesser(count, turn - begin);
        if (!task->start.is_float)
            tensor_sequence_integers(task, block.integers, count, begin);
        else if (begin < turn)
            tensor_sequence_reals(task, block.reals, count, task->start.real, begin);
        else
            tensor_sequence_reals(task, block.reals, count, task->stop, begin - (length - 1));
        tensor_cpu_convert(target->data + begin * bytes, target->dtype, bytes, &block,
                           task->start.is_float ? TENSOR_FLOAT64 : TENSOR_INT64, sizeof(double), count);
        begin += count;
    }
}

bool tensor_cpu_sequence(const tensor_sequence_task *task) {
    tensor_parallel_for(task->target->shape.at[0], TENSOR_SEQUENCE_GRAIN, tensor_sequence_range,
                        (void *)task);
    return true;
}
