/* The product of patches that stay where they are: see tensor_patch_product.
 * Portable C leaves this kernel's slot empty, so its instance has no code. */

/* As in the matrix product, whose panels these are. */
#define TENSOR_PATCH_VECTORS (TENSOR_VECTOR_BITS == 512 ? 4 : 2)
#define TENSOR_PATCH_COLUMNS ((int64_t)TENSOR_PATCH_VECTORS * TENSOR_LANES)

/* One step of the depth. `rows` and `vectors` are constants, here and below, so the inner loops vanish. */
TENSOR_INLINE void TENSOR_NAME(tensor_patch_step)(tensor_vector *sums, const tensor_lane *const *patches,
                                                  int64_t offset, const tensor_lane *panel, int rows,
                                                  int vectors) {
    tensor_vector across[TENSOR_PATCH_VECTORS];
    TENSOR_UNROLL_ALL
    for (int64_t v = 0; v < vectors; v++)
        across[v] = tensor_v_load(panel + v * TENSOR_LANES);
    TENSOR_UNROLL_ALL
    for (int row = 0; row < rows; row++) {
        tensor_vector down = tensor_v_splat(patches[row][offset]);
        TENSOR_UNROLL_ALL
        for (int v = 0; v < vectors; v++)
            sums[row * vectors + v] = tensor_v_fma(down, across[v], sums[row * vectors + v]);
    }
}

TENSOR_INLINE void TENSOR_NAME(tensor_patch_tile)(const tensor_patch_product *product, int64_t top, int rows,
                                                  int vectors) {
    /* Rows of one vector would wait for their own sums, so they keep the even and the odd steps apart. */
    const int chains = vectors == 1 ? 2 : 1;
    const tensor_lane *patches[TENSOR_TILE_ROWS];
    tensor_vector sums[TENSOR_TILE_ROWS * TENSOR_PATCH_VECTORS];
    TENSOR_UNROLL_ALL
    for (int row = 0; row < rows; row++)
        patches[row] = (const tensor_lane *)product->staged + product->row_offsets[top + row];
    TENSOR_UNROLL_ALL
    for (int i = 0; i < rows * vectors * chains; i++)
        sums[i] = tensor_v_splat(0);

    const tensor_lane *panel = (const tensor_lane *)product->panel;
    const int64_t *offset = product->depth_offsets, *end = offset + product->depth / chains * chains;
    for (; offset < end; offset += chains, panel += chains * TENSOR_PATCH_COLUMNS) {
        TENSOR_NAME(tensor_patch_step)(sums, patches, offset[0], panel, rows, vectors);
        if (chains == 1) continue;
        const tensor_lane *odd = panel + TENSOR_PATCH_COLUMNS;
        TENSOR_NAME(tensor_patch_step)(sums + rows, patches, offset[1], odd, rows, 1);
    }
    if (chains == 2) {
        if (product->depth % 2 != 0) TENSOR_NAME(tensor_patch_step)(sums, patches, *offset, panel, rows, 1);
        TENSOR_UNROLL_ALL
        for (int row = 0; row < rows; row++)
            sums[row] = sums[row] + sums[rows + row];
    }

    tensor_lane *to = (tensor_lane *)product->sums + top * TENSOR_PATCH_COLUMNS;
    const tensor_lane *from = product->start ? (const tensor_lane *)product->start : to;
    const int64_t from_stride = product->start ? 0 : TENSOR_PATCH_COLUMNS;
    TENSOR_UNROLL_ALL
    for (int64_t row = 0; row < rows; row++, to += TENSOR_PATCH_COLUMNS, from += from_stride) {
        TENSOR_UNROLL_ALL
        for (int64_t v = 0; v < vectors; v++)
            tensor_v_store(to + v * TENSOR_LANES,
                           tensor_v_load(from + v * TENSOR_LANES) + sums[row * vectors + v]);
    }
}

TENSOR_INLINE void TENSOR_NAME(tensor_patch_tiles)(const tensor_patch_product *product, int vectors) {
    int64_t top = 0;
    for (; top + TENSOR_TILE_ROWS <= product->rows + 1; top += TENSOR_TILE_ROWS)
        TENSOR_NAME(tensor_patch_tile)(product, top, TENSOR_TILE_ROWS, vectors);
    for (; top < product->rows; top += 2)
        TENSOR_NAME(tensor_patch_tile)(product, top, 2, vectors);
}

static void TENSOR_NAME(tensor_multiply_patches)(const tensor_patch_product *product) {
    if (TENSOR_LANES == 1) return;
    if (product->columns <= TENSOR_LANES)
        TENSOR_NAME(tensor_patch_tiles)(product, 1);
    else if (TENSOR_PATCH_VECTORS == 2 || product->columns <= TENSOR_PATCH_COLUMNS / 2)
        TENSOR_NAME(tensor_patch_tiles)(product, 2);
    else
        TENSOR_NAME(tensor_patch_tiles)(product, TENSOR_PATCH_VECTORS);
}

#undef TENSOR_PATCH_VECTORS
#undef TENSOR_PATCH_COLUMNS
