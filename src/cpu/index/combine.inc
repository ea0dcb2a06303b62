/* A scatter's arithmetic in one type. TENSOR_COMBINED is that type, TENSOR_WRAPPING the one in which its sums
 * and products are defined, and TENSOR_COMBINER(name) this instance's version of a name. */

#define tensor_combine_one TENSOR_COMBINER(tensor_combine_one)

TENSOR_INLINE void tensor_combine_one(char *target, const char *source, tensor_combine combine) {
    TENSOR_COMBINED *to = (TENSOR_COMBINED *)target;
    TENSOR_COMBINED old = *to, value = *(const TENSOR_COMBINED *)source;
    if (TENSOR_LIKELY(combine == TENSOR_COMBINE_SUM))
        *to = (TENSOR_COMBINED)((TENSOR_WRAPPING)old + (TENSOR_WRAPPING)value);
    else if (combine == TENSOR_COMBINE_PRODUCT)
        *to = (TENSOR_COMBINED)((TENSOR_WRAPPING)old * (TENSOR_WRAPPING)value);
    else if (isnan((double)value) || (combine == TENSOR_COMBINE_MAXIMUM ? value > old : value < old))
        *to = value;
}

static void TENSOR_COMBINER(tensor_combine_row)(char *to, const char *from, int64_t bytes,
                                                tensor_combine combine) {
    const int64_t size = sizeof(TENSOR_COMBINED);
    int64_t i = 0;
    /* A block of fixed size is what the compiler vectorises. */
    for (; combine == TENSOR_COMBINE_SUM && i + TENSOR_CACHE_LINE <= bytes; i += TENSOR_CACHE_LINE) {
        TENSOR_INDEPENDENT
        for (int64_t j = 0; j < TENSOR_CACHE_LINE / size; j++)
            tensor_combine_one(to + i + j * size, from + i + j * size, TENSOR_COMBINE_SUM);
    }
    for (; i < bytes; i += size)
        tensor_combine_one(to + i, from + i, combine);
}

static void TENSOR_COMBINER(tensor_combine_run)(void *context, char *const *data, const int64_t *strides,
                                                int64_t count) {
    const tensor_scatter_share *share = (const tensor_scatter_share *)context;
    tensor_scatter_cursor cursor = tensor_scatter_cursor_at(share, data, strides);
    tensor_combine combine = share->combine;
    if (combine == TENSOR_COMBINE_SUM && cursor.wrap == 0) {
        /* The commonest case has a loop of its own, in which the compiler knows both facts. */
        for (int64_t i = 0; i < count; i++)
            tensor_combine_one(tensor_scatter_target(&cursor, i), tensor_scatter_value(&cursor, i),
                               TENSOR_COMBINE_SUM);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        tensor_combine_one(tensor_scatter_target(&cursor, i), tensor_scatter_value(&cursor, i), combine);
}

#undef tensor_combine_one
#undef TENSOR_COMBINED
#undef TENSOR_WRAPPING
#undef TENSOR_COMBINER
