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

/* Both distances are in bytes. */
TENSOR_INLINE void tensor_tile_move_right(tensor_product_tile *tile, int64_t in_b, int64_t in_sums) {
    tile->b += in_b;
    tile->to += in_sums;
    if (tile->from) tile->from += in_sums;
}

/* Whether the sums need no scaling, and so can go from the registers to their place. */
static bool tensor_tiles_are_direct(const tensor_gemm *gemm) {
    return gemm->alpha == 1 &&
           (gemm->beta == 0 || (gemm->beta == 1 && gemm->at[TENSOR_GEMM_ADDEND].column_stride == 1));
}

TENSOR_PRIVATE void tensor_gemm_tiles(const tensor_gemm_loops *loops, tensor_tile_fn *run,
                                      const tensor_gemm *gemm, int64_t panel_stride) {
    const tensor_matrix *a = &gemm->at[TENSOR_GEMM_A];
    const tensor_matrix *out = &gemm->at[TENSOR_GEMM_OUT], *addend = &gemm->at[TENSOR_GEMM_ADDEND];
    const int64_t rows = gemm->rows, columns = gemm->columns, bytes = loops->bytes,
                  panel = loops->panel_columns;
    const int64_t a_stride = a->row_stride * bytes, out_stride = out->row_stride * bytes;
    const int64_t widest_part = 3 * (int64_t)loops->lanes, panel_bytes = panel_stride * bytes;
    /* The CPU foresees by itself an output that is written nearly in order. */
    const bool out_is_far = rows * columns > TENSOR_GEMM_CACHED && out->row_stride >= 2 * columns;
    const bool a_is_far = rows * gemm->depth > TENSOR_GEMM_CACHED && a->column_stride == 1;
    const bool is_direct = tensor_tiles_are_direct(gemm);
    tensor_element waiting[TENSOR_PANEL_BYTES / sizeof(tensor_element) * TENSOR_TILE_ROWS];

    tensor_product_tile tile;
    tensor_tile_start(&tile, gemm);
    tile.from_stride = addend->row_stride;
    if (!is_direct) tile.to_stride = panel;
    for (int64_t top = 0, height; top < rows; top += height) {
        height = tensor_tile_rows(rows - top);
        tensor_tile_take_rows(&tile, a->data + top * a_stride, a_stride, height);
        tile.b = gemm->at[TENSOR_GEMM_B].data;
        tile.to = is_direct ? out->data + top * out_stride : (char *)waiting;
        tile.from = is_direct && gemm->beta != 0 ? addend->data + top * addend->row_stride * bytes : NULL;
        tile.columns = panel;
        tile.ahead = 0;
        /* Most tiles need only this. Over a short depth, more would take a tenth of their time. */
        int64_t left = 0;
        for (; is_direct && left + panel < columns; left += panel) {
            if (out_is_far) tensor_prefetch_rows(tile.to, out_stride, height, panel * bytes);
            run(&tile);
            tensor_tile_move_right(&tile, panel_bytes, panel * bytes);
        }
        for (;;) {
            const int64_t rest = columns - left;
            const int64_t width = tile.columns = rest >= panel        ? panel
                                                 : rest > widest_part ? panel / 2
                                                                      : rest;
            if (out_is_far)
                tensor_prefetch_rows(out->data + top * out_stride + left * bytes, out_stride, height,
                                     width * bytes);
            if (a_is_far && rest <= panel && (rows - top) / 2 >= TENSOR_TILE_ROWS)
                tile.ahead = TENSOR_TILE_ROWS * a->row_stride;
            run(&tile);
            tensor_gemm_box box = {top, left, height, width};
            if (!is_direct) loops->deliver(gemm, box, waiting, panel);
            if ((left += width) == columns) break;
            tensor_tile_move_right(&tile, width == panel ? panel_bytes : width * bytes,
                                   is_direct ? width * bytes : 0);
        }
    }
}
