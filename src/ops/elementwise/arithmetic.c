/* Sums, products, quotients and powers, with their derivatives. */
#include "ops/api/copy.h"
#include "ops/api/reductions.h"
#include "ops/arguments.h"
#include "ops/elementwise/map.h"

/* ---- Sums */

TENSOR_RECIPE(add) = {TENSOR_MAP_ADD, NULL, tensor_same_gradient, {0}};
TENSOR_BINARY_OP(add)

static bool tensor_refuse_bool(tensor_map_call *call) {
    for (size_t k = 0; k < call->inputs.count; k++)
        if (tensor_array_of(call->inputs.at[k])->dtype == TENSOR_BOOL)
            return TENSOR_REFUSE(TENSOR_ERROR_DTYPE, "cannot subtract or negate bool: invert a mask with "
                                                     "tensor_logical_not, or cast it with tensor_float");
    return true;
}

static tensor_t *tensor_sub_backward(const tensor_step *step, int input) {
    return input == 0 ? (tensor_t *)step->grad : tensor_neg(step->grad);
}

TENSOR_RECIPE(sub) = {TENSOR_MAP_SUB, tensor_refuse_bool, tensor_sub_backward, {0}};
TENSOR_BINARY_OP(sub)

tensor_t *tensor_rsub(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_sub(b, a));
}

static bool tensor_check_alpha(tensor_map_call *call) {
    double alpha = call->parameters.at[0];
    if (call->dtype & TENSOR_FLOATS) return true;
    if (alpha != trunc(alpha))
        return TENSOR_REFUSE(TENSOR_ERROR_DTYPE,
                             "alpha must be a whole number for %s: cast an input with tensor_float",
                             tensor_traits(call->dtype)->name);
    if (call->dtype == TENSOR_BOOL) call->parameters.at[0] = alpha != 0;
    return tensor_map_check_parameters(call);
}

static bool tensor_check_subtracted(tensor_map_call *call) {
    return tensor_refuse_bool(call) && tensor_check_alpha(call);
}

static tensor_t *tensor_add_scaled_backward(const tensor_step *step, int input) {
    return input == 0 ? (tensor_t *)step->grad
                      : tensor_times_number(step->grad, tensor_saved_parameter(step, 0));
}

TENSOR_RECIPE(add_scaled) = {TENSOR_MAP_ADD_SCALED, tensor_check_alpha, tensor_add_scaled_backward, {0}};
TENSOR_RECIPE(sub_scaled) = {TENSOR_MAP_ADD_SCALED, tensor_check_subtracted, tensor_add_scaled_backward, {0}};

static tensor_t *tensor_scaled_sum(tensor_place place, const tensor_t *a, const tensor_t *b, double sign,
                                   const tensor_add_options *options) {
    double alpha = TENSOR_OPTION_OR(options, alpha, 1);
    return tensor_map_apply_with(sign > 0 ? &tensor_add_scaled_recipe : &tensor_sub_scaled_recipe, place,
                                 TENSOR_LIST(a, b), tensor_parameters_of(sign * alpha, 0, 0));
}

tensor_t *tensor_add_with(const tensor_t *a, const tensor_t *b, const tensor_add_options *options) {
    return TENSOR_CALL(tensor_scaled_sum(tensor_anew(), a, b, 1, options));
}

tensor_t *tensor_add_with_(tensor_t *a, const tensor_t *b, const tensor_add_options *options) {
    return TENSOR_CALL(tensor_scaled_sum(tensor_in_place(a), a, b, 1, options));
}

tensor_t *tensor_add_with_out(tensor_t *out, const tensor_t *a, const tensor_t *b,
                              const tensor_add_options *options) {
    return TENSOR_CALL(tensor_scaled_sum(tensor_into(out), a, b, 1, options));
}

tensor_t *tensor_sub_with(const tensor_t *a, const tensor_t *b, const tensor_add_options *options) {
    return TENSOR_CALL(tensor_scaled_sum(tensor_anew(), a, b, -1, options));
}

tensor_t *tensor_sub_with_(tensor_t *a, const tensor_t *b, const tensor_add_options *options) {
    return TENSOR_CALL(tensor_scaled_sum(tensor_in_place(a), a, b, -1, options));
}

