/* Instantiates the folds of floats, and has those of integers. */
#include "cpu/reduce/fold.h"

#include "core/number.h"
#include "cpu/vector/vector.h"

/* Vectors in the longest contiguous line. Four at a time, that is 32 additions to each running total. */
#define TENSOR_FOLD_VECTORS 128
/* Contiguous lines that are read side by side. One core draws a third more from memory on four distant
 * streams than on one. */
#define TENSOR_FOLD_STREAMS 4
/* Integers do not round, so only the kernel's buffer limits their lines. */
#define TENSOR_INTEGER_LINE 4096

/* `bits` is not 0. */
TENSOR_INLINE int tensor_lowest_set_bit(uint64_t bits) {
#ifdef __GNUC__
    return __builtin_ctzll(bits);
#else
    int index = 0;
    for (; !(bits & 1); bits >>= 1)
        index++;
    return index;
#endif
}

#define TENSOR_TEMPLATE "cpu/reduce/fold.inc"
#include "cpu/vector/each_float.inc"

static void tensor_track_integers(const tensor_fold_block *block, int64_t line, const int64_t *x,
                                  int64_t step) {
    int64_t *totals = (int64_t *)block->totals, *indices = (int64_t *)block->indices;
    /* Inverting every bit reverses the order, and unlike negation cannot overflow. */
    int64_t flip = block->fold == TENSOR_FOLD_MIN ? -1 : 0;
    int64_t best = (block->first > 0 ? totals[line] : x[0]) ^ flip;
    int64_t index = block->first > 0 && indices ? indices[line] : 0;
    for (int64_t i = 0; i < block->length; i++) {
        if ((x[i * step] ^ flip) <= best) continue;
        best = x[i * step] ^ flip;
        index = block->first + i;
    }
    totals[line] = best ^ flip;
    if (indices) indices[line] = index;
}

static void tensor_fold_integers(const tensor_fold_block *block, int64_t line_stride, int64_t step) {
    uint64_t *totals = (uint64_t *)block->totals;
    for (int64_t line = 0; line < block->count; line++) {
        const int64_t *x = (const int64_t *)block->data + line * line_stride;
        uint64_t total = block->first > 0 ? totals[line] : block->fold == TENSOR_FOLD_PRODUCT;
        if (block->fold == TENSOR_FOLD_SUM) {
            TENSOR_UNROLL(4)
            for (int64_t i = 0; i < block->length; i++)
                total += (uint64_t)x[i * step];
            totals[line] = total;
        } else if (block->fold == TENSOR_FOLD_PRODUCT) {
            for (int64_t i = 0; i < block->length; i++)
                total *= (uint64_t)x[i * step];
            totals[line] = total;
        } else {
            tensor_track_integers(block, line, x, step);
        }
    }
}

static void tensor_fold_integers_along(const tensor_fold_block *block) {
    tensor_fold_integers(block, block->stride, 1);
}

static void tensor_fold_integers_across(const tensor_fold_block *block) {
    tensor_fold_integers(block, 1, block->stride);
}

const tensor_fold_loops *tensor_pick_fold_loops(tensor_fold_kind fold, tensor_dtype compute) {
    static const tensor_fold_loops integers = {tensor_fold_integers_along, tensor_fold_integers_across, NULL,
                                               TENSOR_INTEGER_LINE};
    static const tensor_fold_loops *const floats[TENSOR_ISA_COUNT][2] =
        TENSOR_FLOAT_TABLE(&tensor_float_folds);
    if (compute == TENSOR_INT64) return &integers;
    /* Products are too rare to be compiled for every instruction set. */
    if (fold == TENSOR_FOLD_PRODUCT) return floats[TENSOR_ISA_GENERIC][compute == TENSOR_FLOAT64];
    return TENSOR_PICK(floats, compute);
}

#define TENSOR_TEMPLATE "cpu/reduce/packed.inc"
#include "cpu/vector/each_isa.inc"

int64_t tensor_fold_packed_line(tensor_fold_kind fold, const char *data, tensor_dtype dtype, int64_t length) {
    static int64_t (*const loops[TENSOR_ISA_COUNT])(tensor_fold_kind, int64_t, const void *, tensor_dtype,
                                                    int64_t) = TENSOR_ISA_TABLE(tensor_fold_packed);
    int64_t total = fold == TENSOR_FOLD_SUM ? 0 : tensor_load_number(data, dtype).integer;
    return loops[tensor_machine_isa()](fold, total, data, dtype, length / TENSOR_PACKED_BLOCK);
}
