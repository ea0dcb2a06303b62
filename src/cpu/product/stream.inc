/* The product of one row, as a weighted sum of the rows of `b`, which is read once and in order. */

/* Adds the whole vectors of four rows to the sums. They are from the four quarters of `b`, so that each is
 * read in one long run. `dtype` is a constant. */
TENSOR_INLINE void TENSOR_NAME(tensor_stream_rows)(tensor_lane *sums, const tensor_vector *weights,
                                                   const char *b, int64_t stride, int64_t columns,
                                                   tensor_dtype dtype) {
    for (int64_t at = 0; at < columns; at += TENSOR_LANES) {
        tensor_vector sum = tensor_v_splat(0);
        TENSOR_UNROLL(4)
        for (int row = 0; row < TENSOR_STREAM_ROWS; row++)
            sum =
                tensor_v_fma(weights[row], TENSOR_NAME(tensor_load_factor)(b, row * stride + at, dtype), sum);
        tensor_v_store(sums + at, tensor_v_load(sums + at) + sum);
    }
}

static void TENSOR_NAME(tensor_gemm_stream)(const tensor_gemm *gemm) {
    const tensor_matrix b = gemm->at[TENSOR_GEMM_B];
    const tensor_lane *a = (const tensor_lane *)gemm->at[TENSOR_GEMM_A].data;
    const int64_t a_step = gemm->at[TENSOR_GEMM_A].column_stride, quarter = gemm->depth / TENSOR_STREAM_ROWS;
    const int64_t whole = gemm->columns - gemm->columns % TENSOR_LANES, stride = quarter * b.row_stride;
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) tensor_lane sums[TENSOR_STREAM_BYTES / sizeof(tensor_lane)];

    /* The sums start with what the quarters leave: the last rows, and all of a partial vector. */
    for (int64_t at = 0; at < gemm->columns; at += TENSOR_LANES) {
        int64_t count = tensor_lesser(gemm->columns - at, TENSOR_LANES);
        tensor_vector sum = tensor_v_splat(0);
        for (int64_t row = at < whole ? quarter * TENSOR_STREAM_ROWS : 0; row < gemm->depth; row++)
            sum = tensor_v_fma(
                tensor_v_splat(a[row * a_step]),
                TENSOR_NAME(tensor_load_factor_part)(b.data, row * b.row_stride + at, count, b.dtype), sum);
        tensor_v_store(sums + at, sum);
    }

    for (int64_t top = 0; top < quarter; top++) {
        tensor_vector weights[TENSOR_STREAM_ROWS];
        TENSOR_UNROLL(4)
        for (int row = 0; row < TENSOR_STREAM_ROWS; row++)
            weights[row] = tensor_v_splat(a[(top + row * quarter) * a_step]);
        const char *first = tensor_matrix_from(b, top, 0).data;
        if (TENSOR_GEMM_WIDENS && b.dtype == TENSOR_FLOAT16) {
            TENSOR_NAME(tensor_stream_rows)(sums, weights, first, stride, whole, TENSOR_FLOAT16);
        } else if (TENSOR_GEMM_WIDENS && b.dtype == TENSOR_BFLOAT16) {
            TENSOR_NAME(tensor_stream_rows)(sums, weights, first, stride, whole, TENSOR_BFLOAT16);
        } else {
            TENSOR_NAME(tensor_stream_rows)(sums, weights, first, stride, whole, TENSOR_LANE_DTYPE);
        }
    }
    tensor_gemm_box box = {0, 0, 1, gemm->columns};
    TENSOR_NAME(tensor_gemm_deliver)(gemm, box, sums, 0);
}
