/* bfloat16 in pairs: the packing, and the tiles of AVX-512. See tensor_pair_loops. */

/* The first `count` elements, of up to 32. */
TENSOR_INLINE __m512i tensor_load_words(const uint16_t *from, int64_t count) {
    return _mm512_maskz_loadu_epi16(_bzhi_u32(UINT32_MAX, (unsigned)count), from);
}

/* Each vector is a column, whose pairs already lie together. */
TENSOR_INLINE void tensor_load_pair_columns(__m512 *square, const uint16_t *from, int64_t stride,
                                            int64_t depth, int64_t columns) {
    TENSOR_UNROLL_ALL
    for (int64_t i = 0; i < TENSOR_PAIR_SQUARE; i++)
        square[i] = i < columns ? (__m512)tensor_load_words(from + i * stride, depth) : _mm512_setzero_ps();
}

/* Each vector is two rows, zipped. */
TENSOR_INLINE void tensor_load_pair_rows(__m512 *square, const uint16_t *from, int64_t stride, int64_t depth,
                                         int64_t columns) {
    const __mmask16 mask = tensor_v_first_f32_avx512(columns);
    TENSOR_UNROLL_ALL
    for (int64_t i = 0; i < TENSOR_PAIR_SQUARE; i++) {
        __m512i even = _mm512_setzero_si512(), odd = even;
        if (2 * i < depth)
            even = _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(mask, from + 2 * i * stride));
        if (2 * i + 1 < depth)
            odd = _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(mask, from + (2 * i + 1) * stride));
        square[i] = (__m512)(even | _mm512_slli_epi32(odd, 16));
    }
}

/* `depth` and `columns` are at most a square's. */
TENSOR_INLINE void tensor_pack_pair_square(tensor_matrix to, tensor_matrix from, int64_t depth,
                                           int64_t columns) {
    uint16_t gathered[TENSOR_PAIR_SQUARE][TENSOR_SQUARE_DEPTH];
    if (from.row_stride != 1 && from.column_stride != 1) {
        for (int64_t column = 0; column < columns; column++)
            for (int64_t row = 0; row < depth; row++)
                gathered[column][row] =
                    ((const uint16_t *)from.data)[row * from.row_stride + column * from.column_stride];
        from.data = (char *)gathered;
        from.row_stride = 1;
        from.column_stride = TENSOR_COUNT_OF(gathered[0]);
    }
    __m512 square[TENSOR_PAIR_SQUARE];
    bool has_columns = from.row_stride == 1, wants_columns = to.row_stride == 1;
    if (has_columns)
        tensor_load_pair_columns(square, (const uint16_t *)from.data, from.column_stride, depth, columns);
    else
        tensor_load_pair_rows(square, (const uint16_t *)from.data, from.row_stride, depth, columns);
    if (has_columns != wants_columns) tensor_v_transpose_f32_avx512(square);
    TENSOR_UNROLL_ALL
    for (int64_t i = 0; i < TENSOR_PAIR_SQUARE; i++)
        _mm512_storeu_ps((float *)to.data + i * (wants_columns ? to.column_stride : to.row_stride),
                         square[i]);
}

/* Where both sides keep each column together. */
TENSOR_INLINE void tensor_pad_pair_columns(tensor_matrix to, tensor_matrix from, int64_t depth,
                                           int64_t columns) {
    for (int64_t column = 0; column < columns; column++) {
        const uint16_t *source = (const uint16_t *)from.data + column * from.column_stride;
        float *target = (float *)to.data + column * to.column_stride;
        for (int64_t at = 0; at < depth; at += TENSOR_SQUARE_DEPTH)
            _mm512_storeu_si512(
                target + at / 2,
                tensor_load_words(source + at, tensor_lesser(depth - at, TENSOR_SQUARE_DEPTH)));
    }
    size_t bytes = (size_t)tensor_divide_up(depth, TENSOR_SQUARE_DEPTH) * sizeof(__m512i);
    for (int64_t column = columns; column % TENSOR_PAIR_SQUARE != 0; column++)
        memset((float *)to.data + column * to.column_stride, 0, bytes);
}

/* The squares follow each other along the contiguous axis of the source. */
static void tensor_pack_pairs(tensor_matrix to, tensor_matrix from, int64_t depth, int64_t columns) {
    if (from.row_stride == 1 && to.row_stride == 1) {
        tensor_pad_pair_columns(to, from, depth, columns);
        return;
    }
    const int64_t down = tensor_divide_up(depth, TENSOR_SQUARE_DEPTH);
    const int64_t across = tensor_divide_up(columns, TENSOR_PAIR_SQUARE);
    const bool goes_down = from.row_stride == 1;
    for (int64_t outer = 0; outer < (goes_down ? across : down); outer++) {
        for (int64_t inner = 0; inner < (goes_down ? down : across); inner++) {
            int64_t top = (goes_down ? inner : outer) * TENSOR_SQUARE_DEPTH;
            int64_t left = (goes_down ? outer : inner) * TENSOR_PAIR_SQUARE;
            tensor_pack_pair_square(tensor_matrix_from(to, top / 2, left),
                                    tensor_matrix_from(from, top, left),
                                    tensor_lesser(depth - top, TENSOR_SQUARE_DEPTH),
                                    tensor_lesser(columns - left, TENSOR_PAIR_SQUARE));
        }
    }
}

static void tensor_pair_tile(const tensor_product_tile *tile) {
    tensor_tile_sum_any_f32_avx512(tile, true);
}

static void tensor_pair_tiles(const tensor_gemm *gemm, int64_t panel_stride) {
    tensor_gemm_tiles(&tensor_gemm_loops_f32_avx512, tensor_pair_tile, gemm, panel_stride);
}

/* The panel is that of the float32 tiles. */
static const tensor_pair_loops tensor_avx512_pair_loops = {64, false, tensor_pair_tiles, tensor_pack_pairs};
