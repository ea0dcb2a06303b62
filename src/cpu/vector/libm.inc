/* Portable C takes these from libm. */

TENSOR_INLINE tensor_vector tensor_v_exp(tensor_vector x) {
    return TENSOR_LIBM(exp)(x);
}

TENSOR_INLINE tensor_vector tensor_v_exp2(tensor_vector x) {
    return TENSOR_LIBM(exp2)(x);
}

TENSOR_INLINE tensor_vector tensor_v_expm1(tensor_vector x) {
    return TENSOR_LIBM(expm1)(x);
}

TENSOR_INLINE tensor_vector tensor_v_log(tensor_vector x) {
    return TENSOR_LIBM(log)(x);
}

TENSOR_INLINE tensor_vector tensor_v_log2(tensor_vector x) {
    return TENSOR_LIBM(log2)(x);
}

TENSOR_INLINE tensor_vector tensor_v_log10(tensor_vector x) {
    return (tensor_lane)log10((double)x); /* log10f strays past 2 ulp */
}

TENSOR_INLINE tensor_vector tensor_v_log1p(tensor_vector x) {
    return TENSOR_LIBM(log1p)(x);
}

TENSOR_INLINE tensor_vector tensor_v_sin(tensor_vector x) {
    return TENSOR_LIBM(sin)(x);
}

TENSOR_INLINE tensor_vector tensor_v_cos(tensor_vector x) {
    return TENSOR_LIBM(cos)(x);
}

TENSOR_INLINE tensor_vector tensor_v_tan(tensor_vector x) {
    return TENSOR_LIBM(tan)(x);
}

TENSOR_INLINE tensor_vector tensor_v_erf(tensor_vector x) {
    return TENSOR_LIBM(erf)(x);
}

TENSOR_INLINE tensor_vector tensor_v_exp_for_softmax(tensor_vector x) {
    return tensor_v_exp(x);
}

TENSOR_INLINE tensor_vector tensor_v_exp_of_negative(tensor_vector x) {
    return tensor_v_exp(x);
}
