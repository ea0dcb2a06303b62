/* ---- Losses --------------------------------------------------------------------------------------------
 *
 * Without options, each gives the mean. In the options, a weight may be NULL or TENSOR_NONE. */
#ifndef TENSOR_OPS_API_LOSSES_H
#define TENSOR_OPS_API_LOSSES_H

#include "core/api/types.h"

typedef enum { TENSOR_REDUCTION_MEAN, TENSOR_REDUCTION_SUM, TENSOR_REDUCTION_NONE } tensor_loss_reduction;

typedef struct {
    tensor_loss_reduction reduction;
    const tensor_t *weight; /* with the shape of the input; the mean divides by its sum */
} tensor_mse_loss_options;

/* The two broadcast, so a target of [n] beside an input of [n, 1] compares every pair. */
TENSOR_API tensor_t *tensor_mse_loss(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *tensor_mse_loss_with(const tensor_t *input, const tensor_t *target,
                                          const tensor_mse_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    const tensor_t *weight;       /* one for each class */
    tensor_optional ignore_index; /* -100 */
} tensor_nll_loss_options;

/* The input is [classes] or [batch, classes, ...]. The target holds int64 or uint8 classes, and has the same
 * shape without that axis. */
TENSOR_API tensor_t *tensor_nll_loss(const tensor_t *log_probabilities, const tensor_t *target);
TENSOR_API tensor_t *tensor_nll_loss_with(const tensor_t *log_probabilities, const tensor_t *target,
                                          const tensor_nll_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    const tensor_t *weight;       /* one for each class */
    tensor_optional ignore_index; /* -100 */
    double label_smoothing;       /* from 0 to 1 */
} tensor_cross_entropy_options;

/* The target is as for tensor_nll_loss, or else holds probabilities and has the shape of the logits. */
TENSOR_API tensor_t *tensor_cross_entropy(const tensor_t *logits, const tensor_t *target);
TENSOR_API tensor_t *tensor_cross_entropy_with(const tensor_t *logits, const tensor_t *target,
                                               const tensor_cross_entropy_options *options);

#endif
