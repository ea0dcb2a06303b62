/* Fused kernels for convolution, pooling and the norms. All are optional, and take floating operands that are
 * not empty. Images are [samples, channels, rows, columns], with any strides and of one dtype. */
#ifndef TENSOR_CORE_KERNELS_VISION_H
#define TENSOR_CORE_KERNELS_VISION_H

#include "core/windows.h"

/* Writes `output`. With `finds_weight` it reads that, as the output's gradient, and writes the weight's. */
typedef struct {
    tensor_windows windows;
    const tensor_array *input, *output;
    const tensor_array
        *weight; /* [groups, outputs of a group, inputs of a group * taps]; contiguous if written */
    const tensor_array *bias; /* a vector, or NULL */
    bool finds_weight;
} tensor_convolve_task;

/* The most elements in a channel of the input. */
#define TENSOR_MAX_POOL_PLANE (INT64_C(1) << 30)

/* No window is all padding. Of equal elements the first wins, and of NaNs the last. */
typedef struct {
    tensor_windows windows;
    const tensor_array *input, *output;
    /* row * columns + column in the input, or NULL. int64 for float64, and otherwise int32. */
    const tensor_array *indices;
    /* It then reads the indices, and `output` as its gradient, and writes the gradient of `input`. The three
     * are all contiguous or all channels-last, and not of 16 bits. The windows play no part. */
    bool is_backward;
} tensor_max_pool_task;

/* The input is [samples, groups, channels, inner]. Statistics are for each group: of each sample, or with
 * `spans_samples` of them all, and then a group is one channel. */
typedef struct {
    int64_t samples, groups, channels, inner;
    bool spans_samples, centres;
    double eps;
} tensor_norm_layout;

/* Everything is contiguous. Forward, `grad` is NULL, and it writes the statistics and `result`. Backward, it
 * reads the statistics, and `result` receives the gradient of the input, unless it is NULL. */
typedef struct {
    tensor_norm_layout layout;
    tensor_dtype dtype; /* of the next three */
    const void *input, *grad;
    void *result;
    double *mean, *var;
    const void *weight, *bias; /* [groups, channels] in the compute dtype, or NULL */
    /* Backward, zeros of [2, parts, groups, channels] in the compute dtype. Each part receives what an equal
     * share of the samples adds to the weight's gradient, and to the bias's. With `spans_samples` there is
     * one. */
    void *partial_sums;
    int64_t parts;
} tensor_standardize_task;

#define TENSOR_VISION_KERNELS(X) X(convolve) X(max_pool) X(standardize)

#endif
