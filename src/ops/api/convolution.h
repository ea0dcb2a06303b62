/* ---- Convolution -----------------------------------------------------------------------------------------
 *
 * An input is [batch, channels, length] for 1d and [batch, channels, height, width] for 2d, with or without
 * the batch. A size, stride, padding or dilation is one number for every axis, TENSOR_DIMS(3), or one for
 * each, TENSOR_DIMS(3, 5); none is above 2^24. A 2d result is channels-last if the input or the weight is. */
#ifndef TENSOR_OPS_API_CONVOLUTION_H
#define TENSOR_OPS_API_CONVOLUTION_H

#include "ops/api/rearrange.h"

/* `weight` is [out_channels, in_channels / groups, kernel...]. `bias` is [out_channels] or TENSOR_NONE. */
TENSOR_API tensor_t *tensor_conv1d(const tensor_t *input, const tensor_t *weight, const tensor_t *bias);
TENSOR_API tensor_t *tensor_conv2d(const tensor_t *input, const tensor_t *weight, const tensor_t *bias);

typedef struct {
    tensor_dims stride, padding, dilation; /* 1, 0 and 1 */
    int64_t groups;                        /* 1 */
    bool same_padding;                     /* padding="same": keeps the size, at a stride of 1 */
    tensor_pad_mode padding_mode;          /* TENSOR_PAD_CONSTANT is PyTorch's "zeros" */
    bool no_bias;                          /* read only by a layer's constructor */
} tensor_conv_options;

TENSOR_API tensor_t *tensor_conv1d_with(const tensor_t *input, const tensor_t *weight, const tensor_t *bias,
                                        const tensor_conv_options *options);
TENSOR_API tensor_t *tensor_conv2d_with(const tensor_t *input, const tensor_t *weight, const tensor_t *bias,
                                        const tensor_conv_options *options);

/* Here `weight` is [in_channels, out_channels / groups, kernel...]. */
TENSOR_API tensor_t *tensor_conv_transpose1d(const tensor_t *input, const tensor_t *weight,
                                             const tensor_t *bias);
TENSOR_API tensor_t *tensor_conv_transpose2d(const tensor_t *input, const tensor_t *weight,
                                             const tensor_t *bias);

typedef struct {
    tensor_dims stride, padding; /* 1 and 0 */
    tensor_dims output_padding;  /* 0; less than the stride or the dilation */
    int64_t groups;              /* 1 */
    tensor_dims dilation;        /* 1 */
    bool no_bias;                /* read only by a layer's constructor */
} tensor_conv_transpose_options;

TENSOR_API tensor_t *tensor_conv_transpose1d_with(const tensor_t *input, const tensor_t *weight,
                                                  const tensor_t *bias,
                                                  const tensor_conv_transpose_options *options);
TENSOR_API tensor_t *tensor_conv_transpose2d_with(const tensor_t *input, const tensor_t *weight,
                                                  const tensor_t *bias,
                                                  const tensor_conv_transpose_options *options);

typedef struct {
    tensor_dims dilation, padding, stride; /* 1, 0 and 1 */
} tensor_fold_options;

/* F.unfold, since tensor_unfold is the method: a 2d input as [batch, channels * kernel elements, windows]. */
TENSOR_API tensor_t *tensor_unfold_patches(const tensor_t *input, tensor_dims kernel_size);
TENSOR_API tensor_t *tensor_unfold_patches_with(const tensor_t *input, tensor_dims kernel_size,
                                                const tensor_fold_options *options);
/* The other way, to [batch, channels, output_size...]. Where windows overlap, they add up. */
TENSOR_API tensor_t *tensor_fold(const tensor_t *input, tensor_dims output_size, tensor_dims kernel_size);
TENSOR_API tensor_t *tensor_fold_with(const tensor_t *input, tensor_dims output_size, tensor_dims kernel_size,
                                      const tensor_fold_options *options);

#endif
