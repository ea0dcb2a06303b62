/* The loops of a tensor_patch_product. Portable C leaves the convolution's slot empty, so its instance has no
 * code. */

#if TENSOR_LANES == 1
static int TENSOR_NAME(tensor_next_patch_tile)(const tensor_patch_product *product, int64_t top) {
    return (int)(product->rows - top);
}
#else
#define TENSOR_WIDEST_PANEL (TENSOR_VECTOR_BITS == 512 ? 4 : 2)

TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_patch_fma)(tensor_patch_kind kind, tensor_vector a,
                                                          tensor_vector b, tensor_vector sum) {
#if TENSOR_VECTOR_BITS == 512 && TENSOR_LANE_BITS == 32
    if (kind == TENSOR_PATCH_PAIRS) return tensor_v_dot_pairs(a, b, sum);
#endif
    (void)kind;
    return tensor_v_fma(a, b, sum);
}

/* One step of the depth. The last three arguments are constants, here and below, so the inner loops vanish.
 */
TENSOR_INLINE void TENSOR_NAME(tensor_patch_step)(tensor_vector *sums, const tensor_lane *const *patches,
                                                  int64_t offset, const tensor_lane *panel,
                                                  tensor_patch_kind kind, int rows, int64_t vectors) {
    tensor_vector across[TENSOR_WIDEST_PANEL];
    TENSOR_UNROLL_ALL
    for (int64_t v = 0; v < vectors; v++)
        across[v] = tensor_v_load(panel + v * TENSOR_LANES);
    TENSOR_UNROLL_ALL
    for (int row = 0; row < rows; row++) {
        const tensor_lane *element = patches[row] + offset;
        tensor_vector down = kind == TENSOR_PATCH_VECTORS ? tensor_v_load(element) : tensor_v_splat(*element);
        TENSOR_UNROLL_ALL
        for (int64_t v = 0; v < vectors; v++)
            sums[row * vectors + v] =
                TENSOR_NAME(tensor_patch_fma)(kind, down, across[v], sums[row * vectors + v]);
    }
}

TENSOR_INLINE void TENSOR_NAME(tensor_patch_tile)(const tensor_patch_product *product, int64_t top,
                                                  tensor_patch_kind kind, int rows, int64_t vectors) {
    /* One vector leaves room to keep the even and the odd steps apart, which waits less and rounds less. */
    const int chains = vectors == 1 && kind == TENSOR_PATCH_NUMBERS ? 2 : 1;
    const int64_t width = vectors * TENSOR_LANES;
    const tensor_lane *patches[TENSOR_NARROW_PATCH_ROWS];
    tensor_vector sums[TENSOR_PATCH_ROWS * TENSOR_WIDEST_PANEL];
    TENSOR_UNROLL_ALL
    for (int row = 0; row < rows; row++)
        patches[row] = (const tensor_lane *)product->staged + product->row_offsets[top + row];
    TENSOR_UNROLL_ALL
    for (int i = 0; i < rows * vectors * chains; i++)
        sums[i] = tensor_v_splat(0);

    const tensor_lane *panel = (const tensor_lane *)product->panel;
    const int64_t *offset = product->depth_offsets, *end = offset + product->depth / chains * chains;
    for (; offset < end; offset += chains, panel += chains * width) {
        TENSOR_NAME(tensor_patch_step)(sums, patches, offset[0], panel, kind, rows, vectors);
        if (chains == 2)
            TENSOR_NAME(tensor_patch_step)(sums + rows, patches, offset[1], panel + width, kind, rows, 1);
    }
    if (chains == 2) {
        if (product->depth % 2 != 0)
            TENSOR_NAME(tensor_patch_step)(sums, patches, *offset, panel, kind, rows, 1);
        TENSOR_UNROLL_ALL
        for (int row = 0; row < rows; row++)
            sums[row] += sums[rows + row];
    }

    tensor_lane *to = (tensor_lane *)product->sums + top * width;
    const tensor_lane *from = product->start ? (const tensor_lane *)product->start : to;
    const int64_t from_stride = product->start ? 0 : width;
    TENSOR_UNROLL_ALL
    for (int64_t row = 0; row < rows; row++, to += width, from += from_stride) {
        TENSOR_UNROLL_ALL
        for (int64_t v = 0; v < vectors; v++)
            tensor_v_store(to + v * TENSOR_LANES,
                           tensor_v_load(from + v * TENSOR_LANES) + sums[row * vectors + v]);
    }
}

/* Computes a tile that starts at `top`, and gives its rows. */
static int TENSOR_NAME(tensor_next_patch_tile)(const tensor_patch_product *product, int64_t top) {
#define TENSOR_TILE_IF(condition, rows, panel, element)                             \
    if ((condition) && product->vectors == (panel) && product->kind == (element)) { \
        TENSOR_NAME(tensor_patch_tile)(product, top, element, rows, panel);         \
        return rows;                                                                \
    }
#if TENSOR_LANE_BITS == 32
    TENSOR_TILE_IF(product->rows - top <= 2, 2, TENSOR_WIDEST_PANEL, TENSOR_PATCH_NUMBERS)
    TENSOR_TILE_IF(true, TENSOR_PATCH_ROWS, TENSOR_WIDEST_PANEL, TENSOR_PATCH_VECTORS)
#endif
#if TENSOR_LANE_BITS == 32 && TENSOR_VECTOR_BITS == 512
    TENSOR_TILE_IF(true, TENSOR_PATCH_ROWS, 2, TENSOR_PATCH_NUMBERS)
    TENSOR_TILE_IF(true, TENSOR_PATCH_ROWS, 4, TENSOR_PATCH_PAIRS)
    TENSOR_TILE_IF(true, TENSOR_PATCH_ROWS, 2, TENSOR_PATCH_PAIRS)
    TENSOR_TILE_IF(true, TENSOR_NARROW_PATCH_ROWS, 1, TENSOR_PATCH_PAIRS)
#endif
    TENSOR_TILE_IF(true, TENSOR_PATCH_ROWS, TENSOR_WIDEST_PANEL, TENSOR_PATCH_NUMBERS)
    TENSOR_TILE_IF(true, TENSOR_NARROW_PATCH_ROWS, 1, TENSOR_PATCH_VECTORS)
#undef TENSOR_TILE_IF
    enum { rows = TENSOR_VECTOR_BITS == 512 ? TENSOR_NARROW_PATCH_ROWS : TENSOR_PATCH_ROWS };
    TENSOR_NAME(tensor_patch_tile)(product, top, TENSOR_PATCH_NUMBERS, rows, 1);
    return rows;
}

#undef TENSOR_WIDEST_PANEL
#endif
