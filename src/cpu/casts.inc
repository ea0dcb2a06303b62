/* The direct conversions of cpu/casts.h for one instruction set. */

#define TENSOR_CAST_LOOP(name, from_type, to_type, hint, step, work)                             \
    case TENSOR_CAST_##name: {                                                                   \
        to_type *target = (to_type *)to;                                                         \
        const from_type *source = (const from_type *)from;                                       \
        for (; chunks > 0; chunks--, target += TENSOR_CAST_CHUNK, source += TENSOR_CAST_CHUNK) { \
            hint for (int64_t i = 0; i < TENSOR_CAST_CHUNK; i += (step)) {                       \
                work;                                                                            \
            }                                                                                    \
        }                                                                                        \
        return;                                                                                  \
    }
#define TENSOR_PLAIN_LOOP(name, from_type, to_type, expression)                                \
    TENSOR_CAST_LOOP(name, from_type, to_type, TENSOR_INDEPENDENT, 1, from_type x = source[i]; \
                     target[i] = (to_type)(expression))
#define TENSOR_VECTOR_LOOP(name, from_type, to_type, load, store)              \
    TENSOR_CAST_LOOP(name, from_type, to_type, TENSOR_UNROLL(8), TENSOR_LANES, \
                     store(target + i, load(source + i)))

TENSOR_INLINE void tensor_v_store_int32(int32_t *to, tensor_vector x) {
    tensor_vector_bits whole = tensor_v_to_int32(x);
    memcpy(to, &whole, sizeof whole);
}

/* Vectors of what tensor_cast_shorten gives. */
TENSOR_INLINE tensor_vector tensor_v_load_shortened(const double *from) {
#if TENSOR_LANES == 1
    return (float)tensor_cast_shorten(*from);
#else
    const uint64_t lost = ((uint64_t)1 << TENSOR_CAST_LOST_BITS) - 1;
    TENSOR_FLOAT64_NAME(tensor_vector_bits) low, high;
    memcpy(&low, from, sizeof low);
    memcpy(&high, from + TENSOR_LANES / 2, sizeof high);
    return TENSOR_FLOAT64_NAME(tensor_v_narrow)(
        (TENSOR_FLOAT64_NAME(tensor_vector))((low | ((low & lost) + lost)) & ~lost),
        (TENSOR_FLOAT64_NAME(tensor_vector))((high | ((high & lost) + lost)) & ~lost));
#endif
}

static void TENSOR_NAME(tensor_cast_chunks)(void *to, const void *from, int64_t chunks, tensor_cast_id cast) {
    switch (cast) {
        TENSOR_PLAIN_CASTS(TENSOR_PLAIN_LOOP)
        TENSOR_VECTOR_CASTS(TENSOR_VECTOR_LOOP)
    default: return;
    }
}

/* One channel of pixels, which are up to TENSOR_PIXEL_BYTES apart. */
static void TENSOR_NAME(tensor_cast_channel)(float *to, const uint8_t *from, int64_t step, int64_t count) {
    int64_t done = 0;
    for (int64_t last = (count - 1) * step; done * step + (int64_t)sizeof(tensor_vector) <= last;
         done += TENSOR_LANES) {
        if (TENSOR_LANES > 1) tensor_fetch(to + done, TENSOR_FETCH_AHEAD);
        if (TENSOR_LANES > 1) tensor_fetch(from + done * step, TENSOR_FETCH_AHEAD);
        tensor_v_store(to + done, tensor_v_load_uint8(from + done * step, (unsigned)step));
    }
    for (; done < count; done++)
        to[done] = from[done * step];
}

#undef TENSOR_CAST_LOOP
#undef TENSOR_PLAIN_LOOP
#undef TENSOR_VECTOR_LOOP
