/* The layers that apply one function: activations and changes of shape. */
#include "nn/api/activations.h"
#include "nn/api/layers.h"
#include "nn/module.h"
#include "ops/api/creation.h"
#include "ops/api/maths.h"
#include "ops/api/rearrange.h"
#include "ops/api/scans.h"
#include "ops/api/views.h"

/* ---- Without settings ---- */

typedef struct {
    tensor_t *(*function)(const tensor_t *t);
} tensor_plain_layer;

static tensor_t *tensor_plain_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const tensor_plain_layer *layer = (const tensor_plain_layer *)user;
    return layer->function(input);
}

static tensor_module *tensor_plain_layer_new(const char *type_name,
                                             tensor_t *(*function)(const tensor_t *t)) {
    tensor_plain_layer layer = {function};
    return tensor_layer_new(type_name, tensor_plain_layer_forward, &layer, sizeof layer);
}

tensor_module *tensor_nn_relu(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("ReLU", tensor_relu));
}

tensor_module *tensor_nn_relu6(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("ReLU6", tensor_relu6));
}

tensor_module *tensor_nn_selu(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("SELU", tensor_selu));
}

tensor_module *tensor_nn_silu(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("SiLU", tensor_silu));
}

tensor_module *tensor_nn_mish(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("Mish", tensor_mish));
}

tensor_module *tensor_nn_sigmoid(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("Sigmoid", tensor_sigmoid));
}

tensor_module *tensor_nn_tanh(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("Tanh", tensor_tanh));
}

tensor_module *tensor_nn_log_sigmoid(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("LogSigmoid", tensor_logsigmoid));
}

tensor_module *tensor_nn_softsign(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("Softsign", tensor_softsign));
}

tensor_module *tensor_nn_hardsigmoid(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("Hardsigmoid", tensor_hardsigmoid));
}

tensor_module *tensor_nn_hardswish(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("Hardswish", tensor_hardswish));
}

tensor_module *tensor_nn_tanhshrink(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("Tanhshrink", tensor_tanhshrink));
}

tensor_module *tensor_nn_identity(void) {
    return TENSOR_CALL_AS(tensor_module, tensor_plain_layer_new("Identity", tensor_same));
}

/* ---- With one number ---- */

typedef struct {
    tensor_t *(*function)(const tensor_t *t, double number);
    double number;
} tensor_number_layer;

static tensor_t *tensor_number_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const tensor_number_layer *layer = (const tensor_number_layer *)user;
    return layer->function(input, layer->number);
}

static tensor_module *tensor_number_layer_new(const char *type_name, const char *setting,
                                              tensor_t *(*function)(const tensor_t *t, double number),
                                              double number) {
    tensor_number_layer layer = {function, number};
    tensor_module *m = tensor_layer_new(type_name, tensor_number_layer_forward, &layer, sizeof layer);
    return tensor_describe_float(m, setting, number);
}

tensor_module *tensor_nn_leaky_relu(double negative_slope) {
    return TENSOR_CALL_AS(tensor_module, tensor_number_layer_new("LeakyReLU", "negative_slope",
                                                                 tensor_leaky_relu, negative_slope));
}

tensor_module *tensor_nn_elu(double alpha) {
    return TENSOR_CALL_AS(tensor_module, tensor_number_layer_new("ELU", "alpha", tensor_elu, alpha));
}

tensor_module *tensor_nn_celu(double alpha) {
    return TENSOR_CALL_AS(tensor_module, tensor_number_layer_new("CELU", "alpha", tensor_celu, alpha));
}

tensor_module *tensor_nn_hardshrink(double lambd) {
    return TENSOR_CALL_AS(tensor_module,
                          tensor_number_layer_new("Hardshrink", "lambd", tensor_hardshrink, lambd));
}

tensor_module *tensor_nn_softshrink(double lambd) {
    return TENSOR_CALL_AS(tensor_module,
                          tensor_number_layer_new("Softshrink", "lambd", tensor_softshrink, lambd));
}

/* ---- Along an axis ---- */

typedef struct {
    tensor_t *(*function)(const tensor_t *t, int dim);
    int dim;
} tensor_axis_layer;

static tensor_t *tensor_axis_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const tensor_axis_layer *layer = (const tensor_axis_layer *)user;
    return layer->function(input, layer->dim);
}

static tensor_module *tensor_axis_layer_new(const char *type_name,
                                            tensor_t *(*function)(const tensor_t *t, int dim), int dim) {
    tensor_axis_layer layer = {function, dim};
    return tensor_describe(tensor_layer_new(type_name, tensor_axis_layer_forward, &layer, sizeof layer),
                           "dim=%d", dim);
}

tensor_module *tensor_nn_glu(int dim) {
    return TENSOR_CALL_AS(tensor_module, tensor_axis_layer_new("GLU", tensor_glu, dim));
}

tensor_module *tensor_nn_softmax(int dim) {
    return TENSOR_CALL_AS(tensor_module, tensor_axis_layer_new("Softmax", tensor_softmax, dim));
}

tensor_module *tensor_nn_softmin(int dim) {
    return TENSOR_CALL_AS(tensor_module, tensor_axis_layer_new("Softmin", tensor_softmin, dim));
}

tensor_module *tensor_nn_log_softmax(int dim) {
    return TENSOR_CALL_AS(tensor_module, tensor_axis_layer_new("LogSoftmax", tensor_log_softmax, dim));
}

/* ---- With settings of their own ---- */

static tensor_t *tensor_gelu_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    return tensor_gelu_with(input, (const tensor_gelu_options *)user);
}

