/* Roots, exponentials, logarithms and the error function, with their derivatives. */
#include "autograd/api/mode.h"
#include "core/constants.h"
#include "ops/elementwise/map.h"

static tensor_t *tensor_sqrt_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_div(step->grad, tensor_times_number(tensor_saved_result(step), 2));
}

TENSOR_RECIPE(sqrt) = {TENSOR_MAP_SQRT, NULL, tensor_sqrt_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(sqrt)

static tensor_t *tensor_rsqrt_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(tensor_times_number(step->grad, -0.5),
                      tensor_pow(tensor_saved_result(step), tensor_scalar(3)));
}

TENSOR_RECIPE(rsqrt) = {TENSOR_MAP_RSQRT, NULL, tensor_rsqrt_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(rsqrt)

static tensor_t *tensor_exp_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_saved_result(step));
}

TENSOR_RECIPE(exp) = {TENSOR_MAP_EXP, NULL, tensor_exp_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(exp)

static tensor_t *tensor_exp2_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_times_number(tensor_mul(step->grad, tensor_saved_result(step)), TENSOR_LOG_OF_2);
}

TENSOR_RECIPE(exp2) = {TENSOR_MAP_EXP2, NULL, tensor_exp2_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(exp2)

static tensor_t *tensor_expm1_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_plus_number(tensor_saved_result(step), 1));
}

TENSOR_RECIPE(expm1) = {TENSOR_MAP_EXPM1, NULL, tensor_expm1_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(expm1)

static tensor_t *tensor_log_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_div(step->grad, tensor_saved_input(step, 0));
}

TENSOR_RECIPE(log) = {TENSOR_MAP_LOG, NULL, tensor_log_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(log)

static tensor_t *tensor_log2_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_div(step->grad, tensor_times_number(tensor_saved_input(step, 0), TENSOR_LOG_OF_2));
}

TENSOR_RECIPE(log2) = {TENSOR_MAP_LOG2, NULL, tensor_log2_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(log2)

static tensor_t *tensor_log10_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_div(step->grad, tensor_times_number(tensor_saved_input(step, 0), TENSOR_LOG_OF_10));
}

TENSOR_RECIPE(log10) = {TENSOR_MAP_LOG10, NULL, tensor_log10_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(log10)

static tensor_t *tensor_log1p_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_div(step->grad, tensor_plus_number(tensor_saved_input(step, 0), 1));
}

