/* The two passes over a tensor_norm_band. Each fetches the next band meanwhile. Portable C has no use for
 * them.
 */

TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_band_load)(const void *data, int64_t at, int64_t part) {
    return tensor_v_load_part((const tensor_lane *)data + at, part);
}

TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_band_stream)(const tensor_norm_band *band, const void *data,
                                                            int64_t at, int64_t part) {
    tensor_fetch(data, (at + TENSOR_BAND_ROWS * band->stride) * (int64_t)sizeof(tensor_lane));
    return TENSOR_NAME(tensor_band_load)(data, at, part);
}

static void TENSOR_NAME(tensor_sum_band)(const tensor_norm_band *given) {
    if (TENSOR_LANES == 1) return;
    const tensor_norm_band band = *given;
    for (int64_t column = 0; column < band.columns; column += TENSOR_LANES) {
        const int64_t part = tensor_lesser(band.columns - column, TENSOR_LANES);
        const tensor_vector centre =
            TENSOR_NAME(tensor_band_load)(band.numbers[TENSOR_COLUMN_CENTRE], column, part);
        tensor_vector sums[2] = {tensor_v_splat(0), tensor_v_splat(0)};
        for (int64_t row = 0, at = column; row < band.rows; row++, at += band.stride) {
            tensor_vector offset = TENSOR_NAME(tensor_band_stream)(&band, band.input, at, part) - centre;
            tensor_vector grad =
                band.grad ? TENSOR_NAME(tensor_band_stream)(&band, band.grad, at, part) : offset;
            sums[0] = sums[0] + grad;
            sums[1] = tensor_v_fma(grad, offset, sums[1]);
        }
        TENSOR_UNROLL_ALL
        for (int i = 0; i < 2; i++)
            tensor_v_store_part((tensor_lane *)band.sums[i] + column,
                                TENSOR_NAME(tensor_band_load)(band.sums[i], column, part) + sums[i], part);
    }
}

static void TENSOR_NAME(tensor_write_band)(const tensor_norm_band *given) {
    if (TENSOR_LANES == 1) return;
    const tensor_norm_band band = *given;
    for (int64_t column = 0; column < band.columns; column += TENSOR_LANES) {
        const int64_t part = tensor_lesser(band.columns - column, TENSOR_LANES);
        tensor_vector numbers[TENSOR_COLUMN_NUMBERS];
        TENSOR_UNROLL_ALL
        for (int i = 0; i < TENSOR_COLUMN_NUMBERS; i++)
            numbers[i] = TENSOR_NAME(tensor_band_load)(band.numbers[i], column, part);
        for (int64_t row = 0, at = column; row < band.rows; row++, at += band.stride) {
            tensor_vector result = numbers[TENSOR_COLUMN_LEVEL];
            if (band.grad)
                result = tensor_v_fma(TENSOR_NAME(tensor_band_stream)(&band, band.grad, at, part),
                                      numbers[TENSOR_COLUMN_GAIN], result);
            tensor_vector offset =
                TENSOR_NAME(tensor_band_stream)(&band, band.input, at, part) - numbers[TENSOR_COLUMN_CENTRE];
            result = tensor_v_fma(offset, numbers[TENSOR_COLUMN_SLOPE], result);
            tensor_fetch(band.result, (at + TENSOR_BAND_ROWS * band.stride) * (int64_t)sizeof(tensor_lane));
            /* A masked store is slow on some machines. */
            if (TENSOR_LIKELY(part == TENSOR_LANES))
                tensor_v_store((tensor_lane *)band.result + at, result);
            else
                tensor_v_store_part((tensor_lane *)band.result + at, result, part);
        }
    }
}
