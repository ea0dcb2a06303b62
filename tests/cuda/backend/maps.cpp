/* Elementwise ops: every formula in every dtype, and then the ways in which operands can lie. */
#include "compare.h"

namespace {

struct formula {
    const char *name;
    int inputs;
    results (*run)(const operands &x);
    double roundings;
};

/* libm and CUDA's maths are each within a few ulp, and some formulas chain several calls. */
constexpr double exact = 0, fused = 4, maths = 16;

tensor_t *number(double value) {
    return tensor_scalar(value);
}

/* Integer division by zero is an error, which has a test of its own. */
tensor_t *divisor(tensor_t *t) {
    return tensor_is_floating_point(t) ? t
                                       : tensor_masked_fill(t, tensor_logical_not(t), tensor_scalar_int(1));
}

const tensor_add_options tripled = {{true, 3}};
const tensor_div_options truncated = {TENSOR_ROUNDING_TRUNC};
const tensor_logit_options clamped = {{true, 0.125}};
const tensor_round_options to_tenths = {1};
const tensor_gelu_options by_tanh = {true};

/* clang-format off */
#define ROW(name, inputs, roundings, ...) \
    {name, inputs, [](const operands &x) -> results { return __VA_ARGS__; }, roundings}
#define UNARY(name, roundings) ROW(#name, 1, roundings, tensor_##name(x[0]))
#define BINARY(name, roundings) ROW(#name, 2, roundings, tensor_##name(x[0], x[1]))

/* Between them and their gradients these reach each slot in each of its dtypes, which main.cpp checks. */
const formula formulas[] = {
    BINARY(add, exact), BINARY(sub, exact), BINARY(mul, exact), BINARY(div, exact),
    ROW("add with alpha", 2, fused, tensor_add_with(x[0], x[1], &tripled)),
    ROW("trunc_divide", 2, exact, tensor_div_with(x[0], divisor(x[1]), &truncated)),
    ROW("floor_divide", 2, exact, tensor_floor_divide(x[0], divisor(x[1]))),
    ROW("remainder", 2, exact, tensor_remainder(x[0], divisor(x[1]))),
    ROW("fmod", 2, exact, tensor_fmod(x[0], divisor(x[1]))),
    BINARY(gcd, exact), BINARY(lcm, exact), BINARY(pow, maths), UNARY(square, exact),
    ROW("pow 1", 1, exact, tensor_pow(x[0], tensor_scalar_int(1))),
    ROW("pow 3", 1, exact, tensor_pow(x[0], tensor_scalar_int(3))),
    UNARY(reciprocal, exact), UNARY(neg, exact), UNARY(abs, exact), UNARY(sign, exact),
    BINARY(maximum, fused), BINARY(minimum, fused), BINARY(fmax, fused), BINARY(fmin, fused),
    ROW("clamp", 3, fused, tensor_clamp(x[0], x[1], x[2])),
    ROW("lerp", 3, fused, tensor_lerp(x[0], x[1], x[2])),
    ROW("addcmul", 3, fused, tensor_addcmul(x[0], x[1], x[2], 2)),
    ROW("addcdiv", 3, fused, tensor_addcdiv(x[0], x[1], x[2], 2)),

    BINARY(eq, exact), BINARY(ne, exact), BINARY(lt, exact), BINARY(le, exact), BINARY(gt, exact), BINARY(ge, exact),
    ROW("isclose", 2, exact, tensor_isclose(x[0], x[1], 0.25, 0.125, true)),
    UNARY(isnan, exact), UNARY(isinf, exact), UNARY(isfinite, exact), UNARY(signbit, exact),
    BINARY(logical_and, exact), BINARY(logical_or, exact), BINARY(logical_xor, exact), UNARY(logical_not, exact),
    ROW("where", 3, exact, tensor_where(tensor_bool(x[2]), x[0], x[1])),
    BINARY(bitwise_and, exact), BINARY(bitwise_or, exact), BINARY(bitwise_xor, exact), UNARY(bitwise_not, exact),
    BINARY(bitwise_left_shift, exact), BINARY(bitwise_right_shift, exact),

    UNARY(sqrt, exact), UNARY(rsqrt, maths), UNARY(exp, maths), UNARY(exp2, maths), UNARY(expm1, maths),
    UNARY(log, maths), UNARY(log2, maths), UNARY(log10, maths), UNARY(log1p, maths),
    UNARY(sin, maths), UNARY(cos, maths), UNARY(tan, maths), UNARY(asin, maths), UNARY(acos, maths),
    UNARY(atan, maths), UNARY(sinh, maths), UNARY(cosh, maths), UNARY(tanh, maths), UNARY(asinh, maths),
    UNARY(acosh, maths), UNARY(atanh, maths), UNARY(sigmoid, maths), UNARY(sinc, maths),
    UNARY(erf, maths), UNARY(erfc, maths), UNARY(erfinv, maths), UNARY(logit, maths),
    ROW("logit with eps", 1, maths, tensor_logit_with(x[0], &clamped)),
    BINARY(xlogy, maths), BINARY(logaddexp, maths), BINARY(logaddexp2, maths), BINARY(atan2, maths),
    BINARY(hypot, maths),

    UNARY(floor, exact), UNARY(ceil, exact), UNARY(trunc, exact), UNARY(round, exact), UNARY(frac, exact),
    ROW("round to tenths", 1, exact, tensor_round_with(x[0], &to_tenths)),
    BINARY(copysign, exact), BINARY(nextafter, exact), BINARY(ldexp, maths), BINARY(heaviside, exact),
    UNARY(nan_to_num, exact),

    UNARY(relu, exact), UNARY(gelu, maths), UNARY(silu, maths), UNARY(mish, maths), UNARY(softplus, maths),
    UNARY(logsigmoid, maths), UNARY(hardsigmoid, fused), UNARY(hardswish, fused),
    ROW("leaky_relu", 1, exact, tensor_leaky_relu(x[0], 0.25)),
    ROW("threshold", 1, exact, tensor_threshold(x[0], 1, 5)),
    ROW("elu", 1, maths, tensor_elu(x[0], 1.5)),
    ROW("gelu by tanh", 1, maths, tensor_gelu_with(x[0], &by_tanh)),
    ROW("glu", 2, maths, tensor_glu(tensor_stack(TENSOR_LIST(x[0], x[1]), 0), 0)),
    ROW("softshrink", 1, exact, tensor_softshrink(x[0], 0.5)),
    ROW("hardtanh", 1, exact, tensor_hardtanh(x[0], 0, 1)),
};

/* One of each arity and kind of result. */
const formula walkers[] = {
    UNARY(abs, exact), BINARY(mul, exact), BINARY(lt, exact),
    ROW("addcmul", 3, exact, tensor_addcmul(x[0], x[1], x[2], 2)),
};
/* clang-format on */

void compare_formula(const formula &row, tensors inputs) {
    inputs.resize((size_t)row.inputs);
    compare(row.name, row.run, inputs, row.roundings);
}

} // namespace

