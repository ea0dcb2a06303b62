/* The loops of cpu/order/keys.h. The compiler vectorises those over a block. */

static void TENSOR_NAME(tensor_keys_of)(uint64_t *keys, const void *elements, tensor_dtype dtype,
                                        int64_t blocks, uint64_t flip) {
    const uint64_t top = (uint64_t)1 << 63;
    const int64_t count = blocks * TENSOR_KEY_BLOCK;
    if (dtype == TENSOR_FLOAT32) {
        TENSOR_INDEPENDENT
        for (int64_t i = 0; i < count; i++)
            keys[i] = tensor_float32_key((const char *)elements + i * 4) ^ (uint32_t)flip;
    } else if (dtype == TENSOR_FLOAT64) {
        TENSOR_INDEPENDENT
        for (int64_t i = 0; i < count; i++) {
            uint64_t bits;
            memcpy(&bits, (const char *)elements + i * 8, sizeof bits);
            keys[i] = tensor_float_key(bits, top, (uint64_t)0x7ff << 52) ^ flip;
        }
    } else {
        TENSOR_INDEPENDENT
        for (int64_t i = 0; i < count; i++)
            keys[i] = ((const uint64_t *)elements)[i] ^ top ^ flip;
    }
}

static void TENSOR_NAME(tensor_find_minima)(uint64_t *minima, const uint64_t *keys, int64_t blocks) {
    for (int64_t block = 0; block < blocks; block++, keys += TENSOR_KEY_BLOCK) {
        uint64_t least = UINT64_MAX;
        for (int i = 0; i < TENSOR_KEY_BLOCK; i++)
            least = keys[i] < least ? keys[i] : least;
        minima[block] = least;
    }
}

/* Each of a few lanes has a range of its own until the end. */
static void TENSOR_NAME(tensor_widen_range)(tensor_key_range *range, const uint64_t *keys, int64_t blocks) {
    enum { lanes = (TENSOR_LANES + 1) / 2 };
    const uint64_t model = range->least;
    uint64_t least[lanes], greatest[lanes], differing[lanes];
    for (int i = 0; i < lanes; i++) {
        least[i] = greatest[i] = model;
        differing[i] = 0;
    }
    for (const uint64_t *end = keys + blocks * TENSOR_KEY_BLOCK; keys < end; keys += lanes) {
        for (int i = 0; i < lanes; i++) {
            least[i] = keys[i] < least[i] ? keys[i] : least[i];
            greatest[i] = keys[i] > greatest[i] ? keys[i] : greatest[i];
            differing[i] |= keys[i] ^ model;
        }
    }
    for (int i = 0; i < lanes; i++) {
        tensor_key_range lane = {least[i], greatest[i], differing[i]};
        tensor_join_ranges(range, &lane);
    }
}

/* The place of a word is the number of those below it. Counting them takes no branch that depends on them. */
static void TENSOR_NAME(tensor_sort_few)(uint64_t *words, int64_t count) {
    uint64_t given[TENSOR_FEW_WORDS] = {0}, places[TENSOR_FEW_WORDS];
    memcpy(given, words, (size_t)count * sizeof *words);
    TENSOR_FLOAT64_NAME(tensor_vector_bits) some, below;
    for (int64_t first = 0; first < count; first += (int64_t)(sizeof some / sizeof *words)) {
        memcpy(&some, given + first, sizeof some);
        memset(&below, 0, sizeof below);
        for (int64_t i = 0; i < count; i++)
            below += (given[i] - some) >> 63;
        memcpy(places + first, &below, sizeof below);
    }
    for (int64_t i = 0; i < count; i++)
        words[places[i]] = given[i];
}

static const tensor_key_loops TENSOR_NAME(tensor_key_loops_on) = {
    TENSOR_NAME(tensor_keys_of), TENSOR_NAME(tensor_find_minima), TENSOR_NAME(tensor_widen_range),
    TENSOR_NAME(tensor_sort_few)};
