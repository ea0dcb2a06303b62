/* The step of each kind of cell, and the loop over steps. The input is projected once, for all steps. */
#include "ops/sweep.h"
#include "ops/api/activations.h"
#include "ops/api/arithmetic.h"
#include "ops/api/join.h"
#include "ops/api/maths.h"
#include "ops/api/product.h"
#include "ops/api/views.h"

/* The gates are reset, update and candidate. */
static tensor_t *tensor_gru_step(const tensor_t *from_input, const tensor_t *from_state, const tensor_t *h) {
    tensor_t *input[3], *state[3];
    if (tensor_tensor_split(from_input, 3, 1, input, 3) < 0 ||
        tensor_tensor_split(from_state, 3, 1, state, 3) < 0)
        return NULL;
    tensor_t *reset = tensor_sigmoid_(tensor_add(input[0], state[0]));
    tensor_t *update = tensor_sigmoid_(tensor_add(input[1], state[1]));
    return tensor_lerp(tensor_tanh_(tensor_addcmul(input[2], reset, state[2], 1)), h, update);
}

/* The gates are input, forget, candidate and output. */
static tensor_t *tensor_lstm_step_from(const tensor_t *sums, tensor_sweep *sweep) {
    tensor_t *gates[4];
    if (tensor_chunk(sums, 4, 1, gates, 4) < 0) return NULL;
    sweep->c = tensor_addcmul(tensor_mul(tensor_sigmoid(gates[1]), sweep->c), tensor_sigmoid(gates[0]),
                              tensor_tanh(gates[2]), 1);
    tensor_t *h = tensor_mul(tensor_sigmoid(gates[3]), tensor_tanh(sweep->c));
    const tensor_t *projection = sweep->parts[TENSOR_WEIGHT_HR];
    return projection == TENSOR_NONE ? h : tensor_linear(h, projection, TENSOR_NONE);
}

static tensor_t *tensor_next_hidden_state(tensor_sweep *sweep, const tensor_t *from_input) {
    tensor_t *from_state =
        tensor_linear(sweep->h, sweep->parts[TENSOR_WEIGHT_HH], sweep->parts[TENSOR_BIAS_HH]);
    if (sweep->kind == TENSOR_CELL_GRU) return tensor_gru_step(from_input, from_state, sweep->h);
    tensor_t *sums = tensor_add_(from_state, from_input);
    if (sweep->kind == TENSOR_CELL_LSTM) return tensor_lstm_step_from(sums, sweep);
    return sweep->kind == TENSOR_CELL_RELU ? tensor_relu_(sums) : tensor_tanh_(sums);
}

tensor_t *tensor_unroll_sweep(tensor_sweep *sweep, const tensor_t *input) {
    const tensor_t *projected =
        tensor_linear(input, sweep->parts[TENSOR_WEIGHT_IH], sweep->parts[TENSOR_BIAS_IH]);
    if (!projected) return NULL;
    int64_t count = tensor_size(projected, 0);
    tensor_t **steps = (tensor_t **)tensor_scratch(count, sizeof *steps);
    if (!steps || tensor_unbind(projected, 0, steps, count) < 0) return NULL;
    for (int64_t turn = 0; turn < count; turn++) {
        int64_t at = sweep->reverse ? count - 1 - turn : turn;
        tensor_enter(__func__); /* a frame, so that only the states outlast the step */
        steps[at] = sweep->h = tensor_next_hidden_state(sweep, steps[at]);
        tensor_t *states[] = {sweep->h, sweep->c};
        tensor_leave_with(states, TENSOR_COUNT_OF(states));
        if (!sweep->h) return NULL;
    }
    tensor_list outputs = {(size_t)count, steps};
    return tensor_stack(outputs, 0);
}
