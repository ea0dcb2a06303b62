/* The arithmetic and the checks that the norms share. */
#include "ops/norm/standardize.h"
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/maths.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"

bool tensor_check_norm_operand(const tensor_t *operand, const char *name, const tensor_t *input) {
    if (operand == TENSOR_NONE) return true;
    return tensor_all_valid(TENSOR_LIST(input, operand)) &&
           (tensor_dtype_of(operand) == tensor_compute_dtype(tensor_dtype_of(input)) ||
            tensor_check_same_dtype(input, "the input", operand, name));
}

bool tensor_check_channel_vector(const tensor_t *vector, const char *name, const tensor_t *input) {
    if (vector == TENSOR_NONE) return true;
    if (tensor_valid(vector) && tensor_numel(vector) != tensor_size(input, 1))
        return TENSOR_REFUSE(
            TENSOR_ERROR_SHAPE, "the input %s has %" PRId64 " channels, on axis 1, but %s is %s",
            tensor_shape_text(input), tensor_size(input, 1), name, tensor_shape_text(vector));
    return tensor_check_norm_operand(vector, name, input);
}

bool tensor_check_has_channels(const tensor_t *input) {
    return tensor_valid(input) && tensor_check_dtype_in(tensor_dtype_of(input), TENSOR_FLOATS, "the input") &&
           TENSOR_REQUIRE(tensor_dim(input) >= 2, TENSOR_ERROR_SHAPE,
                          "the input is %s, but must be [batch, channels, ...]", tensor_shape_text(input));
}

const tensor_t *tensor_along_channels(const tensor_t *vector, const tensor_t *input) {
    if (vector == TENSOR_NONE) return vector;
    tensor_dims shape = tensor_array_of(input)->shape;
    tensor_dims_remove(&shape, 0);
    for (int axis = 1; axis < shape.count; axis++)
        shape.at[axis] = 1;
    return tensor_reshape(vector, shape);
}

static tensor_t *tensor_scale_and_shift(const tensor_t *t, const tensor_t *scale, const tensor_t *shift) {
    if (scale == TENSOR_NONE) return shift == TENSOR_NONE ? tensor_same(t) : tensor_add(t, shift);
    return shift == TENSOR_NONE ? tensor_mul(t, scale) : tensor_addcmul(shift, t, scale, 1);
}

tensor_t *tensor_standardize_nothing(const tensor_norm_call *norm) {
    if (!norm->input) return NULL;
    return tensor_type_as(tensor_scale_and_shift(tensor_clone(norm->input), norm->weight, norm->bias),
                          norm->input);
}

tensor_t *tensor_standardize(const tensor_norm_call *norm, tensor_moments *moments) {
    if (!norm->input) return NULL;
    tensor_dims axes = TENSOR_NO_DIMS;
    for (int axis = 0; axis < tensor_dim(norm->input); axis++)
        if (norm->axes >> axis & 1) axes.at[axes.count++] = axis;
    const tensor_t *wide = tensor_to(norm->input, tensor_compute_dtype(tensor_dtype_of(norm->input)));
    tensor_var_mean_result own = {NULL, NULL};
    if (norm->centres) {
        own = tensor_var_mean_dim(wide, axes, 0, true);
        wide = tensor_sub(wide, own.mean);
    } else {
        own.var = tensor_mean_dim(tensor_square(wide), axes, true);
    }
    if (moments) {
        moments->mean = tensor_detach(own.mean);
        moments->var = tensor_detach(own.var);
    }
    tensor_t *standard = tensor_mul(wide, tensor_rsqrt(tensor_add(own.var, tensor_scalar(norm->eps))));
    return tensor_type_as(tensor_scale_and_shift(standard, norm->weight, norm->bias), norm->input);
}
