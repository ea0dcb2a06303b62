/* The product as tiles. Each step of the depth multiplies a row of `b`, as vectors, by a few numbers of `a`.
 */

/* 24 sums of AVX-512's 32 registers and 12 of AVX2's 16, which leaves room for the operands. */
#define TENSOR_TILE_VECTORS (TENSOR_VECTOR_BITS == 512 ? 4 : 2)
#define TENSOR_PANEL_COLUMNS ((int64_t)TENSOR_TILE_VECTORS * TENSOR_LANES)
/* A lone row needs this many sums to keep the loads busy. */
#define TENSOR_WIDE_VECTORS (TENSOR_VECTOR_BITS == 512 ? 16 : 8)
/* An output with more elements than this is unlikely to be in a near cache. */
#define TENSOR_TILE_CACHED_OUTPUT 8192
#define tensor_tile TENSOR_NAME(tensor_tile)

typedef struct {
    const tensor_lane *a[TENSOR_TILE_ROWS]; /* the last row repeats where there are fewer */
    const tensor_lane *b;
    int64_t a_step, b_step, depth, columns;
    tensor_vector sums[TENSOR_TILE_ROWS * TENSOR_TILE_VECTORS]; /* row after row */
} tensor_tile;

/* `rows` and `vectors` are constants, so the inner loops vanish. Only a single vector may be partial. */
TENSOR_INLINE void TENSOR_NAME(tensor_tile_sum)(tensor_tile *tile, int rows, int vectors) {
    tensor_vector sums[TENSOR_TILE_ROWS * TENSOR_TILE_VECTORS];
    TENSOR_UNROLL_ALL
    for (int i = 0; i < rows * vectors; i++)
        sums[i] = tensor_v_splat(0);

    const tensor_lane *b = tile->b;
    for (int64_t left = tile->depth, at = 0; left > 0; left--, at += tile->a_step, b += tile->b_step) {
        tensor_vector across[TENSOR_WIDE_VECTORS];
        TENSOR_UNROLL_ALL
        for (int64_t v = 0; v < vectors; v++)
            across[v] =
                vectors == 1 ? tensor_v_load_part(b, tile->columns) : tensor_v_load(b + v * TENSOR_LANES);
        TENSOR_UNROLL_ALL
        for (int row = 0; row < rows; row++) {
            tensor_vector down = tensor_v_splat(tile->a[row][at]);
            TENSOR_UNROLL_ALL
            for (int v = 0; v < vectors; v++)
                sums[row * vectors + v] = tensor_v_fma(down, across[v], sums[row * vectors + v]);
        }
    }

    TENSOR_UNROLL_ALL
    for (int i = 0; i < rows * vectors; i++)
        tile->sums[i] = sums[i];
}

TENSOR_INLINE void TENSOR_NAME(tensor_tile_sum_rows)(tensor_tile *tile, int64_t rows, int vectors) {
    if (rows > 4)
        TENSOR_NAME(tensor_tile_sum)(tile, 6, vectors);
    else if (rows > 2)
        TENSOR_NAME(tensor_tile_sum)(tile, 4, vectors);
    else if (rows > 1 || vectors < TENSOR_TILE_VECTORS)
        TENSOR_NAME(tensor_tile_sum)(tile, 2, vectors);
    else
        TENSOR_NAME(tensor_tile_sum)(tile, 1, vectors);
}

/* Sums as many of `columns` as one loop can, and sets tile->columns to that. Kept out of its caller, so that
 * the loops have all the registers. */
TENSOR_OUTLINED void TENSOR_NAME(tensor_tile_run)(tensor_tile *tile, int64_t rows, int64_t columns) {
    if (rows == 1 && columns / TENSOR_LANES >= TENSOR_WIDE_VECTORS) {
        tile->columns = (int64_t)TENSOR_WIDE_VECTORS * TENSOR_LANES;
        TENSOR_NAME(tensor_tile_sum)(tile, 1, TENSOR_WIDE_VECTORS);
    } else if (TENSOR_TILE_VECTORS == 4 && columns >= TENSOR_PANEL_COLUMNS) {
        tile->columns = TENSOR_PANEL_COLUMNS;
        TENSOR_NAME(tensor_tile_sum_rows)(tile, rows, TENSOR_TILE_VECTORS);
    } else if (columns / 2 >= TENSOR_LANES) {
        tile->columns = (int64_t)2 * TENSOR_LANES;
        TENSOR_NAME(tensor_tile_sum_rows)(tile, rows, 2);
    } else {
        tile->columns = columns < TENSOR_LANES ? columns : TENSOR_LANES;
        TENSOR_NAME(tensor_tile_sum_rows)(tile, rows, 1);
    }
}

