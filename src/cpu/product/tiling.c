/* Covers a product with tiles. A few rows of `a` stay in the L1 cache while the panels of `b` stream past. */
#include "core/number.h"
#include "cpu/product/loops.h"

/* The widest panel. */
#define TENSOR_PANEL_BYTES 256

/* Of the next tile. Two rows alone would wait for their loads, so the last eight go as four and four. */
static int64_t tensor_tile_rows(int64_t remaining) {
    return remaining > TENSOR_TILE_ROWS + 2 ? TENSOR_TILE_ROWS : remaining > TENSOR_TILE_ROWS ? 4 : remaining;
}

/* Fetches a tile's part of the output while its sums are made. */
TENSOR_INLINE void tensor_prefetch_rows(const char *start, int64_t stride, int64_t rows, int64_t bytes) {
    for (int64_t row = 0; row < rows; row++)
        for (int64_t at = 0; at < bytes; at += TENSOR_CACHE_LINE)
            TENSOR_PREFETCH_TO_WRITE(start + row * stride + at);
}

TENSOR_PRIVATE void tensor_gemm_tiles(const tensor_gemm_loops *loops, tensor_tile_fn *run,
                                      const tensor_gemm *gemm, int64_t panel_stride) {
    const tensor_matrix *a = &gemm->at[TENSOR_GEMM_A], *b = &gemm->at[TENSOR_GEMM_B];
    const tensor_matrix *out = &gemm->at[TENSOR_GEMM_OUT], *addend = &gemm->at[TENSOR_GEMM_ADDEND];
    const int64_t bytes = loops->bytes, panel = loops->panel_columns;
    /* The CPU foresees by itself an output that is written nearly in order. */
    const bool is_far =
        gemm->rows * gemm->columns > TENSOR_GEMM_CACHED && out->row_stride >= 2 * gemm->columns;
    const bool a_is_far = a->column_stride == 1 && gemm->rows * gemm->depth > TENSOR_GEMM_CACHED;
    /* Sums that need no scaling go from the registers to their place. Others wait to be delivered. */
    const bool adds = gemm->alpha == 1 && gemm->beta == 1 && addend->column_stride == 1;
    const bool is_direct = adds || (gemm->alpha == 1 && gemm->beta == 0);
    tensor_element waiting[TENSOR_TILE_ROWS * TENSOR_PANEL_BYTES / sizeof(tensor_element)];

    tensor_product_tile tile;
    tensor_tile_start(&tile, gemm);
    tile.from_stride = addend->row_stride;
    if (!is_direct) tile.to_stride = panel;
    for (int64_t top = 0; top < gemm->rows; top += tile.rows) {
        tensor_tile_take_rows(&tile, gemm, top, tensor_tile_rows(gemm->rows - top), bytes);
        int64_t ahead =
            a_is_far && top + 2 * TENSOR_TILE_ROWS <= gemm->rows ? TENSOR_TILE_ROWS * a->row_stride : 0;
        for (int64_t left = 0, panels = 0, within = 0; left < gemm->columns; left += tile.columns) {
            tile.columns = tensor_lesser(gemm->columns - left, panel);
            if (tile.columns < panel && tile.columns > 3 * (int64_t)loops->lanes) tile.columns = panel / 2;
            tile.b = b->data + (panels * panel_stride + within) * bytes;
            if (tile.columns == panel)
                panels++;
            else
                within += tile.columns;
            char *to = out->data + (top * out->row_stride + left) * bytes;
            if (is_far) tensor_prefetch_rows(to, out->row_stride * bytes, tile.rows, tile.columns * bytes);
            tile.to = is_direct ? to : (char *)waiting;
            if (adds) tile.from = addend->data + (top * addend->row_stride + left) * bytes;
            tile.ahead = left + panel >= gemm->columns ? ahead : 0;
            run(&tile);
            tensor_gemm_box box = {top, left, tile.rows, tile.columns};
            if (!is_direct) loops->deliver(gemm, box, waiting, panel);
        }
    }
}
