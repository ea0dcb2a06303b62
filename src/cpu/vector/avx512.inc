/* The primitives for AVX-512. A mask has one bit for each lane. */
typedef TENSOR_BY_LANE(__m512, __m512d) tensor_vector;
typedef tensor_lane_bits tensor_vector_bits __attribute__((vector_size(64)));
typedef TENSOR_BY_LANE(__mmask16, __mmask8) tensor_vector_mask;

#define TENSOR_X86(name) TENSOR_BY_LANE(_mm512_##name##_ps, _mm512_##name##_pd)
#define TENSOR_X86_ROUND(x, mode) TENSOR_BY_LANE(_mm512_roundscale_ps(x, mode), _mm512_roundscale_pd(x, mode))
#define TENSOR_X86_COMPARE(a, b, how) \
    TENSOR_BY_LANE(_mm512_cmp_ps_mask(a, b, how), _mm512_cmp_pd_mask(a, b, how))

TENSOR_INLINE tensor_vector_mask tensor_v_first(int64_t count) {
    return (tensor_vector_mask)((1u << count) - 1);
}

TENSOR_INLINE tensor_vector tensor_v_load_part(const tensor_lane *from, int64_t count) {
    return TENSOR_X86(maskz_loadu)(tensor_v_first(count), from);
}

TENSOR_INLINE void tensor_v_store_part(tensor_lane *to, tensor_vector x, int64_t count) {
    TENSOR_X86(mask_storeu)(to, tensor_v_first(count), x);
}

TENSOR_INLINE tensor_vector tensor_v_select(tensor_vector_mask mask, tensor_vector a, tensor_vector b) {
    return TENSOR_X86(mask_mov)(b, mask, a);
}

TENSOR_INLINE unsigned tensor_v_mask_bits(tensor_vector_mask mask) {
    return mask;
}

TENSOR_INLINE tensor_vector_mask tensor_v_load_bools(const uint8_t *from) {
    __m128i bytes = TENSOR_BY_LANE(_mm_loadu_si128, _mm_loadl_epi64)((const __m128i *)from);
    return (tensor_vector_mask)_mm_test_epi8_mask(bytes, bytes);
}

TENSOR_INLINE void tensor_v_store_bools(uint8_t *to, tensor_vector_mask mask) {
    TENSOR_BY_LANE(_mm_storeu_si128, _mm_storel_epi64)((__m128i *)to, _mm_maskz_set1_epi8(mask, 1));
}

TENSOR_INLINE tensor_lane tensor_v_sum(tensor_vector x) {
    return TENSOR_X86(reduce_add)(x);
}

TENSOR_INLINE tensor_lane tensor_v_greatest_number(tensor_vector x) {
    return TENSOR_X86(reduce_max)(x);
}

TENSOR_INLINE tensor_vector tensor_v_scale(tensor_vector x, tensor_vector n) {
    return TENSOR_X86(scalef)(x, n);
}

TENSOR_INLINE tensor_vector tensor_v_limit(tensor_vector x, tensor_lane bound) {
    enum { lesser_size_with_first_sign = 2 };
    return TENSOR_BY_LANE(_mm512_range_ps(x, _mm512_set1_ps(bound), lesser_size_with_first_sign),
                          _mm512_range_pd(x, _mm512_set1_pd(bound), lesser_size_with_first_sign));
}

TENSOR_INLINE tensor_vector tensor_v_exponent(tensor_vector x) {
    return TENSOR_BY_LANE(_mm512_getexp_ps(x), _mm512_getexp_pd(x));
}

TENSOR_INLINE tensor_vector tensor_v_mantissa(tensor_vector x) {
    return TENSOR_BY_LANE(_mm512_getmant_ps(x, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_nan),
                          _mm512_getmant_pd(x, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_nan));
}

TENSOR_INLINE tensor_vector tensor_v_look_up(const tensor_lane *table, tensor_vector_bits places) {
    return TENSOR_X86(permutex2var)(TENSOR_X86(loadu)(table), (__m512i)places,
                                    TENSOR_X86(loadu)(table + TENSOR_LANES));
}

