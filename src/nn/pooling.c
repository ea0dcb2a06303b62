/* The layers that pool, resize, fold and unfold. */
#include "nn/api/convolution.h"
#include "nn/module.h"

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
    return tensor_layer_new(axes == 1 ? "MaxPool1d" : "MaxPool2d", tensor_max_pool_layer_forward, &layer,
                            sizeof layer);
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
    return tensor_layer_new(axes == 1 ? "AvgPool1d" : "AvgPool2d", tensor_avg_pool_layer_forward, &layer,
                            sizeof layer);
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
    return tensor_layer_new(type_name, tensor_adaptive_pool_layer_forward, &layer, sizeof layer);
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

tensor_module *tensor_nn_upsample(const tensor_interpolate_options *options) {
    return TENSOR_CALL_AS(
        tensor_module, tensor_layer_new("Upsample", tensor_upsample_layer_forward, options, sizeof *options));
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
    return tensor_layer_new(type_name, forward, &layer, sizeof layer);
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
