/* Arithmetic, comparison, logic and bits: values, dtypes and errors. */
#include "support.h"

static tensor_t *halves(const char *literal) {
    return tensor_literal(literal, TENSOR_FLOAT16);
}

static tensor_t *bytes(const char *literal) {
    return tensor_literal(literal, TENSOR_UINT8);
}

TEST every_dtype_adds_and_multiplies(void) {
    for (int i = 0; i < COUNT_OF(all_dtypes); i++) {
        tensor_dtype dtype = all_dtypes[i];
        tensor_t *a = tensor_literal("[0, 1, 1, 0]", dtype), *b = tensor_literal("[0, 0, 1, 1]", dtype);
        ASSERT_TENSOR(dtype == TENSOR_BOOL ? "[0, 1, 1, 1]" : "[0, 1, 2, 1]", dtype, tensor_add(a, b));
        ASSERT_TENSOR("[0, 0, 1, 0]", dtype, tensor_mul(a, b));
        ASSERT_TENSOR("[0, 1, 1, 1]", dtype, tensor_maximum(a, b));
        ASSERT_TENSOR("[0, 0, 0, 1]", TENSOR_BOOL, tensor_lt(a, b));
        ASSERT_TENSOR("[0, 1, 0, 1]", TENSOR_BOOL, tensor_logical_xor(a, b));
        ASSERT_TENSOR("[1, 0, 0, 1]", TENSOR_BOOL, tensor_logical_not(a));
        ASSERT_TENSOR("[0, 1, 1, 1]", dtype, tensor_where(bools("[1, 1, 0, 0]"), a, b));
    }
    PASS();
}

TEST operands_promote(void) {
    ASSERT_TENSOR("[199]", TENSOR_INT16, tensor_add(bytes("[200]"), tensor_literal("[-1]", TENSOR_INT8)));
    ASSERT_TENSOR("[1.5]", TENSOR_FLOAT32, tensor_add(int64s("[1]"), tensor_scalar(0.5)));
    ASSERT_TENSOR("[1.5]", TENSOR_FLOAT16, tensor_add(halves("[1]"), doubles("0.5")));
    ASSERT_TENSOR("[3]", TENSOR_FLOAT32, tensor_add(halves("[1]"), tensor_literal("[2]", TENSOR_BFLOAT16)));
    ASSERT_TENSOR("[3.5]", TENSOR_FLOAT32, tensor_div(int64s("[7]"), int64s("[2]")));
    ASSERT_TENSOR("[1, 0]", TENSOR_INT64, tensor_square(bools("[1, 0]")));
    ASSERT_TENSOR("[8]", TENSOR_FLOAT64, tensor_float_power(int64s("[2]"), tensor_scalar_int(3)));
    /* 2049 is 2048 as a float16, before anything is added. */
    ASSERT_TENSOR("[2048]", TENSOR_FLOAT16, tensor_add(int64s("[2049]"), halves("[1]")));
    tensor_set_default_dtype(TENSOR_FLOAT64);
    ASSERT_TENSOR("[2]", TENSOR_FLOAT64, tensor_sqrt(int64s("[4]")));
    PASS();
}

TEST scalars_are_not_narrowed_early(void) {
    ASSERT_TENSOR("[12496]", TENSOR_FLOAT16, tensor_mul(halves("[0.125]"), tensor_scalar_int(100000)));
    ASSERT_TENSOR("[12496]", TENSOR_FLOAT16, tensor_mul(tensor_scalar_int(100000), halves("[0.125]")));
    ASSERT_TENSOR("[0.015625]", TENSOR_FLOAT16, tensor_div(halves("[2048]"), tensor_scalar_int(131072)));
    ASSERT_TENSOR("[40000]", TENSOR_FLOAT16, tensor_add(halves("[-60000]"), tensor_scalar(100000)));
    /* But a number equals the element that it was stored as. */
    ASSERT_TENSOR("[1]", TENSOR_BOOL, tensor_eq(halves("[0.1]"), tensor_scalar(0.1)));
    ASSERT_TENSOR("[1]", TENSOR_BOOL, tensor_eq(floats("[0.1]"), tensor_scalar(0.1)));
    PASS();
}

