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

TENSOR_INLINE tensor_vector_mask tensor_v_and(tensor_vector_mask a, tensor_vector_mask b) {
    return (tensor_vector_mask)(a & b);
}

TENSOR_INLINE tensor_vector_mask tensor_v_or(tensor_vector_mask a, tensor_vector_mask b) {
    return (tensor_vector_mask)(a | b);
}

TENSOR_INLINE tensor_vector_mask tensor_v_xor(tensor_vector_mask a, tensor_vector_mask b) {
    return (tensor_vector_mask)(a ^ b);
}

TENSOR_INLINE tensor_vector_mask tensor_v_not(tensor_vector_mask mask) {
    return (tensor_vector_mask)(~mask);
}

TENSOR_INLINE void tensor_v_stream(tensor_lane *to, tensor_vector x) {
    TENSOR_X86(stream)(to, x);
}

/* First within 128-bit blocks, where interleaving is cheap, and then the blocks themselves. */
TENSOR_INLINE void tensor_v_transpose(tensor_vector *rows) {
    enum { per_block = 128 / TENSOR_LANE_BITS };
    TENSOR_UNROLL(4)
    for (int first = 0; first < TENSOR_LANES; first += per_block) {
        tensor_vector *group = rows + first;
        tensor_vector low = TENSOR_X86(unpacklo)(group[0], group[per_block / 2]);
        tensor_vector high = TENSOR_X86(unpackhi)(group[0], group[per_block / 2]);
#if TENSOR_LANE_BITS == 32
        tensor_vector odd_low = TENSOR_X86(unpacklo)(group[1], group[3]);
        tensor_vector odd_high = TENSOR_X86(unpackhi)(group[1], group[3]);
        group[0] = TENSOR_X86(unpacklo)(low, odd_low);
        group[1] = TENSOR_X86(unpackhi)(low, odd_low);
        group[2] = TENSOR_X86(unpacklo)(high, odd_high);
        group[3] = TENSOR_X86(unpackhi)(high, odd_high);
#else
        group[0] = low;
        group[1] = high;
#endif
    }
    TENSOR_UNROLL(4)
    for (int row = 0; row < per_block; row++)
        TENSOR_NAME(tensor_v_transpose_blocks)(rows + row, per_block);
}

#undef TENSOR_X86
#undef TENSOR_X86_ROUND
#undef TENSOR_X86_COMPARE
