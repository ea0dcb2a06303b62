/* ---- Normalisation ---------------------------------------------------------------------------------------
 *
 * Weights, biases and running statistics may be TENSOR_NONE. They have the input's dtype, or float32 beside a
 * 16-bit input. PyTorch's default eps is 1e-5, and its default momentum 0.1. */
#ifndef TENSOR_OPS_API_NORMS_H
#define TENSOR_OPS_API_NORMS_H

#include "core/api/types.h"

/* Normalises each channel of [batch, channels, ...]. Training uses the batch's own statistics, and moves the
 * running ones toward them by `momentum`; otherwise the running ones are used. */
TENSOR_API tensor_t *tensor_batch_norm(const tensor_t *input, tensor_t *running_mean, tensor_t *running_var,
                                       const tensor_t *weight, const tensor_t *bias, bool training,
                                       double momentum, double eps);
/* The same for each channel of each sample. The running statistics move toward the mean over the samples. */
TENSOR_API tensor_t *tensor_instance_norm(const tensor_t *input, tensor_t *running_mean,
                                          tensor_t *running_var, const tensor_t *weight, const tensor_t *bias,
                                          bool use_input_stats, double momentum, double eps);
/* Normalises each group of channels in each sample of [batch, channels, ...]. The weight and the bias have an
 * element for each channel. */
TENSOR_API tensor_t *tensor_group_norm(const tensor_t *input, int64_t num_groups, const tensor_t *weight,
                                       const tensor_t *bias, double eps);
/* Normalises over the last axes, whose sizes are `normalized_shape`, as are the weight's and the bias's. */
TENSOR_API tensor_t *tensor_layer_norm(const tensor_t *input, tensor_dims normalized_shape,
                                       const tensor_t *weight, const tensor_t *bias, double eps);
/* The same, but only divides by the root of the mean square. An eps of -1 stands for PyTorch's default: the
 * machine epsilon of float64 for a float64 input, and of float32 for any other. */
TENSOR_API tensor_t *tensor_rms_norm(const tensor_t *input, tensor_dims normalized_shape,
                                     const tensor_t *weight, double eps);

#endif