tensor_t *tensor_sub_with_out(tensor_t *out, const tensor_t *a, const tensor_t *b,
                              const tensor_add_options *options) {
    return TENSOR_CALL(tensor_scaled_sum(tensor_into(out), a, b, -1, options));
}

tensor_t *tensor_rsub_with(const tensor_t *a, const tensor_t *b, const tensor_add_options *options) {
    return TENSOR_CALL(tensor_sub_with(b, a, options));
}

static tensor_t *tensor_neg_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_neg(step->grad);
}

TENSOR_RECIPE(neg) = {TENSOR_MAP_NEG, tensor_refuse_bool, tensor_neg_backward, {0}};
TENSOR_UNARY_OP(neg)

static tensor_t *tensor_same_number(const tensor_t *t) {
    return tensor_valid(t) && tensor_check_dtype_in(tensor_dtype_of(t), TENSOR_NUMBERS, "the input")
               ? tensor_same(t)
               : NULL;
}

tensor_t *tensor_positive(const tensor_t *t) {
    return TENSOR_CALL(tensor_same_number(t));
}

TENSOR_RECIPE(sign) = {TENSOR_MAP_SIGN, NULL, NULL, {0}};
TENSOR_UNARY_OP(sign)

static tensor_t *tensor_abs_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_sign(tensor_saved_input(step, 0)));
}

TENSOR_RECIPE(abs) = {TENSOR_MAP_ABS, NULL, tensor_abs_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(abs)

/* ---- Products and quotients. Their derivatives take scalars as saved, which 16 bits might not hold. */

static tensor_t *tensor_mul_backward(const tensor_step *step, int input) {
    return tensor_mul(step->grad, tensor_saved(step, 1 - input));
}

TENSOR_RECIPE(mul) = {TENSOR_MAP_MUL, NULL, tensor_mul_backward, {TENSOR_SAVE_SECOND, TENSOR_SAVE_FIRST}};
TENSOR_BINARY_OP(mul)

static tensor_t *tensor_div_backward(const tensor_step *step, int input) {
    tensor_t *b = tensor_saved(step, 1);
    if (input == 0) return tensor_div(step->grad, b);
    return tensor_neg(tensor_mul(step->grad, tensor_div(tensor_div(tensor_saved(step, 0), b), b)));
}

TENSOR_RECIPE(div) = {TENSOR_MAP_DIV, NULL, tensor_div_backward, {TENSOR_SAVE_SECOND, TENSOR_SAVE_BOTH}};
TENSOR_BINARY_OP(div)

static tensor_t *tensor_reciprocal_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_neg(tensor_mul(step->grad, tensor_square(tensor_saved_result(step))));
}

TENSOR_RECIPE(reciprocal) = {TENSOR_MAP_RECIPROCAL, NULL, tensor_reciprocal_backward, {TENSOR_SAVE_RESULT}};
TENSOR_UNARY_OP(reciprocal)

/* ---- Whole quotients and remainders */

/* Looks before anything is written, so that a failure in place changes nothing. */
static bool tensor_check_divisor(tensor_map_call *call) {
    if (!(call->dtype & TENSOR_INTEGERS) || tensor_numel(call->inputs.at[0]) == 0) return true;
    tensor_t *nonzero = tensor_all(tensor_to(call->inputs.at[1], call->dtype));
    return nonzero &&
           TENSOR_REQUIRE(tensor_item_int(nonzero) == 1, TENSOR_ERROR_ARGUMENT,
                          "division of %s by zero: cast with tensor_float to get infinity or NaN instead",
                          tensor_traits(call->dtype)->name);
}

TENSOR_RECIPE(floor_divide) = {TENSOR_MAP_FLOOR_DIVIDE, tensor_check_divisor, NULL, {0}};
TENSOR_BINARY_OP(floor_divide)

TENSOR_RECIPE(trunc_divide) = {TENSOR_MAP_TRUNC_DIVIDE, tensor_check_divisor, NULL, {0}};

