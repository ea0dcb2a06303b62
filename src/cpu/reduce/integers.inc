/* Sums and extremes of one integer type, tensor_integer: see cpu/reduce/fold.h. A sum reads it as
 * tensor_summand, and adds in tensor_subtotal. The compiler vectorises the
 * loops whose count is a multiple of a chunk. Inverting every bit by `flip` turns a minimum into a maximum,
 * and unlike negation cannot overflow. Bytes are too narrow to be given indices. */
#define TENSOR_CHUNK (TENSOR_LANES > 1 ? TENSOR_VECTOR_BITS / 8 / TENSOR_INTEGER_BYTES : 1)

static void TENSOR_INTEGER_NAME(tensor_sum_along)(const tensor_fold_block *block) {
    const int64_t length = block->length, whole = length & -TENSOR_CHUNK;
    for (int64_t line = 0; line < block->count; line++) {
        const tensor_summand *x = (const tensor_summand *)block->data + line * block->stride;
        tensor_subtotal sum = 0;
#if TENSOR_INTEGER_BYTES == 8
        /* gcc finds a plain loop of these too light to vectorise. */
        TENSOR_FLOAT64_NAME(tensor_vector_bits) some, sums = TENSOR_ZEROED;
        uint64_t lanes[TENSOR_CHUNK];
        for (int64_t i = 0; i < whole; i += TENSOR_CHUNK) {
            memcpy(&some, x + i, sizeof some);
            sums += some;
        }
        memcpy(lanes, &sums, sizeof lanes);
        for (int i = 0; i < TENSOR_CHUNK; i++)
            sum += lanes[i];
#else
        for (int64_t i = 0; i < whole; i++)
            sum += x[i];
#endif
        for (int64_t i = whole; i < length; i++)
            sum += x[i];
        ((uint64_t *)block->totals)[line] = sum;
    }
}

#if TENSOR_INTEGER_BYTES == 8
static void TENSOR_INTEGER_NAME(tensor_sum_across)(const tensor_fold_block *block) {
    const int64_t count = block->count, whole = count & -TENSOR_CHUNK;
    uint64_t *totals = (uint64_t *)block->totals;
    if (block->first == 0) memset(totals, 0, (size_t)count * sizeof *totals);
    for (int64_t row = 0; row < block->length; row++) {
        const uint64_t *x = (const uint64_t *)block->data + row * block->stride;
        TENSOR_INDEPENDENT
        for (int64_t i = 0; i < whole; i++)
            totals[i] += x[i];
        for (int64_t i = whole; i < count; i++)
            totals[i] += x[i];
    }
}
#endif

TENSOR_INLINE tensor_integer TENSOR_INTEGER_NAME(tensor_greatest_of)(tensor_integer best,
                                                                     const tensor_integer *x, int64_t count,
                                                                     tensor_integer flip) {
    for (int64_t i = 0; i < count; i++)
        best = (tensor_integer)(x[i] ^ flip) > best ? (tensor_integer)(x[i] ^ flip) : best;
    return best;
}

/* The first place of an element that is there. Meanwhile it fetches what follows the line. */
TENSOR_INLINE int64_t TENSOR_INTEGER_NAME(tensor_find)(const tensor_integer *x, int64_t length,
                                                       tensor_integer wanted) {
    int64_t start = 0;
    for (; start + TENSOR_SEARCH_BLOCK <= length; start += TENSOR_SEARCH_BLOCK) {
        tensor_integer found = 0;
        tensor_fetch_bytes(x + start, length * TENSOR_INTEGER_BYTES, TENSOR_SEARCH_BLOCK * sizeof *x);
        for (int64_t i = 0; i < TENSOR_SEARCH_BLOCK; i++)
            found |= x[start + i] == wanted;
        if (found) break;
    }
    while (x[start] != wanted)
        start++;
    return start;
}

