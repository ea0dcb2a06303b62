/* The vector loops of cpu/move.c, for one instruction set. */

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

/* `to` is aligned to a cache line. */
static void TENSOR_NAME(tensor_stream_lines)(char *to, const char *from, int64_t lines) {
#if TENSOR_LANES == 1
    memcpy(to, from, (size_t)lines * TENSOR_CACHE_LINE);
#else
    for (; lines > 0; lines--, to += TENSOR_CACHE_LINE, from += TENSOR_CACHE_LINE) {
        TENSOR_UNROLL(4)
        for (size_t i = 0; i < TENSOR_CACHE_LINE; i += sizeof(tensor_vector))
            tensor_v_stream((float *)(to + i), tensor_v_load((const float *)(from + i)));
    }
#endif
}

/* Takes every second, third or fourth element of 4 bytes, as far as whole vectors stay short of the last.
 * Gives their number. */
static int64_t TENSOR_NAME(tensor_pick_words)(float *to, const float *from, int64_t step, int64_t count) {
    int64_t done = 0;
#if TENSOR_LANES == 1
    (void)to, (void)from, (void)step, (void)count;
#else
    const int64_t lanes = TENSOR_LANES;
    for (; step == 2 && done + lanes < count; done += lanes, from += 2 * lanes)
        tensor_v_store(to + done, tensor_v_evens(tensor_v_load(from), tensor_v_load(from + lanes)));
    for (; step == 3 && done + lanes < count; done += lanes, from += 3 * lanes)
        tensor_v_store(to + done, tensor_v_thirds(tensor_v_load(from), tensor_v_load(from + lanes),
                                                  tensor_v_load(from + 2 * lanes)));
    for (; step == 4 && done + lanes < count; done += lanes, from += 4 * lanes) {
        tensor_vector low = tensor_v_evens(tensor_v_load(from), tensor_v_load(from + lanes));
        tensor_vector high = tensor_v_evens(tensor_v_load(from + 2 * lanes), tensor_v_load(from + 3 * lanes));
        tensor_v_store(to + done, tensor_v_evens(low, high));
    }
#endif
    return done;
}
