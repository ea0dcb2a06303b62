/* ---- Recurrent layers ---------------------------------------------------------------------------------- */
#ifndef TENSOR_NN_API_RECURRENT_H
#define TENSOR_NN_API_RECURRENT_H

#include "nn/api/module.h"

typedef struct {
    int num_layers; /* 1 */
    double dropout; /* between layers */
    bool batch_first, bidirectional, no_bias;
} tensor_lstm_options;

/* Takes [steps, batch, input_size], [batch, steps, input_size] if batch_first, or [steps, input_size].
 * Through tensor_module_forward, and so in a Sequential, it starts from zeros and gives only the output. */
TENSOR_API tensor_module *tensor_nn_lstm(int64_t input_size, int64_t hidden_size,
                                         const tensor_lstm_options *options);

typedef struct {
    tensor_t *output, *h, *c;
} tensor_lstm_result;

/* The states are [layers * directions, batch, hidden_size], without the batch axis if the input has none.
 * Either of h0 and c0 may be TENSOR_NONE, for zeros. On failure all three results are NULL. */
TENSOR_API tensor_lstm_result tensor_nn_lstm_forward(tensor_module *lstm, const tensor_t *input,
                                                     const tensor_t *h0, const tensor_t *c0);

#endif