static void TENSOR_INTEGER_NAME(tensor_extreme_along)(const tensor_fold_block *block) {
    const int64_t length = block->length, whole = length & -TENSOR_CHUNK;
    const tensor_integer flip = (tensor_integer)(block->fold == TENSOR_FOLD_MIN ? -1 : 0);
    for (int64_t line = 0; line < block->count; line++) {
        const tensor_integer *x = (const tensor_integer *)block->data + line * block->stride;
        tensor_integer best =
            TENSOR_INTEGER_NAME(tensor_greatest_of)((tensor_integer)(x[0] ^ flip), x, whole, flip);
        if (TENSOR_INTEGER_BYTES == 1 && whole > 0)
            best =
                TENSOR_INTEGER_NAME(tensor_greatest_of)(best, x + length - TENSOR_CHUNK, TENSOR_CHUNK, flip);
        else
            best = TENSOR_INTEGER_NAME(tensor_greatest_of)(best, x + whole, length - whole, flip);
        best ^= flip;
        ((tensor_integer *)block->totals)[line] = best;
        if (TENSOR_INTEGER_BYTES > 1 && block->indices)
            ((tensor_integer *)block->indices)[line] =
                (tensor_integer)TENSOR_INTEGER_NAME(tensor_find)(x, length, best);
    }
}

/* Lets elements `begin` to `begin + count` of a row replace the totals that they beat. */
TENSOR_INLINE void TENSOR_INTEGER_NAME(tensor_challenge)(const tensor_fold_block *block, int64_t row,
                                                         int64_t begin, int64_t count) {
    const tensor_integer flip = (tensor_integer)(block->fold == TENSOR_FOLD_MIN ? -1 : 0);
    const tensor_integer *x = (const tensor_integer *)block->data + row * block->stride + begin;
    tensor_integer *totals = (tensor_integer *)block->totals + begin;
    if (TENSOR_INTEGER_BYTES > 1 && block->indices) {
        tensor_integer *indices = (tensor_integer *)block->indices + begin;
        const tensor_integer place = (tensor_integer)(block->first + row);
        TENSOR_INDEPENDENT
        for (int64_t i = 0; i < count; i++)
            indices[i] ^= (indices[i] ^ place) & -(tensor_integer)((x[i] ^ flip) > (totals[i] ^ flip));
    }
    TENSOR_INDEPENDENT
    for (int64_t i = 0; i < count; i++) {
        tensor_integer later = x[i] ^ flip, earlier = totals[i] ^ flip;
        totals[i] = (tensor_integer)((later > earlier ? later : earlier) ^ flip);
    }
}

static void TENSOR_INTEGER_NAME(tensor_extreme_across)(const tensor_fold_block *given) {
    const tensor_fold_block block = *given;
    const int64_t whole = block.count & -TENSOR_CHUNK;
    if (block.first == 0) memcpy(block.totals, block.data, (size_t)block.count * TENSOR_INTEGER_BYTES);
    if (block.first == 0 && block.indices)
        memset(block.indices, 0, (size_t)block.count * TENSOR_INTEGER_BYTES);
    for (int64_t row = 0; row < block.length; row++) {
        TENSOR_INTEGER_NAME(tensor_challenge)(&block, row, 0, whole);
        if (TENSOR_INTEGER_BYTES == 1 && whole > 0)
            TENSOR_INTEGER_NAME(tensor_challenge)(&block, row, block.count - TENSOR_CHUNK, TENSOR_CHUNK);
        else
            TENSOR_INTEGER_NAME(tensor_challenge)(&block, row, whole, block.count - whole);
    }
}

static const tensor_integer_folds TENSOR_INTEGER_NAME(tensor_folds) = {
    TENSOR_INTEGER_NAME(tensor_sum_along), TENSOR_NAME(tensor_sum_across_int64),
    TENSOR_INTEGER_NAME(tensor_extreme_along), TENSOR_INTEGER_NAME(tensor_extreme_across)};

#undef TENSOR_CHUNK
#undef tensor_integer
#undef tensor_summand
#undef tensor_subtotal
#undef TENSOR_INTEGER_BYTES
#undef TENSOR_INTEGER_NAME
