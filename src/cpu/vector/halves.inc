/* Loads and stores of 16-bit floats, as far as they follow from a target's own primitives. */

TENSOR_INLINE tensor_vector tensor_v_load_bfloat16(const uint16_t *from) {
    return tensor_v_from_bits(tensor_v_load_uint16(from) << 16);
}

TENSOR_INLINE void tensor_v_store_bfloat16(uint16_t *to, tensor_vector x) {
    tensor_vector_bits bits = tensor_v_to_bits(x);
    tensor_vector quiet = tensor_v_from_bits(bits | 0x400000u);
    tensor_vector rounded = tensor_v_from_bits(bits + 0x7fffu + (bits >> 16 & 1));
    tensor_v_store_uint16(to, tensor_v_to_bits(tensor_v_select(tensor_v_isnan(x), quiet, rounded)) >> 16);
}

/* Copies fewer than a vector's worth. A load cannot take its bytes from a masked store before that reaches
 * the cache, so it is better to write zeros to the rest where that is allowed. */
TENSOR_INLINE void TENSOR_NAME(tensor_v_move_halves)(uint16_t *to, const uint16_t *from, int64_t count,
                                                     bool may_zero_rest) {
#if TENSOR_VECTOR_BITS == 512
    __m256i halves = _mm256_maskz_loadu_epi16(tensor_v_first(count), from);
    if (may_zero_rest)
        _mm256_storeu_si256((__m256i *)to, halves);
    else
        _mm256_mask_storeu_epi16(to, tensor_v_first(count), halves);
#else
    if (may_zero_rest) memset(to, 0, TENSOR_LANES * sizeof *to);
    memcpy(to, from, (size_t)count * sizeof *to);
#endif
}

TENSOR_INLINE tensor_vector tensor_v_load_halves(const uint16_t *from, tensor_dtype dtype, int64_t count) {
    uint16_t part[TENSOR_LANES];
    if (count < TENSOR_LANES) {
        TENSOR_NAME(tensor_v_move_halves)(part, from, count, true);
        from = part;
    }
    return dtype == TENSOR_FLOAT16 ? tensor_v_load_float16(from) : tensor_v_load_bfloat16(from);
}

TENSOR_INLINE void tensor_v_store_halves(uint16_t *to, tensor_dtype dtype, tensor_vector x, int64_t count) {
    uint16_t part[TENSOR_LANES];
    uint16_t *whole = count < TENSOR_LANES ? part : to;
    if (dtype == TENSOR_FLOAT16)
        tensor_v_store_float16(whole, x);
    else
        tensor_v_store_bfloat16(whole, x);
    if (count < TENSOR_LANES) TENSOR_NAME(tensor_v_move_halves)(to, part, count, false);
}
