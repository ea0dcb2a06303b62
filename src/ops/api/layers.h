/* ---- Layers as functions ---------------------------------------------------------------------------- */
#ifndef TENSOR_OPS_API_LAYERS_H
#define TENSOR_OPS_API_LAYERS_H

#include "core/api/types.h"

/* Normalises each channel of [batch, channels, ...]. Training uses the batch's own statistics, and moves the
 * running ones toward them by `momentum`; otherwise the running ones are used. PyTorch's defaults are 0.1 and
 * 1e-5. The four vectors may be TENSOR_NONE. They have the input's dtype, or float32 beside a 16-bit input.
 */
TENSOR_API tensor_t *tensor_batch_norm(const tensor_t *input, tensor_t *running_mean, tensor_t *running_var,
                                       const tensor_t *weight, const tensor_t *bias, bool training,
                                       double momentum, double eps);

/* In training, zeroes each element with probability `p` and divides the rest by 1 - p. Otherwise, and when
 * `p` is 0, the tensor itself. */
TENSOR_API tensor_t *tensor_dropout(const tensor_t *input, double p, bool training);
TENSOR_API tensor_t *tensor_dropout_(tensor_t *input, double p, bool training);

#endif
