/* The loops over one row of windows, for a block of channels: see tensor_sweep_row.
 * Portable C leaves this kernel's slot empty, so its instance has no code. */

#define TENSOR_SWEEP_WIDTH ((int64_t)TENSOR_SWEEP_VECTORS * TENSOR_LANES)
#define TENSOR_FOR_SWEEP_VECTORS(v) \
    TENSOR_UNROLL_ALL               \
    for (int64_t v = 0; v < TENSOR_SWEEP_VECTORS; v++)

/* A position in the input, as the bits of a lane. It is only ever moved, never computed with. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_splat_index)(int64_t index) {
    tensor_lane_bits bits = (tensor_lane_bits)index;
    tensor_lane lane;
    memcpy(&lane, &bits, sizeof lane);
    return tensor_v_splat(lane);
}

/* `kind` is a constant, so all but one branch vanish. `values` holds the window's result or its gradient. */
TENSOR_INLINE void TENSOR_NAME(tensor_sweep_tap)(tensor_sweep_kind kind, const tensor_lane *from,
                                                 tensor_lane *weight, int64_t index, tensor_vector *values,
                                                 tensor_vector *indices) {
    TENSOR_FOR_SWEEP_VECTORS(v) {
        tensor_vector x = tensor_v_load(from + v * TENSOR_LANES);
        tensor_lane *own = weight + v * TENSOR_LANES;
        if (kind == TENSOR_SWEEP_SUM) {
            values[v] = tensor_v_fma(x, tensor_v_load(own), values[v]);
        } else if (kind == TENSOR_SWEEP_WEIGHT) {
            tensor_v_store(own, tensor_v_fma(x, values[v], tensor_v_load(own)));
        } else {
            tensor_vector_mask wins = tensor_v_or(tensor_v_gt(x, values[v]), tensor_v_isnan(x));
            values[v] = tensor_v_select(wins, x, values[v]);
            if (kind == TENSOR_SWEEP_ARGMAX)
                indices[v] = tensor_v_select(wins, TENSOR_NAME(tensor_splat_index)(index), indices[v]);
        }
    }
}

TENSOR_INLINE void TENSOR_NAME(tensor_sweep_window)(tensor_sweep_kind kind, const tensor_sweep_row *row,
                                                    int64_t window) {
    const tensor_window_axis *down = &row->windows.rows, *across = &row->windows.columns;
    const tensor_span taps = row->column_taps[window];
    const int64_t left = tensor_tap_position(across, row->columns.first + window, taps.first);
    int64_t top = tensor_tap_position(down, row->row, row->taps.first);
    tensor_lane *own = (tensor_lane *)row->values + window * TENSOR_SWEEP_WIDTH;
    const tensor_lane *start = kind == TENSOR_SWEEP_WEIGHT ? own : (const tensor_lane *)row->start;
    tensor_vector values[TENSOR_SWEEP_VECTORS], indices[TENSOR_SWEEP_VECTORS];
    TENSOR_FOR_SWEEP_VECTORS(v) {
        values[v] =
            kind >= TENSOR_SWEEP_MAX ? tensor_v_splat(-INFINITY) : tensor_v_load(start + v * TENSOR_LANES);
        indices[v] = TENSOR_NAME(tensor_splat_index)(top * across->size + left);
    }
    for (int64_t y = 0; y < row->taps.count && taps.count > 0; y++, top += down->dilation) {
        const tensor_lane *from =
            (const tensor_lane *)row->staged + (row->origin + top * row->pitch + left) * TENSOR_SWEEP_WIDTH;
        int64_t tap = (row->taps.first + y) * across->kernel + taps.first;
        for (int64_t x = 0, step = 0; x < taps.count; x++, step += across->dilation) {
            const tensor_lane *input = from + step * TENSOR_SWEEP_WIDTH;
            tensor_lane *weight =
                (tensor_lane *)row->weight + (kind >= TENSOR_SWEEP_MAX ? 0 : tap + x) * TENSOR_SWEEP_WIDTH;
            int64_t index = top * across->size + left + step;
            TENSOR_NAME(tensor_sweep_tap)(kind, input, weight, index, values, indices);
        }
    }
    TENSOR_FOR_SWEEP_VECTORS(v) {
        if (kind != TENSOR_SWEEP_WEIGHT) tensor_v_store(own + v * TENSOR_LANES, values[v]);
        if (kind == TENSOR_SWEEP_ARGMAX)
            tensor_v_store((tensor_lane *)row->indices + window * TENSOR_SWEEP_WIDTH + v * TENSOR_LANES,
                           indices[v]);
    }
}

static void TENSOR_NAME(tensor_sweep_windows)(const tensor_sweep_row *given) {
    if (TENSOR_LANES == 1) return;
    const tensor_sweep_row row = *given;
    for (int64_t window = 0; window < row.columns.count; window++) {
        if (row.kind == TENSOR_SWEEP_SUM)
            TENSOR_NAME(tensor_sweep_window)(TENSOR_SWEEP_SUM, &row, window);
        else if (row.kind == TENSOR_SWEEP_WEIGHT)
            TENSOR_NAME(tensor_sweep_window)(TENSOR_SWEEP_WEIGHT, &row, window);
        else if (row.kind == TENSOR_SWEEP_MAX)
            TENSOR_NAME(tensor_sweep_window)(TENSOR_SWEEP_MAX, &row, window);
        else
            TENSOR_NAME(tensor_sweep_window)(TENSOR_SWEEP_ARGMAX, &row, window);
    }
}

#undef TENSOR_SWEEP_WIDTH
#undef TENSOR_FOR_SWEEP_VECTORS
