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

static void TENSOR_COMBINER(tensor_combine_rows)(const tensor_scatter_share *share,
                                                 const tensor_scatter_row *rows, int count) {
    const int64_t bytes = share->bytes;
    const tensor_combine combine = share->combine;
    for (int i = 0; i < count; i++)
        for (int64_t at = 0; at < bytes; at += (int64_t)sizeof(TENSOR_COMBINED))
            tensor_combine_one(rows[i].to + at, rows[i].from + at, combine);
}

static void TENSOR_COMBINER(tensor_combine_run)(void *context, char *const *data, const int64_t *strides,
                                                int64_t count) {
    const tensor_scatter_share *share = (const tensor_scatter_share *)context;
    tensor_scatter_cursor cursor = tensor_scatter_cursor_at(share, data, strides);
    tensor_combine combine = share->combine;
    int64_t i = 0;
    const bool is_floating = (TENSOR_COMBINED)1 / 2 > 0;
    if (is_floating && combine == TENSOR_COMBINE_SUM && cursor.wrap == 0 &&
        cursor.index_stride == sizeof(int64_t) && cursor.base_stride == 0 &&
        cursor.step == sizeof(TENSOR_COMBINED)) {
        /* The commonest case has a loop of its own, in which the compiler knows all that. */
        const int64_t *indices = (const int64_t *)cursor.indices;
        for (; i + TENSOR_INDICES_PER_LINE <= count; i += TENSOR_INDICES_PER_LINE) {
            tensor_fetch(indices + i, TENSOR_FETCH_AHEAD);
            tensor_fetch(tensor_scatter_value(&cursor, i), TENSOR_FETCH_AHEAD);
            TENSOR_UNROLL_ALL
            for (int64_t j = 0; j < TENSOR_INDICES_PER_LINE; j++) {
                tensor_combine_one(cursor.base + indices[i + j] * cursor.step,
                                   tensor_scatter_value(&cursor, i + j), TENSOR_COMBINE_SUM);
            }
        }
    }
    for (; i < count; i++)
        tensor_combine_one(tensor_scatter_target(&cursor, i), tensor_scatter_value(&cursor, i), combine);
}

#undef tensor_combine_one
#undef TENSOR_COMBINED
#undef TENSOR_WRAPPING
#undef TENSOR_COMBINER
