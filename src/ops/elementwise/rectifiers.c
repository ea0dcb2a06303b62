/* The activations that are linear or quadratic piece by piece, with their derivatives. */
#include "ops/api/activations.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/elementwise/map.h"

/* `grad` where low < t < high, and 0 elsewhere. A bound of NaN is no bound. */
static tensor_t *tensor_pass_between(const tensor_t *grad, const tensor_t *t, double low, double high);

static tensor_t *tensor_pass_between_backward(const tensor_step *step, int input) {
    if (input == 1) return tensor_flat_backward(step, input);
    return tensor_pass_between(step->grad, tensor_saved(step, 1), tensor_saved_parameter(step, 0),
                               tensor_saved_parameter(step, 1));
}

TENSOR_RECIPE(pass_between) = {
    TENSOR_MAP_PASS_BETWEEN, NULL, tensor_pass_between_backward, {TENSOR_SAVE_SECOND}};

static tensor_t *tensor_pass_between(const tensor_t *grad, const tensor_t *t, double low, double high) {
    return tensor_map_apply_with(&tensor_pass_between_recipe, tensor_anew(), TENSOR_LIST(grad, t),
                                 tensor_parameters_of(low, high, 0));
}

static tensor_t *tensor_rectify(const tensor_map_recipe *recipe, tensor_place place, const tensor_t *t,
                                double first, double second) {
    return tensor_map_apply_with(recipe, place, TENSOR_LIST(t), tensor_parameters_of(first, second, 0));
}

static tensor_t *tensor_relu_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_pass_between(step->grad, tensor_saved_result(step), 0, NAN);
}

TENSOR_RECIPE(relu) = {TENSOR_MAP_RELU, NULL, tensor_relu_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(relu)

static tensor_t *tensor_threshold_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_pass_between(step->grad, tensor_saved_input(step, 0), tensor_saved_parameter(step, 0), NAN);
}

TENSOR_RECIPE(threshold) = {
    TENSOR_MAP_THRESHOLD, tensor_map_check_parameters, tensor_threshold_backward, {TENSOR_SAVE_FIRST}};

tensor_t *tensor_threshold(const tensor_t *t, double threshold, double value) {
    return TENSOR_CALL(tensor_rectify(&tensor_threshold_recipe, tensor_anew(), t, threshold, value));
}

tensor_t *tensor_threshold_(tensor_t *t, double threshold, double value) {
    return TENSOR_CALL(tensor_rectify(&tensor_threshold_recipe, tensor_in_place(t), t, threshold, value));
}

static bool tensor_adapt_hardtanh(tensor_map_call *call) {
    return TENSOR_REQUIRE(!(call->parameters.at[0] > call->parameters.at[1]), TENSOR_ERROR_ARGUMENT,
                          "min_val cannot be greater than max_val") &&
           tensor_map_check_parameters(call);
}

static tensor_t *tensor_hardtanh_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_pass_between(step->grad, tensor_saved_input(step, 0), tensor_saved_parameter(step, 0),
                               tensor_saved_parameter(step, 1));
}

TENSOR_RECIPE(hardtanh) = {
    TENSOR_MAP_CLAMP, tensor_adapt_hardtanh, tensor_hardtanh_backward, {TENSOR_SAVE_FIRST}};

tensor_t *tensor_hardtanh(const tensor_t *t, double min_val, double max_val) {
    return TENSOR_CALL(tensor_rectify(&tensor_hardtanh_recipe, tensor_anew(), t, min_val, max_val));
}

tensor_t *tensor_hardtanh_(tensor_t *t, double min_val, double max_val) {
    return TENSOR_CALL(tensor_rectify(&tensor_hardtanh_recipe, tensor_in_place(t), t, min_val, max_val));
}

tensor_t *tensor_relu6(const tensor_t *t) {
    return TENSOR_CALL(tensor_rectify(&tensor_hardtanh_recipe, tensor_anew(), t, 0, 6));
}

tensor_t *tensor_relu6_(tensor_t *t) {
    return TENSOR_CALL(tensor_rectify(&tensor_hardtanh_recipe, tensor_in_place(t), t, 0, 6));
}

/* The slope is a second input in prelu, and a parameter in leaky_relu. */
static tensor_t *tensor_leaky_relu_backward(const tensor_step *step, int input) {
    tensor_t *t = tensor_saved_input(step, 0);
    tensor_t *is_positive = tensor_gt(t, tensor_scalar(0));
    if (input == 1) return tensor_except_where(is_positive, tensor_mul(step->grad, t));
    tensor_t *slope =
        step->input_count == 2 ? tensor_saved_input(step, 1) : tensor_scalar(tensor_saved_parameter(step, 0));
    return tensor_where(is_positive, step->grad, tensor_mul(step->grad, slope));
}

TENSOR_RECIPE(leaky_relu) = {
    TENSOR_MAP_LEAKY_RELU, NULL, tensor_leaky_relu_backward, {TENSOR_SAVE_BOTH, TENSOR_SAVE_FIRST}};

