/* The normalisation layers that can keep running statistics: batch and instance. */
#include "nn/norms.h"
#include "ops/api/arithmetic.h"
#include "ops/api/elements.h"
#include "ops/api/norms.h"
#include "ops/api/views.h"
#include "ops/arguments.h"

#define TENSOR_NORM_MOMENTUM 0.1

static tensor_module *tensor_make_tracking_norm(const char *type_name, tensor_forward_fn *forward,
                                                tensor_norm_settings *settings, tensor_optional momentum) {
    settings->momentum = tensor_given_or(momentum, TENSOR_NORM_MOMENTUM);
    tensor_module *m = tensor_make_norm(type_name, forward, settings);
    tensor_t *mean = tensor_full_if(settings->tracks, settings->shape, 0, TENSOR_DEFAULT);
    tensor_t *var = tensor_full_if(settings->tracks, settings->shape, 1, TENSOR_DEFAULT);
    tensor_t *batches = tensor_full_if(settings->tracks, TENSOR_NO_DIMS, 0, TENSOR_INT64);
    bool is_built = tensor_module_register_buffer(m, "running_mean", mean, true) &&
                    tensor_module_register_buffer(m, "running_var", var, true) &&
                    tensor_module_register_buffer(m, "num_batches_tracked", batches, true);
    m = tensor_describe(is_built ? m : NULL, "%" PRId64 ", eps=%s, momentum=%s", settings->shape.at[0],
                        tensor_float_repr(settings->eps),
                        settings->cumulative ? "None" : tensor_float_repr(settings->momentum));
    return tensor_describe(tensor_describe_affine(m, "affine", settings), "track_running_stats=%s",
                           tensor_bool_repr(settings->tracks));
}

static bool tensor_check_tracking_input(tensor_module *self, const tensor_norm_settings *settings,
                                        const tensor_t *input, bool has_its_axes, const char *expected) {
    return TENSOR_LAYER_CHECK(TENSOR_REQUIRE(has_its_axes, TENSOR_ERROR_SHAPE,
                                             "the input is %s, but must be %s", tensor_shape_text(input),
                                             expected)) &&
           tensor_check_norm_dtype(input,
                                   tensor_module_get(self, settings->tracks ? "running_mean" : "weight"));
}

static tensor_t *tensor_batch_norm_forward(tensor_module *self, const tensor_t *input, void *user) {
    static const char *const expected[] = {"[batch, features] or [batch, features, length]",
                                           "[batch, features, height, width]"};
    const tensor_norm_settings *settings = (const tensor_norm_settings *)user;
    int spatial_axes = tensor_dim(input) == 2 ? 1 : tensor_dim(input) - 2;
    if (!tensor_check_tracking_input(self, settings, input, spatial_axes == settings->spatial_axes,
                                     expected[settings->spatial_axes - 1]))
        return NULL;
    bool counts = settings->tracks && tensor_module_is_training(self);
    tensor_t *batches = tensor_module_get(self, "num_batches_tracked");
    double momentum = counts && settings->cumulative ? 1 / (tensor_item(batches) + 1) : settings->momentum;
    tensor_t *output = tensor_batch_norm(input, tensor_module_get(self, "running_mean"),
                                         tensor_module_get(self, "running_var"),
                                         tensor_module_get(self, "weight"), tensor_module_get(self, "bias"),
                                         counts || !settings->tracks, momentum, settings->eps);
    if (!output || !counts) return output;
    return tensor_add_(batches, tensor_scalar_int(1)) ? output : NULL;
}

static tensor_module *tensor_make_batch_norm(const char *type_name, int spatial_axes, int64_t features,
                                             const tensor_batch_norm_options *options) {
    tensor_batch_norm_options given = TENSOR_ZEROED;
    if (options) given = *options;
    if (!TENSOR_REQUIRE(!given.cumulative || !given.momentum.given, TENSOR_ERROR_ARGUMENT,
                        "a cumulative average has no momentum: give one or the other"))
        return NULL;
    tensor_norm_settings settings =
        tensor_norm_settings_of(TENSOR_DIMS(features), given.eps, !given.no_affine, !given.no_bias);
    settings.spatial_axes = spatial_axes;
    settings.tracks = !given.no_track_running_stats;
    settings.cumulative = given.cumulative;
    return tensor_make_tracking_norm(type_name, tensor_batch_norm_forward, &settings, given.momentum);
}

tensor_module *tensor_nn_batch_norm1d(int64_t features, const tensor_batch_norm_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_batch_norm("BatchNorm1d", 1, features, options));
}

tensor_module *tensor_nn_batch_norm2d(int64_t features, const tensor_batch_norm_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_batch_norm("BatchNorm2d", 2, features, options));
}

static tensor_t *tensor_instance_norm_forward(tensor_module *self, const tensor_t *input, void *user) {
    static const char *const expected[] = {"[batch, features, length], with or without the batch",
                                           "[batch, features, height, width], with or without the batch"};
    const tensor_norm_settings *settings = (const tensor_norm_settings *)user;
    bool is_batched = tensor_dim(input) == settings->spatial_axes + 2;
    if (!tensor_check_tracking_input(self, settings, input,
                                     is_batched || tensor_dim(input) == settings->spatial_axes + 1,
                                     expected[settings->spatial_axes - 1]))
        return NULL;
    tensor_t *output = tensor_instance_norm(
        is_batched ? input : tensor_unsqueeze(input, 0), tensor_module_get(self, "running_mean"),
        tensor_module_get(self, "running_var"), tensor_module_get(self, "weight"),
        tensor_module_get(self, "bias"), tensor_module_is_training(self) || !settings->tracks,
        settings->momentum, settings->eps);
    return is_batched ? output : tensor_squeeze_dim(output, 0);
}

static tensor_module *tensor_make_instance_norm(const char *type_name, int spatial_axes, int64_t features,
                                                const tensor_instance_norm_options *options) {
    tensor_instance_norm_options given = TENSOR_ZEROED;
    if (options) given = *options;
    tensor_norm_settings settings =
        tensor_norm_settings_of(TENSOR_DIMS(features), given.eps, given.affine, !given.no_bias);
    settings.spatial_axes = spatial_axes;
    settings.tracks = given.track_running_stats;
    return tensor_make_tracking_norm(type_name, tensor_instance_norm_forward, &settings, given.momentum);
}

tensor_module *tensor_nn_instance_norm1d(int64_t features, const tensor_instance_norm_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_instance_norm("InstanceNorm1d", 1, features, options));
}

tensor_module *tensor_nn_instance_norm2d(int64_t features, const tensor_instance_norm_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_instance_norm("InstanceNorm2d", 2, features, options));
}