TENSOR_INLINE void TENSOR_NAME(tensor_tile_store)(const tensor_tile *tile, const tensor_gemm *gemm,
                                                  int64_t top, int64_t left, int64_t rows) {
    const tensor_matrix out = gemm->at[TENSOR_GEMM_OUT];
    const tensor_matrix addend = gemm->at[TENSOR_GEMM_ADDEND];
    const tensor_vector alpha = tensor_v_splat((tensor_lane)gemm->alpha);
    const tensor_vector beta = tensor_v_splat((tensor_lane)gemm->beta);
    const bool adds = gemm->beta != 0;
    const int64_t columns = tile->columns;
    const tensor_vector *sum = tile->sums;
    for (int64_t row = 0; row < rows; row++) {
        tensor_lane *to = (tensor_lane *)out.data + (top + row) * out.row_stride + left;
        const tensor_lane *from =
            (const tensor_lane *)addend.data + (top + row) * addend.row_stride + left * addend.column_stride;
        if (columns < TENSOR_LANES) {
            tensor_vector value = *sum++ * alpha;
            if (adds)
                value = tensor_v_fma(addend.column_stride ? tensor_v_load_part(from, columns)
                                                          : tensor_v_splat(*from),
                                     beta, value);
            tensor_v_store_part(to, value, columns);
            continue;
        }
        for (int64_t at = 0; at < columns; at += TENSOR_LANES) {
            tensor_vector value = *sum++ * alpha;
            if (adds)
                value = tensor_v_fma(addend.column_stride ? tensor_v_load(from + at) : tensor_v_splat(*from),
                                     beta, value);
            tensor_v_store(to + at, value);
        }
    }
}

#if TENSOR_LANES > 1
/* Fetches a tile's part of the output while its sums are made. */
TENSOR_INLINE void TENSOR_NAME(tensor_tile_prefetch)(const tensor_gemm *gemm, int64_t top, int64_t left,
                                                     int64_t rows) {
    const tensor_matrix *out = &gemm->at[TENSOR_GEMM_OUT];
    if (gemm->rows * gemm->columns <= TENSOR_TILE_CACHED_OUTPUT) return;
    for (int64_t row = top; row < top + rows; row++) {
        const char *start = (const char *)((const tensor_lane *)out->data + row * out->row_stride + left);
        TENSOR_UNROLL(4)
        for (size_t at = 0; at < TENSOR_TILE_VECTORS * sizeof(tensor_vector); at += TENSOR_CACHE_LINE)
            __builtin_prefetch(start + at, 1);
    }
}
#endif

/* A few rows of `a` stay in the L1 cache while the panels of `b` stream past them. */
static void TENSOR_NAME(tensor_gemm_tiles)(const tensor_gemm *gemm, int64_t panel_stride) {
    const tensor_matrix *a = &gemm->at[TENSOR_GEMM_A];
    const tensor_lane *b = (const tensor_lane *)gemm->at[TENSOR_GEMM_B].data;
    const bool is_packed = panel_stride != TENSOR_PANEL_COLUMNS;
    tensor_tile tile;
    tile.a_step = a->column_stride;
    tile.b_step = gemm->at[TENSOR_GEMM_B].row_stride;
    tile.depth = gemm->depth;
    for (int64_t top = 0; top < gemm->rows; top += TENSOR_TILE_ROWS) {
        int64_t rows = gemm->rows - top < TENSOR_TILE_ROWS ? gemm->rows - top : TENSOR_TILE_ROWS;
        for (int64_t row = 0; row < TENSOR_TILE_ROWS; row++)
            tile.a[row] =
                (const tensor_lane *)a->data + (top + (row < rows ? row : rows - 1)) * a->row_stride;
        for (int64_t left = 0; left < gemm->columns; left += tile.columns) {
            tile.b = b + left / TENSOR_PANEL_COLUMNS * panel_stride + left % TENSOR_PANEL_COLUMNS;
#if TENSOR_LANES > 1
            TENSOR_NAME(tensor_tile_prefetch)(gemm, top, left, rows);
#endif
            int64_t columns = gemm->columns - left;
            TENSOR_NAME(tensor_tile_run)
            (&tile, rows, is_packed && columns > TENSOR_PANEL_COLUMNS ? TENSOR_PANEL_COLUMNS : columns);
            TENSOR_NAME(tensor_tile_store)(&tile, gemm, top, left, rows);
        }
    }
}

#undef tensor_tile
