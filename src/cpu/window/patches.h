/* The matrix product of patches that stay where they are. */
#ifndef TENSOR_CPU_WINDOW_PATCHES_H
#define TENSOR_CPU_WINDOW_PATCHES_H

#include "cpu/window/stage.h"

/* A product may compute this many rows more than it is asked for. They need offsets and room for sums. */
#define TENSOR_PATCH_SPARE_ROWS 8

typedef enum {
    TENSOR_PATCH_NUMBERS, /* an element of the patches multiplies whole vectors of the panel */
    TENSOR_PATCH_VECTORS, /* it is a vector, so that each lane has a product of its own */
    TENSOR_PATCH_PAIRS    /* it is two bfloat16, as is each lane of the panel; needs TENSOR_FEATURE_BF16 */
} tensor_patch_kind;

/* Memory that is wanted next: `count` runs of `bytes`, which are `stride` apart. */
typedef struct {
    const char *data;
    int64_t count, bytes, stride;
} tensor_lookahead;

/* sums[r][c] = start[c] + the sum over d of staged[row_offsets[r] + depth_offsets[d]] * panel[d][c] */
typedef struct {
    tensor_patch_kind kind;
    const char *staged, *panel;
    const char *start; /* NULL adds to the sums */
    char *sums;
    const int64_t *row_offsets, *depth_offsets;
    int64_t rows, depth;
    int64_t vectors;        /* in a row of `sums` and of `panel`, from tensor_panel_vectors */
    tensor_lookahead ahead; /* is fetched in the meantime */
} tensor_patch_product;

/* Of the narrowest panel that has room for `columns`, or else of the widest. */
TENSOR_PRIVATE int64_t tensor_panel_vectors(const tensor_workshop *shop, tensor_patch_kind kind,
                                            int64_t columns);
/* The depth at which a panel stays in the L1 cache while the patches go by. */
TENSOR_PRIVATE int64_t tensor_panel_depth(const tensor_workshop *shop);
TENSOR_PRIVATE void tensor_multiply_patches(const tensor_patch_product *product, tensor_dtype dtype);

#endif
