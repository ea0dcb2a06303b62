/* The product as dot products, for a `b` that has too few columns to fill a tile. */

/* Four rows share each load of `b`. `dtype`, which is that of `a`, is a constant. */
TENSOR_INLINE void TENSOR_NAME(tensor_dots_of_vectors)(tensor_vector *sums, const char *a, int64_t row_stride,
                                                       const tensor_lane *b, int64_t depth,
                                                       tensor_dtype dtype) {
    const int64_t bytes = dtype == TENSOR_LANE_DTYPE ? sizeof(tensor_lane) : sizeof(uint16_t);
    for (int64_t at = 0; at < depth; at += TENSOR_LANES, a += TENSOR_LANES * bytes) {
#if defined(__clang__) && defined(TENSOR_X86_KERNELS)
        __asm__("" : "+r"(a)); /* or else each load and prefetch gets a pointer of its own, and they spill */
#endif
        tensor_vector right = tensor_v_load(b + at);
        TENSOR_UNROLL(4)
        for (int row = 0; row < TENSOR_DOT_ROWS; row++) {
            const char *place = a + row * row_stride * bytes;
            if (TENSOR_LANES > 1) tensor_fetch(place, TENSOR_FETCH_AHEAD_EACH);
            sums[row] = tensor_v_fma(TENSOR_NAME(tensor_load_factor)(place, 0, dtype), right, sums[row]);
        }
    }
}

TENSOR_INLINE void TENSOR_NAME(tensor_dots_of_rows)(tensor_lane *dots, tensor_matrix a, const tensor_lane *b,
                                                    int64_t depth) {
    const tensor_vector zero = tensor_v_splat(0);
    tensor_vector sums[TENSOR_DOT_ROWS] = {zero, zero, zero, zero};
    const int64_t rest = depth % TENSOR_LANES, whole = depth - rest;
    if (TENSOR_GEMM_WIDENS && a.dtype == TENSOR_FLOAT16)
        TENSOR_NAME(tensor_dots_of_vectors)(sums, a.data, a.row_stride, b, whole, TENSOR_FLOAT16);
    else if (TENSOR_GEMM_WIDENS && a.dtype == TENSOR_BFLOAT16)
        TENSOR_NAME(tensor_dots_of_vectors)(sums, a.data, a.row_stride, b, whole, TENSOR_BFLOAT16);
    else
        TENSOR_NAME(tensor_dots_of_vectors)(sums, a.data, a.row_stride, b, whole, TENSOR_LANE_DTYPE);
    TENSOR_UNROLL(4)
    for (int row = 0; row < TENSOR_DOT_ROWS; row++) {
        if (rest > 0)
            sums[row] = tensor_v_fma(
                tensor_v_load_part((const tensor_lane *)a.data + row * a.row_stride + whole, rest),
                tensor_v_load_part(b + whole, rest), sums[row]);
        dots[row] = tensor_v_sum(sums[row]);
    }
}

/* A lone row has four sums too, which hide each other's latency. */
TENSOR_INLINE tensor_lane TENSOR_NAME(tensor_dot_of_row)(const tensor_lane *a, const tensor_lane *b,
                                                         int64_t depth) {
    tensor_vector zero = tensor_v_splat(0);
    tensor_vector sums[4] = {zero, zero, zero, zero};
    int64_t at = 0;
    for (const int64_t step = (int64_t)4 * TENSOR_LANES; at + step <= depth; at += step) {
        TENSOR_UNROLL(4)
        for (int64_t i = 0; i < 4; i++)
            sums[i] = tensor_v_fma(tensor_v_load(a + at + i * TENSOR_LANES),
                                   tensor_v_load(b + at + i * TENSOR_LANES), sums[i]);
    }
    for (; at < depth; at += TENSOR_LANES) {
        int64_t count = depth - at < TENSOR_LANES ? depth - at : TENSOR_LANES;
        sums[0] = tensor_v_fma(tensor_v_load_part(a + at, count), tensor_v_load_part(b + at, count), sums[0]);
    }
    return tensor_v_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/* Four rows that go together are from the four quarters of `a`, so that each is read in one long run. */
static void TENSOR_NAME(tensor_gemm_dots)(const tensor_gemm *gemm) {
    const tensor_matrix out = gemm->at[TENSOR_GEMM_OUT], addend = gemm->at[TENSOR_GEMM_ADDEND];
    const tensor_matrix b = gemm->at[TENSOR_GEMM_B];
    const tensor_lane alpha = (tensor_lane)gemm->alpha, beta = (tensor_lane)gemm->beta;
    const int64_t quarter = gemm->rows / TENSOR_DOT_ROWS;
    for (int64_t turn = 0; turn < quarter + gemm->rows % TENSOR_DOT_ROWS; turn++) {
        const bool is_lone = turn >= quarter;
        const int64_t top = is_lone ? turn + (TENSOR_DOT_ROWS - 1) * quarter : turn;
        tensor_matrix a = tensor_matrix_from(gemm->at[TENSOR_GEMM_A], top, 0);
        /* Only the loop for four rows widens, so a lone one stands in for all of them. */
        a.row_stride *= is_lone ? 0 : quarter;
        for (int64_t column = 0; column < gemm->columns; column++) {
            const tensor_lane *right = (const tensor_lane *)b.data + column * b.column_stride;
            tensor_lane dots[TENSOR_DOT_ROWS];
            if (is_lone && a.dtype == TENSOR_LANE_DTYPE)
                dots[0] = TENSOR_NAME(tensor_dot_of_row)((const tensor_lane *)a.data, right, gemm->depth);
            else
                TENSOR_NAME(tensor_dots_of_rows)(dots, a, right, gemm->depth);
            for (int64_t i = 0, row = top; i < (is_lone ? 1 : TENSOR_DOT_ROWS); i++, row += quarter) {
                tensor_lane value = alpha * dots[i];
                if (beta != 0)
                    value +=
                        beta * ((const tensor_lane *)
                                    addend.data)[row * addend.row_stride + column * addend.column_stride];
                ((tensor_lane *)out.data)[row * out.row_stride + column * out.column_stride] = value;
            }
        }
    }
}
