/* Formulas on vectors: arithmetic, comparison and rounding. Each belongs to a row of core/kernels/map.h. */

TENSOR_FORMULA(identity)(tensor_vector x) {
    return x;
}

TENSOR_FORMULA(add)(tensor_vector a, tensor_vector b) {
    return a + b;
}

TENSOR_FORMULA(add_scaled)(tensor_vector a, tensor_vector b, tensor_vector alpha) {
    return tensor_v_fma(b, alpha, a);
}

TENSOR_FORMULA(sub)(tensor_vector a, tensor_vector b) {
    return a - b;
}

TENSOR_FORMULA(mul)(tensor_vector a, tensor_vector b) {
    return a * b;
}

TENSOR_FORMULA(div)(tensor_vector a, tensor_vector b) {
    return a / b;
}

TENSOR_FORMULA(trunc_divide)(tensor_vector a, tensor_vector b) {
    return tensor_v_trunc(a / b);
}

TENSOR_FORMULA(square)(tensor_vector x) {
    return x * x;
}

TENSOR_FORMULA(cube)(tensor_vector x) {
    return x * x * x;
}

TENSOR_FORMULA(reciprocal)(tensor_vector x) {
    return tensor_v_splat(1) / x;
}

TENSOR_FORMULA(neg)(tensor_vector x) {
    return -x;
}

TENSOR_FORMULA(abs)(tensor_vector x) {
    return tensor_v_abs(x);
}

TENSOR_FORMULA(sign)(tensor_vector x) {
    tensor_vector zero = tensor_v_splat(0);
    return tensor_v_select(tensor_v_gt(tensor_v_abs(x), zero), tensor_v_copysign(tensor_v_splat(1), x), zero);
}

TENSOR_FORMULA(maximum)(tensor_vector a, tensor_vector b) {
    return tensor_v_maximum(a, b);
}

TENSOR_FORMULA(minimum)(tensor_vector a, tensor_vector b) {
    return tensor_v_minimum(a, b);
}

TENSOR_FORMULA(fmax)(tensor_vector a, tensor_vector b) {
    return tensor_v_select(tensor_v_isnan(a), b, tensor_v_max(b, a));
}

TENSOR_FORMULA(fmin)(tensor_vector a, tensor_vector b) {
    return tensor_v_select(tensor_v_isnan(a), b, tensor_v_min(b, a));
}

TENSOR_FORMULA(clamp)(tensor_vector x, tensor_vector low, tensor_vector high) {
    return tensor_v_minimum(high, tensor_v_maximum(low, x));
}

/* Measured from the nearer end, so that weights of 0 and 1 give the ends exactly. */
TENSOR_FORMULA(lerp)(tensor_vector start, tensor_vector end, tensor_vector weight) {
    tensor_vector_mask near_start = tensor_v_lt(tensor_v_abs(weight), tensor_v_splat(0.5f));
    return tensor_v_fma(tensor_v_select(near_start, weight, weight - tensor_v_splat(1)), end - start,
                        tensor_v_select(near_start, start, end));
}

TENSOR_FORMULA(addcmul)(tensor_vector x, tensor_vector a, tensor_vector b, tensor_vector value) {
    return tensor_v_fma(value * a, b, x);
}

TENSOR_FORMULA(addcdiv)(tensor_vector x, tensor_vector a, tensor_vector b, tensor_vector value) {
    return x + value * a / b;
}

TENSOR_TEST_FORMULA(eq)(tensor_vector a, tensor_vector b) {
    return tensor_v_eq(a, b);
}

TENSOR_TEST_FORMULA(ne)(tensor_vector a, tensor_vector b) {
    return tensor_v_ne(a, b);
}

TENSOR_TEST_FORMULA(lt)(tensor_vector a, tensor_vector b) {
    return tensor_v_lt(a, b);
}

TENSOR_TEST_FORMULA(le)(tensor_vector a, tensor_vector b) {
    return tensor_v_le(a, b);
}

TENSOR_TEST_FORMULA(gt)(tensor_vector a, tensor_vector b) {
    return tensor_v_gt(a, b);
}