TEST integers_compare_their_true_values(void) {
    tensor_t *t = bytes("[0, 9, 250]");
    ASSERT_TENSOR("[1, 1, 1]", TENSOR_BOOL, tensor_gt(t, tensor_literal("-3", TENSOR_INT8)));
    ASSERT_TENSOR("[1, 1, 1]", TENSOR_BOOL, tensor_gt(t, tensor_literal("[-3]", TENSOR_INT8)));
    ASSERT_TENSOR("[0, 0, 0]", TENSOR_BOOL, tensor_eq(t, tensor_scalar_int(265)));
    ASSERT_TENSOR("[1]", TENSOR_BOOL,
                  tensor_lt(int64s("[9223372036854775806]"), tensor_scalar_int(INT64_MAX)));
    ASSERT_TENSOR("[0]", TENSOR_BOOL,
                  tensor_eq(tensor_literal("[16777217]", TENSOR_INT32), tensor_scalar_int(16777216)));
    PASS();
}

TEST integers_wrap(void) {
    tensor_t *lowest = tensor_full_int(TENSOR_DIMS(1), INT64_MIN, TENSOR_INT64), *minus_one = int64s("[-1]");
    ASSERT_TENSOR("[49, 244]", TENSOR_UINT8, tensor_add(bytes("[5, 200]"), tensor_scalar_int(300)));
    ASSERT_TENSOR("[-2, 1]", TENSOR_INT32,
                  tensor_mul(tensor_literal("[2147483647, -1]", TENSOR_INT32),
                             tensor_literal("[2, -1]", TENSOR_INT16)));
    ASSERT_TENSOR("[-32768]", TENSOR_INT16,
                  tensor_sub(tensor_literal("[32767]", TENSOR_INT16), tensor_scalar_int(-1)));
    ASSERT_TENSOR("[251]", TENSOR_UINT8, tensor_neg(bytes("[5]")));
    ASSERT_TENSOR("[32, 0]", TENSOR_UINT8, tensor_pow(tensor_scalar_int(2), bytes("[5, 200]")));
    ASSERT(tensor_item_int(tensor_add(lowest, minus_one)) == INT64_MAX);
    ASSERT(tensor_item_int(tensor_abs(lowest)) == INT64_MIN);
    ASSERT(tensor_item_int(tensor_floor_divide(lowest, minus_one)) == INT64_MIN);
    ASSERT_TENSOR("[0]", TENSOR_INT64, tensor_remainder(lowest, minus_one));
    ASSERT_TENSOR("[1]", TENSOR_INT64, tensor_gcd(lowest, minus_one));
    PASS();
}

TEST quotients_round_and_remainders_take_a_sign(void) {
    const tensor_div_options toward_zero = {TENSOR_ROUNDING_TRUNC}, down = {TENSOR_ROUNDING_FLOOR};
    const tensor_dtype dtypes[] = {TENSOR_INT8, TENSOR_INT64, TENSOR_FLOAT16, TENSOR_FLOAT64};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        tensor_t *a = tensor_literal("[7, -7, 7, -7, 6]", dtypes[i]),
                 *b = tensor_literal("[2, 2, -2, -2, -3]", dtypes[i]);
        ASSERT_TENSOR("[3, -4, -4, 3, -2]", dtypes[i], tensor_floor_divide(a, b));
        ASSERT_TENSOR("[3, -4, -4, 3, -2]", dtypes[i], tensor_div_with(a, b, &down));
        ASSERT_TENSOR("[3, -3, -3, 3, -2]", dtypes[i], tensor_div_with(a, b, &toward_zero));
        ASSERT_TENSOR("[1, 1, -1, -1, 0]", dtypes[i], tensor_remainder(a, b));
        ASSERT_TENSOR("[1, -1, 1, -1, 0]", dtypes[i], tensor_fmod(a, b));
    }
    ASSERT_TENSOR("[9, inf, nan, -1]", TENSOR_FLOAT64,
                  tensor_floor_divide(doubles("[1, 1, 0, -1]"), doubles("[0.1, 0, 0, inf]")));
    ASSERT_TENSOR("[6, 4, 0]", TENSOR_INT64, tensor_gcd(int64s("[12, -4, 0]"), int64s("[-18, 0, 0]")));
    ASSERT_TENSOR("[36, 0, 0]", TENSOR_INT64, tensor_lcm(int64s("[12, -4, 0]"), int64s("[-18, 0, 0]")));
    PASS();
}

