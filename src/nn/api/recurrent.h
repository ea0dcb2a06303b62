/* ---- Recurrent layers ----------------------------------------------------------------------------------
 *
 * A layer takes [steps, batch, input_size], [batch, steps, input_size] if batch_first, or [steps,
 * input_size]. Its states are [layers * directions, batch, hidden_size], without the batch axis if the input
 * has none. A cell takes one step: [batch, input_size] or [input_size], with states [batch, hidden_size] or
 * [hidden_size].
 *
 * A state may be TENSOR_NONE, for zeros. Through tensor_module_forward, and so in a Sequential, each starts
 * from zeros and gives only its first result. On failure all results are NULL. 16-bit layers compute in
 * float32. */
#ifndef TENSOR_NN_API_RECURRENT_H
#define TENSOR_NN_API_RECURRENT_H

#include "nn/api/module.h"

typedef enum { TENSOR_RNN_TANH, TENSOR_RNN_RELU } tensor_rnn_nonlinearity;

typedef struct {
    int num_layers; /* 1 */
    double dropout; /* between layers */
    bool batch_first, bidirectional, no_bias;
    tensor_rnn_nonlinearity nonlinearity;
} tensor_rnn_options;

typedef struct {
    tensor_t *output, *h;
} tensor_rnn_result;

TENSOR_API tensor_module *tensor_nn_rnn(int64_t input_size, int64_t hidden_size,
                                        const tensor_rnn_options *options);
TENSOR_API tensor_rnn_result tensor_nn_rnn_forward(tensor_module *rnn, const tensor_t *input,
                                                   const tensor_t *h0);

typedef struct {
    int num_layers; /* 1 */
    double dropout; /* between layers */
    bool batch_first, bidirectional, no_bias;
} tensor_gru_options;

TENSOR_API tensor_module *tensor_nn_gru(int64_t input_size, int64_t hidden_size,
                                        const tensor_gru_options *options);
TENSOR_API tensor_rnn_result tensor_nn_gru_forward(tensor_module *gru, const tensor_t *input,
                                                   const tensor_t *h0);

typedef struct {
    int num_layers; /* 1 */
    double dropout; /* between layers */
    bool batch_first, bidirectional, no_bias;
    int64_t proj_size; /* if not 0, h and the output are projected down to it; c keeps hidden_size */
} tensor_lstm_options;

typedef struct {
    tensor_t *output, *h, *c;
} tensor_lstm_result;

TENSOR_API tensor_module *tensor_nn_lstm(int64_t input_size, int64_t hidden_size,
                                         const tensor_lstm_options *options);
TENSOR_API tensor_lstm_result tensor_nn_lstm_forward(tensor_module *lstm, const tensor_t *input,
                                                     const tensor_t *h0, const tensor_t *c0);

TENSOR_API tensor_module *tensor_nn_rnn_cell(int64_t input_size, int64_t hidden_size, bool bias,
                                             tensor_rnn_nonlinearity nonlinearity);
TENSOR_API tensor_t *tensor_nn_rnn_cell_forward(tensor_module *cell, const tensor_t *input,
                                                const tensor_t *h);

TENSOR_API tensor_module *tensor_nn_gru_cell(int64_t input_size, int64_t hidden_size, bool bias);
TENSOR_API tensor_t *tensor_nn_gru_cell_forward(tensor_module *cell, const tensor_t *input,
                                                const tensor_t *h);

typedef struct {
    tensor_t *h, *c;
} tensor_lstm_cell_result;

TENSOR_API tensor_module *tensor_nn_lstm_cell(int64_t input_size, int64_t hidden_size, bool bias);
TENSOR_API tensor_lstm_cell_result tensor_nn_lstm_cell_forward(tensor_module *cell, const tensor_t *input,
                                                               const tensor_t *h, const tensor_t *c);

#endif