TENSOR_TEST_FORMULA(ge)(tensor_vector a, tensor_vector b) {
    return tensor_v_ge(a, b);
}

TENSOR_TEST_FORMULA(isnan)(tensor_vector x) {
    return tensor_v_isnan(x);
}

TENSOR_TEST_FORMULA(isinf)(tensor_vector x) {
    return tensor_v_eq(tensor_v_abs(x), tensor_v_splat(INFINITY));
}

TENSOR_TEST_FORMULA(isfinite)(tensor_vector x) {
    return tensor_v_lt(tensor_v_abs(x), tensor_v_splat(INFINITY));
}

TENSOR_TEST_FORMULA(signbit)(tensor_vector x) {
    return tensor_v_lt(tensor_v_copysign(tensor_v_splat(1), x), tensor_v_splat(0));
}

/* `equal_nan` is NaN for yes. */
TENSOR_TEST_FORMULA(isclose)
(tensor_vector a, tensor_vector b, tensor_vector rtol, tensor_vector atol, tensor_vector equal_nan) {
    tensor_vector error = tensor_v_abs(a - b);
    tensor_vector_mask within = tensor_v_and(tensor_v_lt(error, tensor_v_splat(INFINITY)),
                                             tensor_v_le(error, atol + tensor_v_abs(rtol * b)));
    tensor_vector_mask both_nan = tensor_v_and(tensor_v_isnan(a), tensor_v_isnan(b));
    return tensor_v_or(tensor_v_or(tensor_v_eq(a, b), within),
                       tensor_v_and(both_nan, tensor_v_isnan(equal_nan)));
}

TENSOR_TEST_FORMULA(logical_and)(tensor_vector a, tensor_vector b) {
    return tensor_v_and(tensor_v_ne(a, tensor_v_splat(0)), tensor_v_ne(b, tensor_v_splat(0)));
}

TENSOR_TEST_FORMULA(logical_or)(tensor_vector a, tensor_vector b) {
    return tensor_v_or(tensor_v_ne(a, tensor_v_splat(0)), tensor_v_ne(b, tensor_v_splat(0)));
}

TENSOR_TEST_FORMULA(logical_xor)(tensor_vector a, tensor_vector b) {
    return tensor_v_xor(tensor_v_ne(a, tensor_v_splat(0)), tensor_v_ne(b, tensor_v_splat(0)));
}

TENSOR_FORMULA(where)(tensor_vector_mask condition, tensor_vector a, tensor_vector b) {
    return tensor_v_select(condition, a, b);
}

TENSOR_FORMULA(floor)(tensor_vector x) {
    return tensor_v_floor(x);
}

TENSOR_FORMULA(ceil)(tensor_vector x) {
    return tensor_v_ceil(x);
}

TENSOR_FORMULA(trunc)(tensor_vector x) {
    return tensor_v_trunc(x);
}

TENSOR_FORMULA(round)(tensor_vector x) {
    return tensor_v_round(x);
}

/* One of the two is 1. The other is a power of ten, which is exact where its reciprocal would not be. */
TENSOR_FORMULA(round_scaled)(tensor_vector x, tensor_vector multiplier, tensor_vector divisor) {
    return tensor_v_round(x * multiplier / divisor) * divisor / multiplier;
}

TENSOR_FORMULA(frac)(tensor_vector x) {
    return x - tensor_v_trunc(x);
}

TENSOR_FORMULA(copysign)(tensor_vector a, tensor_vector b) {
    return tensor_v_copysign(a, b);
}

TENSOR_FORMULA(nan_to_num)
(tensor_vector x, tensor_vector for_nan, tensor_vector for_posinf, tensor_vector for_neginf) {
    tensor_vector result = tensor_v_select(tensor_v_isnan(x), for_nan, x);
    result = tensor_v_select(tensor_v_eq(x, tensor_v_splat(INFINITY)), for_posinf, result);
    return tensor_v_select(tensor_v_eq(x, tensor_v_splat(-INFINITY)), for_neginf, result);
}
