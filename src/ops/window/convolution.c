/* The public convolutions: their checks, and what their options come to. */
#include "ops/api/convolution.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/index/operands.h"
#include "ops/window/convolve.h"

/* The user's operands, and the first two as images. */
typedef struct {
    int axes;
    const tensor_t *input, *weight, *bias;
    const tensor_t *image, *kernels;
} tensor_conv_call;

static bool tensor_open_conv_call(tensor_conv_call *call, bool transposed) {
    call->input = tensor_lowered(call->input);
    call->weight = tensor_lowered(call->weight);
    call->bias = tensor_lowered(call->bias);
    const tensor_t *input = call->input, *weight = call->weight, *bias = call->bias;
    if (!tensor_all_valid(TENSOR_LIST(input, weight)) ||
        (bias != TENSOR_NONE && !tensor_all_valid(TENSOR_LIST(input, bias))) ||
        !tensor_check_dtype_in(tensor_dtype_of(weight), TENSOR_NUMBERS, "the weight") ||
        !tensor_check_same_dtype(input, "the input", weight, "the weight") ||
        (bias != TENSOR_NONE && !tensor_check_same_dtype(bias, "the bias", weight, "the weight")))
        return false;
    if (tensor_dim(weight) != call->axes + 2 || tensor_numel(weight) == 0)
        return TENSOR_REFUSE(
            TENSOR_ERROR_SHAPE, "the weight is %s, but must be [%s / groups, %s] and not empty",
            tensor_shape_text(weight), transposed ? "in_channels, out_channels" : "out_channels, in_channels",
            call->axes == 1 ? "length" : "height, width");
    call->image = tensor_as_image(input, call->axes);
    call->kernels = call->axes == 1 ? tensor_unsqueeze(weight, 2) : weight;
    return call->image && call->kernels;
}

static tensor_dims tensor_kernel_size_of(const tensor_t *weight) {
    tensor_dims size = tensor_shape(weight);
    tensor_dims_remove(&size, 0);
    tensor_dims_remove(&size, 0);
    return size;
}

/* Fills in all but the windows. */
static bool tensor_match_channels(tensor_convolution *conv, const tensor_conv_call *call, int64_t groups,
                                  bool transposed) {
    conv->groups = groups == 0 ? 1 : groups;
    conv->samples = tensor_size(call->image, 0);
    conv->outputs = tensor_size(call->weight, 0);
    if (conv->groups < 0 || conv->outputs % conv->groups != 0)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "cannot divide axis 0 of the weight %s into %" PRId64 " groups",
                             tensor_shape_text(call->weight), conv->groups);
    conv->inputs = tensor_size(call->weight, 1) * conv->groups;
    conv->sought = transposed ? TENSOR_CONV_INPUT : TENSOR_CONV_OUTPUT;
    conv->channels_last = call->axes == 2 && (tensor_suggests_channels_last(call->image) ||
                                              tensor_suggests_channels_last(call->weight));
    int64_t taken = transposed ? conv->outputs : conv->inputs,
            given = transposed ? conv->inputs : conv->outputs;
    if (tensor_size(call->image, 1) != taken)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "the input %s has %" PRId64
                             " channels, on axis %d, but the weight %s takes %" PRId64 "%s",
                             tensor_shape_text(call->input), tensor_size(call->image, 1),
                             tensor_dim(call->input) - call->axes - 1, tensor_shape_text(call->weight), taken,
                             tensor_size(call->input, -1) == taken
                                 ? ": if the channels are last, move them with tensor_movedim"
                                 : "");
    return call->bias == TENSOR_NONE ||
           TENSOR_REQUIRE(tensor_dim(call->bias) == 1 && tensor_numel(call->bias) == given,
                          TENSOR_ERROR_SHAPE,
                          "the bias is %s, but must be [%" PRId64 "], one for each output channel",
                          tensor_shape_text(call->bias), given);
}

/* An even kernel needs one more element of padding after the input than before it. */
static void tensor_keep_size(tensor_window_axis *axis, int64_t size) {
    axis->size = axis->count = size;
    axis->padding = (tensor_window_extent(axis) - 1) / 2;
}

/* Makes the padding part of the image. */
static tensor_t *tensor_pad_for_windows(const tensor_t *image, tensor_windows *windows,
                                        const tensor_conv_options *options) {
    tensor_window_axis *axes[] = {&windows->columns, &windows->rows};
    tensor_dims pad = TENSOR_NO_DIMS;
    for (int i = 0; i < 2; i++) {
        int64_t both = options->same_padding ? tensor_window_extent(axes[i]) - 1 : 2 * axes[i]->padding;
        pad.at[pad.count++] = axes[i]->padding;
        pad.at[pad.count++] = both - axes[i]->padding;
        axes[i]->size += both;
        axes[i]->padding = 0;
    }
    return tensor_pad(image, pad, options->padding_mode, 0);
}

