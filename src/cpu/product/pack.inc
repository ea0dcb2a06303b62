/* The copies that pack a block of a matrix: straight, and transposing. */

TENSOR_INLINE void TENSOR_NAME(tensor_copy_straight)(tensor_matrix to, tensor_matrix from, int64_t rows,
                                                     int64_t columns) {
    for (int64_t row = 0; row < rows; row++) {
        tensor_lane *target = (tensor_lane *)to.data + row * to.row_stride;
        const tensor_lane *source = (const tensor_lane *)from.data + row * from.row_stride;
        int64_t at = 0;
        for (; at + TENSOR_LANES <= columns; at += TENSOR_LANES)
            tensor_v_store(target + at, tensor_v_load(source + at));
        if (at < columns)
            tensor_v_store_part(target + at, tensor_v_load_part(source + at, columns - at), columns - at);
    }
}

/* x86 shuffles come in two kinds: those that zip elements within each 128-bit group of two vectors, and those
 * that pick the even or the odd groups. */
#define TENSOR_GROUP_LANES (128 / TENSOR_LANE_BITS)
#define TENSOR_GROUPS (TENSOR_VECTOR_BITS / 128)
#if TENSOR_VECTOR_BITS == 512
#define TENSOR_ZIP(half, x, y) TENSOR_BY_LANE(_mm512_unpack##half##_ps(x, y), _mm512_unpack##half##_pd(x, y))
#define TENSOR_PICK_GROUPS(odd, x, y)                               \
    TENSOR_BY_LANE(_mm512_shuffle_f32x4(x, y, (odd) ? 0xdd : 0x88), \
                   _mm512_shuffle_f64x2(x, y, (odd) ? 0xdd : 0x88))
#elif TENSOR_VECTOR_BITS == 256
#define TENSOR_ZIP(half, x, y) TENSOR_BY_LANE(_mm256_unpack##half##_ps(x, y), _mm256_unpack##half##_pd(x, y))
#define TENSOR_PICK_GROUPS(odd, x, y)                                 \
    TENSOR_BY_LANE(_mm256_permute2f128_ps(x, y, (odd) ? 0x31 : 0x20), \
                   _mm256_permute2f128_pd(x, y, (odd) ? 0x31 : 0x20))
#endif

#ifdef TENSOR_ZIP
/* Transposes within each group of TENSOR_GROUP_LANES vectors. */
TENSOR_INLINE void TENSOR_NAME(tensor_transpose_in_groups)(tensor_vector *to, const tensor_lane *from,
                                                           int64_t stride) {
    tensor_vector first = tensor_v_load(from), second = tensor_v_load(from + stride);
#if TENSOR_GROUP_LANES == 2
    to[0] = TENSOR_ZIP(lo, first, second);
    to[1] = TENSOR_ZIP(hi, first, second);
#else
    tensor_vector third = tensor_v_load(from + 2 * stride), fourth = tensor_v_load(from + 3 * stride);
    tensor_vector low[2] = {TENSOR_ZIP(lo, first, third), TENSOR_ZIP(lo, second, fourth)};
    tensor_vector high[2] = {TENSOR_ZIP(hi, first, third), TENSOR_ZIP(hi, second, fourth)};
    to[0] = TENSOR_ZIP(lo, low[0], low[1]);
    to[1] = TENSOR_ZIP(hi, low[0], low[1]);
    to[2] = TENSOR_ZIP(lo, high[0], high[1]);
    to[3] = TENSOR_ZIP(hi, high[0], high[1]);
#endif
}