TEST every_formula_in_every_dtype() {
    for (tensor_dtype dtype : all_dtypes) {
        tensors flat, strided;
        for (layout arrangement : {layout::transposed, layout::gapped, layout::broadcast}) {
            flat.push_back(sample(dtype, TENSOR_DIMS(264), layout::contiguous, values::precise));
            strided.push_back(sample(dtype, TENSOR_DIMS(5, 7), arrangement));
        }
        for (const formula &row : formulas) {
            compare_formula(row, flat);
            compare_formula(row, strided);
        }
    }
    return verdict();
}

TEST every_formula_on_each_pair_of_special_values() {
    for (tensor_dtype dtype : all_dtypes) {
        tensor_t *specials = special_values(dtype);
        for (const formula &row : formulas)
            compare_formula(row,
                            {tensor_contiguous(tensor_expand(
                                 specials, TENSOR_DIMS(row.inputs > 1 ? tensor_numel(specials) : 1, -1))),
                             tensor_contiguous(tensor_expand(tensor_unsqueeze(specials, 1),
                                                             TENSOR_DIMS(-1, tensor_numel(specials)))),
                             tensor_roll(specials, TENSOR_DIMS(3), TENSOR_DIMS(0))});
    }
    return verdict();
}

TEST every_formula_has_the_same_gradient() {
    for (tensor_dtype dtype : floating_dtypes)
        for (const formula &row : formulas) {
            tensors inputs;
            for (int input = 0; input < row.inputs; input++)
                inputs.push_back(sample(dtype, TENSOR_DIMS(40)));
            compare_with_gradients(row.name, row.run, inputs, 4 * maths);
        }
    return verdict();
}

TEST maps_cover_each_size() {
    for (tensor_dtype dtype : all_dtypes)
        for (int64_t size : {0, 1, 2, 4, 8, 12, 15, 16, 17, 256, 1023, 1028, 2056, 4099})
            for (layout arrangement : {layout::contiguous, layout::misaligned}) {
                tensors inputs = {sample(dtype, TENSOR_DIMS(size)),
                                  sample(dtype, TENSOR_DIMS(size), arrangement)};
                compare("mul", OF(tensor_mul(x[0], x[1])), inputs);
                compare("lt", OF(tensor_lt(x[0], x[1])), inputs);
            }
    compare("add", OF(tensor_add(x[0], x[0])), {sample(TENSOR_FLOAT32, TENSOR_DIMS(150001), layout::gapped)});
    compare("add", OF({tensor_add(x[0], x[0]), tensor_clone(x[0])}),
            {sample(TENSOR_FLOAT16, TENSOR_DIMS((1 << 20) + 3))});
    return verdict();
}