static tensor_t *tensor_convolve_forward(int axes, const tensor_t *input, const tensor_t *weight,
                                         const tensor_t *bias, const tensor_conv_options *options) {
    static const tensor_conv_options defaults = TENSOR_ZEROED;
    if (!options) options = &defaults;
    tensor_conv_call call = {axes, input, weight, bias, NULL, NULL};
    tensor_convolution conv = TENSOR_ZEROED;
    if (!tensor_open_conv_call(&call, false) || !tensor_match_channels(&conv, &call, options->groups, false))
        return NULL;
    tensor_dims kernel = tensor_kernel_size_of(weight);
    tensor_windows *windows = &conv.windows;
    if (!tensor_read_conv_windows(windows, axes, &kernel, options)) return NULL;
    int64_t rows = tensor_size(call.image, 2), columns = tensor_size(call.image, 3);
    if (options->same_padding) {
        tensor_keep_size(&windows->rows, rows);
        tensor_keep_size(&windows->columns, columns);
    } else if (!tensor_count_windows(windows, axes, rows, columns, false)) {
        return NULL;
    }
    if (options->padding_mode != TENSOR_PAD_CONSTANT)
        call.image = tensor_pad_for_windows(call.image, windows, options);
    if (!call.image) return NULL;
    return tensor_from_image(tensor_convolve(&conv, call.image, call.kernels, TENSOR_NONE, call.bias), input,
                             axes);
}

/* Finds the size of the input whose convolution has `count` windows. */
static bool tensor_size_for_windows(tensor_window_axis *axis, int64_t count, int64_t output_padding) {
    if (output_padding >= tensor_greater(axis->stride, axis->dilation))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "the output's padding is %" PRId64
                             ", but must be less than the stride or the dilation",
                             output_padding);
    axis->count = count;
    axis->size = count - 1;
    if (!tensor_magnify(&axis->size, axis->stride) ||
        !tensor_lengthen(&axis->size, tensor_window_extent(axis) + output_padding))
        return false;
    axis->size -= 2 * axis->padding;
    return TENSOR_REQUIRE(axis->size > 0, TENSOR_ERROR_SHAPE,
                          "padding of %" PRId64 " leaves a result of size %" PRId64 ": give less",
                          axis->padding, axis->size);
}

static tensor_t *tensor_convolve_transposed(int axes, const tensor_t *input, const tensor_t *weight,
                                            const tensor_t *bias,
                                            const tensor_conv_transpose_options *options) {
    static const tensor_conv_transpose_options defaults = TENSOR_ZEROED;
    if (!options) options = &defaults;
    tensor_conv_call call = {axes, input, weight, bias, NULL, NULL};
    tensor_convolution conv = TENSOR_ZEROED;
    if (!tensor_open_conv_call(&call, true) || !tensor_match_channels(&conv, &call, options->groups, true))
        return NULL;
    tensor_dims kernel = tensor_kernel_size_of(weight);
    int64_t below, beside;
    if (!tensor_read_windows(&conv.windows, axes, &kernel, &options->stride, &options->padding,
                             &options->dilation) ||
        !tensor_read_setting(&options->output_padding, axes, "the output's padding", 0, &below, &beside) ||
        !tensor_size_for_windows(&conv.windows.rows, tensor_size(call.image, 2), below) ||
        !tensor_size_for_windows(&conv.windows.columns, tensor_size(call.image, 3), beside))
        return NULL;
    return tensor_from_image(tensor_convolve(&conv, TENSOR_NONE, call.kernels, call.image, call.bias), input,
                             axes);
}

tensor_t *tensor_conv1d(const tensor_t *input, const tensor_t *weight, const tensor_t *bias) {
    return TENSOR_CALL(tensor_convolve_forward(1, input, weight, bias, NULL));
}

tensor_t *tensor_conv1d_with(const tensor_t *input, const tensor_t *weight, const tensor_t *bias,
                             const tensor_conv_options *options) {
    return TENSOR_CALL(tensor_convolve_forward(1, input, weight, bias, options));
}

tensor_t *tensor_conv2d(const tensor_t *input, const tensor_t *weight, const tensor_t *bias) {
    return TENSOR_CALL(tensor_convolve_forward(2, input, weight, bias, NULL));
}

tensor_t *tensor_conv2d_with(const tensor_t *input, const tensor_t *weight, const tensor_t *bias,
                             const tensor_conv_options *options) {
    return TENSOR_CALL(tensor_convolve_forward(2, input, weight, bias, options));
}

tensor_t *tensor_conv_transpose1d(const tensor_t *input, const tensor_t *weight, const tensor_t *bias) {
    return TENSOR_CALL(tensor_convolve_transposed(1, input, weight, bias, NULL));
}

tensor_t *tensor_conv_transpose1d_with(const tensor_t *input, const tensor_t *weight, const tensor_t *bias,
                                       const tensor_conv_transpose_options *options) {
    return TENSOR_CALL(tensor_convolve_transposed(1, input, weight, bias, options));
}

tensor_t *tensor_conv_transpose2d(const tensor_t *input, const tensor_t *weight, const tensor_t *bias) {
    return TENSOR_CALL(tensor_convolve_transposed(2, input, weight, bias, NULL));
}

tensor_t *tensor_conv_transpose2d_with(const tensor_t *input, const tensor_t *weight, const tensor_t *bias,
                                       const tensor_conv_transpose_options *options) {
    return TENSOR_CALL(tensor_convolve_transposed(2, input, weight, bias, options));
}
