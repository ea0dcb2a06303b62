/* LayerNorm, RMSNorm and GroupNorm, and what every normalisation layer has. */
#include "nn/norms.h"
#include "io/text.h"
#include "ops/api/norms.h"

#define TENSOR_NORM_EPS 1e-5

tensor_norm_settings tensor_norm_settings_of(tensor_dims shape, double eps, bool affine, bool bias) {
    tensor_norm_settings settings = TENSOR_ZEROED;
    settings.shape = shape;
    settings.eps = eps != 0 ? eps : TENSOR_NORM_EPS;
    settings.affine = affine;
    settings.bias = affine && bias;
    return settings;
}

static tensor_module *tensor_make_scaling_norm(const char *type_name, tensor_forward_fn *forward,
                                               const tensor_norm_settings *settings) {
    tensor_module *m = tensor_layer_new(type_name, forward, settings, sizeof *settings);
    tensor_t *weight = tensor_full_if(settings->affine, settings->shape, 1, TENSOR_DEFAULT);
    return tensor_check_shape(&settings->shape) && tensor_module_register_parameter(m, "weight", weight)
               ? m
               : NULL;
}

static bool tensor_check_norm_eps(double eps) {
    return TENSOR_REQUIRE(eps >= 0, TENSOR_ERROR_ARGUMENT, "eps must be positive, not %g", eps);
}

tensor_module *tensor_make_norm(const char *type_name, tensor_forward_fn *forward,
                                const tensor_norm_settings *settings) {
    if (!tensor_check_norm_eps(settings->eps)) return NULL;
    tensor_module *m = tensor_make_scaling_norm(type_name, forward, settings);
    tensor_t *bias = tensor_full_if(settings->bias, settings->shape, 0, TENSOR_DEFAULT);
    return tensor_module_register_parameter(m, "bias", bias) ? m : NULL;
}

tensor_module *tensor_describe_affine(tensor_module *m, const char *affine,
                                      const tensor_norm_settings *settings) {
    return tensor_describe(m, "%s=%s, bias=%s", affine, tensor_bool_repr(settings->affine),
                           tensor_bool_repr(settings->bias));
}

bool tensor_check_norm_dtype(const tensor_t *input, const tensor_t *own) {
    if (own == TENSOR_NONE) return true;
    if ((tensor_dtype_of(input) & TENSOR_HALVES) && tensor_dtype_of(own) == TENSOR_FLOAT32) return true;
    return TENSOR_LAYER_CHECK(tensor_check_layer_dtype(input, "the input", own));
}

/* ---- Layer, RMS and group norms ---- */

static tensor_t *tensor_layer_norm_forward(tensor_module *self, const tensor_t *input, void *user) {
    const tensor_norm_settings *settings = (const tensor_norm_settings *)user;
    const tensor_t *weight = tensor_module_get(self, "weight");
    if (!tensor_check_norm_dtype(input, weight)) return NULL;
    return tensor_layer_norm(input, settings->shape, weight, tensor_module_get(self, "bias"), settings->eps);
}

tensor_module *tensor_nn_layer_norm(tensor_dims normalized_shape, const tensor_layer_norm_options *options) {
    tensor_layer_norm_options given = TENSOR_ZEROED;
    if (options) given = *options;
    tensor_norm_settings settings =
        tensor_norm_settings_of(normalized_shape, given.eps, !given.no_elementwise_affine, !given.no_bias);
    tensor_enter(__func__);
    tensor_module *m = tensor_make_norm("LayerNorm", tensor_layer_norm_forward, &settings);
    if (m)
        m = tensor_describe(m, "%s, eps=%s", tensor_tuple_repr(&normalized_shape),
                            tensor_float_repr(settings.eps));
    return (tensor_module *)tensor_leave(tensor_describe_affine(m, "elementwise_affine", &settings));
}

static tensor_t *tensor_rms_norm_forward(tensor_module *self, const tensor_t *input, void *user) {
    const tensor_norm_settings *settings = (const tensor_norm_settings *)user;
    const tensor_t *weight = tensor_module_get(self, "weight");
    if (!tensor_check_norm_dtype(input, weight)) return NULL;
    return tensor_rms_norm(input, settings->shape, weight, settings->eps);
}

static tensor_module *tensor_make_rms_norm(tensor_dims shape, const tensor_rms_norm_options *options) {
    double eps = options ? options->eps : 0;
    if (!tensor_check_norm_eps(eps)) return NULL;
    tensor_norm_settings settings = tensor_norm_settings_of(
        shape, eps != 0 ? eps : -1, !options || !options->no_elementwise_affine, false);
    tensor_module *m = tensor_make_scaling_norm("RMSNorm", tensor_rms_norm_forward, &settings);
    if (!m) return NULL;
    return tensor_describe(m, "%s, eps=%s, elementwise_affine=%s", tensor_tuple_repr(&shape),
                           eps != 0 ? tensor_float_repr(eps) : "None", tensor_bool_repr(settings.affine));
}

tensor_module *tensor_nn_rms_norm(tensor_dims normalized_shape, const tensor_rms_norm_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_rms_norm(normalized_shape, options));
}

static tensor_t *tensor_group_norm_forward(tensor_module *self, const tensor_t *input, void *user) {
    const tensor_norm_settings *settings = (const tensor_norm_settings *)user;
    const tensor_t *weight = tensor_module_get(self, "weight");
    if (!tensor_check_norm_dtype(input, weight)) return NULL;
    return tensor_group_norm(input, settings->groups, weight, tensor_module_get(self, "bias"), settings->eps);
}

static tensor_module *tensor_make_group_norm(int64_t groups, int64_t channels,
                                             const tensor_group_norm_options *options) {
    if (!TENSOR_REQUIRE(groups > 0 && channels % groups == 0, TENSOR_ERROR_ARGUMENT,
                        "cannot divide %" PRId64 " channels into %" PRId64 " groups", channels, groups))
        return NULL;
    tensor_group_norm_options given = TENSOR_ZEROED;
    if (options) given = *options;
    tensor_norm_settings settings =
        tensor_norm_settings_of(TENSOR_DIMS(channels), given.eps, !given.no_affine, !given.no_bias);
    settings.groups = groups;
    tensor_module *m = tensor_make_norm("GroupNorm", tensor_group_norm_forward, &settings);
    m = tensor_describe(m, "%" PRId64 ", %" PRId64 ", eps=%s", groups, channels,
                        tensor_float_repr(settings.eps));
    return tensor_describe_affine(m, "affine", &settings);
}

tensor_module *tensor_nn_group_norm(int64_t num_groups, int64_t num_channels,
                                    const tensor_group_norm_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_group_norm(num_groups, num_channels, options));
}
