/* What every norm comes to: centre, divide by the deviation, scale and shift. All compute in float32 at
 * least, since the variance of 16-bit values easily overflows them. */
#ifndef TENSOR_OPS_NORM_STANDARDIZE_H
#define TENSOR_OPS_NORM_STANDARDIZE_H

#include "core/body.h"

/* The input is not empty. The weight and the bias broadcast to it, or are TENSOR_NONE. */
typedef struct {
    const tensor_t *input, *weight, *bias;
    tensor_axes axes; /* that the statistics run over */
    bool centres;     /* false for RMSNorm, whose variance is about zero */
    double eps;
} tensor_norm_call;

/* In the compute dtype, with the axes kept and without history. */
typedef struct {
    tensor_t *mean, *var;
} tensor_moments;

/* `moments`, unless NULL, receives the input's statistics. */
TENSOR_PRIVATE tensor_t *tensor_standardize(const tensor_norm_call *norm, tensor_moments *moments);
/* The result for an empty input: it keeps the gradients of the weight and the bias at zero. */
TENSOR_PRIVATE tensor_t *tensor_standardize_nothing(const tensor_norm_call *norm);

/* A weight, a bias or a running statistic, unless TENSOR_NONE, has a dtype and a device that suit `input`. */
TENSOR_PRIVATE bool tensor_check_norm_operand(const tensor_t *operand, const char *name,
                                              const tensor_t *input);
/* Also, it has an element for each channel of [batch, channels, ...]. */
TENSOR_PRIVATE bool tensor_check_channel_vector(const tensor_t *vector, const char *name,
                                                const tensor_t *input);
/* It is a floating [batch, channels, ...]. */
TENSOR_PRIVATE bool tensor_check_has_channels(const tensor_t *input);
/* A vector as [channels, 1, ...], to broadcast along axis 1 of `input`. TENSOR_NONE stays so. */
TENSOR_PRIVATE const tensor_t *tensor_along_channels(const tensor_t *vector, const tensor_t *input);

/* The axes from `first` to the last of `t`. */
TENSOR_HELPER tensor_axes tensor_axes_from(int first, const tensor_t *t) {
    return ((tensor_axes)1 << tensor_array_of(t)->shape.count) - ((tensor_axes)1 << first);
}

#endif
