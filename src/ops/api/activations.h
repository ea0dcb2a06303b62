/* ---- Activations ------------------------------------------------------------------------------------------
 *
 * They take floating tensors; relu, relu6, hardtanh, threshold, softsign and tanhshrink take integers too.
 * name_ is PyTorch's inplace=True. tensor_sigmoid and tensor_tanh are among the mathematical functions. */
#ifndef TENSOR_OPS_API_ACTIVATIONS_H
#define TENSOR_OPS_API_ACTIVATIONS_H

#include "core/api/types.h"

TENSOR_API tensor_t *tensor_relu(const tensor_t *t);
TENSOR_API tensor_t *tensor_relu_(tensor_t *t);
TENSOR_API tensor_t *tensor_relu_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_relu6(const tensor_t *t);
TENSOR_API tensor_t *tensor_relu6_(tensor_t *t);
/* PyTorch's default slope is 0.01. */
TENSOR_API tensor_t *tensor_leaky_relu(const tensor_t *t, double negative_slope);
TENSOR_API tensor_t *tensor_leaky_relu_(tensor_t *t, double negative_slope);
/* `weight` holds one slope, or one for each channel (dimension 1). */
TENSOR_API tensor_t *tensor_prelu(const tensor_t *t, const tensor_t *weight);
/* `value` wherever t <= threshold. */
TENSOR_API tensor_t *tensor_threshold(const tensor_t *t, double threshold, double value);
TENSOR_API tensor_t *tensor_threshold_(tensor_t *t, double threshold, double value);
/* PyTorch's default alpha is 1. */
TENSOR_API tensor_t *tensor_elu(const tensor_t *t, double alpha);
TENSOR_API tensor_t *tensor_elu_(tensor_t *t, double alpha);
TENSOR_API tensor_t *tensor_celu(const tensor_t *t, double alpha);
TENSOR_API tensor_t *tensor_celu_(tensor_t *t, double alpha);
TENSOR_API tensor_t *tensor_selu(const tensor_t *t);
TENSOR_API tensor_t *tensor_selu_(tensor_t *t);
TENSOR_API tensor_t *tensor_silu(const tensor_t *t);
TENSOR_API tensor_t *tensor_silu_(tensor_t *t);
TENSOR_API tensor_t *tensor_mish(const tensor_t *t);
TENSOR_API tensor_t *tensor_mish_(tensor_t *t);
TENSOR_API tensor_t *tensor_gelu(const tensor_t *t);
TENSOR_API tensor_t *tensor_gelu_(tensor_t *t);
TENSOR_API tensor_t *tensor_gelu_out(tensor_t *out, const tensor_t *t);

typedef struct {
    bool approximate_tanh; /* approximate="tanh" */
} tensor_gelu_options;

TENSOR_API tensor_t *tensor_gelu_with(const tensor_t *t, const tensor_gelu_options *options);
TENSOR_API tensor_t *tensor_gelu_with_(tensor_t *t, const tensor_gelu_options *options);
TENSOR_API tensor_t *tensor_gelu_with_out(tensor_t *out, const tensor_t *t,
                                          const tensor_gelu_options *options);

TENSOR_API tensor_t *tensor_softplus(const tensor_t *t);
TENSOR_API tensor_t *tensor_softplus_out(tensor_t *out, const tensor_t *t);

typedef struct {
    double beta;               /* 1 */
    tensor_optional threshold; /* 20: where beta * t is above it, the result is t */
} tensor_softplus_options;

TENSOR_API tensor_t *tensor_softplus_with(const tensor_t *t, const tensor_softplus_options *options);
TENSOR_API tensor_t *tensor_softplus_with_out(tensor_t *out, const tensor_t *t,
                                              const tensor_softplus_options *options);
TENSOR_API tensor_t *tensor_logsigmoid(const tensor_t *t);
TENSOR_API tensor_t *tensor_logsigmoid_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_softsign(const tensor_t *t);

/* PyTorch's defaults are -1 and 1. */
TENSOR_API tensor_t *tensor_hardtanh(const tensor_t *t, double min_val, double max_val);
TENSOR_API tensor_t *tensor_hardtanh_(tensor_t *t, double min_val, double max_val);
TENSOR_API tensor_t *tensor_hardsigmoid(const tensor_t *t);
TENSOR_API tensor_t *tensor_hardsigmoid_(tensor_t *t);
TENSOR_API tensor_t *tensor_hardswish(const tensor_t *t);
TENSOR_API tensor_t *tensor_hardswish_(tensor_t *t);
/* PyTorch's default lambd is 0.5. */
TENSOR_API tensor_t *tensor_hardshrink(const tensor_t *t, double lambd);
TENSOR_API tensor_t *tensor_hardshrink_out(tensor_t *out, const tensor_t *t, double lambd);
TENSOR_API tensor_t *tensor_softshrink(const tensor_t *t, double lambd);
TENSOR_API tensor_t *tensor_softshrink_out(tensor_t *out, const tensor_t *t, double lambd);
TENSOR_API tensor_t *tensor_tanhshrink(const tensor_t *t);
/* The first half along `dim`, times the sigmoid of the second. */
TENSOR_API tensor_t *tensor_glu(const tensor_t *t, int dim);

#endif
