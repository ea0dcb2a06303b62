/* Comparisons, tests of floats, where, logic and bits. */
#include "ops/api/reductions.h"
#include "ops/elementwise/map.h"

TENSOR_RECIPE(eq) = {TENSOR_MAP_EQ, NULL, NULL, {0}};
TENSOR_BINARY_OP(eq)

TENSOR_RECIPE(ne) = {TENSOR_MAP_NE, NULL, NULL, {0}};
TENSOR_BINARY_OP(ne)

TENSOR_RECIPE(lt) = {TENSOR_MAP_LT, NULL, NULL, {0}};
TENSOR_BINARY_OP(lt)

TENSOR_RECIPE(le) = {TENSOR_MAP_LE, NULL, NULL, {0}};
TENSOR_BINARY_OP(le)

TENSOR_RECIPE(gt) = {TENSOR_MAP_GT, NULL, NULL, {0}};
TENSOR_BINARY_OP(gt)

TENSOR_RECIPE(ge) = {TENSOR_MAP_GE, NULL, NULL, {0}};
TENSOR_BINARY_OP(ge)

static bool tensor_holds_everywhere(const tensor_t *mask) {
    return tensor_item_int(tensor_all(mask)) == 1;
}

static bool tensor_same_values(const tensor_t *a, const tensor_t *b) {
    return tensor_all_valid(TENSOR_LIST(a, b)) &&
           tensor_dims_equal(&tensor_array_of(a)->shape, &tensor_array_of(b)->shape) &&
           tensor_holds_everywhere(tensor_eq(a, b));
}

bool tensor_equal(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL_BOOL(tensor_same_values(a, b));
}

static bool tensor_adapt_isclose(tensor_map_call *call) {
    if (!(call->dtype & TENSOR_FLOATS)) call->dtype = TENSOR_FLOAT64;
    return TENSOR_REQUIRE(call->parameters.at[0] >= 0 && call->parameters.at[1] >= 0, TENSOR_ERROR_ARGUMENT,
                          "rtol and atol must be 0 or more") &&
           tensor_map_check_same_dtypes(call);
}

TENSOR_RECIPE(isclose) = {TENSOR_MAP_ISCLOSE, tensor_adapt_isclose, NULL, {0}};

tensor_t *tensor_isclose(const tensor_t *a, const tensor_t *b, double rtol, double atol, bool equal_nan) {
    return TENSOR_CALL(tensor_map_apply_with(&tensor_isclose_recipe, tensor_anew(), TENSOR_LIST(a, b),
                                             tensor_parameters_of(rtol, atol, equal_nan ? NAN : 0)));
}

bool tensor_allclose(const tensor_t *a, const tensor_t *b, double rtol, double atol, bool equal_nan) {
    return TENSOR_CALL_BOOL(tensor_holds_everywhere(tensor_isclose(a, b, rtol, atol, equal_nan)));
}

TENSOR_RECIPE(isnan) = {TENSOR_MAP_ISNAN, NULL, NULL, {0}};
TENSOR_UNARY(isnan)

TENSOR_RECIPE(isinf) = {TENSOR_MAP_ISINF, NULL, NULL, {0}};
TENSOR_UNARY(isinf)

TENSOR_RECIPE(isfinite) = {TENSOR_MAP_ISFINITE, NULL, NULL, {0}};
TENSOR_UNARY(isfinite)

TENSOR_RECIPE(signbit) = {TENSOR_MAP_SIGNBIT, NULL, NULL, {0}};
TENSOR_UNARY(signbit)
TENSOR_UNARY_OUT(signbit)

/* Integers go as float32, since a 16-bit default dtype could make them infinite. */
static bool tensor_adapt_infinity(tensor_map_call *call) {
    if (!(call->dtype & TENSOR_FLOATS)) call->dtype = TENSOR_FLOAT32;
    return true;
}

TENSOR_RECIPE(is_infinity) = {TENSOR_MAP_EQ, tensor_adapt_infinity, NULL, {0}};

static tensor_t *tensor_is_infinity(tensor_place place, const tensor_t *t, double infinity) {
    return tensor_map_apply_with(&tensor_is_infinity_recipe, place, TENSOR_LIST(t),
                                 tensor_parameters_of(infinity, 0, 0));
}

tensor_t *tensor_isposinf(const tensor_t *t) {
    return TENSOR_CALL(tensor_is_infinity(tensor_anew(), t, INFINITY));
}

