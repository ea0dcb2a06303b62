/* The two loops of MT19937, for one instruction set. The constants are the generator's definition. */

/* Replaces the words with the next of the recurrence, which is laid out straight so that no index wraps. */
static void TENSOR_NAME(tensor_twist)(uint32_t *words) {
    uint32_t series[2 * TENSOR_TWISTER_WORDS];
    memcpy(series, words, sizeof series / 2);
    for (uint32_t *old = series; old < series + TENSOR_TWISTER_WORDS; old += TENSOR_RANDOM_GROUP) {
        TENSOR_INDEPENDENT
        for (int i = 0; i < TENSOR_RANDOM_GROUP; i++) {
            uint32_t joined = (old[i] & 0x80000000u) | (old[i + 1] & 0x7fffffffu);
            old[i + TENSOR_TWISTER_WORDS] = old[i + 397] ^ joined >> 1 ^ ((0 - (joined & 1)) & 0x9908b0dfu);
        }
    }
    memcpy(words, series + TENSOR_TWISTER_WORDS, sizeof series / 2);
}

static void TENSOR_NAME(tensor_temper)(uint32_t *words, int count) {
    for (uint32_t *group = words; group < words + count; group += TENSOR_RANDOM_GROUP) {
        for (int i = 0; i < TENSOR_RANDOM_GROUP; i++) {
            uint32_t word = group[i];
            word ^= word >> 11;
            word ^= word << 7 & 0x9d2c5680u;
            word ^= word << 15 & 0xefc60000u;
            group[i] = word ^ word >> 18;
        }
    }
}