TEST fmod_is_exact(void) {
    enum { COUNT = 4000 };
    tensor_t *b = tensor_randn(TENSOR_DIMS(COUNT), TENSOR_FLOAT64);
    /* Near multiples of b, where a rounded quotient misleads, and quotients of every size. */
    tensor_t *scale = tensor_exp2(tensor_linspace(-2, 60, COUNT, TENSOR_FLOAT64));
    tensor_t *a = tensor_mul(b, tensor_round(tensor_mul(scale, tensor_randn_like(b, TENSOR_DEFAULT))));
    const double *dividends = tensor_data_ptr(a), *divisors = tensor_data_ptr(b);
    const double *rests = tensor_data_ptr(tensor_fmod(a, b));
    for (int i = 0; i < COUNT; i++)
        ASSERT(rests[i] == fmod(dividends[i], divisors[i]));
    ASSERT_TENSOR("[2, nan, nan]", TENSOR_FLOAT64,
                  tensor_fmod(doubles("[2, inf, 2]"), doubles("[inf, 2, 0]")));
    PASS();
}

TEST integer_division_by_zero_changes_nothing(void) {
    const tensor_div_options toward_zero = {TENSOR_ROUNDING_TRUNC};
    tensor_t *t = int64s("[6, 7]"), *divisors = int64s("[2, 0]");
    ASSERT_FAILS(tensor_floor_divide_(t, divisors), TENSOR_ERROR_ARGUMENT, "division of int64 by zero");
    ASSERT_FAILS(tensor_remainder_(t, divisors), TENSOR_ERROR_ARGUMENT, "by zero");
    ASSERT_FAILS(tensor_fmod_(t, tensor_scalar_int(0)), TENSOR_ERROR_ARGUMENT, "by zero");
    ASSERT_FAILS(tensor_div_with_(t, divisors, &toward_zero), TENSOR_ERROR_ARGUMENT, "by zero");
    ASSERT_FAILS(tensor_remainder(bytes("[1]"), tensor_scalar_int(256)), TENSOR_ERROR_ARGUMENT, "by zero");
    ASSERT_TENSOR("[6, 7]", TENSOR_INT64, t);
    ASSERT_TENSOR("[3, inf]", TENSOR_FLOAT32, tensor_div(t, divisors));
    PASS();
}

TEST powers(void) {
    const double exponents[] = {0, 1, 2, 3, 0.5, -0.5, -1, -2, 1.7};
    for (int i = 0; i < COUNT_OF(exponents); i++)
        ASSERT_IN_RANGE(pow(1.3, exponents[i]),
                        tensor_item(tensor_pow(doubles("[1.3]"), tensor_scalar(exponents[i]))), 1e-15);
    ASSERT_TENSOR("[0, 1, -1, 1, 243]", TENSOR_INT64,
                  tensor_pow(int64s("[2, 1, -1, -1, 3]"), int64s("[-3, -3, -3, -2, 5]")));
    ASSERT_FAILS(tensor_pow(int64s("[2]"), tensor_scalar_int(-1)), TENSOR_ERROR_ARGUMENT, "negative power");
    PASS();
}

