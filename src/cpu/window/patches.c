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

int64_t tensor_panel_vectors(tensor_patch_kind kind, int64_t wanted) {
    if (wanted == 1) return 1;
    return tensor_machine_isa() != TENSOR_ISA_AVX512 || (wanted == 2 && kind != TENSOR_PATCH_VECTORS) ? 2 : 4;
}

int64_t tensor_panel_depth(const tensor_workshop *shop) {
    return TENSOR_PATCH_PANEL_BYTES /
           (tensor_panel_vectors(TENSOR_PATCH_NUMBERS, INT64_MAX) * shop->lanes * shop->bytes);
}

void tensor_multiply_patches(const tensor_patch_product *product, tensor_dtype dtype) {
    static void (*const loops[TENSOR_ISA_COUNT][2])(const tensor_patch_product *) =
        TENSOR_FLOAT_TABLE(tensor_multiply_patches);
    TENSOR_PICK(loops, dtype)(product);
}
