/* The inner loops of the reduce kernel. */
#ifndef TENSOR_CPU_REDUCE_FOLD_H
#define TENSOR_CPU_REDUCE_FOLD_H

#include "core/kernels/reduce.h"

/* Interleaved lines are folded this many elements at a time, in registers. It keeps the streams of memory
 * few enough for the prefetcher, and is the first level of a cascade that bounds the rounding error. */
#define TENSOR_FOLD_GROUP 8

/* A stretch of `count` lines. The arrays beside `data` have one entry for each, of the loops' `totals`. */
typedef struct {
    tensor_fold_kind fold;
    tensor_dtype dtype; /* of the elements */
    const void *data;
    int64_t count, length;
    int64_t stride; /* in elements: between lines, or if they interleave, between the elements of one */
    int64_t first;  /* elements of each line that `totals` already hold; only where lines interleave */
    double divisor;
    bool divides; /* interleaved sums end with this block, and are divided while the next are on their way */
    bool streams; /* they also begin with it, and are stored past the cache */
    bool is_far;  /* the whole source is too large for the cache */
    void *totals;
    void *indices;             /* of the extremes, or NULL; padded to whole vectors */
    const void *final_indices; /* where the caller will put those, as int64; only to be prefetched */
    const void *centers;       /* for TENSOR_FOLD_SQUARES; padded too */
} tensor_fold_block;

typedef void tensor_fold_loop(const tensor_fold_block *block);

typedef struct {
    tensor_dtype elements, totals;
    tensor_fold_loop *along;  /* each line is contiguous */
    tensor_fold_loop *across; /* the lines interleave */
    /* Turns totals into results. NULL if they are so already. */
    void (*finish)(const tensor_fold_block *block, bool root);
    int64_t longest; /* the longest line for `along` */
} tensor_fold_loops;

TENSOR_PRIVATE tensor_fold_loops tensor_float_fold_loops(const tensor_reduce_task *task);
/* For an integer sum or product, and for the extremes of integers. */
TENSOR_PRIVATE tensor_fold_loops tensor_integer_fold_loops(const tensor_reduce_task *task, bool interleaved);

#endif