TEST scaled_sums(void) {
    const tensor_add_options twice = {TENSOR_GIVEN(2)}, never = {TENSOR_GIVEN(0)}, half = {TENSOR_GIVEN(0.5)};
    tensor_t *a = int64s("[1, 2]"), *b = int64s("[10, 20]");
    ASSERT_TENSOR("[21, 42]", TENSOR_INT64, tensor_add_with(a, b, &twice));
    ASSERT_TENSOR("[1, 2]", TENSOR_INT64, tensor_add_with(a, b, &never));
    ASSERT_TENSOR("[-9, -18]", TENSOR_INT64, tensor_sub_with(a, b, NULL));
    ASSERT_TENSOR("[8, 16]", TENSOR_INT64, tensor_rsub_with(a, b, &twice));
    ASSERT_TENSOR("[31, 122]", TENSOR_INT64, tensor_addcmul(a, a, b, 3));
    ASSERT_TENSOR("[6, 7]", TENSOR_FLOAT32, tensor_addcdiv(a, tensor_float(b), a, 0.5));
    ASSERT_TENSOR("[0.1, 1e8, 3]", TENSOR_FLOAT32,
                  tensor_lerp(floats("[1e8, 1e8, 2]"), floats("[0.1, 0.1, 6]"), floats("[1, 0, 0.25]")));
    ASSERT_FAILS(tensor_add_with(a, b, &half), TENSOR_ERROR_DTYPE, "alpha must be a whole number");
    ASSERT_FAILS(tensor_addcdiv(floats("[1]"), a, b, 1), TENSOR_ERROR_DTYPE, "cannot divide int64 by int64");
    ASSERT_FAILS(tensor_sub(a, bools("[1]")), TENSOR_ERROR_DTYPE, "tensor_logical_not");
    PASS();
}

TEST extremes_and_clamps(void) {
    tensor_t *a = floats("[1, nan, 3, nan]"), *b = floats("[2, 2, nan, nan]");
    ASSERT_TENSOR("[2, nan, nan, nan]", TENSOR_FLOAT32, tensor_maximum(a, b));
    ASSERT_TENSOR("[1, nan, nan, nan]", TENSOR_FLOAT32, tensor_minimum(a, b));
    ASSERT_TENSOR("[2, 2, 3, nan]", TENSOR_FLOAT32, tensor_fmax(a, b));
    ASSERT_TENSOR("[1, 2, 3, nan]", TENSOR_FLOAT32, tensor_fmin(a, b));
    ASSERT_TENSOR("[1.5, nan, 2, nan]", TENSOR_FLOAT32,
                  tensor_clamp(a, tensor_scalar(1.5), tensor_scalar(2)));
    ASSERT_TENSOR("[2, nan, 2, nan]", TENSOR_FLOAT32, tensor_clamp(a, tensor_scalar(5), tensor_scalar(2)));
    ASSERT_TENSOR("[5, 9]", TENSOR_UINT8, tensor_clamp(bytes("[5, 200]"), TENSOR_NONE, tensor_scalar_int(9)));
    ASSERT_FAILS(tensor_clamp(a, TENSOR_NONE, TENSOR_NONE), TENSOR_ERROR_ARGUMENT, "at least one bound");
    ASSERT_FALSE(tensor_clamp_max(bytes("[5]"), tensor_scalar_int(300)));
    PASS();
}

