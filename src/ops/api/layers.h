/* ---- Dropout ---------------------------------------------------------------------------------------- */
#ifndef TENSOR_OPS_API_LAYERS_H
#define TENSOR_OPS_API_LAYERS_H

#include "core/api/types.h"

/* In training, zeroes each element with probability `p` and divides the rest by 1 - p. Otherwise, and when
 * `p` is 0, the tensor itself. */
TENSOR_API tensor_t *tensor_dropout(const tensor_t *input, double p, bool training);
TENSOR_API tensor_t *tensor_dropout_(tensor_t *input, double p, bool training);
/* The same for whole channels of [batch, channels, length], or [channels, length]. */
TENSOR_API tensor_t *tensor_dropout1d(const tensor_t *input, double p, bool training);
TENSOR_API tensor_t *tensor_dropout1d_(tensor_t *input, double p, bool training);
/* The same for whole channels of [batch, channels, ...]. As in PyTorch, the first axis is always the batch.
 */
TENSOR_API tensor_t *tensor_dropout2d(const tensor_t *input, double p, bool training);
TENSOR_API tensor_t *tensor_dropout2d_(tensor_t *input, double p, bool training);

#endif
