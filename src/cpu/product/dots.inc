/* The product as dot products, for a `b` that has too few columns to fill a tile. */

/* Four runs of `a` against four of `b`. The runs start `a_step` and `b_step` elements apart. */
TENSOR_INLINE void TENSOR_NAME(tensor_dots_add)(tensor_vector *sums, const tensor_lane *a, int64_t a_step,
                                                const tensor_lane *b, int64_t b_step, int64_t count) {
    int64_t at = 0;
    for (; at + TENSOR_LANES <= count; at += TENSOR_LANES) {
        TENSOR_UNROLL(4)
        for (int run = 0; run < TENSOR_DOT_ROWS; run++)
            sums[run] = tensor_v_fma(tensor_v_load(a + run * a_step + at),
                                     tensor_v_load(b + run * b_step + at), sums[run]);
    }
    if (TENSOR_LANES == 1 || at == count) return;
    TENSOR_UNROLL(4)
    for (int run = 0; run < TENSOR_DOT_ROWS; run++)
        sums[run] = tensor_v_fma(tensor_v_load_part(a + run * a_step + at, count - at),
                                 tensor_v_load_part(b + run * b_step + at, count - at), sums[run]);
}

TENSOR_INLINE void TENSOR_NAME(tensor_dots_of_rows)(tensor_lane *dots, const tensor_lane *a,
                                                    int64_t row_stride, const tensor_lane *b, int64_t depth) {
    tensor_vector zero = tensor_v_splat(0);
    tensor_vector sums[TENSOR_DOT_ROWS] = {zero, zero, zero, zero};
    TENSOR_NAME(tensor_dots_add)(sums, a, row_stride, b, 0, depth);
    TENSOR_UNROLL(4)
    for (int row = 0; row < TENSOR_DOT_ROWS; row++)
        dots[row] = tensor_v_sum(sums[row]);
}

/* A lone row goes by quarters, so that four sums hide each other's latency all the same. */
TENSOR_INLINE tensor_lane TENSOR_NAME(tensor_dot_of_row)(const tensor_lane *a, const tensor_lane *b,
                                                         int64_t depth) {
    tensor_vector zero = tensor_v_splat(0);
    tensor_vector sums[TENSOR_DOT_ROWS] = {zero, zero, zero, zero};
    int64_t quarter = depth / TENSOR_DOT_ROWS / TENSOR_LANES * TENSOR_LANES;
    TENSOR_NAME(tensor_dots_add)(sums, a, quarter, b, quarter, quarter);
    for (int64_t at = quarter * TENSOR_DOT_ROWS; at < depth; at += TENSOR_LANES) {
        int64_t count = depth - at < TENSOR_LANES ? depth - at : TENSOR_LANES;
        sums[0] = tensor_v_fma(tensor_v_load_part(a + at, count), tensor_v_load_part(b + at, count), sums[0]);
    }
    return tensor_v_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

static void TENSOR_NAME(tensor_gemm_dots)(const tensor_gemm *gemm) {
    const tensor_matrix out = gemm->at[TENSOR_GEMM_OUT], addend = gemm->at[TENSOR_GEMM_ADDEND];
    const tensor_matrix a = gemm->at[TENSOR_GEMM_A], b = gemm->at[TENSOR_GEMM_B];
    const tensor_lane alpha = (tensor_lane)gemm->alpha, beta = (tensor_lane)gemm->beta;
    for (int64_t top = 0, rows; top < gemm->rows; top += rows) {
        rows = gemm->rows - top < TENSOR_DOT_ROWS ? 1 : TENSOR_DOT_ROWS;
        const tensor_lane *left = (const tensor_lane *)a.data + top * a.row_stride;
        for (int64_t column = 0; column < gemm->columns; column++) {
            const tensor_lane *right = (const tensor_lane *)b.data + column * b.column_stride;
            tensor_lane dots[TENSOR_DOT_ROWS];
            if (rows == 1)
                dots[0] = TENSOR_NAME(tensor_dot_of_row)(left, right, gemm->depth);
            else
                TENSOR_NAME(tensor_dots_of_rows)(dots, left, a.row_stride, right, gemm->depth);
            for (int64_t row = top; row < top + rows; row++) {
                tensor_lane value = alpha * dots[row - top];
                if (beta != 0)
                    value +=
                        beta * ((const tensor_lane *)
                                    addend.data)[row * addend.row_stride + column * addend.column_stride];
                ((tensor_lane *)out.data)[row * out.row_stride + column * out.column_stride] = value;
            }
        }
    }
}
