/* The layers that pool, resize, fold and unfold. */
#include "nn/api/convolution.h"
#include "nn/module.h"

static tensor_module *tensor_describe_pool(tensor_module *m, tensor_dims kernel_size, tensor_dims stride,
                                           tensor_dims padding) {
    m = tensor_describe_sizes(m, "kernel_size", kernel_size, 0);
    m = tensor_describe_sizes(m, "stride", stride.count ? stride : kernel_size, 0);
    return tensor_describe_sizes(m, "padding", padding.count ? padding : TENSOR_DIMS(0), 0);
}

typedef struct {
    int axes;
    tensor_dims kernel_size;
    tensor_max_pool_options options;
} tensor_max_pool_layer;

static tensor_t *tensor_max_pool_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const tensor_max_pool_layer *layer = (const tensor_max_pool_layer *)user;
    return (layer->axes == 1 ? tensor_max_pool1d_with : tensor_max_pool2d_with)(input, layer->kernel_size,
                                                                                &layer->options);
}

static tensor_module *tensor_make_max_pool(int axes, tensor_dims kernel_size,
                                           const tensor_max_pool_options *options) {
    tensor_max_pool_layer layer = TENSOR_ZEROED;
    layer.axes = axes;
    layer.kernel_size = kernel_size;
    if (options) layer.options = *options;
    tensor_module *m = tensor_layer_new(axes == 1 ? "MaxPool1d" : "MaxPool2d", tensor_max_pool_layer_forward,
                                        &layer, sizeof layer);
    m = tensor_describe_pool(m, kernel_size, layer.options.stride, layer.options.padding);
    m = tensor_describe_sizes(m, "dilation",
                              layer.options.dilation.count ? layer.options.dilation : TENSOR_DIMS(1), 0);
    return tensor_describe(m, "ceil_mode=%s", tensor_bool_repr(layer.options.ceil_mode));
}

tensor_module *tensor_nn_max_pool1d(tensor_dims kernel_size, const tensor_max_pool_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_max_pool(1, kernel_size, options));
}

tensor_module *tensor_nn_max_pool2d(tensor_dims kernel_size, const tensor_max_pool_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_max_pool(2, kernel_size, options));
}

typedef struct {
    int axes;
    tensor_dims kernel_size;
    tensor_avg_pool_options options;
} tensor_avg_pool_layer;

static tensor_t *tensor_avg_pool_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const tensor_avg_pool_layer *layer = (const tensor_avg_pool_layer *)user;
    return (layer->axes == 1 ? tensor_avg_pool1d_with : tensor_avg_pool2d_with)(input, layer->kernel_size,
                                                                                &layer->options);
}

static tensor_module *tensor_make_avg_pool(int axes, tensor_dims kernel_size,
                                           const tensor_avg_pool_options *options) {
    tensor_avg_pool_layer layer = TENSOR_ZEROED;
    layer.axes = axes;
    layer.kernel_size = kernel_size;
    if (options) layer.options = *options;
    tensor_module *m = tensor_layer_new(axes == 1 ? "AvgPool1d" : "AvgPool2d", tensor_avg_pool_layer_forward,
                                        &layer, sizeof layer);
    return tensor_describe_pool(m, kernel_size, layer.options.stride, layer.options.padding);
}

tensor_module *tensor_nn_avg_pool1d(tensor_dims kernel_size, const tensor_avg_pool_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_avg_pool(1, kernel_size, options));
}

tensor_module *tensor_nn_avg_pool2d(tensor_dims kernel_size, const tensor_avg_pool_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_avg_pool(2, kernel_size, options));
}

typedef tensor_t *tensor_adaptive_pool_fn(const tensor_t *input, tensor_dims output_size);

typedef struct {
    tensor_adaptive_pool_fn *function;
    tensor_dims output_size;
} tensor_adaptive_pool_layer;

static tensor_t *tensor_adaptive_pool_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const tensor_adaptive_pool_layer *layer = (const tensor_adaptive_pool_layer *)user;
    return layer->function(input, layer->output_size);
}

static tensor_module *tensor_make_adaptive_pool(const char *type_name, tensor_adaptive_pool_fn *function,
                                                tensor_dims output_size) {
    tensor_adaptive_pool_layer layer = {function, output_size};
    tensor_module *m = tensor_layer_new(type_name, tensor_adaptive_pool_layer_forward, &layer, sizeof layer);
    return tensor_describe_sizes(m, "output_size", output_size, 0);
}

