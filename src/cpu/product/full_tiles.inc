/* The commonest tiles on x86, with several steps to a turn of the loop. A core that issues four instructions
 * a cycle has no room for the counting of a shorter turn. The sums are those of tiles.inc, bit for bit. */

/* sums[i] += down * across[i], for two. Given the choice, gcc overwrites a factor, and then moves the sum
 * back to its register. */
TENSOR_INLINE void TENSOR_NAME(tensor_add_two_products)(tensor_vector *sums, tensor_vector down,
                                                        const tensor_vector *across) {
#define TENSOR_FMA TENSOR_BY_LANE("vfmadd231ps ", "vfmadd231pd ")
    __asm__(TENSOR_FMA "{%3, %2, %0|%0, %2, %3}\n" TENSOR_FMA "{%4, %2, %1|%1, %2, %4}"
            : "+&v"(sums[0]), "+&v"(sums[1])
            : "v"(down), "v"(across[0]), "v"(across[1]));
#undef TENSOR_FMA
}

TENSOR_INLINE void TENSOR_NAME(tensor_full_tile_step)(tensor_vector *sums, const tensor_product_tile *tile,
                                                      int64_t at, const tensor_lane *b, int rows) {
    tensor_vector across[TENSOR_TILE_VECTORS];
    TENSOR_UNROLL_ALL
    for (int64_t v = 0; v < TENSOR_TILE_VECTORS; v++)
        across[v] = tensor_v_load(b + v * TENSOR_LANES);
    TENSOR_UNROLL_ALL
    for (int row = 0; row < rows; row++) {
        tensor_vector down = tensor_v_splat(((const tensor_lane *)tile->a[row])[at]);
        TENSOR_UNROLL_ALL
        for (int v = 0; v < TENSOR_TILE_VECTORS; v += 2)
            TENSOR_NAME(tensor_add_two_products)(&sums[row * TENSOR_TILE_VECTORS + v], down, &across[v]);
    }
}

TENSOR_INLINE void TENSOR_NAME(tensor_full_tile_sum)(const tensor_product_tile *tile, int rows) {
    tensor_vector sums[TENSOR_TILE_ROWS * TENSOR_TILE_VECTORS];
    TENSOR_UNROLL_ALL
    for (int i = 0; i < rows * TENSOR_TILE_VECTORS; i++)
        sums[i] = tensor_v_splat(0);
    const tensor_lane *b = (const tensor_lane *)tile->b;
    for (int64_t at = 0; at < tile->depth; at += TENSOR_TURN_STEPS) {
        TENSOR_UNROLL_ALL
        for (int step = 0; step < TENSOR_TURN_STEPS; step++, b += tile->b_step) {
#ifndef __clang__
            __asm__("" : "+r"(b)); /* or else each step gets a pointer of its own, and they spill */
#endif
            TENSOR_NAME(tensor_full_tile_step)(sums, tile, at + step, b, rows);
        }
    }
    TENSOR_NAME(tensor_tile_store)(tile, sums, rows, rows, TENSOR_TILE_VECTORS, TENSOR_TILE_VECTORS);
}

/* Apart, since gcc allots registers worse where they share a function. */
TENSOR_OUTLINED void TENSOR_NAME(tensor_tile_of_six)(const tensor_product_tile *tile) {
    TENSOR_NAME(tensor_full_tile_sum)(tile, 6);
}

TENSOR_OUTLINED void TENSOR_NAME(tensor_tile_of_four)(const tensor_product_tile *tile) {
    TENSOR_NAME(tensor_full_tile_sum)(tile, 4);
}

/* Takes any tile, and passes on those that are not of that kind. */
static void TENSOR_NAME(tensor_full_tile)(const tensor_product_tile *tile) {
    const bool is_plain = tile->columns == TENSOR_PANEL_COLUMNS && tile->a_step == 1 &&
                          tile->depth % TENSOR_TURN_STEPS == 0 && !tile->ahead;
    if (is_plain && tile->rows == 6)
        TENSOR_NAME(tensor_tile_of_six)(tile);
    else if (is_plain && tile->rows == 4)
        TENSOR_NAME(tensor_tile_of_four)(tile);
    else
        TENSOR_NAME(tensor_any_tile)(tile);
}
