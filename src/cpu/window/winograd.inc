/* The three transforms of cpu/window/winograd.c. Each is one map of a line, applied down a tile and then
 * across it. Portable C leaves the convolution's slot empty, so its instance has no code. */

#if TENSOR_LANES > 1
/* Maps the elements that are `step` apart, in place. */
TENSOR_INLINE void TENSOR_NAME(tensor_transform_line)(tensor_transform_kind kind, tensor_vector *line,
                                                      ptrdiff_t step) {
    const tensor_vector a = line[0], b = line[step], c = line[2 * step];
    if (kind == TENSOR_TRANSFORM_WEIGHT) {
        line[step] = (a + c + b) * tensor_v_splat(0.5f);
        line[2 * step] = (a + c - b) * tensor_v_splat(0.5f);
        line[3 * step] = c;
    } else if (kind == TENSOR_TRANSFORM_INPUT) {
        line[0] = a - c;
        line[step] = b + c;
        line[2 * step] = c - b;
        line[3 * step] = b - line[3 * step];
    } else {
        line[0] = a + b + c;
        line[step] = b - c - line[3 * step];
    }
}

/* `kind` is a constant, so the loops within a tile vanish. */
TENSOR_INLINE bool TENSOR_NAME(tensor_transform_as)(tensor_transform_kind kind, tensor_run_of_tiles to,
                                                    tensor_run_of_tiles from, int64_t tiles,
                                                    int64_t channels) {
    const int before = kind == TENSOR_TRANSFORM_WEIGHT ? 3 : 4,
              after = kind == TENSOR_TRANSFORM_OUTPUT ? 2 : 4;
    tensor_vector zeros = tensor_v_splat(0); /* or NaN, once a result is not finite */
    for (; tiles > 0; tiles--, to.data += to.tile, from.data += from.tile) {
        for (int64_t at = 0; at < channels; at += TENSOR_LANES) {
            tensor_vector tile[4][4];
            TENSOR_UNROLL_ALL
            for (int column = 0; column < before; column++) {
                TENSOR_UNROLL_ALL
                for (int row = 0; row < before; row++)
                    tile[row][column] = tensor_v_load(from.data + row * from.row + column * from.column + at);
                TENSOR_NAME(tensor_transform_line)(kind, (tensor_vector *)tile + column, 4);
            }
            TENSOR_UNROLL_ALL
            for (int row = 0; row < after; row++) {
                TENSOR_NAME(tensor_transform_line)(kind, tile[row], 1);
                TENSOR_UNROLL_ALL
                for (int column = 0; column < after; column++)
                    tensor_v_store(to.data + row * to.row + column * to.column + at, tile[row][column]);
                if (kind == TENSOR_TRANSFORM_OUTPUT)
                    zeros = tensor_v_fma(tile[row][0] + tile[row][1], tensor_v_splat(0), zeros);
            }
        }
    }
    return !tensor_v_any(tensor_v_isnan(zeros));
}
#endif

static bool TENSOR_NAME(tensor_transform_tiles)(tensor_transform_kind kind, const tensor_run_of_tiles *to,
                                                const tensor_run_of_tiles *from, int64_t tiles,
                                                int64_t channels) {
#if TENSOR_LANES > 1
    if (kind == TENSOR_TRANSFORM_WEIGHT)
        return TENSOR_NAME(tensor_transform_as)(TENSOR_TRANSFORM_WEIGHT, *to, *from, tiles, channels);
    if (kind == TENSOR_TRANSFORM_INPUT)
        return TENSOR_NAME(tensor_transform_as)(TENSOR_TRANSFORM_INPUT, *to, *from, tiles, channels);
    return TENSOR_NAME(tensor_transform_as)(TENSOR_TRANSFORM_OUTPUT, *to, *from, tiles, channels);
#else
    (void)kind, (void)to, (void)from, (void)tiles, (void)channels;
    return false;
#endif
}
