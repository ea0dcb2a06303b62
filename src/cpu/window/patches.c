/* The matrix product of patches that stay where they are. */
#include "cpu/window/patches.h"

#include "cpu/vector/vector.h"

/* Six rows of four vectors take 24 of AVX-512's 32 registers, and of two vectors 12 of AVX2's 16. */
#define TENSOR_PATCH_ROWS 6
/* Rows of one vector must be more, or they would wait for their own sums. Nine are a kernel of 3x3. */
#define TENSOR_NARROW_PATCH_ROWS (TENSOR_PATCH_SPARE_ROWS + 1)
/* Half of a small L1 cache. */
#define TENSOR_PATCH_PANEL_BYTES 16384

#define TENSOR_TEMPLATE "cpu/window/patches.inc"
#include "cpu/vector/each_float.inc"

/* float64 has fewer kinds of tile, since each takes time to compile. */
int64_t tensor_panel_vectors(const tensor_workshop *shop, tensor_patch_kind kind, int64_t columns) {
    const int64_t widest = tensor_machine_isa() == TENSOR_ISA_AVX512 ? 4 : 2;
    if (columns <= shop->lanes) return 1;
    if (shop->dtype == TENSOR_FLOAT64) return kind == TENSOR_PATCH_VECTORS ? 1 : widest;
    return columns <= 2 * shop->lanes && kind != TENSOR_PATCH_VECTORS ? 2 : widest;
}

int64_t tensor_panel_depth(const tensor_workshop *shop) {
    return TENSOR_PATCH_PANEL_BYTES /
           (tensor_panel_vectors(shop, TENSOR_PATCH_NUMBERS, INT64_MAX) * shop->lanes * shop->bytes);
}

void tensor_multiply_patches(const tensor_patch_product *product, tensor_dtype dtype) {
    static int (*const tiles[TENSOR_ISA_COUNT][2])(const tensor_patch_product *, int64_t) =
        TENSOR_FLOAT_TABLE(tensor_next_patch_tile);
    int (*tile)(const tensor_patch_product *, int64_t) = TENSOR_PICK(tiles, dtype);
    const tensor_lookahead ahead = product->ahead;
    for (int64_t top = 0, fetched = 0; top < product->rows; top += tile(product, top)) {
        /* Each tile fetches only its share, so that none waits for room to ask. */
        const int64_t due = tensor_lesser(top + TENSOR_PATCH_ROWS, product->rows) * ahead.count;
        for (; fetched * product->rows < due; fetched++)
            for (int64_t at = 0; at < ahead.bytes; at += TENSOR_CACHE_LINE)
                TENSOR_PREFETCH(ahead.data + fetched * ahead.stride + at);
    }
}
