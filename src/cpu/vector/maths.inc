/* The elementary functions, lane by lane. */

TENSOR_OUTLINED tensor_vector tensor_v_exp(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(exp), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_exp2(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(exp2), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_expm1(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(expm1), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_log(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(log), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_log2(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(log2), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_log10(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(log10), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_log1p(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(log1p), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_sin(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(sin), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_cos(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(cos), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_tan(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(tan), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_tanh(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(tanh), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_sigmoid(tensor_vector x) {
    return tensor_v_splat(1) / (tensor_v_splat(1) + tensor_v_exp(-x));
}

TENSOR_OUTLINED tensor_vector tensor_v_erf(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(erf), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_erfc(tensor_vector x) {
    return tensor_v_apply(TENSOR_LIBM(erfc), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_pow(tensor_vector x, tensor_vector y) {
    return tensor_v_apply2(TENSOR_LIBM(pow), x, y);
}
