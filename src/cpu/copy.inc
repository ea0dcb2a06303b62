/* The vector loops of cpu/copy.c. They only move bits, so they serve every dtype of a given size. */

#if TENSOR_LANES > 1
/* Transposes TENSOR_LANES rows of as many lanes. With `paired`, each lane holds two elements of half its
 * size: the source has twice the rows, and the target gets every second of its rows, the even ones or the
 * `odd`. */
TENSOR_INLINE void TENSOR_NAME(tensor_copy_square)(char *to, int64_t to_stride, const char *from,
                                                   int64_t from_stride, bool paired, bool odd) {
    const int half = TENSOR_LANE_BITS / 2;
    const tensor_lane_bits lower = ((tensor_lane_bits)1 << half) - 1;
    tensor_vector square[TENSOR_LANES];
    TENSOR_UNROLL(16)
    for (int i = 0; i < TENSOR_LANES; i++, from += from_stride << paired) {
        square[i] = tensor_v_load((const tensor_lane *)from);
        if (!paired) continue;
        tensor_vector_bits first = tensor_v_to_bits(square[i]) >> (odd * half);
        tensor_vector_bits second =
            tensor_v_to_bits(tensor_v_load((const tensor_lane *)(from + from_stride)));
        square[i] = tensor_v_from_bits((first & lower) | second >> (odd * half) << half);
    }
    tensor_v_transpose(square);
    to += odd * to_stride;
    TENSOR_UNROLL(16)
    for (int i = 0; i < TENSOR_LANES; i++, to += to_stride << paired)
        tensor_v_store((tensor_lane *)to, square[i]);
}
#endif

/* For a target that is contiguous along its rows and a source that is along its columns. False, with nothing
 * done, if the tile is too small. */
static bool TENSOR_NAME(tensor_transpose_tile)(const tensor_copy_tile *tile) {
#if TENSOR_LANES == 1
    (void)tile;
    return false;
#else
    const int64_t rows = tile->rows, columns = tile->columns, bytes = tile->to.column_stride;
    const int64_t to_stride = tile->to.row_stride, from_stride = tile->from.column_stride;
    const bool paired = TENSOR_LANE_BITS == 32 && bytes == 2;
    const int64_t side = (int64_t)TENSOR_LANES << paired;
    if (rows < side || columns < side) return false;
    /* Squares follow the source, unless the rows of the target are spaced so that they would evict each
     * other. */
    const bool by_rows = to_stride % 1024 == 0;
    const int64_t outer_size = by_rows ? rows : columns, inner_size = by_rows ? columns : rows;
    for (int64_t outer = 0; outer < outer_size; outer += side) {
        for (int64_t inner = 0; inner < inner_size; inner += side) {
            /* A ragged edge is covered by a square that overlaps its neighbour. */
            int64_t row = tensor_lesser(by_rows ? outer : inner, rows - side);
            int64_t column = tensor_lesser(by_rows ? inner : outer, columns - side);
            const char *from = tile->from.data + column * from_stride + row * bytes;
            char *to = tile->to.data + row * to_stride + column * bytes;
            for (int64_t line = 0; tile->fetches_next && line < side; line++) {
                tensor_fetch(to, columns * bytes + line * to_stride);
                tensor_fetch(from, (columns + line) * from_stride);
            }
            if (!paired) TENSOR_NAME(tensor_copy_square)(to, to_stride, from, from_stride, false, false);
            for (int odd = 0; paired && odd < 2; odd++)
                TENSOR_NAME(tensor_copy_square)(to, to_stride, from, from_stride, true, odd);
        }
    }
    return true;
#endif
}