static tensor_t *tensor_rounded_quotient(tensor_place place, const tensor_t *a, const tensor_t *b,
                                         const tensor_div_options *options) {
    static const tensor_map_recipe *const recipes[] = {&tensor_div_recipe, &tensor_trunc_divide_recipe,
                                                       &tensor_floor_divide_recipe};
    size_t mode = options ? (size_t)options->rounding_mode : 0;
    if (mode >= TENSOR_COUNT_OF(recipes))
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "rounding_mode must be TENSOR_ROUNDING_NONE, _TRUNC or _FLOOR");
    return tensor_map_apply(recipes[mode], place, TENSOR_LIST(a, b));
}

tensor_t *tensor_div_with(const tensor_t *a, const tensor_t *b, const tensor_div_options *options) {
    return TENSOR_CALL(tensor_rounded_quotient(tensor_anew(), a, b, options));
}

tensor_t *tensor_div_with_(tensor_t *a, const tensor_t *b, const tensor_div_options *options) {
    return TENSOR_CALL(tensor_rounded_quotient(tensor_in_place(a), a, b, options));
}

tensor_t *tensor_div_with_out(tensor_t *out, const tensor_t *a, const tensor_t *b,
                              const tensor_div_options *options) {
    return TENSOR_CALL(tensor_rounded_quotient(tensor_into(out), a, b, options));
}

static tensor_t *tensor_remainder_backward(const tensor_step *step, int input) {
    if (input == 0) return (tensor_t *)step->grad;
    return tensor_neg(tensor_mul(
        step->grad, tensor_floor_divide(tensor_saved_input(step, 0), tensor_saved_input(step, 1))));
}

TENSOR_RECIPE(remainder) = {
    TENSOR_MAP_REMAINDER, tensor_check_divisor, tensor_remainder_backward, {0, TENSOR_SAVE_BOTH}};
TENSOR_BINARY_OP(remainder)

static tensor_t *tensor_fmod_backward(const tensor_step *step, int input) {
    if (input == 0) return (tensor_t *)step->grad;
    return tensor_neg(tensor_mul(
        step->grad, tensor_trunc(tensor_div(tensor_saved_input(step, 0), tensor_saved_input(step, 1)))));
}

TENSOR_RECIPE(fmod) = {TENSOR_MAP_FMOD, tensor_check_divisor, tensor_fmod_backward, {0, TENSOR_SAVE_BOTH}};
TENSOR_BINARY_OP(fmod)

TENSOR_RECIPE(gcd) = {TENSOR_MAP_GCD, NULL, NULL, {0}};
TENSOR_BINARY_OP(gcd)

TENSOR_RECIPE(lcm) = {TENSOR_MAP_LCM, NULL, NULL, {0}};
TENSOR_BINARY_OP(lcm)

/* ---- Powers */

static bool tensor_adapt_square(tensor_map_call *call) {
    if (call->dtype == TENSOR_BOOL) call->dtype = TENSOR_INT64;
    return true;
}

static tensor_t *tensor_square_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_times_number(tensor_saved_input(step, 0), 2));
}

