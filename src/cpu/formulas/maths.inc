/* Formulas on vectors: mathematical functions. Each belongs to a row of core/kernels/map.h. */

TENSOR_FORMULA(pow)(tensor_vector a, tensor_vector b) {
    return tensor_v_pow(a, b);
}

TENSOR_FORMULA(rsqrt)(tensor_vector x) {
    return tensor_v_splat(1) / tensor_v_sqrt(x);
}

TENSOR_FORMULA(sqrt)(tensor_vector x) {
    return tensor_v_sqrt(x);
}

TENSOR_FORMULA(exp)(tensor_vector x) {
    return tensor_v_exp(x);
}

TENSOR_FORMULA(exp2)(tensor_vector x) {
    return tensor_v_exp2(x);
}

TENSOR_FORMULA(expm1)(tensor_vector x) {
    return tensor_v_expm1(x);
}

TENSOR_FORMULA(log)(tensor_vector x) {
    return tensor_v_log(x);
}

TENSOR_FORMULA(log2)(tensor_vector x) {
    return tensor_v_log2(x);
}

TENSOR_FORMULA(log10)(tensor_vector x) {
    return tensor_v_log10(x);
}

TENSOR_FORMULA(log1p)(tensor_vector x) {
    return tensor_v_log1p(x);
}

TENSOR_FORMULA(sin)(tensor_vector x) {
    return tensor_v_sin(x);
}

TENSOR_FORMULA(cos)(tensor_vector x) {
    return tensor_v_cos(x);
}

TENSOR_FORMULA(tan)(tensor_vector x) {
    return tensor_v_tan(x);
}

TENSOR_FORMULA(tanh)(tensor_vector x) {
    return tensor_v_tanh(x);
}

TENSOR_FORMULA(sigmoid)(tensor_vector x) {
    return tensor_v_sigmoid(x);
}

TENSOR_FORMULA(erf)(tensor_vector x) {
    return tensor_v_erf(x);
}

TENSOR_FORMULA(erfc)(tensor_vector x) {
    return tensor_v_erfc(x);
}

TENSOR_FORMULA(logit)(tensor_vector x, tensor_vector low, tensor_vector high) {
    x = tensor_v_select(tensor_v_lt(x, low), low, tensor_v_min(high, x));
    return tensor_v_log(x / (tensor_v_splat(1) - x));
}

TENSOR_FORMULA(xlogy)(tensor_vector x, tensor_vector y) {
    tensor_vector zero = tensor_v_splat(0);
    return tensor_v_select(tensor_v_and(tensor_v_eq(x, zero), tensor_v_eq(y, y)), zero, x * tensor_v_log(y));
}

TENSOR_FORMULA(logaddexp)(tensor_vector a, tensor_vector b) {
    /* Equal infinities have no difference to speak of, rather than NaN. */
    tensor_vector gap = tensor_v_select(tensor_v_eq(a, b), tensor_v_splat(0), tensor_v_abs(a - b));
    return tensor_v_max(a, b) + tensor_v_log1p(tensor_v_exp(-gap));
}
