/* What every norm comes to: centre, divide by the deviation, scale and shift. All compute in float32 at
 * least, since the variance of 16-bit values easily overflows them. */
#ifndef TENSOR_OPS_NORM_STANDARDIZE_H
#define TENSOR_OPS_NORM_STANDARDIZE_H

#include "core/body.h"
#include "core/kernels/vision.h"

/* Reshaped, the input has this layout. The weight and the bias are [groups, channels] then, or TENSOR_NONE.
 */
typedef struct {
    const tensor_t *input, *weight, *bias;
    tensor_norm_layout layout;
    bool channels_last; /* of the result */
} tensor_norm_call;

/* [samples or 1, groups, 1, 1], in float32 or float64. */
typedef struct {
    tensor_t *mean, *var;
} tensor_moments;

/* For [batch, channels, ...]: the call that makes `groups` of the channels, whose number they divide. */
TENSOR_PRIVATE tensor_norm_call tensor_norm_of_groups(const tensor_t *input, const tensor_t *weight,
                                                      const tensor_t *bias, int64_t groups, double eps);
/* Records the result. `moments` receives the statistics, without history, unless the input is empty. */
TENSOR_PRIVATE tensor_t *tensor_standardize(const tensor_norm_call *call, tensor_moments *moments);

/* A weight, a bias or a running statistic, unless TENSOR_NONE, has a dtype and a device that suit `input`. */
TENSOR_PRIVATE bool tensor_check_norm_operand(const tensor_t *operand, const char *name,
                                              const tensor_t *input);
/* Also, it has an element for each channel of [batch, channels, ...]. */
TENSOR_PRIVATE bool tensor_check_channel_vector(const tensor_t *vector, const char *name,
                                                const tensor_t *input);
/* It is a floating [batch, channels, ...]. */
TENSOR_PRIVATE bool tensor_check_has_channels(const tensor_t *input);

#endif
