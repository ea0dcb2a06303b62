/* The LSTM's cell and its derivative, for rows `begin` to `end` of the batch. */
#include "cpu/fused/lstm_formula.inc"

/* Replaces a run of sums by their activations. */
TENSOR_OUTLINED void TENSOR_NAME(tensor_lstm_activate)(tensor_lane *to, const tensor_lane *from,
                                                       int64_t count, bool is_tanh) {
    for (int64_t i = 0; i < count; i += TENSOR_LANES) {
        tensor_vector sum = tensor_v_load_left(from + i, count - i);
        tensor_v_store_left(to + i, is_tanh ? tensor_v_tanh(sum) : tensor_v_sigmoid(sum), count - i);
    }
}

static void TENSOR_NAME(tensor_lstm_cell_rows)(void *context, int64_t begin, int64_t end) {
    const tensor_lstm_cell_task *task = (const tensor_lstm_cell_task *)context;
    const int64_t hidden = task->hidden;
    for (int64_t row = begin; row < end; row++) {
        tensor_lane *input = (tensor_lane *)task->gates + row * 4 * hidden;
        tensor_lane *forget = input + hidden, *candidate = forget + hidden, *gate = candidate + hidden;
        const tensor_lane *before = (const tensor_lane *)task->cell_before + row * hidden;
        tensor_lane *cell = (tensor_lane *)task->cell + row * hidden;
        tensor_lane *output = (tensor_lane *)task->output + row * hidden;

        TENSOR_NAME(tensor_lstm_activate)(input, input, 2 * hidden, false);
        TENSOR_NAME(tensor_lstm_activate)(candidate, candidate, hidden, true);
        TENSOR_NAME(tensor_lstm_activate)(gate, gate, hidden, false);
        for (int64_t i = 0, left = hidden; left > 0; i += TENSOR_LANES, left -= TENSOR_LANES) {
            tensor_vector next = TENSOR_NAME(tensor_lstm_next_cell)(
                tensor_v_load_left(before + i, left), tensor_v_load_left(input + i, left),
                tensor_v_load_left(forget + i, left), tensor_v_load_left(candidate + i, left));
            tensor_v_store_left(cell + i, next, left);
        }
        TENSOR_NAME(tensor_lstm_activate)(output, cell, hidden, true);
        for (int64_t i = 0, left = hidden; left > 0; i += TENSOR_LANES, left -= TENSOR_LANES) {
            tensor_vector squashed = tensor_v_load_left(output + i, left);
            tensor_v_store_left(output + i, squashed * tensor_v_load_left(gate + i, left), left);
        }
    }
}

static void TENSOR_NAME(tensor_lstm_cell_backward_rows)(void *context, int64_t begin, int64_t end) {
    const tensor_lstm_cell_backward_task *task = (const tensor_lstm_cell_backward_task *)context;
    const int64_t hidden = task->forward.hidden;
    for (int64_t row = begin; row < end; row++) {
        const tensor_lane *gates = (const tensor_lane *)task->forward.gates + row * 4 * hidden;
        const tensor_lane *before = (const tensor_lane *)task->forward.cell_before + row * hidden;
        const tensor_lane *cell = (const tensor_lane *)task->forward.cell + row * hidden;
        const tensor_lane *grad_output = (const tensor_lane *)task->grad_output + row * hidden;
        const tensor_lane *grad_recurrent = (const tensor_lane *)task->grad_recurrent + row * hidden;
        tensor_lane *grad_cell = (tensor_lane *)task->grad_cell + row * hidden;
        tensor_lane *grad_gates = (tensor_lane *)task->grad_gates + row * 4 * hidden;

        /* tanh(cell) waits where the first gradient will go. */
        TENSOR_NAME(tensor_lstm_activate)(grad_gates, cell, hidden, true);
        for (int64_t i = 0, left = hidden; left > 0; i += TENSOR_LANES, left -= TENSOR_LANES) {
            TENSOR_NAME(tensor_lstm_gates)
            each = {tensor_v_load_left(gates + i, left), tensor_v_load_left(gates + hidden + i, left),
                    tensor_v_load_left(gates + 2 * hidden + i, left),
                    tensor_v_load_left(gates + 3 * hidden + i, left)};
            tensor_vector of_output =
                tensor_v_load_left(grad_output + i, left) + tensor_v_load_left(grad_recurrent + i, left);
            tensor_vector of_before = TENSOR_NAME(tensor_lstm_gradients)(
                &each, tensor_v_load_left(before + i, left), tensor_v_load_left(grad_gates + i, left),
                of_output, tensor_v_load_left(grad_cell + i, left));
            tensor_v_store_left(grad_gates + i, each.input, left);
            tensor_v_store_left(grad_gates + hidden + i, each.forget, left);
            tensor_v_store_left(grad_gates + 2 * hidden + i, each.candidate, left);
            tensor_v_store_left(grad_gates + 3 * hidden + i, each.output, left);
            tensor_v_store_left(grad_cell + i, of_before, left);
        }
    }
}
