/* Instantiates the folds of floats. */
#include "cpu/reduce/fold.h"

#include "cpu/fetch.h"
#include "cpu/vector/vector.h"

/* Vectors that are loaded together. Combining them in pairs first hides the latency of the running total. */
#define TENSOR_FOLD_WIDTH 4
/* Parts of a block whose contiguous lines are read side by side. */
#define TENSOR_FOLD_BANDS 4
/* Vectors in the longest contiguous line: 32 additions to each running total. */
#define TENSOR_FOLD_VECTORS (32 * TENSOR_FOLD_WIDTH)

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

tensor_fold_loops tensor_float_fold_loops(const tensor_reduce_task *task) {
    static const tensor_fold_loops *const loops[TENSOR_ISA_COUNT][2] =
        TENSOR_FLOAT_TABLE(&tensor_float_folds);
    tensor_fold_loops picked = *TENSOR_PICK(loops, task->compute);
    tensor_dtype source = task->lines.plan.dtypes[0];
    if (source & TENSOR_HALVES && task->fold == TENSOR_FOLD_SUM && task->compute == TENSOR_FLOAT32 &&
        tensor_machine_isa() != TENSOR_ISA_GENERIC)
        picked.elements = source;
    return picked;
}
