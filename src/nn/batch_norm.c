/* The BatchNorm1d layer. */
#include "nn/api/layers.h"
#include "nn/module.h"
#include "ops/api/arithmetic.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/layers.h"

typedef struct {
    double momentum, eps;
} tensor_batch_norm_settings;

static bool tensor_check_batch_norm1d_input(const tensor_t *input, const tensor_t *running_mean) {
    if (tensor_dim(input) != 2 && tensor_dim(input) != 3)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "the input is %s, but must be [batch, features] or [batch, features, length]",
                             tensor_shape_text(input));
    /* As in PyTorch, a float32 layer takes 16-bit input too. */
    if ((tensor_dtype_of(input) & TENSOR_HALVES) && tensor_dtype_of(running_mean) == TENSOR_FLOAT32)
        return true;
    return tensor_check_layer_dtype(input, "the input", running_mean);
}

static tensor_t *tensor_batch_norm1d_forward(tensor_module *self, const tensor_t *input, void *user) {
    const tensor_batch_norm_settings *settings = (const tensor_batch_norm_settings *)user;
    bool training = tensor_module_is_training(self);
    tensor_t *running_mean = tensor_module_get(self, "running_mean");
    if (!TENSOR_LAYER_CHECK(tensor_check_batch_norm1d_input(input, running_mean))) return NULL;
    tensor_t *output = tensor_batch_norm(input, running_mean, tensor_module_get(self, "running_var"),
                                         tensor_module_get(self, "weight"), tensor_module_get(self, "bias"),
                                         training, settings->momentum, settings->eps);
    if (!output || !training) return output;
    return tensor_add_(tensor_module_get(self, "num_batches_tracked"), tensor_scalar_int(1)) ? output : NULL;
}

static tensor_module *tensor_make_batch_norm1d(int64_t features, const tensor_batch_norm_options *options) {
    tensor_batch_norm_settings settings = {0.1, 1e-5};
    if (options && options->momentum.given) settings.momentum = options->momentum.value;
    if (options && options->eps != 0) settings.eps = options->eps;
    if (!TENSOR_REQUIRE(settings.eps > 0, TENSOR_ERROR_ARGUMENT, "eps must be positive, not %g",
                        settings.eps))
        return NULL;

    bool affine = !options || !options->no_affine;
    tensor_dims shape = TENSOR_DIMS(features);
    tensor_module *m =
        tensor_layer_new("BatchNorm1d", tensor_batch_norm1d_forward, &settings, sizeof settings);
    bool is_built =
        tensor_module_register_parameter(m, "weight",
                                         affine ? tensor_ones(shape, TENSOR_DEFAULT) : TENSOR_NONE) &&
        tensor_module_register_parameter(m, "bias",
                                         affine ? tensor_zeros(shape, TENSOR_DEFAULT) : TENSOR_NONE) &&
        tensor_module_register_buffer(m, "running_mean", tensor_zeros(shape, TENSOR_DEFAULT), true) &&
        tensor_module_register_buffer(m, "running_var", tensor_ones(shape, TENSOR_DEFAULT), true) &&
        tensor_module_register_buffer(m, "num_batches_tracked", tensor_zeros(TENSOR_NO_DIMS, TENSOR_INT64),
                                      true);
    return is_built ? m : NULL;
}

tensor_module *tensor_nn_batch_norm1d(int64_t features, const tensor_batch_norm_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_batch_norm1d(features, options));
}