TEST maps_follow_any_strides() {
    const tensor_dims most_axes = TENSOR_DIMS(2, 1, 2, 2, 1, 2, 2, 2, 1, 1, 2, 1, 2, 1, 1, 3);
    for (tensor_dtype dtype : all_dtypes)
        for (const formula &row : walkers) {
            tensor_t *full = sample(dtype, TENSOR_DIMS(3, 5, 24));
            for (layout arrangement : all_layouts)
                compare_formula(row, {sample(dtype, TENSOR_DIMS(3, 5, 24), arrangement), full, full});
            compare_formula(row, {full, sample(dtype, TENSOR_DIMS(24)), sample(dtype, TENSOR_DIMS(3, 1, 1))});
            compare_formula(row, {full, sample(dtype, TENSOR_DIMS(5, 1)), sample(dtype, TENSOR_NO_DIMS)});
            compare_formula(row, tensors(3, sample(dtype, TENSOR_NO_DIMS)));
            compare_formula(row, tensors(3, sample(dtype, TENSOR_DIMS(3, 0, 2))));
        }
    compare("add", OF(tensor_add(x[0], x[1])),
            {sample(TENSOR_INT32, most_axes), sample(TENSOR_INT32, most_axes, layout::transposed)});
    return verdict();
}

TEST maps_write_only_their_target() {
    for (tensor_dtype dtype : all_dtypes)
        for (layout arrangement : writable_layouts) {
            tensors inputs = {sample(dtype, TENSOR_DIMS(20, 20), arrangement),
                              sample(dtype, TENSOR_DIMS(20, 20))};
            compare("mul_", OF(tensor_mul_(x[0], x[1])), inputs);
            compare("add_out", OF(tensor_add_out(x[0], x[1], x[1])), inputs);
            compare("add_ of its transpose", OF(tensor_add_(x[0], tensor_T(x[0]))), inputs);
        }
    return verdict();
}

TEST maps_mix_dtypes_and_numbers() {
    for (tensor_dtype first : all_dtypes)
        for (int64_t size : {35, 36, 40}) {
            tensor_t *t = sample(first, TENSOR_DIMS(size), layout::contiguous, values::special);
            for (tensor_dtype second : all_dtypes) {
                tensor_t *other = sample(second, TENSOR_DIMS(size), layout::contiguous, values::special);
                compare("add", OF(tensor_add(x[0], x[1])), {t, other});
                compare("le", OF(tensor_le(x[0], x[1])), {t, other});
                compare("mul_", OF(tensor_mul_(x[0], x[1])), {t, other});
            }
            compare("mul by a number", OF(tensor_mul(x[0], number(0.3))), {t});
            compare("a number over", OF(tensor_div(number(3), x[0])), {t});
            compare("add an integer", OF(tensor_add(x[0], tensor_scalar_int(100))), {t});
            compare("gt a wider integer", OF(tensor_gt(x[0], tensor_scalar_int(-300))), {t});
            compare("where of numbers", OF(tensor_where(tensor_bool(x[0]), number(1), number(-2))), {t});
        }
    return verdict();
}

TEST integer_division_by_zero_is_an_error() {
    tensors inputs = {int64s("[7, 8, 9]"), int64s("[2, 0, 3]")};
    compare_failure("floor_divide", OF(tensor_floor_divide(x[0], x[1])), inputs);
    compare_failure("trunc_divide", OF(tensor_div_with(x[0], x[1], &truncated)), inputs);
    compare_failure("remainder", OF(tensor_remainder(x[0], x[1])), inputs);
    compare_failure("fmod", OF(tensor_fmod(x[0], tensor_scalar_int(0))), inputs);
    compare("afterwards", OF(tensor_remainder(x[1], x[0])), inputs);
    return verdict();
}

void test_maps() {
    RUN_TEST(every_formula_in_every_dtype);
    RUN_TEST(every_formula_on_each_pair_of_special_values);
    RUN_TEST(every_formula_has_the_same_gradient);
    RUN_TEST(maps_cover_each_size);
    RUN_TEST(maps_follow_any_strides);
    RUN_TEST(maps_write_only_their_target);
    RUN_TEST(maps_mix_dtypes_and_numbers);
    RUN_TEST(integer_division_by_zero_is_an_error);
}
