/* ---- Convolution, pooling and resizing layers ------------------------------------------------------------
 *
 * Each applies the function of its name, and takes that function's options. */
#ifndef TENSOR_NN_API_CONVOLUTION_H
#define TENSOR_NN_API_CONVOLUTION_H

#include "nn/api/module.h"
#include "ops/api/convolution.h"
#include "ops/api/pooling.h"

TENSOR_API tensor_module *tensor_nn_conv1d(int64_t in_channels, int64_t out_channels, tensor_dims kernel_size,
                                           const tensor_conv_options *options);
TENSOR_API tensor_module *tensor_nn_conv2d(int64_t in_channels, int64_t out_channels, tensor_dims kernel_size,
                                           const tensor_conv_options *options);
TENSOR_API tensor_module *tensor_nn_conv_transpose1d(int64_t in_channels, int64_t out_channels,
                                                     tensor_dims kernel_size,
                                                     const tensor_conv_transpose_options *options);
TENSOR_API tensor_module *tensor_nn_conv_transpose2d(int64_t in_channels, int64_t out_channels,
                                                     tensor_dims kernel_size,
                                                     const tensor_conv_transpose_options *options);

TENSOR_API tensor_module *tensor_nn_max_pool1d(tensor_dims kernel_size,
                                               const tensor_max_pool_options *options);
TENSOR_API tensor_module *tensor_nn_max_pool2d(tensor_dims kernel_size,
                                               const tensor_max_pool_options *options);
TENSOR_API tensor_module *tensor_nn_avg_pool1d(tensor_dims kernel_size,
                                               const tensor_avg_pool_options *options);
TENSOR_API tensor_module *tensor_nn_avg_pool2d(tensor_dims kernel_size,
                                               const tensor_avg_pool_options *options);
TENSOR_API tensor_module *tensor_nn_adaptive_avg_pool1d(tensor_dims output_size);
TENSOR_API tensor_module *tensor_nn_adaptive_avg_pool2d(tensor_dims output_size);
TENSOR_API tensor_module *tensor_nn_adaptive_max_pool1d(tensor_dims output_size);
TENSOR_API tensor_module *tensor_nn_adaptive_max_pool2d(tensor_dims output_size);

/* Applies tensor_interpolate. */
TENSOR_API tensor_module *tensor_nn_upsample(const tensor_interpolate_options *options);
/* Applies tensor_unfold_patches. */
TENSOR_API tensor_module *tensor_nn_unfold(tensor_dims kernel_size, const tensor_fold_options *options);
TENSOR_API tensor_module *tensor_nn_fold(tensor_dims output_size, tensor_dims kernel_size,
                                         const tensor_fold_options *options);

#endif
