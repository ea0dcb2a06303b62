/* The LSTM's cell and its derivative: a thread for each unit of each row of the batch. */
#ifndef TENSOR_CUDA_KERNELS_LSTM_CUH
#define TENSOR_CUDA_KERNELS_LSTM_CUH

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/walk.cuh"

template <typename Lane> struct tensor_cuda_lstm_unit {
    using Gates = typename tensor_cuda_formulas<Lane>::tensor_lstm_gates;
    int64_t row, hidden, first_gate;

    TENSOR_CUDA_INLINE explicit tensor_cuda_lstm_unit(const tensor_cuda_divisor &units)
        : row(tensor_cuda_thread()), hidden(units.value) {
        int64_t unit = units.split(row);
        first_gate = 4 * row * hidden + unit;
    }
    static TENSOR_CUDA_INLINE Lane &in(const void *state) {
        return ((Lane *)state)[tensor_cuda_thread()];
    }
    TENSOR_CUDA_INLINE Gates load(const void *gates) const {
        const Lane *from = (const Lane *)gates + first_gate;
        return {from[0], from[hidden], from[2 * hidden], from[3 * hidden]};
    }
    TENSOR_CUDA_INLINE void store(void *gates, Gates values) const {
        Lane *to = (Lane *)gates + first_gate;
        to[0] = values.input;
        to[hidden] = values.forget;
        to[2 * hidden] = values.candidate;
        to[3 * hidden] = values.output;
    }
};

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_lstm_step(const tensor_lstm_cell_task task, const tensor_cuda_divisor hidden) {
    using Formulas = tensor_cuda_formulas<Lane>;
    const tensor_cuda_lstm_unit<Lane> unit(hidden);
    if (unit.row >= task.batch) return;
    auto gates = unit.load(task.gates);
    const Lane before = unit.in(task.cell_before);
    gates = {Formulas::tensor_v_sigmoid(gates.input), Formulas::tensor_v_sigmoid(gates.forget),
             Formulas::tensor_v_tanh(gates.candidate), Formulas::tensor_v_sigmoid(gates.output)};
    const Lane cell = Formulas::tensor_lstm_next_cell(before, gates.input, gates.forget, gates.candidate);
    unit.store(task.gates, gates);
    unit.in(task.cell) = cell;
    unit.in(task.output) = Formulas::tensor_v_tanh(cell) * gates.output;
}

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_lstm_step_back(const tensor_lstm_cell_backward_task task,
                                              const tensor_cuda_divisor hidden) {
    using Formulas = tensor_cuda_formulas<Lane>;
    const tensor_cuda_lstm_unit<Lane> unit(hidden);
    if (unit.row >= task.forward.batch) return;
    auto gates = unit.load(task.forward.gates);
    unit.in(task.grad_cell) = Formulas::tensor_lstm_gradients(
        &gates, unit.in(task.forward.cell_before), Formulas::tensor_v_tanh(unit.in(task.forward.cell)),
        unit.in(task.grad_output) + unit.in(task.grad_recurrent), unit.in(task.grad_cell));
    unit.store(task.grad_gates, gates);
}

static bool tensor_cuda_lstm_cell(const tensor_lstm_cell_task *task) {
    auto kernel =
        task->dtype == TENSOR_FLOAT64 ? tensor_cuda_lstm_step<double> : tensor_cuda_lstm_step<float>;
    return tensor_cuda_run_threads(kernel, task->batch * task->hidden, *task,
                                   tensor_cuda_divisor_of(task->hidden));
}

static bool tensor_cuda_lstm_cell_backward(const tensor_lstm_cell_backward_task *task) {
    const tensor_lstm_cell_task &forward = task->forward;
    auto kernel = forward.dtype == TENSOR_FLOAT64 ? tensor_cuda_lstm_step_back<double>
                                                  : tensor_cuda_lstm_step_back<float>;
    return tensor_cuda_run_threads(kernel, forward.batch * forward.hidden, *task,
                                   tensor_cuda_divisor_of(forward.hidden));
}

#endif