tensor_t *tensor_leaky_relu(const tensor_t *t, double negative_slope) {
    return TENSOR_CALL(tensor_rectify(&tensor_leaky_relu_recipe, tensor_anew(), t, negative_slope, 0));
}

tensor_t *tensor_leaky_relu_(tensor_t *t, double negative_slope) {
    return TENSOR_CALL(tensor_rectify(&tensor_leaky_relu_recipe, tensor_in_place(t), t, negative_slope, 0));
}

static tensor_t *tensor_rectify_channels(const tensor_t *t, const tensor_t *weight) {
    if (!tensor_all_valid(TENSOR_LIST(t, weight)) ||
        !tensor_check_same_dtype(t, "the input", weight, "the weight"))
        return NULL;
    tensor_dims shape = tensor_shape(t);
    int64_t slopes = tensor_numel(weight), channels = shape.count > 1 ? shape.at[1] : 1;
    if (tensor_dim(weight) > 1 || (slopes != 1 && slopes != channels))
        return TENSOR_FAIL(
            TENSOR_ERROR_SHAPE,
            "the weight has shape %s, but an input of shape %s needs [1] or one slope a channel, [%" PRId64
            "]",
            tensor_shape_text(weight), tensor_shape_text(t), channels);
    for (int axis = 0; axis < shape.count; axis++)
        shape.at[axis] = axis == 1 ? slopes : 1;
    return tensor_map_apply(&tensor_leaky_relu_recipe, tensor_anew(),
                            TENSOR_LIST(t, tensor_reshape(weight, shape)));
}

tensor_t *tensor_prelu(const tensor_t *t, const tensor_t *weight) {
    return TENSOR_CALL(tensor_rectify_channels(tensor_lowered(t), tensor_lowered(weight)));
}

static tensor_t *tensor_hardsigmoid_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_pass_between(tensor_times_number(step->grad, 1.0 / 6), tensor_saved_input(step, 0), -3, 3);
}

TENSOR_RECIPE(hardsigmoid) = {TENSOR_MAP_HARDSIGMOID, NULL, tensor_hardsigmoid_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY(hardsigmoid)
TENSOR_UNARY_IN_PLACE(hardsigmoid)

static tensor_t *tensor_hardswish_backward(const tensor_step *step, int input) {
    (void)input;
    tensor_t *t = tensor_saved_input(step, 0);
    tensor_t *curve = tensor_times_number(tensor_plus_number(t, 1.5), 1.0 / 3);
    tensor_t *slope = tensor_where(tensor_lt(t, tensor_scalar(3)), curve, tensor_scalar(1));
    return tensor_pass_between(tensor_mul(step->grad, slope), t, -3, NAN);
}

TENSOR_RECIPE(hardswish) = {TENSOR_MAP_HARDSWISH, NULL, tensor_hardswish_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY(hardswish)
TENSOR_UNARY_IN_PLACE(hardswish)

static tensor_t *tensor_shrink_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_pass_between(step->grad, tensor_abs(tensor_saved_input(step, 0)),
                               tensor_saved_parameter(step, 0), NAN);
}

TENSOR_RECIPE(hardshrink) = {TENSOR_MAP_SHRINK, NULL, tensor_shrink_backward, {TENSOR_SAVE_FIRST}};

tensor_t *tensor_hardshrink(const tensor_t *t, double lambd) {
    return TENSOR_CALL(tensor_rectify(&tensor_hardshrink_recipe, tensor_anew(), t, lambd, 0));
}

tensor_t *tensor_hardshrink_out(tensor_t *out, const tensor_t *t, double lambd) {
    return TENSOR_CALL(tensor_rectify(&tensor_hardshrink_recipe, tensor_into(out), t, lambd, 0));
}

static bool tensor_adapt_softshrink(tensor_map_call *call) {
    const tensor_dtype_traits *traits = tensor_traits(call->dtype);
    double lambd = call->parameters.at[0];
    return TENSOR_REQUIRE(lambd >= 0 && lambd <= traits->largest, TENSOR_ERROR_ARGUMENT,
                          "lambd must be from 0 to the largest %s", traits->name);
}

TENSOR_RECIPE(softshrink) = {
    TENSOR_MAP_SHRINK, tensor_adapt_softshrink, tensor_shrink_backward, {TENSOR_SAVE_FIRST}};

tensor_t *tensor_softshrink(const tensor_t *t, double lambd) {
    return TENSOR_CALL(tensor_rectify(&tensor_softshrink_recipe, tensor_anew(), t, lambd, lambd));
}

tensor_t *tensor_softshrink_out(tensor_t *out, const tensor_t *t, double lambd) {
    return TENSOR_CALL(tensor_rectify(&tensor_softshrink_recipe, tensor_into(out), t, lambd, lambd));
}
