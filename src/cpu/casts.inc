/* The direct conversions of cpu/casts.h for one instruction set. Each takes whole chunks. */

#define TENSOR_CAST_LOOP(name, from_type, to_type, expression)                                   \
    static void TENSOR_NAME(tensor_cast_##name)(void *to, const void *from, int64_t chunks) {    \
        to_type *target = (to_type *)to;                                                         \
        const from_type *source = (const from_type *)from;                                       \
        for (; chunks > 0; chunks--, target += TENSOR_CAST_CHUNK, source += TENSOR_CAST_CHUNK) { \
            TENSOR_INDEPENDENT                                                                   \
            for (int i = 0; i < TENSOR_CAST_CHUNK; i++) {                                        \
                from_type x = source[i];                                                         \
                target[i] = (to_type)(expression);                                               \
            }                                                                                    \
        }                                                                                        \
    }
TENSOR_PLAIN_CASTS(TENSOR_CAST_LOOP)

#if TENSOR_LANES == 1
TENSOR_CAST_LOOP(float16_float32, uint16_t, float, tensor_widen_float16(x))
TENSOR_CAST_LOOP(float32_float16, float, uint16_t, tensor_narrow_float16(x))
#else
static void TENSOR_NAME(tensor_cast_float16_float32)(void *to, const void *from, int64_t chunks) {
    for (int64_t i = 0; i < chunks * TENSOR_CAST_CHUNK; i += TENSOR_LANES) {
        const void *halves = (const uint16_t *)from + i;
#if TENSOR_VECTOR_BITS == 512
        tensor_v_store((float *)to + i, _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)halves)));
#else
        tensor_v_store((float *)to + i, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)halves)));
#endif
    }
}

static void TENSOR_NAME(tensor_cast_float32_float16)(void *to, const void *from, int64_t chunks) {
    TENSOR_UNROLL(4)
    for (int64_t i = 0; i < chunks * TENSOR_CAST_CHUNK; i += TENSOR_LANES) {
        tensor_vector x = tensor_v_load((const float *)from + i);
        void *halves = (uint16_t *)to + i;
#if TENSOR_VECTOR_BITS == 512
        _mm256_storeu_si256((__m256i *)halves, _mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT));
#else
        _mm_storeu_si128((__m128i *)halves, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
#endif
    }
}
#endif
#undef TENSOR_CAST_LOOP

#define TENSOR_CAST_ENTRY(name, from_type, to_type, expression) TENSOR_NAME(tensor_cast_##name),
static tensor_cast_fn *const TENSOR_NAME(tensor_casts)[] = {NULL, TENSOR_CASTS(TENSOR_CAST_ENTRY)};
#undef TENSOR_CAST_ENTRY

/* Fills whole cache lines, which need not be aligned. */
static void TENSOR_NAME(tensor_repeat_word)(char *to, uint64_t word, size_t lines) {
    for (; lines > 0; lines--, to += TENSOR_CACHE_LINE) {
#if TENSOR_LANES == 1
        TENSOR_UNROLL(8)
        for (size_t i = 0; i < TENSOR_CACHE_LINE; i += sizeof word)
            memcpy(to + i, &word, sizeof word);
#else
        TENSOR_FLOAT64_NAME(tensor_vector_bits) words = {0};
        words |= word;
        TENSOR_UNROLL(2)
        for (size_t i = 0; i < TENSOR_CACHE_LINE; i += sizeof words)
            memcpy(to + i, &words, sizeof words);
#endif
    }
}
