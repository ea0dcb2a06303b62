/* The checks that the norms share, and how they see an input with channels. */
#include "ops/index/operands.h"
#include "ops/norm/standardize.h"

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

tensor_norm_call tensor_norm_of_groups(const tensor_t *input, const tensor_t *weight, const tensor_t *bias,
                                       int64_t groups, double eps) {
    const tensor_dims *shape = &tensor_array_of(input)->shape;
    tensor_norm_call call = {
        input,
        weight,
        bias,
        {shape->at[0], groups, groups == 0 ? 1 : shape->at[1] / groups, 1, false, true, eps},
        tensor_suggests_channels_last(input)};
    for (int axis = 2; axis < shape->count; axis++)
        call.layout.inner *= shape->at[axis];
    return call;
}
