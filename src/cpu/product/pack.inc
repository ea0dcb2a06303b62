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

#if TENSOR_GEMM_WIDENS
/* Straight, to or from 16 bits. */
TENSOR_INLINE void TENSOR_NAME(tensor_copy_halves)(tensor_matrix to, tensor_matrix from, int64_t rows,
                                                   int64_t columns) {
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t at = 0; at < columns; at += TENSOR_LANES) {
            /* The last vector steps back to fit. */
            if (at > columns - TENSOR_LANES) at = columns - TENSOR_LANES;
            int64_t target = row * to.row_stride + at, source = row * from.row_stride + at;
            if (to.dtype == TENSOR_FLOAT32)
                tensor_v_store(
                    (float *)to.data + target,
                    tensor_v_load_halves((const uint16_t *)from.data + source, from.dtype, TENSOR_LANES));
            else
                tensor_v_store_halves((uint16_t *)to.data + target, to.dtype,
                                      tensor_v_load((const float *)from.data + source), TENSOR_LANES);
        }
    }
}
#endif

/* TENSOR_LANES squared elements. */
TENSOR_INLINE void TENSOR_NAME(tensor_transpose_square)(tensor_lane *to, int64_t to_stride,
                                                        const tensor_lane *from, int64_t from_stride) {
    tensor_vector square[TENSOR_LANES];
    TENSOR_UNROLL_ALL
    for (int row = 0; row < TENSOR_LANES; row++)
        square[row] = tensor_v_load(from + row * from_stride);
#if TENSOR_LANES > 1
    tensor_v_transpose(square);
#endif
    TENSOR_UNROLL_ALL
    for (int row = 0; row < TENSOR_LANES; row++)
        tensor_v_store(to + row * to_stride, square[row]);
}

/* The last square along each side steps back to fit, and copies some elements again. */
TENSOR_INLINE void TENSOR_NAME(tensor_copy_crossed)(tensor_matrix to, tensor_matrix from, int64_t rows,
                                                    int64_t columns) {
    /* Short runs far apart are more than the CPU can foresee. */
    const bool is_far = rows * columns > TENSOR_GEMM_CACHED && from.column_stride >= 2 * rows;
    for (int64_t left = 0; left < columns; left += TENSOR_LANES) {
        if (left > columns - TENSOR_LANES) left = columns - TENSOR_LANES;
        for (int64_t top = 0; top < rows; top += TENSOR_LANES) {
            if (top > rows - TENSOR_LANES) top = rows - TENSOR_LANES;
            const tensor_lane *source = (const tensor_lane *)from.data + left * from.column_stride + top;
            for (int64_t i = TENSOR_LANES; is_far && i < (int64_t)2 * TENSOR_LANES && left + i < columns; i++)
                TENSOR_PREFETCH(source + i * from.column_stride);
            TENSOR_NAME(tensor_transpose_square)
            ((tensor_lane *)to.data + top * to.row_stride + left, to.row_stride, source, from.column_stride);
        }
    }
}

static void TENSOR_NAME(tensor_gemm_copy)(tensor_matrix to, tensor_matrix from, int64_t rows,
                                          int64_t columns) {
#if TENSOR_GEMM_WIDENS
    if (to.dtype != from.dtype) {
        TENSOR_NAME(tensor_copy_halves)(to, from, rows, columns);
        return;
    }
#endif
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
