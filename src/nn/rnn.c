/* The recurrent layers whose only state is h: RNN, GRU and their cells. */
#include "nn/recurrent.h"

static tensor_module *tensor_make_rnn(tensor_recurrent_settings rnn, tensor_rnn_nonlinearity nonlinearity) {
    if (!TENSOR_REQUIRE(
            nonlinearity == TENSOR_RNN_TANH || nonlinearity == TENSOR_RNN_RELU, TENSOR_ERROR_ARGUMENT,
            "the nonlinearity must be TENSOR_RNN_TANH or TENSOR_RNN_RELU, not %d", (int)nonlinearity))
        return NULL;
    if (nonlinearity == TENSOR_RNN_RELU) rnn.kind = TENSOR_CELL_RELU;
    return tensor_make_recurrent(rnn);
}

static tensor_rnn_result tensor_without_cell_state(tensor_lstm_result all) {
    tensor_rnn_result result = {all.output, all.h};
    return result;
}

tensor_module *tensor_nn_rnn(int64_t input_size, int64_t hidden_size, const tensor_rnn_options *options) {
    tensor_rnn_options given = {0, 0, false, false, false, TENSOR_RNN_TANH};
    if (options) given = *options;
    tensor_lstm_options stack = {given.num_layers,    given.dropout, given.batch_first,
                                 given.bidirectional, given.no_bias, 0};
    tensor_recurrent_settings rnn = {"RNN", TENSOR_CELL_TANH, false, input_size, hidden_size, stack};
    return TENSOR_CALL_AS(tensor_module, tensor_make_rnn(rnn, given.nonlinearity));
}

tensor_rnn_result tensor_nn_rnn_forward(tensor_module *rnn, const tensor_t *input, const tensor_t *h0) {
    return tensor_without_cell_state(tensor_call_recurrent(__func__, "RNN", rnn, input, h0, TENSOR_NONE));
}

tensor_module *tensor_nn_gru(int64_t input_size, int64_t hidden_size, const tensor_gru_options *options) {
    tensor_gru_options given = {0, 0, false, false, false};
    if (options) given = *options;
    tensor_lstm_options stack = {given.num_layers,    given.dropout, given.batch_first,
                                 given.bidirectional, given.no_bias, 0};
    tensor_recurrent_settings gru = {"GRU", TENSOR_CELL_GRU, false, input_size, hidden_size, stack};
    return TENSOR_CALL_AS(tensor_module, tensor_make_recurrent(gru));
}

tensor_rnn_result tensor_nn_gru_forward(tensor_module *gru, const tensor_t *input, const tensor_t *h0) {
    return tensor_without_cell_state(tensor_call_recurrent(__func__, "GRU", gru, input, h0, TENSOR_NONE));
}

tensor_module *tensor_nn_rnn_cell(int64_t input_size, int64_t hidden_size, bool bias,
                                  tensor_rnn_nonlinearity nonlinearity) {
    tensor_lstm_options one = {1, 0, false, false, !bias, 0};
    tensor_recurrent_settings cell = {"RNNCell", TENSOR_CELL_TANH, true, input_size, hidden_size, one};
    return TENSOR_CALL_AS(tensor_module, tensor_make_rnn(cell, nonlinearity));
}

tensor_t *tensor_nn_rnn_cell_forward(tensor_module *cell, const tensor_t *input, const tensor_t *h) {
    return tensor_call_recurrent(__func__, "RNNCell", cell, input, h, TENSOR_NONE).h;
}

tensor_module *tensor_nn_gru_cell(int64_t input_size, int64_t hidden_size, bool bias) {
    tensor_lstm_options one = {1, 0, false, false, !bias, 0};
    tensor_recurrent_settings cell = {"GRUCell", TENSOR_CELL_GRU, true, input_size, hidden_size, one};
    return TENSOR_CALL_AS(tensor_module, tensor_make_recurrent(cell));
}

tensor_t *tensor_nn_gru_cell_forward(tensor_module *cell, const tensor_t *input, const tensor_t *h) {
    return tensor_call_recurrent(__func__, "GRUCell", cell, input, h, TENSOR_NONE).h;
}
