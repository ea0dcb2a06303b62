/* ---- Pooling and resizing --------------------------------------------------------------------------------
 *
 * Inputs and sizes are as for convolution, and a channels-last input gives such a result. The padding is at
 * most half the kernel's size. */
#ifndef TENSOR_OPS_API_POOLING_H
#define TENSOR_OPS_API_POOLING_H

#include "core/api/types.h"

TENSOR_API tensor_t *tensor_max_pool1d(const tensor_t *input, tensor_dims kernel_size);
TENSOR_API tensor_t *tensor_max_pool2d(const tensor_t *input, tensor_dims kernel_size);

typedef struct {
    tensor_dims stride, padding, dilation; /* the kernel's size, 0 and 1 */
    bool ceil_mode;                        /* keeps a last window that only partly fits */
} tensor_max_pool_options;

TENSOR_API tensor_t *tensor_max_pool1d_with(const tensor_t *input, tensor_dims kernel_size,
                                            const tensor_max_pool_options *options);
TENSOR_API tensor_t *tensor_max_pool2d_with(const tensor_t *input, tensor_dims kernel_size,
                                            const tensor_max_pool_options *options);
/* return_indices=True. An index counts the elements of one channel in row-major order. It is that of the
 * first greatest element, or of any NaN. */
TENSOR_API tensor_ranked tensor_max_pool1d_with_indices(const tensor_t *input, tensor_dims kernel_size,
                                                        const tensor_max_pool_options *options);
TENSOR_API tensor_ranked tensor_max_pool2d_with_indices(const tensor_t *input, tensor_dims kernel_size,
                                                        const tensor_max_pool_options *options);

TENSOR_API tensor_t *tensor_avg_pool1d(const tensor_t *input, tensor_dims kernel_size);
TENSOR_API tensor_t *tensor_avg_pool2d(const tensor_t *input, tensor_dims kernel_size);

typedef struct {
    tensor_dims stride, padding; /* the kernel's size, and 0 */
    bool ceil_mode;
    bool no_count_include_pad; /* the padding does not count toward the divisor */
    int64_t divisor_override;
} tensor_avg_pool_options;

TENSOR_API tensor_t *tensor_avg_pool1d_with(const tensor_t *input, tensor_dims kernel_size,
                                            const tensor_avg_pool_options *options);
TENSOR_API tensor_t *tensor_avg_pool2d_with(const tensor_t *input, tensor_dims kernel_size,
                                            const tensor_avg_pool_options *options);
TENSOR_API tensor_t *tensor_avg_pool2d_out(tensor_t *out, const tensor_t *input, tensor_dims kernel_size);
TENSOR_API tensor_t *tensor_avg_pool2d_with_out(tensor_t *out, const tensor_t *input, tensor_dims kernel_size,
                                                const tensor_avg_pool_options *options);

/* These choose the windows that give `output_size`. A size of -1 is PyTorch's None, and keeps the input's. */
TENSOR_API tensor_t *tensor_adaptive_avg_pool1d(const tensor_t *input, tensor_dims output_size);
TENSOR_API tensor_t *tensor_adaptive_avg_pool2d(const tensor_t *input, tensor_dims output_size);
TENSOR_API tensor_t *tensor_adaptive_max_pool1d(const tensor_t *input, tensor_dims output_size);
TENSOR_API tensor_t *tensor_adaptive_max_pool2d(const tensor_t *input, tensor_dims output_size);
TENSOR_API tensor_ranked tensor_adaptive_max_pool1d_with_indices(const tensor_t *input,
                                                                 tensor_dims output_size);
TENSOR_API tensor_ranked tensor_adaptive_max_pool2d_with_indices(const tensor_t *input,
                                                                 tensor_dims output_size);

typedef enum {
    TENSOR_INTERPOLATE_NEAREST,
    TENSOR_INTERPOLATE_NEAREST_EXACT,
    TENSOR_INTERPOLATE_LINEAR,    /* for one axis */
    TENSOR_INTERPOLATE_BILINEAR,  /* for two */
    TENSOR_INTERPOLATE_TRILINEAR, /* for three */
    TENSOR_INTERPOLATE_BICUBIC,   /* for two */
    TENSOR_INTERPOLATE_AREA
} tensor_interpolate_mode;

/* Give either a size or a factor: .size = TENSOR_DIMS(224, 224), or .scale_factor = {2}. */
typedef struct {
    tensor_dims size;
    double scale_factor[3]; /* one for every axis, or one for each */
    tensor_interpolate_mode mode;
    bool align_corners; /* for the linear and cubic modes */
    bool recompute_scale_factor;
    bool antialias; /* for the bilinear and bicubic modes: Pillow's filters */
} tensor_interpolate_options;

/* Resizes the one, two or three axes after [batch, channels]. The nearest modes take any dtype, and the
 * bilinear and bicubic ones uint8 too. */
TENSOR_API tensor_t *tensor_interpolate(const tensor_t *input, const tensor_interpolate_options *options);

#endif
