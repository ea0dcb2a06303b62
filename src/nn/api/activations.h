/* ---- Activations and other simple layers -----------------------------------------------------------------
 *
 * Each applies the function of its name, whose declaration gives PyTorch's defaults. None works in place. */
#ifndef TENSOR_NN_API_ACTIVATIONS_H
#define TENSOR_NN_API_ACTIVATIONS_H

#include "nn/api/module.h"
#include "ops/api/activations.h"

TENSOR_API tensor_module *tensor_nn_relu6(void);
TENSOR_API tensor_module *tensor_nn_leaky_relu(double negative_slope);
/* Learns one slope, or one for each channel, from `init`. PyTorch's defaults are 1 and 0.25. */
TENSOR_API tensor_module *tensor_nn_prelu(int64_t num_parameters, double init);
TENSOR_API tensor_module *tensor_nn_threshold(double threshold, double value);
TENSOR_API tensor_module *tensor_nn_elu(double alpha);
TENSOR_API tensor_module *tensor_nn_celu(double alpha);
TENSOR_API tensor_module *tensor_nn_selu(void);
TENSOR_API tensor_module *tensor_nn_silu(void);
TENSOR_API tensor_module *tensor_nn_mish(void);
TENSOR_API tensor_module *tensor_nn_gelu(const tensor_gelu_options *options);
TENSOR_API tensor_module *tensor_nn_sigmoid(void);
TENSOR_API tensor_module *tensor_nn_tanh(void);
TENSOR_API tensor_module *tensor_nn_softplus(const tensor_softplus_options *options);
TENSOR_API tensor_module *tensor_nn_log_sigmoid(void);
TENSOR_API tensor_module *tensor_nn_softsign(void);
TENSOR_API tensor_module *tensor_nn_hardtanh(double min_val, double max_val);
TENSOR_API tensor_module *tensor_nn_hardsigmoid(void);
TENSOR_API tensor_module *tensor_nn_hardswish(void);
TENSOR_API tensor_module *tensor_nn_hardshrink(double lambd);
TENSOR_API tensor_module *tensor_nn_softshrink(double lambd);
TENSOR_API tensor_module *tensor_nn_tanhshrink(void);
TENSOR_API tensor_module *tensor_nn_glu(int dim);
TENSOR_API tensor_module *tensor_nn_softmax(int dim);
TENSOR_API tensor_module *tensor_nn_softmin(int dim);
TENSOR_API tensor_module *tensor_nn_log_softmax(int dim);

/* Gives its input itself. */
TENSOR_API tensor_module *tensor_nn_identity(void);
/* PyTorch's defaults, which keep the batch, are 1 and -1. */
TENSOR_API tensor_module *tensor_nn_flatten(int start_dim, int end_dim);
TENSOR_API tensor_module *tensor_nn_unflatten(int dim, tensor_dims unflattened_size);
TENSOR_API tensor_module *tensor_nn_pixel_shuffle(int64_t upscale_factor);
TENSOR_API tensor_module *tensor_nn_pixel_unshuffle(int64_t downscale_factor);
TENSOR_API tensor_module *tensor_nn_dropout1d(double p);
TENSOR_API tensor_module *tensor_nn_dropout2d(double p);

#endif
