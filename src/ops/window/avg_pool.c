/* Average pooling, plain and adaptive. The sums of windows are a depthwise convolution with ones. */
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/pooling.h"
#include "ops/api/reductions.h"
#include "ops/index/operands.h"
#include "ops/window/convolve.h"
#include "ops/window/pooling.h"
#include "ops/window/resample.h"

/* How many elements each window has: a vector, or a number if it is the same for all. */
static tensor_t *tensor_window_lengths(tensor_window_axis axis, bool counts_padding, tensor_device device) {
    if (counts_padding) {
        axis.size += 2 * axis.padding;
        axis.padding = 0;
    }
    if (axis.padding == 0 && tensor_taps_inside(&axis, axis.count - 1).count == axis.kernel)
        return tensor_scalar_int(axis.kernel);
    int64_t *lengths = (int64_t *)tensor_scratch(axis.count, sizeof(int64_t));
    if (!lengths) return NULL;
    for (int64_t window = 0; window < axis.count; window++)
        lengths[window] = tensor_taps_inside(&axis, window).count;
    return tensor_from_data(lengths, TENSOR_DIMS(axis.count), TENSOR_INT64 | device);
}

static tensor_t *tensor_pool_divisor(const tensor_windows *windows, const tensor_avg_pool_options *options,
                                     tensor_device device) {
    if (options->divisor_override != 0) return tensor_scalar_int(options->divisor_override);
    tensor_t *heights = tensor_window_lengths(windows->rows, !options->no_count_include_pad, device);
    if (heights && tensor_dim(heights) == 1) heights = tensor_unsqueeze(heights, 1);
    return tensor_mul(heights,
                      tensor_window_lengths(windows->columns, !options->no_count_include_pad, device));
}

static tensor_t *tensor_pool_average(const tensor_t *image, const tensor_windows *windows,
                                     const tensor_avg_pool_options *options) {
    const tensor_t *planes = tensor_to(tensor_as_planes(image), tensor_compute_dtype(tensor_dtype_of(image)));
    if (!planes) return NULL;
    int64_t channels = tensor_size(planes, 1);
    const tensor_t *ones =
        tensor_expand(tensor_new_ones(planes, TENSOR_NO_DIMS),
                      TENSOR_DIMS(channels, 1, windows->rows.kernel, windows->columns.kernel));
    if (!ones) return NULL;
    tensor_convolution conv = {*windows,          tensor_size(planes, 0),
                               channels,          channels,
                               channels,          tensor_suggests_channels_last(planes),
                               TENSOR_CONV_OUTPUT};
    tensor_t *sums = tensor_convolve(&conv, planes, ones, TENSOR_NONE, TENSOR_NONE);
    tensor_div_options division = {tensor_dtype_of(image) & TENSOR_FLOATS ? TENSOR_ROUNDING_NONE
                                                                          : TENSOR_ROUNDING_TRUNC};
    tensor_t *means =
        tensor_div_with(sums, tensor_pool_divisor(windows, options, tensor_device_of(image)), &division);
    return tensor_from_planes(tensor_type_as(means, image), image);
}

static const tensor_avg_pool_options tensor_avg_pool_defaults = TENSOR_ZEROED;

static tensor_t *tensor_avg_pool_input(int axes, const tensor_t *input, const tensor_dims *kernel,
                                       const tensor_avg_pool_options *options) {
    if (!options) options = &tensor_avg_pool_defaults;
    const tensor_t *image = tensor_as_image(input, axes);
    tensor_windows windows;
    tensor_dims dilation = TENSOR_NO_DIMS;
    if (!image || !tensor_check_dtype_in(tensor_dtype_of(input), TENSOR_FLOATS | TENSOR_INT64, "the input") ||
        !tensor_read_pool_windows(&windows, axes, kernel, &options->stride, &options->padding, &dilation) ||
        !tensor_count_windows(&windows, axes, tensor_size(image, 2), tensor_size(image, 3),
                              options->ceil_mode))
        return NULL;
    return tensor_from_image(tensor_pool_average(image, &windows, options), input, axes);
}

static tensor_t *tensor_adaptive_average(const tensor_t *image, const int64_t counts[2]) {
    if (counts[0] == 1 && counts[1] == 1) return tensor_mean_dim(image, TENSOR_DIMS(2, 3), true);
    tensor_windows windows;
    if (tensor_divides_evenly(&windows, counts, image))
        return tensor_pool_average(image, &windows, &tensor_avg_pool_defaults);
    tensor_tap_table tables[2];
    if (!tensor_adaptive_table(&tables[0], tensor_size(image, 2), counts[0]) ||
        !tensor_adaptive_table(&tables[1], tensor_size(image, 3), counts[1]))
        return NULL;
    return tensor_resample(image, tables, TENSOR_RESAMPLE_BLEND);
}

static tensor_t *tensor_adaptive_avg_pool_input(int axes, const tensor_t *input, const tensor_dims *size) {
    const tensor_t *image = tensor_as_image(input, axes);
    int64_t counts[2];
    if (!tensor_read_output_size(counts, *size, image, axes)) return NULL;
    return tensor_from_image(tensor_adaptive_average(image, counts), input, axes);
}

tensor_t *tensor_avg_pool1d(const tensor_t *input, tensor_dims kernel_size) {
    return TENSOR_CALL(tensor_avg_pool_input(1, input, &kernel_size, NULL));
}

tensor_t *tensor_avg_pool1d_with(const tensor_t *input, tensor_dims kernel_size,
                                 const tensor_avg_pool_options *options) {
    return TENSOR_CALL(tensor_avg_pool_input(1, input, &kernel_size, options));
}

tensor_t *tensor_adaptive_avg_pool1d(const tensor_t *input, tensor_dims output_size) {
    return TENSOR_CALL(tensor_adaptive_avg_pool_input(1, input, &output_size));
}

tensor_t *tensor_avg_pool2d(const tensor_t *input, tensor_dims kernel_size) {
    return TENSOR_CALL(tensor_avg_pool_input(2, input, &kernel_size, NULL));
}

tensor_t *tensor_avg_pool2d_with(const tensor_t *input, tensor_dims kernel_size,
                                 const tensor_avg_pool_options *options) {
    return TENSOR_CALL(tensor_avg_pool_input(2, input, &kernel_size, options));
}

tensor_t *tensor_adaptive_avg_pool2d(const tensor_t *input, tensor_dims output_size) {
    return TENSOR_CALL(tensor_adaptive_avg_pool_input(2, input, &output_size));
}

tensor_t *tensor_avg_pool2d_out(tensor_t *out, const tensor_t *input, tensor_dims kernel_size) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_avg_pool2d(input, kernel_size)));
}

tensor_t *tensor_avg_pool2d_with_out(tensor_t *out, const tensor_t *input, tensor_dims kernel_size,
                                     const tensor_avg_pool_options *options) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_avg_pool2d_with(input, kernel_size, options)));
}