tensor_module *tensor_nn_gelu(const tensor_gelu_options *options) {
    tensor_enter(__func__);
    tensor_module *m = tensor_layer_new("GELU", tensor_gelu_layer_forward, options, sizeof *options);
    const char *approximation = options && options->approximate_tanh ? "tanh" : "none";
    return (tensor_module *)tensor_leave(tensor_describe(m, "approximate='%s'", approximation));
}

static tensor_t *tensor_softplus_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    return tensor_softplus_with(input, (const tensor_softplus_options *)user);
}

tensor_module *tensor_nn_softplus(const tensor_softplus_options *options) {
    tensor_enter(__func__);
    tensor_module *m = tensor_layer_new("Softplus", tensor_softplus_layer_forward, options, sizeof *options);
    if (options && options->beta != 0) m = tensor_describe_float(m, "beta", options->beta);
    if (options && options->threshold.given)
        m = tensor_describe_float(m, "threshold", options->threshold.value);
    return (tensor_module *)tensor_leave(m);
}

static tensor_t *tensor_threshold_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const double *numbers = (const double *)user;
    return tensor_threshold(input, numbers[0], numbers[1]);
}

tensor_module *tensor_nn_threshold(double threshold, double value) {
    double numbers[2] = {threshold, value};
    tensor_enter(__func__);
    tensor_module *m = tensor_layer_new("Threshold", tensor_threshold_layer_forward, numbers, sizeof numbers);
    m = tensor_describe_float(m, "threshold", threshold);
    return (tensor_module *)tensor_leave(tensor_describe_float(m, "value", value));
}

static tensor_t *tensor_hardtanh_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const double *bounds = (const double *)user;
    return tensor_hardtanh(input, bounds[0], bounds[1]);
}

static tensor_module *tensor_make_hardtanh(double min_val, double max_val) {
    if (!TENSOR_REQUIRE(min_val < max_val, TENSOR_ERROR_ARGUMENT,
                        "min_val, %g, must be less than max_val, %g", min_val, max_val))
        return NULL;
    double bounds[2] = {min_val, max_val};
    tensor_module *m = tensor_layer_new("Hardtanh", tensor_hardtanh_layer_forward, bounds, sizeof bounds);
    return tensor_describe_float(tensor_describe_float(m, "min_val", min_val), "max_val", max_val);
}

tensor_module *tensor_nn_hardtanh(double min_val, double max_val) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_hardtanh(min_val, max_val));
}

static tensor_t *tensor_prelu_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)user;
    const tensor_t *weight = tensor_module_get(self, "weight");
    if (!TENSOR_LAYER_CHECK(tensor_check_layer_dtype(input, "the input", weight))) return NULL;
    return tensor_prelu(input, weight);
}

static tensor_module *tensor_make_prelu(int64_t count, double init) {
    tensor_module *m = tensor_layer_new("PReLU", tensor_prelu_layer_forward, NULL, 0);
    tensor_t *weight = tensor_full(TENSOR_DIMS(count), init, TENSOR_DEFAULT);
    if (!tensor_module_register_parameter(m, "weight", weight)) return NULL;
    return tensor_describe(m, "num_parameters=%" PRId64, count);
}

tensor_module *tensor_nn_prelu(int64_t num_parameters, double init) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_prelu(num_parameters, init));
}

/* ---- Changes of shape ---- */

static tensor_t *tensor_flatten_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const int *dims = (const int *)user;
    return tensor_flatten(input, dims[0], dims[1]);
}

tensor_module *tensor_nn_flatten(int start_dim, int end_dim) {
    int dims[2] = {start_dim, end_dim};
    tensor_enter(__func__);
    tensor_module *m = tensor_layer_new("Flatten", tensor_flatten_layer_forward, dims, sizeof dims);
    return (tensor_module *)tensor_leave(tensor_describe(m, "start_dim=%d, end_dim=%d", start_dim, end_dim));
}

typedef struct {
    int dim;
    tensor_dims sizes;
} tensor_unflatten_layer;

static tensor_t *tensor_unflatten_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    const tensor_unflatten_layer *layer = (const tensor_unflatten_layer *)user;
    return tensor_unflatten(input, layer->dim, layer->sizes);
}

tensor_module *tensor_nn_unflatten(int dim, tensor_dims unflattened_size) {
    tensor_unflatten_layer layer = {dim, unflattened_size};
    tensor_enter(__func__);
    tensor_module *m = tensor_layer_new("Unflatten", tensor_unflatten_layer_forward, &layer, sizeof layer);
    m = tensor_describe(m, "dim=%d", dim);
    return (tensor_module *)tensor_leave(tensor_describe_sizes(m, "unflattened_size", unflattened_size, 1));
}

static tensor_t *tensor_pixel_shuffle_layer_forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    return tensor_pixel_shuffle(input, *(const int64_t *)user);
}

tensor_module *tensor_nn_pixel_shuffle(int64_t upscale_factor) {
    tensor_enter(__func__);
    tensor_module *m = tensor_layer_new("PixelShuffle", tensor_pixel_shuffle_layer_forward, &upscale_factor,
                                        sizeof upscale_factor);
    return (tensor_module *)tensor_leave(tensor_describe(m, "upscale_factor=%" PRId64, upscale_factor));
}

static tensor_t *tensor_pixel_unshuffle_layer_forward(tensor_module *self, const tensor_t *input,
                                                      void *user) {
    (void)self;
    return tensor_pixel_unshuffle(input, *(const int64_t *)user);
}

tensor_module *tensor_nn_pixel_unshuffle(int64_t downscale_factor) {
    tensor_enter(__func__);
    tensor_module *m = tensor_layer_new("PixelUnshuffle", tensor_pixel_unshuffle_layer_forward,
                                        &downscale_factor, sizeof downscale_factor);
    return (tensor_module *)tensor_leave(tensor_describe(m, "downscale_factor=%" PRId64, downscale_factor));
}
