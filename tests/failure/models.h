/* Small models that between them have every family of layer. Each gives two logits for each of two samples.
 */
#ifndef TESTS_FAILURE_MODELS_H
#define TESTS_FAILURE_MODELS_H

#include "tensor.h"

typedef enum { PERCEPTRON, CONVOLUTIONAL, RECURRENT, TRANSFORMER, FAMILY_COUNT } family;

static inline tensor_module *model_of(family kind, int64_t width) {
    tensor_module *flatten = tensor_nn_flatten(1, -1);
    switch (kind) {
    case PERCEPTRON:
        return tensor_nn_sequential(TENSOR_MODULES(tensor_nn_linear(3, width, true), tensor_nn_gelu(NULL),
                                                   tensor_nn_dropout(0.25),
                                                   tensor_nn_linear(width, 2, true)));
    case CONVOLUTIONAL:
        return tensor_nn_sequential(TENSOR_MODULES(
            tensor_nn_conv2d(1, width, TENSOR_DIMS(3), &(tensor_conv_options){.padding = {1, {1}}}),
            tensor_nn_batch_norm2d(width, NULL), tensor_nn_relu(), tensor_nn_max_pool2d(TENSOR_DIMS(2), NULL),
            tensor_nn_adaptive_avg_pool2d(TENSOR_DIMS(1)), flatten, tensor_nn_linear(width, 2, true)));
    case RECURRENT:
        return tensor_nn_sequential(
            TENSOR_MODULES(tensor_nn_embedding(5, width, NULL),
                           tensor_nn_lstm(width, width, &(tensor_lstm_options){.batch_first = true}),
                           tensor_nn_gru(width, 1, &(tensor_gru_options){.batch_first = true}), flatten));
    default:
        return tensor_nn_sequential(TENSOR_MODULES(
            tensor_nn_embedding(5, width, NULL),
            tensor_nn_transformer_encoder_layer(
                width, 2, &(tensor_transformer_layer_options){.dim_feedforward = width, .batch_first = true}),
            flatten, tensor_nn_linear(2 * width, 2, false)));
    }
}

static inline tensor_t *input_for(family kind) {
    if (kind == PERCEPTRON) return tensor_randn(TENSOR_DIMS(2, 3), TENSOR_FLOAT32);
    if (kind == CONVOLUTIONAL) return tensor_randn(TENSOR_DIMS(2, 1, 4, 4), TENSOR_FLOAT32);
    return tensor_literal("[[1, 4], [0, 1]]", TENSOR_INT64);
}

#endif