TENSOR_RECIPE(square) = {TENSOR_MAP_SQUARE, tensor_adapt_square, tensor_square_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(square)

/* As in PyTorch, the common scalar exponents have formulas of their own. */
static bool tensor_adapt_pow(tensor_map_call *call) {
    const tensor_t *exponent = call->inputs.at[1];
    if (!tensor_body_of(exponent)->is_scalar) return tensor_map_check_scalars(call);
    double value = tensor_item(exponent);
    if (value == 1) call->op = TENSOR_MAP_IDENTITY;
    if (value == 2) call->op = TENSOR_MAP_SQUARE;
    if (!(call->dtype & TENSOR_FLOATS))
        return TENSOR_REQUIRE(value >= 0, TENSOR_ERROR_ARGUMENT,
                              "cannot raise %s to a negative power: cast it with tensor_float",
                              tensor_traits(call->dtype)->name) &&
               tensor_map_check_scalars(call);
    if (value == 3) call->op = TENSOR_MAP_CUBE;
    if (value == 0.5) call->op = TENSOR_MAP_SQRT;
    if (value == -0.5) call->op = TENSOR_MAP_RSQRT;
    if (value == -1) call->op = TENSOR_MAP_RECIPROCAL;
    return true;
}

static tensor_t *tensor_pow_base_backward(const tensor_step *step) {
    tensor_t *base = tensor_saved_input(step, 0), *exponent = tensor_saved(step, 1);
    if (exponent && tensor_body_of(exponent)->is_scalar) {
        double value = tensor_item(exponent);
        if (value == 0) return tensor_flat_backward(step, 0);
        tensor_t *lowered = value == 2 ? base : tensor_pow(base, tensor_scalar(value - 1));
        return tensor_mul(step->grad, tensor_times_number(lowered, value));
    }
    exponent = tensor_saved_input(step, 1);
    tensor_t *slope = tensor_mul(exponent, tensor_pow(base, tensor_plus_number(exponent, -1)));
    return tensor_except_where(tensor_logical_not(exponent), tensor_mul(step->grad, slope));
}

static tensor_t *tensor_pow_backward(const tensor_step *step, int input) {
    if (input == 0) return tensor_pow_base_backward(step);
    tensor_t *base = tensor_saved_input(step, 0);
    tensor_t *is_flat = tensor_logical_and(tensor_logical_not(base),
                                           tensor_ge(tensor_saved_input(step, 1), tensor_scalar(0)));
    return tensor_mul(step->grad,
                      tensor_except_where(is_flat, tensor_mul(tensor_saved_result(step), tensor_log(base))));
}

TENSOR_RECIPE(pow) = {TENSOR_MAP_POW,
                      tensor_adapt_pow,
                      tensor_pow_backward,
                      {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH | TENSOR_SAVE_RESULT}};
TENSOR_BINARY_OP(pow)

static tensor_t *tensor_double_power(tensor_place place, const tensor_t *a, const tensor_t *b) {
    if (!tensor_valid(a) || !tensor_valid(b)) return NULL;
    if (place.kind != TENSOR_PLACE_NEW &&
        !(tensor_valid(place.target) &&
          tensor_check_dtype_in(tensor_dtype_of(place.target), TENSOR_FLOAT64, "the tensor written to")))
        return NULL;
    if (place.kind != TENSOR_PLACE_SELF) a = tensor_double(a);
    return tensor_map_apply(&tensor_pow_recipe, place, TENSOR_LIST(a, tensor_double(b)));
}

tensor_t *tensor_float_power(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_double_power(tensor_anew(), a, b));
}

tensor_t *tensor_float_power_(tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_double_power(tensor_in_place(a), a, b));
}

tensor_t *tensor_float_power_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_double_power(tensor_into(out), a, b));
}

/* ---- Three operands */

static bool tensor_adapt_lerp(tensor_map_call *call) {
    const tensor_t *weight = call->inputs.at[2];
    return tensor_map_check_same_dtypes(call) &&
           (tensor_dim(weight) == 0 ||
            tensor_check_peer_dtypes(weight, "the weight", call->inputs.at[0], "the start"));
}

static tensor_t *tensor_lerp_backward(const tensor_step *step, int input) {
    if (input == 2)
        return tensor_mul(step->grad, tensor_sub(tensor_saved_input(step, 1), tensor_saved_input(step, 0)));
    tensor_t *weight = tensor_saved_input(step, 2);
    return tensor_mul(step->grad, input == 0 ? tensor_one_minus(weight) : weight);
}

TENSOR_RECIPE(lerp) = {TENSOR_MAP_LERP,
                       tensor_adapt_lerp,
                       tensor_lerp_backward,
                       {TENSOR_SAVE_THIRD, TENSOR_SAVE_THIRD, TENSOR_SAVE_BOTH}};

tensor_t *tensor_lerp(const tensor_t *start, const tensor_t *end, const tensor_t *weight) {
    return TENSOR_CALL(tensor_map_apply(&tensor_lerp_recipe, tensor_anew(), TENSOR_LIST(start, end, weight)));
}

