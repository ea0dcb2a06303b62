/* The loop over one row of windows, for a block of channels: see tensor_pool_row.
 * Portable C leaves this kernel's slot empty, so its instance has no code. */

#define TENSOR_POOL_WIDTH ((int64_t)TENSOR_POOL_VECTORS * TENSOR_LANES)
#define TENSOR_FOR_POOL_VECTORS(v) \
    TENSOR_UNROLL_ALL              \
    for (int64_t v = 0; v < TENSOR_POOL_VECTORS; v++)

/* A position in the input, as the bits of a lane. It is only ever moved, never computed with. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_splat_index)(int64_t index) {
    tensor_lane_bits bits = (tensor_lane_bits)index;
    tensor_lane lane;
    memcpy(&lane, &bits, sizeof lane);
    return tensor_v_splat(lane);
}

TENSOR_INLINE void TENSOR_NAME(tensor_pool_window)(const tensor_pool_row *row, int64_t window) {
    const tensor_window_axis *down = &row->windows.rows, *across = &row->windows.columns;
    const tensor_span taps = row->column_taps[window];
    const int64_t left = tensor_tap_position(across, row->columns.first + window, taps.first);
    int64_t top = tensor_tap_position(down, row->row, row->taps.first);
    tensor_vector values[TENSOR_POOL_VECTORS], indices[TENSOR_POOL_VECTORS];
    TENSOR_FOR_POOL_VECTORS(v) {
        values[v] = tensor_v_splat(-INFINITY);
        indices[v] = TENSOR_NAME(tensor_splat_index)(top * across->size + left);
    }
    for (int64_t y = 0; y < row->taps.count; y++, top += down->dilation) {
        const tensor_lane *from =
            (const tensor_lane *)row->staged + (row->origin + top * row->pitch + left) * TENSOR_POOL_WIDTH;
        for (int64_t x = 0, step = 0; x < taps.count; x++, step += across->dilation) {
            tensor_vector index = TENSOR_NAME(tensor_splat_index)(top * across->size + left + step);
            TENSOR_FOR_POOL_VECTORS(v) {
                tensor_vector value = tensor_v_load(from + step * TENSOR_POOL_WIDTH + v * TENSOR_LANES);
                tensor_vector_mask wins = tensor_v_or(tensor_v_gt(value, values[v]), tensor_v_isnan(value));
                values[v] = tensor_v_select(wins, value, values[v]);
                indices[v] = tensor_v_select(wins, index, indices[v]);
            }
        }
    }
    TENSOR_FOR_POOL_VECTORS(v) {
        int64_t at = window * TENSOR_POOL_WIDTH + v * TENSOR_LANES;
        tensor_v_store((tensor_lane *)row->values + at, values[v]);
        if (row->indices) tensor_v_store((tensor_lane *)row->indices + at, indices[v]);
    }
}

static void TENSOR_NAME(tensor_pool_windows)(const tensor_pool_row *given) {
    if (TENSOR_LANES == 1) return;
    const tensor_pool_row row = *given;
    for (int64_t window = 0; window < row.columns.count; window++)
        TENSOR_NAME(tensor_pool_window)(&row, window);
}

#undef TENSOR_POOL_WIDTH
#undef TENSOR_FOR_POOL_VECTORS
