/* The recurrent layers that have a cell state: LSTM and LSTMCell. */
#include "nn/recurrent.h"

tensor_module *tensor_nn_lstm(int64_t input_size, int64_t hidden_size, const tensor_lstm_options *options) {
    tensor_recurrent_settings lstm = {"LSTM",     TENSOR_CELL_LSTM, false,
                                      input_size, hidden_size,      {0, 0, false, false, false, 0}};
    if (options) lstm.options = *options;
    return TENSOR_CALL_AS(tensor_module, tensor_make_recurrent(lstm));
}

tensor_lstm_result tensor_nn_lstm_forward(tensor_module *lstm, const tensor_t *input, const tensor_t *h0,
                                          const tensor_t *c0) {
    return tensor_call_recurrent(__func__, "LSTM", lstm, input, h0, c0);
}

tensor_module *tensor_nn_lstm_cell(int64_t input_size, int64_t hidden_size, bool bias) {
    tensor_recurrent_settings cell = {"LSTMCell", TENSOR_CELL_LSTM, true,
                                      input_size, hidden_size,      {1, 0, false, false, !bias, 0}};
    return TENSOR_CALL_AS(tensor_module, tensor_make_recurrent(cell));
}

tensor_lstm_cell_result tensor_nn_lstm_cell_forward(tensor_module *cell, const tensor_t *input,
                                                    const tensor_t *h, const tensor_t *c) {
    tensor_lstm_result all = tensor_call_recurrent(__func__, "LSTMCell", cell, input, h, c);
    tensor_lstm_cell_result result = {all.h, all.c};
    return result;
}
