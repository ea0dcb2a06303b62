/* ---- Layers --------------------------------------------------------------------------------------------
 *
 * Parameters have PyTorch's names, order and shapes, and after the same seed its values. They are made with
 * the default dtype and device. */
#ifndef TENSOR_NN_API_LAYERS_H
#define TENSOR_NN_API_LAYERS_H

#include "nn/api/module.h"
#include "ops/api/index.h"

/* Runs its children in order. They are named "0", "1" and so on; tensor_module_add_module adds more. */
TENSOR_API tensor_module *tensor_nn_sequential(tensor_module_list layers);
TENSOR_API tensor_module *tensor_nn_linear(int64_t in_features, int64_t out_features, bool bias);
/* The padding row, if there is one, starts as zeros. */
TENSOR_API tensor_module *tensor_nn_embedding(int64_t count, int64_t width,
                                              const tensor_embedding_options *options);
TENSOR_API tensor_module *tensor_nn_relu(void);
TENSOR_API tensor_module *tensor_nn_dropout(double p);

typedef struct {
    double eps;               /* 1e-5 */
    tensor_optional momentum; /* 0.1 */
    bool no_affine;           /* without weight and bias */
} tensor_batch_norm_options;

/* Takes [batch, features] or [batch, features, length]. */
TENSOR_API tensor_module *tensor_nn_batch_norm1d(int64_t features, const tensor_batch_norm_options *options);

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
