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

#endif
