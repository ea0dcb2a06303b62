/* Packs the 4-byte elements that a mask selects, a vector at a time, while `to` has room for a whole one.
 * Returns where it has got to, and moves *position on. Only x86 has the instructions. */

static char *TENSOR_NAME(tensor_compress)(char *to, const char *end, const tensor_compact_task *task,
                                          int64_t *position) {
#if TENSOR_VECTOR_BITS >= 256
    const uint8_t *mask = (const uint8_t *)task->mask->data;
    const float *from = (const float *)task->source->data;
    int64_t i = *position;
#if TENSOR_VECTOR_BITS == 256
    /* For each set of lanes, their numbers, in four bits each. */
    uint32_t orders[1 << TENSOR_LANES];
    const __m256i shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    if (end - to < (ptrdiff_t)sizeof orders) return to;
    orders[0] = 0;
    for (unsigned set = 1; set < TENSOR_COUNT_OF(orders); set++)
        orders[set] = (orders[set >> 1] + 0x11111111u) << 4 * (set & 1);
#endif
    for (; end - to >= (ptrdiff_t)sizeof(tensor_vector); i += TENSOR_LANES) {
        unsigned chosen = tensor_v_mask_bits(tensor_v_load_bools(mask + i));
        tensor_vector x = tensor_v_load(from + i);
#if TENSOR_VECTOR_BITS == 256
        x = _mm256_permutevar8x32_ps(x, _mm256_srlv_epi32(_mm256_set1_epi32((int)orders[chosen]), shifts));
#else
        x = _mm512_mask_compress_ps(x, (__mmask16)chosen, x);
#endif
        tensor_v_store((float *)to, x);
        to += (size_t)__builtin_popcount(chosen) * sizeof *from;
    }
    *position = i;
#else
    (void)end, (void)task, (void)position;
#endif
    return to;
}