TEST floats_are_classified_and_compared(void) {
    for (int i = 0; i < COUNT_OF(floating_dtypes); i++) {
        tensor_t *t = tensor_literal("[-inf, -0.0, 1, inf, nan]", floating_dtypes[i]);
        ASSERT_TENSOR("[0, 0, 0, 0, 1]", TENSOR_BOOL, tensor_isnan(t));
        ASSERT_TENSOR("[1, 0, 0, 1, 0]", TENSOR_BOOL, tensor_isinf(t));
        ASSERT_TENSOR("[0, 1, 1, 0, 0]", TENSOR_BOOL, tensor_isfinite(t));
        ASSERT_TENSOR("[0, 0, 0, 1, 0]", TENSOR_BOOL, tensor_isposinf(t));
        ASSERT_TENSOR("[1, 0, 0, 0, 0]", TENSOR_BOOL, tensor_isneginf(t));
        ASSERT_TENSOR("[1, 1, 0, 0, 0]", TENSOR_BOOL, tensor_signbit(t));
        ASSERT_TENSOR("[-1, 0, 1, 1, 0]", floating_dtypes[i], tensor_sign(t));
        ASSERT_TENSOR("[1, 1, 1, 0, 0]", TENSOR_BOOL, tensor_le(t, tensor_scalar(1)));
        ASSERT_TENSOR("[0, 0, 1, 1, 0]", TENSOR_BOOL, tensor_ge(t, tensor_scalar(1)));
        ASSERT_TENSOR("[0, 0, 0, 0, 1]", TENSOR_BOOL, tensor_ne(t, t));
        ASSERT_TENSOR("[1, 1, 1, 1, 0]", TENSOR_BOOL, tensor_isclose(t, t, 0, 0, false));
        ASSERT(tensor_allclose(t, t, 0, 0, true));
        ASSERT_FALSE(tensor_equal(t, t));
    }
    ASSERT_TENSOR("[1, 0, 0]", TENSOR_BOOL,
                  tensor_isclose(floats("[9, 10, 1]"), floats("[10, 9, inf]"), 0.105, 0, false));
    ASSERT(tensor_equal(int64s("[1, 2]"), floats("[1, 2]")));
    ASSERT_FALSE(tensor_equal(int64s("[1, 1]"), int64s("[1]")));
    ASSERT_FALSE(tensor_error());
    ASSERT_FAILS(tensor_allclose(floats("[1]"), doubles("[1]"), 0, 0, false), TENSOR_ERROR_DTYPE, "float64");
    ASSERT_FAILS(tensor_isclose(floats("[1]"), floats("[1]"), -1, 0, false), TENSOR_ERROR_ARGUMENT, "rtol");
    ASSERT_FAILS(tensor_where(floats("[1]"), floats("[1]"), floats("[1]")), TENSOR_ERROR_DTYPE,
                 "the condition");
    PASS();
}

TEST bits(void) {
    const tensor_dtype dtypes[] = {TENSOR_INT8, TENSOR_INT16, TENSOR_INT32, TENSOR_INT64};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        tensor_t *a = tensor_literal("[12, -8, 5, -5]", dtypes[i]),
                 *b = tensor_literal("[2, 1, 64, -1]", dtypes[i]);
        ASSERT_TENSOR("[0, 0, 0, -5]", dtypes[i], tensor_bitwise_and(a, b));
        ASSERT_TENSOR("[14, -7, 69, -1]", dtypes[i], tensor_bitwise_or(a, b));
        ASSERT_TENSOR("[14, -7, 69, 4]", dtypes[i], tensor_bitwise_xor(a, b));
        ASSERT_TENSOR("[-13, 7, -6, 4]", dtypes[i], tensor_bitwise_not(a));
        ASSERT_TENSOR("[48, -16, 0, 0]", dtypes[i], tensor_bitwise_left_shift(a, b));
        ASSERT_TENSOR("[3, -4, 0, -1]", dtypes[i], tensor_bitwise_right_shift(a, b));
    }
    ASSERT_TENSOR("[255, 55]", TENSOR_UINT8, tensor_bitwise_not(bytes("[0, 200]")));
    ASSERT_TENSOR("[1, 0]", TENSOR_BOOL, tensor_bitwise_not(bools("[0, 1]")));
    ASSERT_TENSOR("[0, 1, 1]", TENSOR_BOOL,
                  tensor_logical_and(floats("[0, nan, -2]"), int64s("[1, 256, 3]")));
    ASSERT_TENSOR("[0, 1]", TENSOR_BOOL, tensor_logical_or(bools("[0, 0]"), bools("[0, 1]")));
    ASSERT_FAILS(tensor_bitwise_and(floats("[1]"), floats("[1]")), TENSOR_ERROR_DTYPE, "float32");
    PASS();
}

SUITE(arithmetic) {
    isolate_tests();
    RUN_TEST(every_dtype_adds_and_multiplies);
    RUN_TEST(operands_promote);
    RUN_TEST(scalars_are_not_narrowed_early);
    RUN_TEST(integers_compare_their_true_values);
    RUN_TEST(integers_wrap);
    RUN_TEST(quotients_round_and_remainders_take_a_sign);
    RUN_TEST(fmod_is_exact);
    RUN_TEST(integer_division_by_zero_changes_nothing);
    RUN_TEST(powers);
    RUN_TEST(scaled_sums);
    RUN_TEST(extremes_and_clamps);
    RUN_TEST(floats_are_classified_and_compared);
    RUN_TEST(bits);
}

TEST_PROGRAM(arithmetic)
