/* Rounding, and ops on the sign, exponent and special values of floats, with their derivatives. */
#include "core/constants.h"
#include "ops/arguments.h"
#include "ops/elementwise/map.h"

TENSOR_RECIPE(floor) = {TENSOR_MAP_FLOOR, NULL, NULL, {0}};
TENSOR_UNARY_OP(floor)

TENSOR_RECIPE(ceil) = {TENSOR_MAP_CEIL, NULL, NULL, {0}};
TENSOR_UNARY_OP(ceil)

TENSOR_RECIPE(trunc) = {TENSOR_MAP_TRUNC, NULL, NULL, {0}};
TENSOR_UNARY_OP(trunc)

TENSOR_RECIPE(round) = {TENSOR_MAP_ROUND, NULL, NULL, {0}};
TENSOR_UNARY_OP(round)

TENSOR_RECIPE(frac) = {TENSOR_MAP_FRAC, NULL, tensor_same_gradient, {0}};
TENSOR_UNARY_OP(frac)

TENSOR_RECIPE(round_scaled) = {TENSOR_MAP_ROUND_SCALED, NULL, NULL, {0}};

static tensor_t *tensor_round_to(tensor_place place, const tensor_t *t, const tensor_round_options *options) {
    double decimals = options ? options->decimals : 0;
    double power = pow(10, fabs(decimals));
    return tensor_map_apply_with(decimals == 0 ? &tensor_round_recipe : &tensor_round_scaled_recipe, place,
                                 TENSOR_LIST(t),
                                 tensor_parameters_of(decimals > 0 ? power : 1, decimals > 0 ? 1 : power, 0));
}

tensor_t *tensor_round_with(const tensor_t *t, const tensor_round_options *options) {
    return TENSOR_CALL(tensor_round_to(tensor_anew(), t, options));
}

tensor_t *tensor_round_with_(tensor_t *t, const tensor_round_options *options) {
    return TENSOR_CALL(tensor_round_to(tensor_in_place(t), t, options));
}

tensor_t *tensor_round_with_out(tensor_t *out, const tensor_t *t, const tensor_round_options *options) {
    return TENSOR_CALL(tensor_round_to(tensor_into(out), t, options));
}

static tensor_t *tensor_copysign_backward(const tensor_step *step, int input) {
    if (input == 1) return tensor_flat_backward(step, input);
    tensor_t *t = tensor_saved_input(step, 0);
    return tensor_mul(step->grad,
                      tensor_except_where(tensor_logical_not(t), tensor_div(tensor_saved_result(step), t)));
}

TENSOR_RECIPE(copysign) = {
    TENSOR_MAP_COPYSIGN, NULL, tensor_copysign_backward, {TENSOR_SAVE_FIRST | TENSOR_SAVE_RESULT}};
TENSOR_BINARY_OP(copysign)

/* Tells the formula, which works in float64, how far apart the dtype's numbers lie. */
static bool tensor_adapt_nextafter(tensor_map_call *call) {
    int fraction_bits = DBL_MANT_DIG - 1, lowest_exponent = DBL_MIN_EXP - 1;
    if (call->dtype != TENSOR_FLOAT64) {
        fraction_bits = call->dtype == TENSOR_FLOAT16    ? 10
                        : call->dtype == TENSOR_BFLOAT16 ? 7
                                                         : FLT_MANT_DIG - 1;
        lowest_exponent = call->dtype == TENSOR_FLOAT16 ? -14 : FLT_MIN_EXP - 1;
    }
    call->parameters =
        tensor_parameters_of(ldexp(1, -fraction_bits), ldexp(1, lowest_exponent - fraction_bits), 0);
    return true;
}

static tensor_t *tensor_nextafter_backward(const tensor_step *step, int input) {
    if (input == 1) return tensor_flat_backward(step, input);
    return tensor_only_where(tensor_ne(tensor_saved_input(step, 0), tensor_saved_input(step, 1)), step->grad);
}

TENSOR_RECIPE(nextafter) = {
    TENSOR_MAP_NEXTAFTER, tensor_adapt_nextafter, tensor_nextafter_backward, {TENSOR_SAVE_BOTH}};
TENSOR_BINARY_OP(nextafter)

static tensor_t *tensor_ldexp_backward(const tensor_step *step, int input) {
    if (input == 0) return tensor_ldexp(step->grad, tensor_saved_input(step, 1));
    return tensor_times_number(tensor_mul(step->grad, tensor_saved_result(step)), TENSOR_LOG_OF_2);
}

TENSOR_RECIPE(ldexp) = {
    TENSOR_MAP_LDEXP, NULL, tensor_ldexp_backward, {TENSOR_SAVE_SECOND, TENSOR_SAVE_RESULT}};
TENSOR_BINARY_OP(ldexp)

TENSOR_RECIPE(heaviside) = {TENSOR_MAP_HEAVISIDE, tensor_map_check_same_dtypes, NULL, {0}};

tensor_t *tensor_heaviside(const tensor_t *t, const tensor_t *values) {
    return TENSOR_CALL(tensor_map_apply(&tensor_heaviside_recipe, tensor_anew(), TENSOR_LIST(t, values)));
}

tensor_t *tensor_heaviside_(tensor_t *t, const tensor_t *values) {
    return TENSOR_CALL(
        tensor_map_apply(&tensor_heaviside_recipe, tensor_in_place(t), TENSOR_LIST(t, values)));
}

tensor_t *tensor_heaviside_out(tensor_t *out, const tensor_t *t, const tensor_t *values) {
    return TENSOR_CALL(tensor_map_apply(&tensor_heaviside_recipe, tensor_into(out), TENSOR_LIST(t, values)));
}

static tensor_t *tensor_nan_to_num_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_isfinite(tensor_saved(step, 0)));
}

TENSOR_RECIPE(nan_to_num) = {TENSOR_MAP_NAN_TO_NUM, NULL, tensor_nan_to_num_backward, {TENSOR_SAVE_FIRST}};

static tensor_t *tensor_make_finite(tensor_place place, const tensor_t *t,
                                    const tensor_nan_to_num_options *options) {
    if (!tensor_valid(t)) return NULL;
    double largest = tensor_traits(tensor_dtype_of(t))->largest;
    tensor_map_parameters values =
        tensor_parameters_of(options ? options->nan : 0, TENSOR_OPTION_OR(options, posinf, largest),
                             TENSOR_OPTION_OR(options, neginf, -largest));
    return tensor_map_apply_with(&tensor_nan_to_num_recipe, place, TENSOR_LIST(t), values);
}

tensor_t *tensor_nan_to_num(const tensor_t *t) {
    return TENSOR_CALL(tensor_make_finite(tensor_anew(), t, NULL));
}

tensor_t *tensor_nan_to_num_(tensor_t *t) {
    return TENSOR_CALL(tensor_make_finite(tensor_in_place(t), t, NULL));
}

tensor_t *tensor_nan_to_num_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_make_finite(tensor_into(out), t, NULL));
}

tensor_t *tensor_nan_to_num_with(const tensor_t *t, const tensor_nan_to_num_options *options) {
    return TENSOR_CALL(tensor_make_finite(tensor_anew(), t, options));
}

tensor_t *tensor_nan_to_num_with_(tensor_t *t, const tensor_nan_to_num_options *options) {
    return TENSOR_CALL(tensor_make_finite(tensor_in_place(t), t, options));
}

tensor_t *tensor_nan_to_num_with_out(tensor_t *out, const tensor_t *t,
                                     const tensor_nan_to_num_options *options) {
    return TENSOR_CALL(tensor_make_finite(tensor_into(out), t, options));
}
