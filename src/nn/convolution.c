/* The convolution layers. */
#include "nn/api/convolution.h"
#include "nn/module.h"
#include "ops/window/geometry.h"

/* `shape` has the weight's two counts of channels, of which the second is still to be divided into groups. */
static tensor_module *tensor_add_conv_parameters(tensor_module *m, tensor_dims shape, tensor_dims kernel,
                                                 int axes, int64_t groups, int64_t biases) {
    if (groups == 0) groups = 1;
    if (!tensor_spread_setting(&kernel, axes, "the kernel's size", 1, TENSOR_MAX_WINDOW_SETTING) ||
        !TENSOR_REQUIRE(shape.at[0] > 0 && shape.at[1] > 0, TENSOR_ERROR_ARGUMENT,
                        "the counts of channels must be positive") ||
        !TENSOR_REQUIRE(groups > 0 && shape.at[0] % groups == 0 && shape.at[1] % groups == 0,
                        TENSOR_ERROR_ARGUMENT,
                        "cannot divide both %" PRId64 " and %" PRId64 " channels into %" PRId64 " groups",
                        shape.at[0], shape.at[1], groups))
        return NULL;
    shape.at[1] /= groups;
    for (int axis = 0; axis < axes; axis++)
        shape.at[shape.count++] = kernel.at[axis];
    if (!tensor_check_shape(&shape)) return NULL;
    int64_t fan_in = tensor_dims_product(&shape) / shape.at[0];
    bool is_built = tensor_add_uniform_parameter(m, "weight", shape, fan_in) &&
                    (biases > 0 ? tensor_add_uniform_parameter(m, "bias", TENSOR_DIMS(biases), fan_in)
                                : tensor_module_register_parameter(m, "bias", TENSOR_NONE));
    return is_built ? m : NULL;
}

/* No sizes, if all are the usual one. */
static tensor_dims tensor_unusual_sizes(tensor_dims sizes, int64_t usual) {
    for (int axis = 0; axis < sizes.count && axis < TENSOR_MAX_DIMS; axis++)
        if (sizes.at[axis] != usual) return sizes;
    return TENSOR_NO_DIMS;
}

static tensor_module *tensor_describe_conv(tensor_module *m, int axes, int64_t in_channels,
                                           int64_t out_channels, const tensor_dims *kernel,
                                           const tensor_conv_options *options, tensor_dims output_padding) {
    static const char *const modes[] = {"zeros", "reflect", "replicate", "circular"};
    m = tensor_describe(m, "%" PRId64 ", %" PRId64, in_channels, out_channels);
    m = tensor_describe_sizes(m, "kernel_size", *kernel, axes);
    m = tensor_describe_sizes(m, "stride", options->stride.count ? options->stride : TENSOR_DIMS(1), axes);
    m = options->same_padding
            ? tensor_describe(m, "padding=same")
            : tensor_describe_sizes(m, "padding", tensor_unusual_sizes(options->padding, 0), axes);
    m = tensor_describe_sizes(m, "dilation", tensor_unusual_sizes(options->dilation, 1), axes);
    m = tensor_describe_sizes(m, "output_padding", tensor_unusual_sizes(output_padding, 0), axes);
    if (options->groups > 1) m = tensor_describe(m, "groups=%" PRId64, options->groups);
    if (options->no_bias) m = tensor_describe(m, "bias=False");
    size_t mode = (size_t)options->padding_mode;
    return mode > 0 && mode < TENSOR_COUNT_OF(modes) ? tensor_describe(m, "padding_mode=%s", modes[mode]) : m;
}

static tensor_t *tensor_conv_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    const tensor_t *weight = tensor_module_get(self, "weight");
    if (!TENSOR_LAYER_CHECK(tensor_check_layer_dtype(input, "the input", weight))) return NULL;
    return (tensor_dim(weight) == 3 ? tensor_conv1d_with : tensor_conv2d_with)(
        input, weight, tensor_module_get(self, "bias"), (const tensor_conv_options *)user);
}

