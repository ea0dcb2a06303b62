/* Sums and extremes of contiguous integers, at their own width. Each loop has a fixed count, so the compiler
 * vectorises it. Inverting every bit by `flip` turns a minimum into a maximum. */

#define TENSOR_PACKED_LOOPS(Element, Partial)                                                        \
    for (const Element *x = (const Element *)data; blocks > 0; blocks--, x += TENSOR_PACKED_BLOCK) { \
        if (fold == TENSOR_FOLD_SUM) {                                                               \
            Partial sum = 0;                                                                         \
            for (int i = 0; i < TENSOR_PACKED_BLOCK; i++)                                            \
                sum = (Partial)(sum + (Partial)x[i]);                                                \
            total = (int64_t)((uint64_t)total + sum);                                                \
        } else {                                                                                     \
            Element flip = (Element)(fold == TENSOR_FOLD_MIN ? -1 : 0),                              \
                    best = (Element)((Element)total ^ flip);                                         \
            for (int i = 0; i < TENSOR_PACKED_BLOCK; i++)                                            \
                best = (Element)(x[i] ^ flip) > best ? (Element)(x[i] ^ flip) : best;                \
            total = (Element)(best ^ flip);                                                          \
        }                                                                                            \
    }

static int64_t TENSOR_NAME(tensor_fold_packed)(tensor_fold_kind fold, int64_t total, const void *data,
                                               tensor_dtype dtype, int64_t blocks) {
    if (dtype == TENSOR_INT64) {
        TENSOR_PACKED_LOOPS(int64_t, uint64_t)
    } else if (dtype == TENSOR_INT32) {
        TENSOR_PACKED_LOOPS(int32_t, uint64_t)
    } else {
        TENSOR_PACKED_LOOPS(uint8_t, uint16_t)
    }
    return total;
}

#undef TENSOR_PACKED_LOOPS
