/* The vector loops of cpu/copy.c. They only move bits, so they serve every dtype of a lane's size. */

/* Element `column` of target row `row` is element `row` of source row `column`. Strides are in bytes. False,
 * with nothing done, if either side is shorter than a vector. */
static bool TENSOR_NAME(tensor_transpose_tile)(const tensor_copy_tile *tile) {
#if TENSOR_LANES == 1
    (void)tile;
    return false;
#else
    const int64_t rows = tile->rows, columns = tile->columns;
    const int64_t to_stride = tile->to.row_stride, from_stride = tile->from.column_stride;
    if (rows < TENSOR_LANES || columns < TENSOR_LANES) return false;
    /* A ragged edge is covered by a square that overlaps its neighbour. */
    for (int64_t next_row = 0; next_row < rows; next_row += TENSOR_LANES) {
        for (int64_t next_column = 0; next_column < columns; next_column += TENSOR_LANES) {
            int64_t row = tensor_lesser(next_row, rows - TENSOR_LANES);
            int64_t column = tensor_lesser(next_column, columns - TENSOR_LANES);
            const char *from = tile->from.data + column * from_stride;
            char *to = tile->to.data + row * to_stride;
            tensor_vector square[TENSOR_LANES];
            TENSOR_UNROLL(16)
            for (int i = 0; i < TENSOR_LANES; i++, from += from_stride)
                square[i] = tensor_v_load((const tensor_lane *)from + row);
            tensor_v_transpose(square);
            TENSOR_UNROLL(16)
            for (int i = 0; i < TENSOR_LANES; i++, to += to_stride)
                tensor_v_store((tensor_lane *)to + column, square[i]);
        }
    }
    return true;
#endif
}

/* `to` is aligned to a cache line, and `bytes` is a multiple of one. Call tensor_finish_streaming afterwards.
 */
static void TENSOR_NAME(tensor_stream_lines)(void *to, const void *from, int64_t bytes) {
#if TENSOR_LANES == 1
    memcpy(to, from, (size_t)bytes);
#else
    for (int64_t i = 0; i < bytes / (int64_t)sizeof(tensor_lane); i += TENSOR_LANES)
        tensor_v_stream((tensor_lane *)to + i, tensor_v_load((const tensor_lane *)from + i));
#endif
}
