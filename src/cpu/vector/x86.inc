/* The primitives that AVX2 and AVX-512 spell alike. */

TENSOR_INLINE tensor_vector tensor_v_splat(tensor_lane value) {
    return TENSOR_X86(set1)(value);
}

TENSOR_INLINE tensor_vector tensor_v_load(const tensor_lane *from) {
    return TENSOR_X86(loadu)(from);
}

TENSOR_INLINE void tensor_v_store(tensor_lane *to, tensor_vector x) {
    TENSOR_X86(storeu)(to, x);
}

TENSOR_INLINE tensor_vector tensor_v_fma(tensor_vector a, tensor_vector b, tensor_vector c) {
    return TENSOR_X86(fmadd)(a, b, c);
}

TENSOR_INLINE tensor_vector tensor_v_min(tensor_vector a, tensor_vector b) {
    return TENSOR_X86(min)(a, b);
}

TENSOR_INLINE tensor_vector tensor_v_max(tensor_vector a, tensor_vector b) {
    return TENSOR_X86(max)(a, b);
}

TENSOR_INLINE tensor_vector tensor_v_sqrt(tensor_vector x) {
    return TENSOR_X86(sqrt)(x);
}

TENSOR_INLINE tensor_vector tensor_v_floor(tensor_vector x) {
    return TENSOR_X86_ROUND(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

TENSOR_INLINE tensor_vector tensor_v_ceil(tensor_vector x) {
    return TENSOR_X86_ROUND(x, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
}

TENSOR_INLINE tensor_vector tensor_v_trunc(tensor_vector x) {
    return TENSOR_X86_ROUND(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

TENSOR_INLINE tensor_vector tensor_v_round(tensor_vector x) {
    return TENSOR_X86_ROUND(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

TENSOR_INLINE tensor_vector_mask tensor_v_eq(tensor_vector a, tensor_vector b) {
    return TENSOR_X86_COMPARE(a, b, _CMP_EQ_OQ);
}

TENSOR_INLINE tensor_vector_mask tensor_v_ne(tensor_vector a, tensor_vector b) {
    return TENSOR_X86_COMPARE(a, b, _CMP_NEQ_UQ);
}

TENSOR_INLINE tensor_vector_mask tensor_v_lt(tensor_vector a, tensor_vector b) {
    return TENSOR_X86_COMPARE(a, b, _CMP_LT_OQ);
}

TENSOR_INLINE tensor_vector_mask tensor_v_le(tensor_vector a, tensor_vector b) {
    return TENSOR_X86_COMPARE(a, b, _CMP_LE_OQ);
}

TENSOR_INLINE void tensor_v_stream(tensor_lane *to, tensor_vector x) {
    TENSOR_X86(stream)(to, x);
}

TENSOR_INLINE tensor_vector tensor_v_zip_low(tensor_vector a, tensor_vector b) {
    return TENSOR_X86(unpacklo)(a, b);
}

TENSOR_INLINE tensor_vector tensor_v_zip_high(tensor_vector a, tensor_vector b) {
    return TENSOR_X86(unpackhi)(a, b);
}

#undef TENSOR_X86
#undef TENSOR_X86_ROUND
#undef TENSOR_X86_COMPARE
