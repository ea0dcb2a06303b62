/* A convolution ties three tensors together, and any one of them follows from the other two: the output, the
 * input's gradient (which is the transposed convolution) and the weight's gradient. Each is linear in both
 * its operands, so these three ops are also all of each other's derivatives. */
#ifndef TENSOR_OPS_WINDOW_CONVOLVE_H
#define TENSOR_OPS_WINDOW_CONVOLVE_H

#include "ops/window/geometry.h"

typedef enum {
    TENSOR_CONV_INPUT,  /* [samples, inputs, sizes...] */
    TENSOR_CONV_WEIGHT, /* [outputs, inputs / groups, kernels...] */
    TENSOR_CONV_OUTPUT, /* [samples, outputs, counts...] */
    TENSOR_CONV_BIAS    /* along the channels of the image that is sought */
} tensor_conv_role;

typedef struct {
    tensor_windows windows;
    int64_t samples, inputs, outputs, groups;
    bool channels_last; /* of both images */
    tensor_conv_role sought;
} tensor_convolution;

/* The operands are valid, agree with `conv`, and have one dtype and device. The one that is sought is
 * TENSOR_NONE, as the bias may be. Records the result. */
TENSOR_PRIVATE tensor_t *tensor_convolve(const tensor_convolution *conv, const tensor_t *input,
                                         const tensor_t *weight, const tensor_t *output,
                                         const tensor_t *bias);

#endif