static tensor_module *tensor_make_conv(int axes, int64_t in_channels, int64_t out_channels,
                                       const tensor_dims *kernel, const tensor_conv_options *options) {
    tensor_conv_options given = TENSOR_ZEROED;
    if (options) given = *options;
    tensor_windows windows;
    if (!tensor_read_conv_windows(&windows, axes, kernel, &given)) return NULL;
    tensor_module *m =
        tensor_layer_new(axes == 1 ? "Conv1d" : "Conv2d", tensor_conv_layer_forward, &given, sizeof given);
    m = tensor_describe_conv(m, axes, in_channels, out_channels, kernel, &given, TENSOR_NO_DIMS);
    return tensor_add_conv_parameters(m, TENSOR_DIMS(out_channels, in_channels), *kernel, axes, given.groups,
                                      given.no_bias ? 0 : out_channels);
}

static tensor_t *tensor_conv_transpose_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    const tensor_t *weight = tensor_module_get(self, "weight");
    if (!TENSOR_LAYER_CHECK(tensor_check_layer_dtype(input, "the input", weight))) return NULL;
    return (tensor_dim(weight) == 3 ? tensor_conv_transpose1d_with : tensor_conv_transpose2d_with)(
        input, weight, tensor_module_get(self, "bias"), (const tensor_conv_transpose_options *)user);
}

static tensor_module *tensor_make_conv_transpose(int axes, int64_t in_channels, int64_t out_channels,
                                                 const tensor_dims *kernel,
                                                 const tensor_conv_transpose_options *options) {
    tensor_conv_transpose_options given = TENSOR_ZEROED;
    if (options) given = *options;
    tensor_windows windows;
    if (!tensor_read_windows(&windows, axes, kernel, &given.stride, &given.padding, &given.dilation) ||
        !tensor_check_dims(&given.output_padding))
        return NULL;
    tensor_module *m = tensor_layer_new(axes == 1 ? "ConvTranspose1d" : "ConvTranspose2d",
                                        tensor_conv_transpose_layer_forward, &given, sizeof given);
    tensor_conv_options common = {given.stride, given.padding,       given.dilation, given.groups,
                                  false,        TENSOR_PAD_CONSTANT, given.no_bias};
    m = tensor_describe_conv(m, axes, in_channels, out_channels, kernel, &common, given.output_padding);
    return tensor_add_conv_parameters(m, TENSOR_DIMS(in_channels, out_channels), *kernel, axes, given.groups,
                                      given.no_bias ? 0 : out_channels);
}

tensor_module *tensor_nn_conv1d(int64_t in_channels, int64_t out_channels, tensor_dims kernel_size,
                                const tensor_conv_options *options) {
    return TENSOR_CALL_AS(tensor_module,
                          tensor_make_conv(1, in_channels, out_channels, &kernel_size, options));
}

tensor_module *tensor_nn_conv2d(int64_t in_channels, int64_t out_channels, tensor_dims kernel_size,
                                const tensor_conv_options *options) {
    return TENSOR_CALL_AS(tensor_module,
                          tensor_make_conv(2, in_channels, out_channels, &kernel_size, options));
}

tensor_module *tensor_nn_conv_transpose1d(int64_t in_channels, int64_t out_channels, tensor_dims kernel_size,
                                          const tensor_conv_transpose_options *options) {
    return TENSOR_CALL_AS(tensor_module,
                          tensor_make_conv_transpose(1, in_channels, out_channels, &kernel_size, options));
}

tensor_module *tensor_nn_conv_transpose2d(int64_t in_channels, int64_t out_channels, tensor_dims kernel_size,
                                          const tensor_conv_transpose_options *options) {
    return TENSOR_CALL_AS(tensor_module,
                          tensor_make_conv_transpose(2, in_channels, out_channels, &kernel_size, options));
}
