/* The folds of integers. Each is read at the narrowest of three widths that holds it. */
#include "cpu/fetch.h"
#include "cpu/reduce/fold.h"
#include "cpu/vector/vector.h"

/* Integers do not round, so only the kernel's buffer limits their lines. The sum of as many bytes fits in 32
 * bits. */
#define TENSOR_INTEGER_LINE 4096
/* Elements that a search looks at between branches. */
#define TENSOR_SEARCH_BLOCK 32

static void tensor_multiply_integers(const tensor_fold_block *block, int64_t line_stride, int64_t step) {
    uint64_t *totals = (uint64_t *)block->totals;
    for (int64_t line = 0; line < block->count; line++) {
        const uint64_t *x = (const uint64_t *)block->data + line * line_stride;
        uint64_t total = block->first > 0 ? totals[line] : 1;
        for (int64_t i = 0; i < block->length; i++)
            total *= x[i * step];
        totals[line] = total;
    }
}

static void tensor_multiply_along(const tensor_fold_block *block) {
    tensor_multiply_integers(block, block->stride, 1);
}

static void tensor_multiply_across(const tensor_fold_block *block) {
    tensor_multiply_integers(block, 1, block->stride);
}

typedef struct {
    tensor_fold_loop *sum_along, *sum_across, *extreme_along, *extreme_across;
} tensor_integer_folds;

#define TENSOR_TEMPLATE "cpu/reduce/each_integer.inc"
#include "cpu/vector/each_isa.inc"

tensor_fold_loops tensor_integer_fold_loops(const tensor_reduce_task *task, bool interleaved) {
    static const tensor_integer_folds *const *const widths[TENSOR_ISA_COUNT] =
        TENSOR_ISA_TABLE(tensor_integer_widths);
    tensor_fold_loops loops = {TENSOR_INT64,           TENSOR_INT64, tensor_multiply_along,
                               tensor_multiply_across, NULL,         TENSOR_INTEGER_LINE};
    if (task->fold == TENSOR_FOLD_PRODUCT) return loops;
    tensor_dtype source = task->lines.plan.dtypes[0];
    bool sums = task->fold == TENSOR_FOLD_SUM, has_indices = task->lines.plan.operands == 3;
    if (tensor_machine_isa() != TENSOR_ISA_GENERIC && tensor_dtype_bytes(source) < 8 &&
        !(sums && interleaved))
        loops.elements =
            source & (TENSOR_BOOL | TENSOR_UINT8) && !has_indices ? source : (tensor_dtype)TENSOR_INT32;
    int bytes = tensor_dtype_bytes(loops.elements);
    const tensor_integer_folds *folds = widths[tensor_machine_isa()][bytes == 8 ? 0 : bytes == 4 ? 1 : 2];
    if (!sums) loops.totals = loops.elements;
    loops.along = sums ? folds->sum_along : folds->extreme_along;
    loops.across = sums ? folds->sum_across : folds->extreme_across;
    return loops;
}
