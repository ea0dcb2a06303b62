/* The primitives in portable C and on the GPU, where a vector is one element. */
typedef tensor_lane tensor_vector;
typedef tensor_lane_bits tensor_vector_bits;
typedef bool tensor_vector_mask;

TENSOR_INLINE tensor_vector tensor_v_splat(tensor_lane value) {
    return value;
}

TENSOR_INLINE tensor_vector tensor_v_load(const tensor_lane *from) {
    return *from;
}

TENSOR_INLINE void tensor_v_store(tensor_lane *to, tensor_vector x) {
    *to = x;
}

TENSOR_INLINE tensor_vector_mask tensor_v_first(int64_t count) {
    return count > 0;
}

TENSOR_INLINE tensor_vector tensor_v_load_part(const tensor_lane *from, int64_t count) {
    return count > 0 ? *from : 0;
}

TENSOR_INLINE void tensor_v_store_part(tensor_lane *to, tensor_vector x, int64_t count) {
    if (count > 0) *to = x;
}

TENSOR_INLINE tensor_vector tensor_v_fma(tensor_vector a, tensor_vector b, tensor_vector c) {
#if defined(FP_FAST_FMA) || defined(TENSOR_TARGET_FUSES)
    return TENSOR_LIBM(fma)(a, b, c);
#else
    return a * b + c;
#endif
}

TENSOR_INLINE tensor_vector tensor_v_min(tensor_vector a, tensor_vector b) {
    return a < b ? a : b;
}

TENSOR_INLINE tensor_vector tensor_v_max(tensor_vector a, tensor_vector b) {
    return a > b ? a : b;
}

TENSOR_INLINE tensor_vector tensor_v_sqrt(tensor_vector x) {
    return TENSOR_LIBM(sqrt)(x);
}

TENSOR_INLINE tensor_vector tensor_v_floor(tensor_vector x) {
    return TENSOR_LIBM(floor)(x);
}

TENSOR_INLINE tensor_vector tensor_v_ceil(tensor_vector x) {
    return TENSOR_LIBM(ceil)(x);
}

TENSOR_INLINE tensor_vector tensor_v_trunc(tensor_vector x) {
    return TENSOR_LIBM(trunc)(x);
}

TENSOR_INLINE tensor_vector tensor_v_round(tensor_vector x) {
    return TENSOR_LIBM(rint)(x);
}

TENSOR_INLINE tensor_vector_mask tensor_v_eq(tensor_vector a, tensor_vector b) {
    return a == b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_ne(tensor_vector a, tensor_vector b) {
    return a != b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_lt(tensor_vector a, tensor_vector b) {
    return a < b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_le(tensor_vector a, tensor_vector b) {
    return a <= b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_and(tensor_vector_mask a, tensor_vector_mask b) {
    return a && b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_or(tensor_vector_mask a, tensor_vector_mask b) {
    return a || b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_xor(tensor_vector_mask a, tensor_vector_mask b) {
    return a != b;
}

TENSOR_INLINE tensor_vector_mask tensor_v_not(tensor_vector_mask mask) {
    return !mask;
}

TENSOR_INLINE tensor_vector tensor_v_select(tensor_vector_mask mask, tensor_vector a, tensor_vector b) {
    return mask ? a : b;
}

TENSOR_INLINE unsigned tensor_v_mask_bits(tensor_vector_mask mask) {
    return mask;
}

TENSOR_INLINE tensor_vector_mask tensor_v_load_bools(const uint8_t *from) {
    return *from != 0;
}

TENSOR_INLINE void tensor_v_store_bools(uint8_t *to, tensor_vector_mask mask) {
    *to = mask;
}

TENSOR_INLINE tensor_lane tensor_v_sum(tensor_vector x) {
    return x;
}

TENSOR_INLINE tensor_lane tensor_v_greatest_number(tensor_vector x) {
    return x;
}
