/* Circular and hyperbolic functions, with their derivatives. */
#include "autograd/api/mode.h"
#include "core/constants.h"
#include "ops/elementwise/map.h"

static tensor_t *tensor_sin_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_cos(tensor_saved_input(step, 0)));
}

TENSOR_RECIPE(sin) = {TENSOR_MAP_SIN, NULL, tensor_sin_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(sin)

static tensor_t *tensor_cos_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_neg(tensor_mul(step->grad, tensor_sin(tensor_saved_input(step, 0))));
}

TENSOR_RECIPE(cos) = {TENSOR_MAP_COS, NULL, tensor_cos_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(cos)

static tensor_t *tensor_tan_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_plus_number(tensor_square(tensor_saved_result(step)), 1));
}

TENSOR_RECIPE(tan) = {TENSOR_MAP_TAN, NULL, tensor_tan_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(tan)

static tensor_t *tensor_asin_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_rsqrt(tensor_one_minus(tensor_square(tensor_saved_input(step, 0)))));
}

TENSOR_RECIPE(asin) = {TENSOR_MAP_ASIN, NULL, tensor_asin_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(asin)

static tensor_t *tensor_acos_backward(const tensor_step *step, int input) {
    return tensor_neg(tensor_asin_backward(step, input));
}

TENSOR_RECIPE(acos) = {TENSOR_MAP_ACOS, NULL, tensor_acos_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(acos)

static tensor_t *tensor_atan_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_div(step->grad, tensor_plus_number(tensor_square(tensor_saved_input(step, 0)), 1));
}

TENSOR_RECIPE(atan) = {TENSOR_MAP_ATAN, NULL, tensor_atan_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(atan)

static tensor_t *tensor_atan2_backward(const tensor_step *step, int input) {
    tensor_t *a = tensor_saved_input(step, 0), *b = tensor_saved_input(step, 1);
    tensor_t *squares = tensor_add(tensor_square(a), tensor_square(b));
    tensor_t *scale = tensor_except_where(tensor_logical_not(squares), tensor_reciprocal(squares));
    return tensor_mul(tensor_mul(step->grad, input == 0 ? b : tensor_neg(a)), scale);
}

TENSOR_RECIPE(atan2) = {TENSOR_MAP_ATAN2, NULL, tensor_atan2_backward, {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH}};
TENSOR_BINARY_OP(atan2)

static tensor_t *tensor_hypot_backward(const tensor_step *step, int input) {
    return tensor_div(tensor_mul(step->grad, tensor_saved_input(step, input)), tensor_saved_result(step));
}

TENSOR_RECIPE(hypot) = {TENSOR_MAP_HYPOT,
                        NULL,
                        tensor_hypot_backward,
                        {TENSOR_SAVE_FIRST | TENSOR_SAVE_RESULT, TENSOR_SAVE_SECOND | TENSOR_SAVE_RESULT}};
TENSOR_BINARY_OP(hypot)

static tensor_t *tensor_sinc_backward(const tensor_step *step, int input) {
    (void)input;
    tensor_t *t = tensor_saved_input(step, 0);
    tensor_t *rise = tensor_sub(tensor_cos(tensor_times_number(t, TENSOR_PI)), tensor_saved_result(step));
    return tensor_except_where(tensor_logical_not(t), tensor_mul(step->grad, tensor_div(rise, t)));
}

TENSOR_RECIPE(sinc) = {TENSOR_MAP_SINC, NULL, tensor_sinc_backward, {TENSOR_SAVE_FIRST | TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(sinc)

static tensor_t *tensor_scale_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_times_number(step->grad, tensor_saved_parameter(step, 0));
}

static bool tensor_adapt_angle(tensor_map_call *call) {
    if (!(call->dtype & TENSOR_FLOATS)) call->dtype = tensor_get_default_dtype();
    return true;
}

TENSOR_RECIPE(angle) = {TENSOR_MAP_MUL, tensor_adapt_angle, tensor_scale_backward, {0}};

static tensor_t *tensor_convert_angle(tensor_place place, const tensor_t *t, double factor) {
    return tensor_map_apply_with(&tensor_angle_recipe, place, TENSOR_LIST(t),
                                 tensor_parameters_of(factor, 0, 0));
}

tensor_t *tensor_deg2rad(const tensor_t *t) {
    return TENSOR_CALL(tensor_convert_angle(tensor_anew(), t, TENSOR_PI / 180));
}

tensor_t *tensor_deg2rad_(tensor_t *t) {
    return TENSOR_CALL(tensor_convert_angle(tensor_in_place(t), t, TENSOR_PI / 180));
}

tensor_t *tensor_deg2rad_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_convert_angle(tensor_into(out), t, TENSOR_PI / 180));
}

tensor_t *tensor_rad2deg(const tensor_t *t) {
    return TENSOR_CALL(tensor_convert_angle(tensor_anew(), t, 180 / TENSOR_PI));
}

tensor_t *tensor_rad2deg_(tensor_t *t) {
    return TENSOR_CALL(tensor_convert_angle(tensor_in_place(t), t, 180 / TENSOR_PI));
}

tensor_t *tensor_rad2deg_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_convert_angle(tensor_into(out), t, 180 / TENSOR_PI));
}

/* ---- Hyperbolic functions */

static tensor_t *tensor_sinh_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_cosh(tensor_saved_input(step, 0)));
}

TENSOR_RECIPE(sinh) = {TENSOR_MAP_SINH, NULL, tensor_sinh_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(sinh)

static tensor_t *tensor_cosh_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_sinh(tensor_saved_input(step, 0)));
}

TENSOR_RECIPE(cosh) = {TENSOR_MAP_COSH, NULL, tensor_cosh_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(cosh)

TENSOR_RECIPE(tanh_gradient) = {TENSOR_MAP_TANH_GRADIENT, NULL, NULL, {0}};

static tensor_t *tensor_tanh_backward(const tensor_step *step, int input) {
    (void)input;
    tensor_t *result = tensor_saved_result(step);
    if (!tensor_is_grad_enabled())
        return tensor_map_apply(&tensor_tanh_gradient_recipe, tensor_anew(), TENSOR_LIST(step->grad, result));
    return tensor_mul(step->grad, tensor_one_minus(tensor_square(result)));
}

TENSOR_RECIPE(tanh) = {TENSOR_MAP_TANH, NULL, tensor_tanh_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(tanh)

static tensor_t *tensor_asinh_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad,
                      tensor_rsqrt(tensor_plus_number(tensor_square(tensor_saved_input(step, 0)), 1)));
}

TENSOR_RECIPE(asinh) = {TENSOR_MAP_ASINH, NULL, tensor_asinh_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(asinh)

static tensor_t *tensor_acosh_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad,
                      tensor_rsqrt(tensor_plus_number(tensor_square(tensor_saved_input(step, 0)), -1)));
}

TENSOR_RECIPE(acosh) = {TENSOR_MAP_ACOSH, NULL, tensor_acosh_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(acosh)

static tensor_t *tensor_atanh_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_div(step->grad, tensor_one_minus(tensor_square(tensor_saved_input(step, 0))));
}

TENSOR_RECIPE(atanh) = {TENSOR_MAP_ATANH, NULL, tensor_atanh_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(atanh)