TENSOR_RECIPE(log1p) = {TENSOR_MAP_LOG1P, NULL, tensor_log1p_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(log1p)

static tensor_t *tensor_lead_over_other(const tensor_step *step, int input) {
    return tensor_sub(tensor_saved_input(step, input), tensor_saved_input(step, 1 - input));
}

static tensor_t *tensor_logaddexp_backward(const tensor_step *step, int input) {
    return tensor_mul(step->grad, tensor_sigmoid(tensor_lead_over_other(step, input)));
}

TENSOR_RECIPE(logaddexp) = {
    TENSOR_MAP_LOGADDEXP, NULL, tensor_logaddexp_backward, {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH}};
TENSOR_BINARY(logaddexp)
TENSOR_BINARY_OUT(logaddexp)

static tensor_t *tensor_logaddexp2_backward(const tensor_step *step, int input) {
    tensor_t *lead = tensor_times_number(tensor_lead_over_other(step, input), TENSOR_LOG_OF_2);
    return tensor_mul(step->grad, tensor_sigmoid(lead));
}

TENSOR_RECIPE(logaddexp2) = {
    TENSOR_MAP_LOGADDEXP2, NULL, tensor_logaddexp2_backward, {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH}};
TENSOR_BINARY(logaddexp2)
TENSOR_BINARY_OUT(logaddexp2)

static tensor_t *tensor_xlogy_backward(const tensor_step *step, int input) {
    tensor_t *x = tensor_saved_input(step, 0), *y = tensor_saved_input(step, 1);
    if (input == 1) return tensor_div(tensor_mul(step->grad, x), y);
    tensor_t *is_flat = tensor_logical_and(tensor_logical_not(x), tensor_le(y, tensor_scalar(0)));
    return tensor_except_where(is_flat, tensor_xlogy(step->grad, y));
}

TENSOR_RECIPE(xlogy) = {TENSOR_MAP_XLOGY, NULL, tensor_xlogy_backward, {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH}};
TENSOR_BINARY_OP(xlogy)

TENSOR_RECIPE(sigmoid_gradient) = {TENSOR_MAP_SIGMOID_GRADIENT, NULL, NULL, {0}};

static tensor_t *tensor_sigmoid_backward(const tensor_step *step, int input) {
    (void)input;
    tensor_t *result = tensor_saved_result(step);
    if (!tensor_is_grad_enabled())
        return tensor_map_apply(&tensor_sigmoid_gradient_recipe, tensor_anew(),
                                TENSOR_LIST(step->grad, result));
    return tensor_mul(step->grad, tensor_mul(result, tensor_one_minus(result)));
}

TENSOR_RECIPE(sigmoid) = {TENSOR_MAP_SIGMOID, NULL, tensor_sigmoid_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(sigmoid)

/* The parameters are the bounds of the clamp, and whether there is one. */
static tensor_t *tensor_logit_backward(const tensor_step *step, int input) {
    (void)input;
    tensor_t *t = tensor_saved_input(step, 0);
    bool clamps = tensor_saved_parameter(step, 2) != 0;
    tensor_t *inside =
        tensor_logical_and(tensor_ge(t, tensor_scalar(clamps ? tensor_saved_parameter(step, 0) : 0)),
                           tensor_le(t, tensor_scalar(clamps ? tensor_saved_parameter(step, 1) : 1)));
    return tensor_where(inside, tensor_div(step->grad, tensor_mul(t, tensor_one_minus(t))),
                        tensor_scalar(clamps ? 0 : NAN));
}

TENSOR_RECIPE(logit) = {TENSOR_MAP_LOGIT, NULL, tensor_logit_backward, {TENSOR_SAVE_FIRST}};

static tensor_t *tensor_logit_to(tensor_place place, const tensor_t *t, const tensor_logit_options *options) {
    bool clamps = options && options->eps.given && options->eps.value >= 0;
    double low = clamps ? options->eps.value : -INFINITY;
    return tensor_map_apply_with(&tensor_logit_recipe, place, TENSOR_LIST(t),
                                 tensor_parameters_of(low, 1 - low, clamps));
}

tensor_t *tensor_logit(const tensor_t *t) {
    return TENSOR_CALL(tensor_logit_to(tensor_anew(), t, NULL));
}

tensor_t *tensor_logit_(tensor_t *t) {
    return TENSOR_CALL(tensor_logit_to(tensor_in_place(t), t, NULL));
}

tensor_t *tensor_logit_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_logit_to(tensor_into(out), t, NULL));
}

tensor_t *tensor_logit_with(const tensor_t *t, const tensor_logit_options *options) {
    return TENSOR_CALL(tensor_logit_to(tensor_anew(), t, options));
}

tensor_t *tensor_logit_with_(tensor_t *t, const tensor_logit_options *options) {
    return TENSOR_CALL(tensor_logit_to(tensor_in_place(t), t, options));
}

tensor_t *tensor_logit_with_out(tensor_t *out, const tensor_t *t, const tensor_logit_options *options) {
    return TENSOR_CALL(tensor_logit_to(tensor_into(out), t, options));
}

static tensor_t *tensor_gaussian_gradient(const tensor_step *step, double peak) {
    tensor_t *bell = tensor_exp(tensor_neg(tensor_square(tensor_saved_input(step, 0))));
    return tensor_mul(step->grad, tensor_times_number(bell, peak));
}

static tensor_t *tensor_erf_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_gaussian_gradient(step, TENSOR_ERF_SLOPE);
}

TENSOR_RECIPE(erf) = {TENSOR_MAP_ERF, NULL, tensor_erf_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(erf)

static tensor_t *tensor_erfc_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_gaussian_gradient(step, -TENSOR_ERF_SLOPE);
}

TENSOR_RECIPE(erfc) = {TENSOR_MAP_ERFC, NULL, tensor_erfc_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(erfc)

static tensor_t *tensor_erfinv_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_times_number(tensor_exp(tensor_square(tensor_saved_result(step))),
                                                      1 / TENSOR_ERF_SLOPE));
}

TENSOR_RECIPE(erfinv) = {TENSOR_MAP_ERFINV, NULL, tensor_erfinv_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(erfinv)
