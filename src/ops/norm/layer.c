/* The norms that keep no statistics: layer, RMS and group. */
#include "ops/api/norms.h"
#include "ops/autocast.h"
#include "ops/norm/standardize.h"

#include <float.h>

static bool tensor_check_normalized_operand(const tensor_t *operand, const char *name, const tensor_t *input,
                                            const tensor_dims *shape) {
    if (operand == TENSOR_NONE) return true;
    return tensor_check_norm_operand(operand, name, input) &&
           TENSOR_REQUIRE(tensor_dims_equal(&tensor_array_of(operand)->shape, shape), TENSOR_ERROR_SHAPE,
                          "%s is %s, but must have the normalized shape, %s", name,
                          tensor_shape_text(operand), tensor_dims_text(shape));
}

static bool tensor_check_normalized_shape(const tensor_t *input, const tensor_dims *shape) {
    if (!tensor_check_dims(shape) || !TENSOR_REQUIRE(shape->count > 0, TENSOR_ERROR_SHAPE,
                                                     "the normalized shape must have at least one axis"))
        return false;
    const tensor_dims *own = &tensor_array_of(input)->shape;
    int first = own->count - shape->count;
    return TENSOR_REQUIRE(first >= 0 &&
                              memcmp(own->at + first, shape->at, (size_t)shape->count * sizeof(int64_t)) == 0,
                          TENSOR_ERROR_SHAPE, "the input is %s, but must end with the normalized shape, %s",
                          tensor_dims_text(own), tensor_dims_text(shape));
}

static tensor_t *tensor_normalise_last_axes(const tensor_t *input, const tensor_dims *shape,
                                            const tensor_t *weight, const tensor_t *bias, bool centres,
                                            double eps) {
    if (!tensor_valid(input) || !tensor_check_dtype_in(tensor_dtype_of(input), TENSOR_FLOATS, "the input") ||
        !tensor_check_normalized_shape(input, shape) ||
        !tensor_check_normalized_operand(weight, "the weight", input, shape) ||
        !tensor_check_normalized_operand(bias, "the bias", input, shape))
        return NULL;
    if (!centres && eps == -1)
        eps = tensor_dtype_of(input) == TENSOR_FLOAT64 ? DBL_EPSILON : (double)FLT_EPSILON;
    int64_t width = tensor_dims_product(shape);
    tensor_norm_call call = {input,
                             weight,
                             bias,
                             {width == 0 ? 0 : tensor_numel(input) / width, 1, width, 1, false, centres, eps},
                             false};
    tensor_moments moments;
    return tensor_standardize(&call, &moments);
}

tensor_t *tensor_layer_norm(const tensor_t *input, tensor_dims normalized_shape, const tensor_t *weight,
                            const tensor_t *bias, double eps) {
    return TENSOR_CALL(tensor_normalise_last_axes(tensor_raised(input), &normalized_shape,
                                                  tensor_raised(weight), tensor_raised(bias), true, eps));
}

tensor_t *tensor_rms_norm(const tensor_t *input, tensor_dims normalized_shape, const tensor_t *weight,
                          double eps) {
    return TENSOR_CALL(tensor_normalise_last_axes(tensor_raised(input), &normalized_shape,
                                                  tensor_raised(weight), TENSOR_NONE, false, eps));
}

static tensor_t *tensor_normalise_groups(const tensor_t *input, int64_t groups, const tensor_t *weight,
                                         const tensor_t *bias, double eps) {
    if (!tensor_check_has_channels(input) || !tensor_check_channel_vector(weight, "the weight", input) ||
        !tensor_check_channel_vector(bias, "the bias", input))
        return NULL;
    int64_t channels = tensor_size(input, 1);
    if (groups <= 0 || channels % groups != 0)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "cannot divide the %" PRId64 " channels of the input %s into %" PRId64 " groups",
                           channels, tensor_shape_text(input), groups);
    tensor_norm_call call = tensor_norm_of_groups(input, weight, bias, groups, eps);
    tensor_moments moments;
    return tensor_standardize(&call, &moments);
}

tensor_t *tensor_group_norm(const tensor_t *input, int64_t num_groups, const tensor_t *weight,
                            const tensor_t *bias, double eps) {
    return TENSOR_CALL(tensor_normalise_groups(tensor_raised(input), num_groups, tensor_raised(weight),
                                               tensor_raised(bias), eps));
}