tensor_module *tensor_nn_adaptive_avg_pool1d(tensor_dims output_size) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_adaptive_pool("AdaptiveAvgPool1d",
                                                                   tensor_adaptive_avg_pool1d, output_size));
}

tensor_module *tensor_nn_adaptive_avg_pool2d(tensor_dims output_size) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_adaptive_pool("AdaptiveAvgPool2d",
                                                                   tensor_adaptive_avg_pool2d, output_size));
}

tensor_module *tensor_nn_adaptive_max_pool1d(tensor_dims output_size) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_adaptive_pool("AdaptiveMaxPool1d",
                                                                   tensor_adaptive_max_pool1d, output_size));
}

tensor_module *tensor_nn_adaptive_max_pool2d(tensor_dims output_size) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_adaptive_pool("AdaptiveMaxPool2d",
                                                                   tensor_adaptive_max_pool2d, output_size));
}

static tensor_t *tensor_upsample_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    return tensor_interpolate(input, (const tensor_interpolate_options *)user);
}

static tensor_module *tensor_make_upsample(const tensor_interpolate_options *options) {
    static const char *const modes[] = {"nearest",   "nearest-exact", "linear", "bilinear",
                                        "trilinear", "bicubic",       "area"};
    tensor_module *m = tensor_layer_new("Upsample", tensor_upsample_layer_forward, options, sizeof *options);
    if (!options) return m;
    const double *factors = options->scale_factor;
    if (factors[1] != 0)
        m = tensor_describe(m, "scale_factor=(%s, %s%s%s)", tensor_float_repr(factors[0]),
                            tensor_float_repr(factors[1]), factors[2] != 0 ? ", " : "",
                            factors[2] != 0 ? tensor_float_repr(factors[2]) : "");
    else if (factors[0] != 0)
        m = tensor_describe_float(m, "scale_factor", factors[0]);
    m = tensor_describe_sizes(m, "size", options->size, 0);
    size_t mode = (size_t)options->mode;
    return mode < TENSOR_COUNT_OF(modes) ? tensor_describe(m, "mode='%s'", modes[mode]) : m;
}

tensor_module *tensor_nn_upsample(const tensor_interpolate_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_upsample(options));
}

typedef struct {
    tensor_dims output_size, kernel_size;
    tensor_fold_options options;
} tensor_fold_layer;

static tensor_t *tensor_unfold_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const tensor_fold_layer *layer = (const tensor_fold_layer *)user;
    return tensor_unfold_patches_with(input, layer->kernel_size, &layer->options);
}

static tensor_t *tensor_fold_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const tensor_fold_layer *layer = (const tensor_fold_layer *)user;
    return tensor_fold_with(input, layer->output_size, layer->kernel_size, &layer->options);
}

static tensor_module *tensor_make_fold(const char *type_name, tensor_forward_fn *forward,
                                       tensor_dims output_size, tensor_dims kernel_size,
                                       const tensor_fold_options *options) {
    tensor_fold_layer layer = TENSOR_ZEROED;
    layer.output_size = output_size;
    layer.kernel_size = kernel_size;
    if (options) layer.options = *options;
    tensor_module *m = tensor_layer_new(type_name, forward, &layer, sizeof layer);
    m = tensor_describe_sizes(m, "output_size", output_size, 0);
    m = tensor_describe_sizes(m, "kernel_size", kernel_size, 0);
    m = tensor_describe_sizes(m, "dilation", layer.options.dilation, 0);
    m = tensor_describe_sizes(m, "padding", layer.options.padding, 0);
    return tensor_describe_sizes(m, "stride", layer.options.stride, 0);
}

tensor_module *tensor_nn_unfold(tensor_dims kernel_size, const tensor_fold_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_fold("Unfold", tensor_unfold_layer_forward,
                                                          TENSOR_NO_DIMS, kernel_size, options));
}

tensor_module *tensor_nn_fold(tensor_dims output_size, tensor_dims kernel_size,
                              const tensor_fold_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_fold("Fold", tensor_fold_layer_forward, output_size,
                                                          kernel_size, options));
}
