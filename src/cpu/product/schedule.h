/* How one product will be computed: by which loop, what is copied for it, and in which pieces. */
#ifndef TENSOR_CPU_PRODUCT_SCHEDULE_H
#define TENSOR_CPU_PRODUCT_SCHEDULE_H

#include "cpu/product/loops.h"

/* Costs count multiply-adds of whole vectors. This many take about 5 us, and are worth a thread. */
#define TENSOR_GEMM_THREAD_COST 16384

typedef enum {
    TENSOR_BY_TILES,
    TENSOR_BY_PAIRS,
    TENSOR_BY_DOTS,
    TENSOR_BY_STREAM,
    TENSOR_BY_RAKE
} tensor_gemm_method;

typedef struct {
    tensor_gemm_task task; /* the caller's, or its transpose */
    const tensor_gemm_loops *loops;

    /* These fix the order of each sum, and so follow from sizes and strides alone. */
    tensor_gemm_method method;
    const tensor_pair_loops *pairs; /* for that method alone */
    int64_t block_depth;

    /* An operand that the loop cannot use as it is goes through a buffer of the worker's. */
    bool copies_a, copies_b, copies_out, copies_addend;
    bool is_direct; /* tiles take each part as it is, in one block */
    bool in_panels; /* the copy of `b` is panel after panel, and not row after row */
    int64_t panel_columns;
    int64_t strip_rows; /* that are copied, multiplied and delivered at a time */

    /* A job is one part of the output of each of several products in the batch. */
    int64_t products, products_per_job, row_parts, column_parts, jobs;
    int64_t part_rows, part_columns; /* at most */
    int workers;
} tensor_gemm_schedule;

/* The operands may differ in dtype, so long as they share a compute type. */
TENSOR_PRIVATE void tensor_gemm_make_schedule(tensor_gemm_schedule *schedule, const tensor_gemm_task *task,
                                              const tensor_gemm_loops *loops);

/* Whether a stream or a rake can read `b` as it is. */
TENSOR_HELPER bool tensor_gemm_b_needs_no_copy(const tensor_gemm *gemm, const tensor_gemm_loops *loops) {
    const tensor_matrix *b = &gemm->at[TENSOR_GEMM_B];
    return b->column_stride == 1 && gemm->columns >= loops->panel_columns &&
           (b->dtype == loops->dtype || loops->widens);
}

TENSOR_HELPER bool tensor_gemm_can_stream(const tensor_gemm *gemm, const tensor_gemm_loops *loops) {
    return gemm->rows == 1 && loops->stream && tensor_gemm_b_needs_no_copy(gemm, loops);
}

/* Where part `part` of `parts` begins, when `size` is shared out evenly in whole units. */
TENSOR_HELPER int64_t tensor_gemm_cut(int64_t size, int64_t unit, int64_t part, int64_t parts) {
    if (part == 0 || part == parts) return part == 0 ? 0 : size;
    int64_t units = tensor_divide_up(size, unit);
    return (units / parts * part + tensor_lesser(part, units % parts)) * unit;
}

#endif