tensor_t *tensor_isposinf_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_is_infinity(tensor_into(out), t, INFINITY));
}

tensor_t *tensor_isneginf(const tensor_t *t) {
    return TENSOR_CALL(tensor_is_infinity(tensor_anew(), t, -INFINITY));
}

tensor_t *tensor_isneginf_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_is_infinity(tensor_into(out), t, -INFINITY));
}

static tensor_t *tensor_where_backward(const tensor_step *step, int input) {
    tensor_t *condition = tensor_saved(step, 0);
    return input == 1 ? tensor_only_where(condition, step->grad) : tensor_except_where(condition, step->grad);
}

TENSOR_RECIPE(where) = {TENSOR_MAP_WHERE,
                        tensor_map_check_scalars,
                        tensor_where_backward,
                        {0, TENSOR_SAVE_FIRST, TENSOR_SAVE_FIRST}};

tensor_t *tensor_where(const tensor_t *condition, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_map_apply(&tensor_where_recipe, tensor_anew(), TENSOR_LIST(condition, a, b)));
}

tensor_t *tensor_where_(tensor_t *a, const tensor_t *condition, const tensor_t *b) {
    return TENSOR_CALL(
        tensor_map_apply(&tensor_where_recipe, tensor_in_place(a), TENSOR_LIST(condition, a, b)));
}

tensor_t *tensor_where_out(tensor_t *out, const tensor_t *condition, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(
        tensor_map_apply(&tensor_where_recipe, tensor_into(out), TENSOR_LIST(condition, a, b)));
}

/* ---- Logic and bits. On bools the two agree, and the bitwise loops are faster. */

static bool tensor_adapt_logic(tensor_map_call *call) {
    if (call->dtype != TENSOR_BOOL) return true;
    call->op = call->op == TENSOR_MAP_LOGICAL_AND  ? TENSOR_MAP_BITWISE_AND
               : call->op == TENSOR_MAP_LOGICAL_OR ? TENSOR_MAP_BITWISE_OR
                                                   : TENSOR_MAP_BITWISE_XOR;
    return true;
}

TENSOR_RECIPE(logical_and) = {TENSOR_MAP_LOGICAL_AND, tensor_adapt_logic, NULL, {0}};
TENSOR_BINARY_OP(logical_and)

TENSOR_RECIPE(logical_or) = {TENSOR_MAP_LOGICAL_OR, tensor_adapt_logic, NULL, {0}};
TENSOR_BINARY_OP(logical_or)

TENSOR_RECIPE(logical_xor) = {TENSOR_MAP_LOGICAL_XOR, tensor_adapt_logic, NULL, {0}};
TENSOR_BINARY_OP(logical_xor)

/* Both kinds of not are an exclusive or with all that is true. */
static bool tensor_adapt_not(tensor_map_call *call) {
    call->parameters.at[0] = call->dtype == TENSOR_BOOL ? 1 : -1;
    return call->op != TENSOR_MAP_LOGICAL_XOR || tensor_adapt_logic(call);
}

TENSOR_RECIPE(logical_not) = {TENSOR_MAP_LOGICAL_XOR, tensor_adapt_not, NULL, {0}};
TENSOR_UNARY_OP(logical_not)

TENSOR_RECIPE(bitwise_not) = {TENSOR_MAP_BITWISE_XOR, tensor_adapt_not, NULL, {0}};
TENSOR_UNARY_OP(bitwise_not)

TENSOR_RECIPE(bitwise_and) = {TENSOR_MAP_BITWISE_AND, NULL, NULL, {0}};
TENSOR_BINARY_OP(bitwise_and)

TENSOR_RECIPE(bitwise_or) = {TENSOR_MAP_BITWISE_OR, NULL, NULL, {0}};
TENSOR_BINARY_OP(bitwise_or)

TENSOR_RECIPE(bitwise_xor) = {TENSOR_MAP_BITWISE_XOR, NULL, NULL, {0}};
TENSOR_BINARY_OP(bitwise_xor)

TENSOR_RECIPE(bitwise_left_shift) = {TENSOR_MAP_LEFT_SHIFT, NULL, NULL, {0}};
TENSOR_BINARY_OP(bitwise_left_shift)

TENSOR_RECIPE(bitwise_right_shift) = {TENSOR_MAP_RIGHT_SHIFT, NULL, NULL, {0}};
TENSOR_BINARY_OP(bitwise_right_shift)
