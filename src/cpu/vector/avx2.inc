/* The primitives for AVX2. A mask has all the bits of a lane set, or none. */
typedef TENSOR_BY_LANE(__m256, __m256d) tensor_vector;
typedef tensor_lane_bits tensor_vector_bits __attribute__((vector_size(32)));
typedef __m256i tensor_vector_mask;

#define TENSOR_X86(name) TENSOR_BY_LANE(_mm256_##name##_ps, _mm256_##name##_pd)
#define TENSOR_X86_ROUND(x, mode) TENSOR_BY_LANE(_mm256_round_ps(x, mode), _mm256_round_pd(x, mode))
#define TENSOR_X86_COMPARE(a, b, how) \
    (tensor_vector_mask) TENSOR_BY_LANE(_mm256_cmp_ps(a, b, how), _mm256_cmp_pd(a, b, how))

TENSOR_INLINE tensor_vector_mask tensor_v_first(int64_t count) {
#if TENSOR_LANE_BITS == 32
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
#else
    return _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3));
#endif
}

TENSOR_INLINE tensor_vector tensor_v_load_part(const tensor_lane *from, int64_t count) {
    return TENSOR_X86(maskload)(from, tensor_v_first(count));
}

TENSOR_INLINE void tensor_v_store_part(tensor_lane *to, tensor_vector x, int64_t count) {
    TENSOR_X86(maskstore)(to, tensor_v_first(count), x);
}

TENSOR_INLINE tensor_vector tensor_v_select(tensor_vector_mask mask, tensor_vector a, tensor_vector b) {
    return TENSOR_X86(blendv)(b, a, (tensor_vector)mask);
}

TENSOR_INLINE unsigned tensor_v_mask_bits(tensor_vector_mask mask) {
    return (unsigned)TENSOR_X86(movemask)((tensor_vector)mask);
}

TENSOR_INLINE tensor_vector_mask tensor_v_load_bools(const uint8_t *from) {
    long long bytes = 0;
    memcpy(&bytes, from, TENSOR_LANES);
    __m256i lanes = TENSOR_BY_LANE(_mm256_cvtepu8_epi32, _mm256_cvtepu8_epi64)(_mm_cvtsi64_si128(bytes));
    return TENSOR_BY_LANE(_mm256_cmpgt_epi32, _mm256_cmpgt_epi64)(lanes, _mm256_setzero_si256());
}

TENSOR_INLINE void tensor_v_store_bools(uint8_t *to, tensor_vector_mask mask) {
    /* The product has the mask in every byte; each byte keeps its own bit, and the sum carries that up. */
    uint64_t spread = tensor_v_mask_bits(mask) * 0x0101010101010101u & 0x8040201008040201u;
    uint64_t bytes = (spread + 0x7f7f7f7f7f7f7f7fu) >> 7 & 0x0101010101010101u;
    memcpy(to, &bytes, TENSOR_LANES);
}

TENSOR_INLINE tensor_lane tensor_v_sum(tensor_vector x) {
#if TENSOR_LANE_BITS == 32
    __m128 half = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    half += _mm_movehl_ps(half, half);
#else
    __m128d half = _mm256_castpd256_pd128(x) + _mm256_extractf128_pd(x, 1);
#endif
    return half[0] + half[1];
}

TENSOR_INLINE tensor_lane tensor_v_greatest_number(tensor_vector x) {
#if TENSOR_LANE_BITS == 32
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
#else
    __m128d half = _mm_max_pd(_mm256_castpd256_pd128(x), _mm256_extractf128_pd(x, 1));
#endif
    return half[0] > half[1] ? half[0] : half[1];
}

/* Transposes the 128-bit blocks of two vectors that are `step` apart. */
TENSOR_INLINE void TENSOR_NAME(tensor_v_transpose_blocks)(tensor_vector *rows, int step) {
    __m256 first = (__m256)rows[0], second = (__m256)rows[step];
    rows[0] = (tensor_vector)_mm256_permute2f128_ps(first, second, 0x20);
    rows[step] = (tensor_vector)_mm256_permute2f128_ps(first, second, 0x31);
}

TENSOR_INLINE tensor_vector tensor_v_evens(tensor_vector a, tensor_vector b) {
    __m256d pairs = (__m256d)TENSOR_BY_LANE(_mm256_shuffle_ps(a, b, 0x88), _mm256_unpacklo_pd(a, b));
    return (tensor_vector)_mm256_permute4x64_pd(pairs, 0xd8);
}

#if TENSOR_LANE_BITS == 32
TENSOR_INLINE tensor_vector tensor_v_look_up(const float *table, tensor_vector_bits places) {
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)places);
}

TENSOR_INLINE tensor_vector tensor_v_thirds(tensor_vector a, tensor_vector b, tensor_vector c) {
    __m256i places = _mm256_setr_epi32(0, 3, 6, 1, 4, 7, 2, 5);
    return _mm256_permutevar8x32_ps(_mm256_blend_ps(_mm256_blend_ps(a, b, 0x92), c, 0x24), places);
}

TENSOR_INLINE tensor_vector tensor_v_load_uint8(const uint8_t *from, unsigned step) {
    const tensor_vector_bits blocks = {0, 0, 0, 0, 1, 1, 1, 1}, places = {0, 1, 2, 3, 0, 1, 2, 3};
    __m256i bytes = _mm256_loadu_si256((const __m256i *)from);
    __m256i words = _mm256_permutevar8x32_epi32(bytes, (__m256i)(blocks * step + places));
    return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(words, (__m256i)(places * step | 0xffffff00u)));
}

TENSOR_INLINE tensor_vector_bits tensor_v_load_uint16(const uint16_t *from) {
    return (tensor_vector_bits)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from));
}

TENSOR_INLINE void tensor_v_store_uint16(uint16_t *to, tensor_vector_bits bits) {
    __m128i low = _mm256_castsi256_si128((__m256i)bits), high = _mm256_extracti128_si256((__m256i)bits, 1);
    _mm_storeu_si128((__m128i *)to, _mm_packus_epi32(low, high));
}

TENSOR_INLINE tensor_vector tensor_v_load_float16(const uint16_t *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from));
}

TENSOR_INLINE void tensor_v_store_float16(uint16_t *to, tensor_vector x) {
    __m128i halves = _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
#ifdef __clang__
    /* Or else it converts straight into memory, which is half as fast on AMD's cores. */
    __asm__("" : "+x"(halves));
#endif
    _mm_storeu_si128((__m128i *)to, halves);
}

/* The instruction gives INT32_MIN for all that does not fit. */
TENSOR_INLINE tensor_vector_bits tensor_v_to_int32(tensor_vector x) {
    __m256i is_above = TENSOR_X86_COMPARE(x, _mm256_set1_ps(0x1p31f), _CMP_GE_OQ);
    return (tensor_vector_bits)((_mm256_cvttps_epi32(x) ^ is_above) & TENSOR_X86_COMPARE(x, x, _CMP_ORD_Q));
}
#else
TENSOR_INLINE tensor_vector tensor_v_widen(__m256 floats, int half) {
    return _mm256_cvtps_pd(half ? _mm256_extractf128_ps(floats, 1) : _mm256_castps256_ps128(floats));
}

TENSOR_INLINE __m256 tensor_v_narrow(tensor_vector low, tensor_vector high) {
    return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm256_cvtpd_ps(low)), _mm256_cvtpd_ps(high), 1);
}
#endif
