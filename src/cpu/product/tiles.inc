/* The loops of a tile. Each step of the depth multiplies a row of `b`, as vectors, by a few numbers of `a`.
 * With `in_pairs`, each of those numbers is two bfloat16s, and a step is two deep. */

TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_tile_step)(tensor_vector down, tensor_vector across,
                                                          tensor_vector sum, bool in_pairs) {
#if TENSOR_VECTOR_BITS == 512 && TENSOR_LANE_BITS == 32
    if (in_pairs) return tensor_v_dot_pairs(down, across, sum);
#endif
    (void)in_pairs;
    return tensor_v_fma(down, across, sum);
}

/* The first `height` of the rows of sums. One vector after the `whole` ones may be partial. */
TENSOR_INLINE void TENSOR_NAME(tensor_tile_store)(const tensor_product_tile *tile, tensor_vector *sums,
                                                  int64_t height, int rows, int vectors, int whole) {
    const int64_t rest = tile->columns - (int64_t)whole * TENSOR_LANES;
    const int64_t from_stride = tile->from_stride, to_stride = tile->to_stride;
    const tensor_lane *from = (const tensor_lane *)tile->from;
    tensor_lane *to = (tensor_lane *)tile->to;
    TENSOR_UNROLL_ALL
    for (int row = 0; row < rows; row++) {
        if (!TENSOR_LIKELY(row < height)) break;
        tensor_vector *sum = &sums[(ptrdiff_t)row * vectors];
        if (from) {
            TENSOR_UNROLL_ALL
            for (int64_t v = 0; v < vectors; v++) {
                const tensor_lane *place = from + row * from_stride + v * TENSOR_LANES;
                sum[v] += v < whole ? tensor_v_load(place) : tensor_v_load_part(place, rest);
            }
        }
        TENSOR_UNROLL_ALL
        for (int64_t v = 0; v < whole; v++)
            tensor_v_store(to + row * to_stride + v * TENSOR_LANES, sum[v]);
        if (whole < vectors)
            tensor_v_store_part(to + row * to_stride + (int64_t)whole * TENSOR_LANES, sum[whole], rest);
    }
}

/* The counts are constants, so the inner loops vanish. A tile with fewer rows computes its first again. */
TENSOR_INLINE void TENSOR_NAME(tensor_tile_sum)(const tensor_product_tile *tile, int rows, int vectors,
                                                int whole, bool in_pairs) {
    const int64_t rest = tile->columns - (int64_t)whole * TENSOR_LANES;
    tensor_vector sums[TENSOR_TILE_ROWS * TENSOR_TILE_VECTORS];
    TENSOR_UNROLL_ALL
    for (int i = 0; i < rows * vectors; i++)
        sums[i] = tensor_v_splat(0);

    const int64_t between_fetches = tile->ahead ? TENSOR_CACHE_LINE / TENSOR_LANE_BITS * 8 - 1 : -1;
    const tensor_lane *b = (const tensor_lane *)tile->b;
    for (int64_t left = tile->depth, at = 0; left > 0; left--, at += tile->a_step, b += tile->b_step) {
        if (rows == TENSOR_TILE_ROWS && !TENSOR_LIKELY(left & between_fetches)) {
            TENSOR_UNROLL_ALL
            for (int row = 0; row < rows; row++)
                TENSOR_PREFETCH((const tensor_lane *)tile->a[row] + at + tile->ahead);
        }
        tensor_vector across[TENSOR_TILE_VECTORS];
        TENSOR_UNROLL_ALL
        for (int64_t v = 0; v < vectors; v++)
            across[v] = v < whole ? tensor_v_load(b + v * TENSOR_LANES)
                                  : tensor_v_load_part(b + v * TENSOR_LANES, rest);
        TENSOR_UNROLL_ALL
        for (int row = 0; row < rows; row++) {
            tensor_vector down = tensor_v_splat(((const tensor_lane *)tile->a[row])[at]);
            TENSOR_UNROLL_ALL
            for (int v = 0; v < vectors; v++)
                sums[row * vectors + v] =
                    TENSOR_NAME(tensor_tile_step)(down, across[v], sums[row * vectors + v], in_pairs);
        }
    }

    TENSOR_NAME(tensor_tile_store)(tile, sums, tile->rows, rows, vectors, whole);
}

/* Narrow tiles wait for their own sums, so fewer rows would save them little. */
TENSOR_INLINE void TENSOR_NAME(tensor_tile_sum_any)(const tensor_product_tile *tile, bool in_pairs) {
    const bool is_whole = tile->columns == TENSOR_PANEL_COLUMNS;
    if (is_whole && tile->rows > 4)
        TENSOR_NAME(tensor_tile_sum)(tile, 6, TENSOR_TILE_VECTORS, TENSOR_TILE_VECTORS, in_pairs);
    else if (is_whole && (tile->rows > 2 || in_pairs))
        TENSOR_NAME(tensor_tile_sum)(tile, 4, TENSOR_TILE_VECTORS, TENSOR_TILE_VECTORS, in_pairs);
    else if (is_whole)
        TENSOR_NAME(tensor_tile_sum)(tile, 2, TENSOR_TILE_VECTORS, TENSOR_TILE_VECTORS, in_pairs);
#if TENSOR_TILE_VECTORS == 4
    else if (tile->columns > (int64_t)2 * TENSOR_LANES)
        TENSOR_NAME(tensor_tile_sum)(tile, 6, 3, 2, in_pairs);
#endif
    else if (TENSOR_LANES > 1 && tile->columns > TENSOR_LANES)
        TENSOR_NAME(tensor_tile_sum)(tile, 6, 2, 1, in_pairs);
    else
        TENSOR_NAME(tensor_tile_sum)(tile, 6, 1, 0, in_pairs);
}

TENSOR_OUTLINED void TENSOR_NAME(tensor_any_tile)(const tensor_product_tile *tile) {
    TENSOR_NAME(tensor_tile_sum_any)(tile, false);
}
