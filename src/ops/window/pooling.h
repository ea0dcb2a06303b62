/* What the two kinds of pooling share. */
#ifndef TENSOR_OPS_WINDOW_POOLING_H
#define TENSOR_OPS_WINDOW_POOLING_H

#include "ops/api/views.h"
#include "ops/window/geometry.h"

/* With fewer channels than this, a vector across them would be mostly empty. */
#define TENSOR_POOL_FEW_CHANNELS 32

TENSOR_HELPER bool tensor_check_pool_padding(const tensor_window_axis *axis) {
    return TENSOR_REQUIRE(axis->padding <= axis->kernel / 2, TENSOR_ERROR_ARGUMENT,
                          "the padding is %" PRId64 ", but must be at most half the kernel's size, %" PRId64,
                          axis->padding, axis->kernel);
}

/* Fills in all but the sizes and the counts, which need the image. */
TENSOR_HELPER bool tensor_read_pool_windows(tensor_windows *windows, int axes, const tensor_dims *kernel,
                                            const tensor_dims *stride, const tensor_dims *padding,
                                            const tensor_dims *dilation) {
    return tensor_read_windows(windows, axes, kernel, stride->count == 0 ? kernel : stride, padding,
                               dilation) &&
           tensor_check_pool_padding(&windows->rows) && tensor_check_pool_padding(&windows->columns);
}

/* Pooling treats all planes alike, so a contiguous image with few channels is taken as one sample with many.
 */
TENSOR_HELPER tensor_t *tensor_as_planes(const tensor_t *image) {
    const int64_t *shape = tensor_array_of(image)->shape.at;
    if (shape[0] <= 1 || shape[1] >= TENSOR_POOL_FEW_CHANNELS || !tensor_is_contiguous(image))
        return tensor_same(image);
    return tensor_view(image, TENSOR_DIMS(1, shape[0] * shape[1], shape[2], shape[3]));
}

TENSOR_HELPER tensor_t *tensor_from_planes(tensor_t *planes, const tensor_t *image) {
    if (!planes || tensor_size(planes, 0) == tensor_size(image, 0)) return planes;
    return tensor_unflatten(tensor_squeeze_dim(planes, 0), 0,
                            TENSOR_DIMS(tensor_size(image, 0), tensor_size(image, 1)));
}

/* The rows and columns that adaptive pooling makes of a floating image. */
TENSOR_HELPER bool tensor_read_output_size(int64_t counts[2], tensor_dims size, const tensor_t *image,
                                           int axes) {
    if (!image || !tensor_check_dtype_in(tensor_dtype_of(image), TENSOR_FLOATS, "the input") ||
        !tensor_spread_setting(&size, axes, "the output's size", -1, INT32_MAX))
        return false;
    counts[0] = axes == 1 || size.at[0] == -1 ? tensor_size(image, 2) : size.at[0];
    counts[1] = size.at[axes - 1] == -1 ? tensor_size(image, 3) : size.at[axes - 1];
    return true;
}

/* True if those are ordinary windows that lie side by side, which it then describes. */
TENSOR_HELPER bool tensor_divides_evenly(tensor_windows *windows, const int64_t counts[2],
                                         const tensor_t *image) {
    tensor_window_axis *axes[] = {&windows->rows, &windows->columns};
    for (int i = 0; i < 2; i++) {
        int64_t size = tensor_size(image, 2 + i);
        if (counts[i] == 0 || size % counts[i] != 0) return false;
        tensor_window_axis axis = {size, counts[i], size / counts[i], size / counts[i], 1, 0};
        *axes[i] = axis;
    }
    return true;
}

#endif
