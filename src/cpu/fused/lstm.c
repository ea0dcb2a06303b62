/* The LSTM's cell on the CPU: threads share the rows of the batch. */
#include "base/pool.h"
#include "cpu/fused/lanes.h"
#include "cpu/kernels.h"
#include "cpu/vector/maths.h"

/* A unit takes five exponentials, so this many are a few microseconds: enough to pay for a thread. */
#define TENSOR_LSTM_GRAIN 2048

#define TENSOR_TEMPLATE "cpu/fused/lstm.inc"
#include "cpu/vector/each_float.inc"

static int64_t tensor_lstm_row_grain(const tensor_lstm_cell_task *task) {
    return tensor_divide_up(TENSOR_LSTM_GRAIN, task->hidden);
}

bool tensor_cpu_lstm_cell(const tensor_lstm_cell_task *task) {
    static tensor_range_fn *const loops[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_lstm_cell_rows);
    tensor_parallel_for(task->batch, tensor_lstm_row_grain(task), TENSOR_PICK(loops, task->dtype),
                        (void *)task);
    return true;
}

bool tensor_cpu_lstm_cell_backward(const tensor_lstm_cell_backward_task *task) {
    static tensor_range_fn *const loops[TENSOR_ISA_COUNT][2] =
        TENSOR_FLOAT_TABLE(tensor_lstm_cell_backward_rows);
    const tensor_lstm_cell_task *forward = &task->forward;
    tensor_parallel_for(forward->batch, tensor_lstm_row_grain(forward), TENSOR_PICK(loops, forward->dtype),
                        (void *)task);
    return true;
}