/* Transposes the 128-bit blocks of four vectors that are `step` apart. */
TENSOR_INLINE void TENSOR_NAME(tensor_v_transpose_blocks)(tensor_vector *rows, ptrdiff_t step) {
    __m512 even_ab = _mm512_shuffle_f32x4((__m512)rows[0], (__m512)rows[step], 0x88);
    __m512 odd_ab = _mm512_shuffle_f32x4((__m512)rows[0], (__m512)rows[step], 0xdd);
    __m512 even_cd = _mm512_shuffle_f32x4((__m512)rows[2 * step], (__m512)rows[3 * step], 0x88);
    __m512 odd_cd = _mm512_shuffle_f32x4((__m512)rows[2 * step], (__m512)rows[3 * step], 0xdd);
    rows[0] = (tensor_vector)_mm512_shuffle_f32x4(even_ab, even_cd, 0x88);
    rows[step] = (tensor_vector)_mm512_shuffle_f32x4(odd_ab, odd_cd, 0x88);
    rows[2 * step] = (tensor_vector)_mm512_shuffle_f32x4(even_ab, even_cd, 0xdd);
    rows[3 * step] = (tensor_vector)_mm512_shuffle_f32x4(odd_ab, odd_cd, 0xdd);
}

TENSOR_INLINE tensor_vector tensor_v_evens(tensor_vector a, tensor_vector b) {
#if TENSOR_LANE_BITS == 32
    __m512i places = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
#else
    __m512i places = _mm512_set_epi64(14, 12, 10, 8, 6, 4, 2, 0);
#endif
    return TENSOR_X86(permutex2var)(a, places, b);
}

#if TENSOR_LANE_BITS == 32
/* As an intrinsic, it could not be inlined into code that machines without it share. */
TENSOR_INLINE tensor_vector tensor_v_dot_pairs(tensor_vector a, tensor_vector b, tensor_vector sum) {
#ifdef TENSOR_PAIR_KERNELS
    __asm__("vdpbf16ps {%2, %1, %0|%0, %1, %2}" : "+v"(sum) : "v"(a), "v"(b));
#else
    (void)a;
    (void)b;
#endif
    return sum;
}

TENSOR_INLINE tensor_vector tensor_v_thirds(tensor_vector a, tensor_vector b, tensor_vector c) {
    __m512i places = _mm512_set_epi32(13, 10, 7, 4, 1, 14, 11, 8, 5, 2, 15, 12, 9, 6, 3, 0);
    return _mm512_permutexvar_ps(places, _mm512_mask_mov_ps(_mm512_mask_mov_ps(a, 0x4924, b), 0x2492, c));
}

TENSOR_INLINE tensor_vector tensor_v_load_uint8(const uint8_t *from, unsigned step) {
    const tensor_vector_bits blocks = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
    const tensor_vector_bits places = {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
    __m512i words = _mm512_permutexvar_epi32((__m512i)(blocks * step + places), _mm512_loadu_si512(from));
    return _mm512_cvtepi32_ps(_mm512_shuffle_epi8(words, (__m512i)(places * step | 0xffffff00u)));
}

TENSOR_INLINE tensor_vector_bits tensor_v_load_uint16(const uint16_t *from) {
    return (tensor_vector_bits)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from));
}

TENSOR_INLINE void tensor_v_store_uint16(uint16_t *to, tensor_vector_bits bits) {
    _mm256_storeu_si256((__m256i *)to, _mm512_cvtepi32_epi16((__m512i)bits));
}

TENSOR_INLINE tensor_vector tensor_v_load_float16(const uint16_t *from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)from));
}

TENSOR_INLINE void tensor_v_store_float16(uint16_t *to, tensor_vector x) {
    _mm256_storeu_si256((__m256i *)to, _mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT));
}

/* The instruction gives INT32_MIN for all that does not fit. */
TENSOR_INLINE tensor_vector_bits tensor_v_to_int32(tensor_vector x) {
    __m512i whole = _mm512_maskz_cvttps_epi32(TENSOR_X86_COMPARE(x, x, _CMP_ORD_Q), x);
    tensor_vector_mask is_above = TENSOR_X86_COMPARE(x, _mm512_set1_ps(0x1p31f), _CMP_GE_OQ);
    return (tensor_vector_bits)_mm512_mask_mov_epi32(whole, is_above, _mm512_set1_epi32(INT32_MAX));
}
#else
TENSOR_INLINE tensor_vector tensor_v_widen(__m512 floats, int half) {
    return _mm512_cvtps_pd(half ? _mm512_extractf32x8_ps(floats, 1) : _mm512_castps512_ps256(floats));
}

TENSOR_INLINE __m512 tensor_v_narrow(tensor_vector low, tensor_vector high) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}
#endif
