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

static void TENSOR_NAME(tensor_cast_float16_float32)(void *to, const void *from, int64_t chunks) {
    for (int64_t i = 0; i < chunks * TENSOR_CAST_CHUNK; i += TENSOR_LANES)
        tensor_v_store((float *)to + i, tensor_v_load_float16((const uint16_t *)from + i));
}

static void TENSOR_NAME(tensor_cast_float32_float16)(void *to, const void *from, int64_t chunks) {
    for (int64_t i = 0; i < chunks * TENSOR_CAST_CHUNK; i += TENSOR_LANES)
        tensor_v_store_float16((uint16_t *)to + i, tensor_v_load((const float *)from + i));
}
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
