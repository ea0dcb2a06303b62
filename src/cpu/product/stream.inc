/* The product of one row, as a weighted sum of the rows of `b`, which is read once and in order. */

/* Adds `count` rows to the sums, one from each quarter of `b`, so that each is read in one long run. `count`
 * and `dtype` are constants. */
TENSOR_INLINE void TENSOR_NAME(tensor_stream_rows)(tensor_lane *sums, const tensor_gemm *gemm, int64_t top,
                                                   int count, tensor_dtype dtype) {
    const tensor_matrix *a = &gemm->at[TENSOR_GEMM_A];
    const int64_t columns = gemm->columns, stride = gemm->at[TENSOR_GEMM_B].row_stride;
    const int64_t quarter = gemm->depth / TENSOR_STREAM_ROWS;
    const char *b = gemm->at[TENSOR_GEMM_B].data;
    tensor_vector weights[TENSOR_STREAM_ROWS];
    TENSOR_UNROLL_ALL
    for (int row = 0; row < count; row++)
        weights[row] =
            tensor_v_splat(((const tensor_lane *)a->data)[(top + row * quarter) * a->column_stride]);

    int64_t at = 0;
    for (; at + TENSOR_LANES <= columns; at += TENSOR_LANES) {
        tensor_vector sum = tensor_v_splat(0);
        TENSOR_UNROLL_ALL
        for (int row = 0; row < count; row++)
            sum = tensor_v_fma(weights[row],
                               TENSOR_NAME(tensor_load_factor)(b, (top + row * quarter) * stride + at, dtype),
                               sum);
        tensor_v_store(sums + at, tensor_v_load(sums + at) + sum);
    }
    if (dtype != TENSOR_LANE_DTYPE || at == columns) return;
    tensor_vector sum = tensor_v_splat(0);
    TENSOR_UNROLL_ALL
    for (int row = 0; row < count; row++)
        sum = tensor_v_fma(
            weights[row],
            tensor_v_load_part((const tensor_lane *)b + (top + row * quarter) * stride + at, columns - at),
            sum);
    tensor_v_store(sums + at, tensor_v_load(sums + at) + sum);
}

static void TENSOR_NAME(tensor_gemm_stream)(const tensor_gemm *gemm) {
    tensor_vector vectors[TENSOR_STREAM_BYTES / sizeof(tensor_vector)];
    tensor_lane *sums = (tensor_lane *)vectors;
    memset(sums, 0, (size_t)tensor_divide_up(gemm->columns, TENSOR_LANES) * sizeof *vectors);
    const tensor_dtype dtype = gemm->at[TENSOR_GEMM_B].dtype;
    for (int64_t top = 0; top < gemm->depth / TENSOR_STREAM_ROWS; top++) {
        if (TENSOR_GEMM_WIDENS && dtype == TENSOR_FLOAT16)
            TENSOR_NAME(tensor_stream_rows)(sums, gemm, top, TENSOR_STREAM_ROWS, TENSOR_FLOAT16);
        else if (TENSOR_GEMM_WIDENS && dtype == TENSOR_BFLOAT16)
            TENSOR_NAME(tensor_stream_rows)(sums, gemm, top, TENSOR_STREAM_ROWS, TENSOR_BFLOAT16);
        else
            TENSOR_NAME(tensor_stream_rows)(sums, gemm, top, TENSOR_STREAM_ROWS, TENSOR_LANE_DTYPE);
    }
    for (int64_t top = gemm->depth - gemm->depth % TENSOR_STREAM_ROWS; top < gemm->depth; top++)
        TENSOR_NAME(tensor_stream_rows)(sums, gemm, top, 1, TENSOR_LANE_DTYPE);
    tensor_gemm_box box = {0, 0, 1, gemm->columns};
    TENSOR_NAME(tensor_gemm_deliver)(gemm, box, sums, 0);
}