tensor_t *tensor_lerp_(tensor_t *start, const tensor_t *end, const tensor_t *weight) {
    return TENSOR_CALL(
        tensor_map_apply(&tensor_lerp_recipe, tensor_in_place(start), TENSOR_LIST(start, end, weight)));
}

tensor_t *tensor_lerp_out(tensor_t *out, const tensor_t *start, const tensor_t *end, const tensor_t *weight) {
    return TENSOR_CALL(
        tensor_map_apply(&tensor_lerp_recipe, tensor_into(out), TENSOR_LIST(start, end, weight)));
}

static tensor_t *tensor_addcmul_backward(const tensor_step *step, int input) {
    if (input == 0) return (tensor_t *)step->grad;
    return tensor_mul(step->grad, tensor_times_number(tensor_saved_input(step, 3 - input),
                                                      tensor_saved_parameter(step, 0)));
}

TENSOR_RECIPE(addcmul) = {TENSOR_MAP_ADDCMUL,
                          tensor_map_check_parameters,
                          tensor_addcmul_backward,
                          {0, TENSOR_SAVE_THIRD, TENSOR_SAVE_SECOND}};

static bool tensor_adapt_addcdiv(tensor_map_call *call) {
    return TENSOR_REQUIRE(tensor_is_floating_point(call->inputs.at[1]) ||
                              tensor_is_floating_point(call->inputs.at[2]),
                          TENSOR_ERROR_DTYPE, "cannot divide %s by %s: cast one with tensor_float",
                          tensor_dtype_text(call->inputs.at[1]), tensor_dtype_text(call->inputs.at[2]));
}

static tensor_t *tensor_addcdiv_backward(const tensor_step *step, int input) {
    if (input == 0) return (tensor_t *)step->grad;
    tensor_t *b = tensor_saved_input(step, 2);
    tensor_t *scaled = tensor_div(tensor_times_number(step->grad, tensor_saved_parameter(step, 0)), b);
    return input == 1 ? scaled : tensor_neg(tensor_mul(scaled, tensor_div(tensor_saved_input(step, 1), b)));
}

TENSOR_RECIPE(addcdiv) = {TENSOR_MAP_ADDCDIV,
                          tensor_adapt_addcdiv,
                          tensor_addcdiv_backward,
                          {0, TENSOR_SAVE_THIRD, TENSOR_SAVE_SECOND | TENSOR_SAVE_THIRD}};

static tensor_t *tensor_accumulate_with(const tensor_map_recipe *recipe, tensor_place place,
                                        const tensor_t *t, const tensor_t *a, const tensor_t *b,
                                        double value) {
    return tensor_map_apply_with(recipe, place, TENSOR_LIST(t, a, b), tensor_parameters_of(value, 0, 0));
}

tensor_t *tensor_addcmul(const tensor_t *t, const tensor_t *a, const tensor_t *b, double value) {
    return TENSOR_CALL(tensor_accumulate_with(&tensor_addcmul_recipe, tensor_anew(), t, a, b, value));
}

tensor_t *tensor_addcmul_(tensor_t *t, const tensor_t *a, const tensor_t *b, double value) {
    return TENSOR_CALL(tensor_accumulate_with(&tensor_addcmul_recipe, tensor_in_place(t), t, a, b, value));
}

tensor_t *tensor_addcmul_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b,
                             double value) {
    return TENSOR_CALL(tensor_accumulate_with(&tensor_addcmul_recipe, tensor_into(out), t, a, b, value));
}

tensor_t *tensor_addcdiv(const tensor_t *t, const tensor_t *a, const tensor_t *b, double value) {
    return TENSOR_CALL(tensor_accumulate_with(&tensor_addcdiv_recipe, tensor_anew(), t, a, b, value));
}

tensor_t *tensor_addcdiv_(tensor_t *t, const tensor_t *a, const tensor_t *b, double value) {
    return TENSOR_CALL(tensor_accumulate_with(&tensor_addcdiv_recipe, tensor_in_place(t), t, a, b, value));
}

tensor_t *tensor_addcdiv_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b,
                             double value) {
    return TENSOR_CALL(tensor_accumulate_with(&tensor_addcdiv_recipe, tensor_into(out), t, a, b, value));
}
