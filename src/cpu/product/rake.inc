/* The product of a few rows. A rake is a tile inside out: a few rows of a panel of `b` stay in registers,
 * and the sums wait in memory, panel after panel. So `b` is read once, in order, and is never packed. A last
 * panel that is not whole steps back to fit. */

/* `dtype` is a constant. */
TENSOR_INLINE void TENSOR_NAME(tensor_rake_load)(tensor_vector *across, const char *b, int64_t at,
                                                 int64_t stride, tensor_dtype dtype) {
    TENSOR_UNROLL_ALL
    for (int step = 0; step < TENSOR_RAKE_STEPS; step++, at += stride) {
        TENSOR_UNROLL_ALL
        for (int64_t v = 0; v < TENSOR_TILE_VECTORS; v++)
            *across++ = TENSOR_NAME(tensor_load_factor)(b, at + v * TENSOR_LANES, dtype);
    }
}

TENSOR_INLINE void TENSOR_NAME(tensor_rake_add)(tensor_lane *sums, const tensor_lane *weights,
                                                const tensor_vector *across) {
    tensor_vector sum[TENSOR_TILE_VECTORS];
    TENSOR_UNROLL_ALL
    for (int64_t v = 0; v < TENSOR_TILE_VECTORS; v++)
        sum[v] = tensor_v_load(sums + v * TENSOR_LANES);
    TENSOR_UNROLL_ALL
    for (int step = 0; step < TENSOR_RAKE_STEPS; step++) {
        tensor_vector weight = tensor_v_splat(weights[step]);
        TENSOR_UNROLL_ALL
        for (int v = 0; v < TENSOR_TILE_VECTORS; v++)
            sum[v] = tensor_v_fma(weight, *across++, sum[v]);
    }
    TENSOR_UNROLL_ALL
    for (int64_t v = 0; v < TENSOR_TILE_VECTORS; v++)
        tensor_v_store(sums + v * TENSOR_LANES, sum[v]);
}

/* Cuts `b` into as many bands as there are steps, and adds row `top` of each. So each is one long run. */
TENSOR_INLINE void TENSOR_NAME(tensor_rake_once)(const tensor_gemm *gemm, int64_t top, tensor_lane *sums) {
    const tensor_matrix a = gemm->at[TENSOR_GEMM_A], b = gemm->at[TENSOR_GEMM_B];
    const int64_t rows = gemm->rows, columns = gemm->columns, band = gemm->depth / TENSOR_RAKE_STEPS;
    tensor_lane weights[TENSOR_GEMM_FEW_ROWS][TENSOR_RAKE_STEPS];
    for (int64_t row = 0; row < rows; row++) {
        TENSOR_UNROLL_ALL
        for (int step = 0; step < TENSOR_RAKE_STEPS; step++)
            weights[row][step] =
                ((const tensor_lane *)a.data)[row * a.row_stride + (top + step * band) * a.column_stride];
    }
    for (int64_t left = 0; left < columns; left += TENSOR_PANEL_COLUMNS) {
        const int64_t at = top * b.row_stride + tensor_lesser(left, columns - TENSOR_PANEL_COLUMNS);
        tensor_vector across[TENSOR_RAKE_STEPS * TENSOR_TILE_VECTORS];
        if (TENSOR_GEMM_WIDENS && b.dtype == TENSOR_FLOAT16) {
            TENSOR_NAME(tensor_rake_load)(across, b.data, at, band * b.row_stride, TENSOR_FLOAT16);
        } else if (TENSOR_GEMM_WIDENS && b.dtype == TENSOR_BFLOAT16) {
            TENSOR_NAME(tensor_rake_load)(across, b.data, at, band * b.row_stride, TENSOR_BFLOAT16);
        } else {
            TENSOR_NAME(tensor_rake_load)(across, b.data, at, band * b.row_stride, TENSOR_LANE_DTYPE);
        }
        for (int64_t row = 0; row < rows; row++, sums += TENSOR_PANEL_COLUMNS)
            TENSOR_NAME(tensor_rake_add)(sums, weights[row], across);
    }
}

/* The sums start with the last rows of `b`, which the bands leave. */
TENSOR_INLINE void TENSOR_NAME(tensor_rake_start)(const tensor_gemm *gemm, tensor_lane *sums) {
    const tensor_matrix a = gemm->at[TENSOR_GEMM_A], b = gemm->at[TENSOR_GEMM_B];
    const int64_t rows = gemm->rows, columns = gemm->columns, depth = gemm->depth;
    for (int64_t left = 0; left < columns; left += TENSOR_PANEL_COLUMNS) {
        const int64_t first = tensor_lesser(left, columns - TENSOR_PANEL_COLUMNS);
        for (int64_t row = 0; row < rows; row++) {
            const tensor_lane *weights = (const tensor_lane *)a.data + row * a.row_stride;
            for (int64_t at = first; at < first + TENSOR_PANEL_COLUMNS;
                 at += TENSOR_LANES, sums += TENSOR_LANES) {
                tensor_vector sum = tensor_v_splat(0);
                for (int64_t top = depth - depth % TENSOR_RAKE_STEPS; top < depth; top++)
                    sum = tensor_v_fma(
                        tensor_v_splat(weights[top * a.column_stride]),
                        TENSOR_NAME(tensor_load_factor)(b.data, top * b.row_stride + at, b.dtype), sum);
                tensor_v_store(sums, sum);
            }
        }
    }
}

static void TENSOR_NAME(tensor_gemm_rake)(const tensor_gemm *gemm, void *room) {
    tensor_lane *sums = (tensor_lane *)room;
    TENSOR_NAME(tensor_rake_start)(gemm, sums);
    for (int64_t top = 0; top < gemm->depth / TENSOR_RAKE_STEPS; top++)
        TENSOR_NAME(tensor_rake_once)(gemm, top, sums);
    for (int64_t left = 0; left < gemm->columns; left += TENSOR_PANEL_COLUMNS) {
        tensor_gemm_box box = {0, left, gemm->rows,
                               tensor_lesser(gemm->columns - left, TENSOR_PANEL_COLUMNS)};
        const tensor_lane *first = sums + left * gemm->rows + TENSOR_PANEL_COLUMNS - box.columns;
        TENSOR_NAME(tensor_gemm_deliver)(gemm, box, first, TENSOR_PANEL_COLUMNS);
    }
}