/* Transposes the groups themselves among TENSOR_GROUPS vectors. Both sides go in steps of a group's lanes. */
TENSOR_INLINE void TENSOR_NAME(tensor_transpose_groups)(tensor_lane *to, int64_t stride,
                                                        const tensor_vector *from) {
    stride *= TENSOR_GROUP_LANES;
    tensor_vector even = TENSOR_PICK_GROUPS(0, from[0], from[TENSOR_GROUP_LANES]);
    tensor_vector odd = TENSOR_PICK_GROUPS(1, from[0], from[TENSOR_GROUP_LANES]);
#if TENSOR_GROUPS == 2
    tensor_v_store(to, even);
    tensor_v_store(to + stride, odd);
#else
    from += TENSOR_LANES / 2;
    tensor_vector later_even = TENSOR_PICK_GROUPS(0, from[0], from[TENSOR_GROUP_LANES]);
    tensor_vector later_odd = TENSOR_PICK_GROUPS(1, from[0], from[TENSOR_GROUP_LANES]);
    tensor_v_store(to, TENSOR_PICK_GROUPS(0, even, later_even));
    tensor_v_store(to + stride, TENSOR_PICK_GROUPS(0, odd, later_odd));
    tensor_v_store(to + 2 * stride, TENSOR_PICK_GROUPS(1, even, later_even));
    tensor_v_store(to + 3 * stride, TENSOR_PICK_GROUPS(1, odd, later_odd));
#endif
}
#endif

/* TENSOR_LANES squared elements. */
TENSOR_INLINE void TENSOR_NAME(tensor_transpose_square)(tensor_lane *to, int64_t to_stride,
                                                        const tensor_lane *from, int64_t from_stride) {
#ifdef TENSOR_ZIP
    tensor_vector zipped[TENSOR_LANES];
    TENSOR_UNROLL(4)
    for (int row = 0; row < TENSOR_LANES; row += TENSOR_GROUP_LANES)
        TENSOR_NAME(tensor_transpose_in_groups)(zipped + row, from + row * from_stride, from_stride);
    TENSOR_UNROLL(4)
    for (int row = 0; row < TENSOR_GROUP_LANES; row++)
        TENSOR_NAME(tensor_transpose_groups)(to + row * to_stride, to_stride, zipped + row);
#else
    for (int row = 0; row < TENSOR_LANES; row++)
        for (int column = 0; column < TENSOR_LANES; column++)
            to[row * to_stride + column] = from[column * from_stride + row];
#endif
}

/* The last square along each side steps back to fit, and copies some elements again. */
TENSOR_INLINE void TENSOR_NAME(tensor_copy_crossed)(tensor_matrix to, tensor_matrix from, int64_t rows,
                                                    int64_t columns) {
    for (int64_t left = 0; left < columns; left += TENSOR_LANES) {
        if (left > columns - TENSOR_LANES) left = columns - TENSOR_LANES;
        for (int64_t top = 0; top < rows; top += TENSOR_LANES) {
            if (top > rows - TENSOR_LANES) top = rows - TENSOR_LANES;
            TENSOR_NAME(tensor_transpose_square)
            ((tensor_lane *)to.data + top * to.row_stride + left, to.row_stride,
             (const tensor_lane *)from.data + left * from.column_stride + top, from.column_stride);
        }
    }
}

static void TENSOR_NAME(tensor_gemm_copy)(tensor_matrix to, tensor_matrix from, int64_t rows,
                                          int64_t columns) {
    bool by_vectors = TENSOR_LANES > 1 && to.column_stride == 1;
    if (by_vectors && from.column_stride == 1) {
        TENSOR_NAME(tensor_copy_straight)(to, from, rows, columns);
    } else if (by_vectors && from.row_stride == 1 && rows >= TENSOR_LANES && columns >= TENSOR_LANES) {
        TENSOR_NAME(tensor_copy_crossed)(to, from, rows, columns);
    } else {
        for (int64_t row = 0; row < rows; row++)
            for (int64_t column = 0; column < columns; column++)
                ((tensor_lane *)to.data)[row * to.row_stride + column * to.column_stride] =
                    ((const tensor_lane *)from.data)[row * from.row_stride + column * from.column_stride];
    }
}

#undef TENSOR_ZIP
#undef TENSOR_PICK_GROUPS
